"""The exact integer function of each operator: arguments first, then parameters.

Each takes integers or int64 arrays and calls only NumPy, so `numba.njit` compiles it as it stands.
"""

from typing import Any, TypeAlias

import numpy as np

Number: TypeAlias = Any


def sat_add(a: Number, b: Number, bits: int) -> Number:
    top = (1 << bits - 1) - 1
    return np.minimum(np.maximum(a + b, ~top), top)


def sat_sub(a: Number, b: Number, bits: int) -> Number:
    top = (1 << bits - 1) - 1
    return np.minimum(np.maximum(a - b, ~top), top)


def sat_double(a: Number, bits: int) -> Number:
    top = (1 << bits - 1) - 1
    return np.minimum(np.maximum(2 * a, ~top), top)


def sat_mul(a: Number, b: Number, bits: int) -> Number:
    """The product of two fractions in [-1, 1), rounded down."""
    top = (1 << bits - 1) - 1
    return np.minimum(np.maximum(a * b >> bits - 1, ~top), top)


def sat_abs(a: Number, bits: int) -> Number:
    return np.minimum(np.abs(a), (1 << bits - 1) - 1)


def abs_diff(a: Number, b: Number, bits: int) -> Number:
    return np.minimum(np.abs(a - b), (1 << bits - 1) - 1)


def compare(a: Number, b: Number, bits: int) -> Number:
    return (a > b) * ((1 << bits - 1) - 1)


def shift(a: Number, left: int) -> Number:
    return a << max(left, 0) >> max(-left, 0)


def leak(held: Number, added: Number, right: int) -> Number:
    """A leaky integrator's next value. It rises with `held`, so its range needs no saturation."""
    return held - (held >> right) + added


def sqrt(a: Number) -> Number:
    """The root of |a|, rounded down. A double holds it exactly at the widths allowed."""
    return np.int64(np.sqrt(np.abs(a)))


def log2(a: Number, point: int, fraction: int) -> Number:
    """log2 |a / 2^point| with `fraction` fractional bits, and 0 for 0.

    Mitchell's line between powers of two, bent towards the curve by a trapezoid.
    """
    size, one = np.maximum(np.abs(a), 1), 1 << fraction
    exponent = np.int64(np.log2(size + 0.5))
    line = (size << fraction >> exponent) - one
    bend = np.minimum(np.minimum(line, one - line), 5 * one >> 4) >> 2
    return (a != 0) * ((exponent - point) * one + line + bend)


def exp2(a: Number, point: int, fraction: int, bits: int) -> Number:
    """2^(a / 2^point) with `fraction` fractional bits, saturated to `bits` unsigned bits.

    The same line and trapezoid as `log2`, with four guard bits.
    """
    one = 16 << point
    line = (a & (1 << point) - 1) << 4
    bend = np.minimum(np.minimum(line, one - line), 5 * one >> 4) >> 2
    places = np.minimum(np.maximum((a >> point) + fraction + 1, 0), bits + 1)
    return np.minimum((one + line - bend) << places >> point + 5, (1 << bits) - 1)


def register(a: Number) -> Number:
    """The sample before, along the last axis. A frame starts from zero."""
    return np.concatenate((np.zeros_like(a[..., :1]), a[..., :-1]), axis=-1)
