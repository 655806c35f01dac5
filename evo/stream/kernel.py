"""The inner loops: signals tick by tick, their leaky sums, and logistic regression on those.

`starts` holds the first tick of each stretch, and then the end of the last. Each is from reset.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_NEWTON_STEPS, _CONVERGED = 30, 2e-5


@njit(cache=True, nogil=True)
def delayed(a: Array, starts: Array, ticks: int) -> Array:
    result = np.zeros_like(a)
    for stretch in range(len(starts) - 1):
        source = a[starts[stretch] : starts[stretch + 1]]
        target = result[starts[stretch] + ticks : starts[stretch + 1]]
        for tick in range(len(target)):
            target[tick] = source[tick]
    return result


@njit(cache=True, nogil=True)
def lowpassed(a: Array, starts: Array, leak: int) -> Array:
    """The top of a leaky integrator, before it takes each value."""
    result = np.empty_like(a)
    for stretch in range(len(starts) - 1):
        source = a[starts[stretch] : starts[stretch + 1]]
        target, held = result[starts[stretch] : starts[stretch + 1]], 0
        for tick in range(len(source)):
            target[tick] = top = held >> (leak & 63)
            held = held + source[tick] - top
    return result


@njit(cache=True, nogil=True)
def integrated(a: Array, firsts: Array, ends: Array, fresh: Array, leak: int, start: int) -> Array:
    """The exact integrator at each reading, which follows the ticks `firsts` to `ends`."""
    result, held = np.empty(len(ends), np.int64), start
    for reading in range(len(ends)):
        held = start if fresh[reading] else held
        for value in a[firsts[reading] : ends[reading]]:
            held = held + value - (held >> (leak & 63))
        result[reading] = held
    return result


@njit(cache=True, nogil=True, fastmath=True)
def averaged(a: Array, firsts: Array, ends: Array, carried: Array, fading: Array) -> Array:
    """The same without rounding, from zero, and with a gain of 1: so it is linear in `a`.

    `fading` weighs the ticks before a reading, and `carried` the reading before it.
    """
    result, held = np.empty(len(ends), np.float32), np.float32(0)
    for reading in range(len(ends)):
        count = min(ends[reading] - firsts[reading], len(fading))
        values, weights = a[ends[reading] - count : ends[reading]], fading[len(fading) - count :]
        total = np.float32(0)
        for tick in range(count):
            total += np.float32(values[tick]) * weights[tick]
        result[reading] = held = held * carried[reading] + total
    return result


@njit(cache=True, nogil=True, fastmath=True)
def logistic(
    x: Array, y: Array, weights: Array, bounds: Array, ridge: float, start: Array
) -> tuple[Array, Array, float, Array]:
    """Ridge regression on features × examples, whose first row is ones.

    Gives the slopes, the Hessian, the penalised loss, and each group's loss under the slopes that
    one Newton step finds without it. Groups are the examples between `bounds`.
    """
    size, groups = len(x), len(bounds) - 1
    slopes, step, best = start.copy(), np.zeros(size), np.inf
    gradients, hessians = np.zeros((groups, size)), np.zeros((groups, size, size))
    errors, curvatures = np.empty_like(y), np.empty_like(y)
    gradient, hessian = np.zeros(size), np.eye(size)
    for _ in range(_NEWTON_STEPS):
        loss = _loss(x, y, weights, slopes, 0, len(y), errors, curvatures)
        for n in range(1, size):
            loss += 0.5 * ridge * slopes[n] ** 2
        if loss > best + 1e-7:  # the step was too long
            for n in range(size):
                step[n] /= 2
                slopes[n] += step[n]
            continue
        best = loss
        for group in range(groups):
            span = bounds[group], bounds[group + 1]
            _derivatives(x, errors, curvatures, *span, gradients[group], hessians[group])
        for n in range(size):
            gradient[n] = gradients[:, n].sum() + (ridge * slopes[n] if n else 0.0)
            for m in range(size):
                hessian[n, m] = hessians[:, n, m].sum()
            hessian[n, n] += ridge if n else 1e-3 * ridge
        step, decrement = _solved(hessian, gradient), 0.0
        for n in range(size):
            decrement += step[n] * gradient[n] / 2
        if decrement < _CONVERGED:
            best -= decrement
            break
        for n in range(size):
            slopes[n] -= step[n]
    held_out = np.empty(groups)
    for group in range(groups):
        others = _solved(hessian - hessians[group], gradient - gradients[group])
        span = bounds[group], bounds[group + 1]
        held_out[group] = _loss(x, y, weights, slopes - others, *span, errors, curvatures)
    return slopes - _solved(hessian, gradient), hessian, best, held_out


@njit(fastmath=True)
def _loss(
    x: Array,
    y: Array,
    weights: Array,
    slopes: Array,
    first: int,
    end: int,
    errors: Array,
    curvatures: Array,
) -> float:
    """Also fills in the loss's two derivatives by each logit. The loop is fit for SIMD."""
    one, total = np.float32(1), np.float32(0)
    logits, y, weights, curvatures = (
        errors[first:end],
        y[first:end],
        weights[first:end],
        curvatures[first:end],
    )
    logits[:] = 0
    for n in range(len(x)):
        row, slope = x[n, first:end], np.float32(slopes[n])
        for example in range(len(y)):
            logits[example] += slope * row[example]
    for example in range(len(y)):
        logit = logits[example]
        odds = _decayed(abs(logit))
        likelier = np.divide(one, one + odds)
        chance = likelier if logit > 0 else one - likelier
        total += weights[example] * (max(logit, np.float32(0)) - y[example] * logit + _log1p(odds))
        logits[example] = weights[example] * (chance - y[example])
        curvatures[example] = weights[example] * odds * likelier * likelier
    return float(total)


@njit(fastmath=True, inline="always")
def _decayed(a: Any) -> Any:
    """exp(−a), as the 32nd power of a series. A call to the library would prevent SIMD."""
    f = np.float32
    a = min(a, f(24)) * f(-1 / 32)
    a = f(1) + a * (f(1) + a * (f(1 / 2) + a * (f(1 / 6) + a * (f(1 / 24) + a * f(1 / 120)))))
    a *= a
    a *= a
    a *= a
    a *= a
    return a * a


@njit(fastmath=True, inline="always")
def _log1p(a: Any) -> Any:
    """From 0 to 1, by the series of the inverse hyperbolic tangent."""
    f = np.float32
    ratio = np.divide(a, f(2) + a)
    square = ratio * ratio
    return ratio * (f(2) + square * (f(2 / 3) + square * (f(2 / 5) + square * f(0.31))))


@njit(fastmath=True)
def _derivatives(
    x: Array,
    errors: Array,
    curvatures: Array,
    first: int,
    end: int,
    gradient: Array,
    hessian: Array,
) -> None:
    errors, curvatures = errors[first:end], curvatures[first:end]
    for n in range(len(x)):
        row, total = x[n, first:end], np.float32(0)
        for example in range(len(row)):
            total += row[example] * errors[example]
        gradient[n] = total
        for m in range(n + 1):
            other, total = x[m, first:end], np.float32(0)
            for example in range(len(row)):
                total += row[example] * other[example] * curvatures[example]
            hessian[n, m] = hessian[m, n] = total


@njit(fastmath=True)
def _solved(matrix: Array, vector: Array) -> Array:
    """By elimination; the matrix is positive definite, but for rounding."""
    matrix, result = matrix.copy(), vector.copy()
    for n in range(len(result)):
        matrix[n, n] = max(matrix[n, n], 1e-9)
        for m in range(n + 1, len(result)):
            factor = matrix[m, n] / matrix[n, n]
            for column in range(n + 1, len(result)):
                matrix[m, column] -= factor * matrix[n, column]
            result[m] -= factor * result[n]
    for n in range(len(result) - 1, -1, -1):
        for m in range(n + 1, len(result)):
            result[n] -= matrix[n, m] * result[m]
        result[n] /= matrix[n, n]
    return result
