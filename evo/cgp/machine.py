"""Runs a grid's program on many examples at once, in 16-bit lanes.

Signals are samples × examples, flattened, so that a tap of the window is an offset. Between grids
they are aligned to `FULL_BITS`: a grid reads as many of the top bits as it is wide.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy import int16, int32
from numpy.typing import NDArray

from evolith.evo.cgp.functions import ABSENT, EXACT, TruthTables
from evolith.evo.cgp.grid import FIRST, FULL_BITS, FUNCTION, LOAD, MOST_STEPS, SECOND, VALUE
from evolith.model.port import Integers

Signal = NDArray[np.int16]
Sums = NDArray[np.int32]
Kernel = TypeVar("Kernel", bound=Callable[..., None])

# Counting references to the slices of a tile would cost as much as the work on them.
_uncounted: Callable[[Kernel], Kernel] = cast(Any, njit)(cache=True, _nrt=False)
_TILE = 1024  # values of each step that are worked on together, so that they stay in the cache
# In the order of `CGP_FUNCTIONS`.
_CONSTANT, _ADD, _SUB, _AVERAGE, _DISTANCE, _ABS, _MIN, _MAX, _HALF = range(9)
_QUARTER, _DOUBLE, _AND, _OR, _XOR, _NOT, _COMPARE, _SELECT, _MUL = range(9, 18)


@njit(cache=True)
def scratch() -> Signal:
    """A tile for each step. Each starts a cache line, which doubles the speed of wide vectors."""
    memory = np.empty(MOST_STEPS * _TILE + 32, int16)
    start = (64 - memory.ctypes.data % 64) % 64 // 2
    return memory[start : start + MOST_STEPS * _TILE].reshape(MOST_STEPS, _TILE)


@njit(inline="always")
def _apply(function: int, a: Signal, b: Signal, out: Signal, n: int, bits: int) -> None:
    """The casts keep the compiler from widening the lanes to 64 bits."""
    top = int16((1 << bits - 1) - 1)
    bottom = int16(~top)
    if function == _ADD:
        for i in range(n):
            out[i] = min(max(int16(a[i] + b[i]), bottom), top)
    elif function == _SUB:
        for i in range(n):
            out[i] = min(max(int16(a[i] - b[i]), bottom), top)
    elif function == _AVERAGE:
        for i in range(n):
            out[i] = int16(a[i] + b[i]) >> 1
    elif function == _DISTANCE:
        for i in range(n):
            out[i] = min(int16(max(a[i], b[i]) - min(a[i], b[i])), top)
    elif function == _ABS:
        for i in range(n):
            out[i] = min(max(a[i], int16(-a[i])), top)
    elif function == _MIN:
        for i in range(n):
            out[i] = min(a[i], b[i])
    elif function == _MAX:
        for i in range(n):
            out[i] = max(a[i], b[i])
    elif function == _HALF:
        for i in range(n):
            out[i] = a[i] >> 1
    elif function == _QUARTER:
        for i in range(n):
            out[i] = a[i] >> 2
    elif function == _DOUBLE:
        for i in range(n):
            out[i] = min(max(int16(a[i] + a[i]), bottom), top)
    elif function == _AND:
        for i in range(n):
            out[i] = a[i] & b[i]
    elif function == _OR:
        for i in range(n):
            out[i] = a[i] | b[i]
    elif function == _XOR:
        for i in range(n):
            out[i] = a[i] ^ b[i]
    elif function == _NOT:
        for i in range(n):
            out[i] = ~a[i]
    elif function == _COMPARE:
        for i in range(n):
            out[i] = top if a[i] > b[i] else int16(0)
    elif function == _SELECT:
        for i in range(n):
            out[i] = a[i] >> 15 & b[i]
    elif function == _MUL:
        for i in range(n):
            out[i] = min(int16(int32(a[i] * b[i]) >> (bits - 1 & 15)), top)


@_uncounted
def _look_up(entries: Signal, a: Signal, b: Signal, out: Signal, n: int, bits: int) -> None:
    mask = (1 << bits) - 1
    for i in range(n):
        out[i] = entries[np.uint32((a[i] & mask) << bits | b[i] & mask)]


@_uncounted
def _run_tile(
    program: Integers,
    bits: int,
    tables: TruthTables,
    source: Signal,
    start: int,
    stride: int,
    n: int,
    tiles: Signal,
) -> None:
    dropped = int16(FULL_BITS - bits & 15)  # unlike `>>`, the ufunc stays in 16 bits
    for step in range(len(program)):
        function, out = program[step, FUNCTION], tiles[step]
        if function == LOAD:
            given = source[start + program[step, VALUE] * stride :]
            for i in range(n):
                out[i] = np.right_shift(given[i], dropped)
        elif function == _CONSTANT:
            value = program[step, VALUE]
            for i in range(n):
                out[i] = value
        else:
            a, b = tiles[program[step, FIRST]], tiles[program[step, SECOND]]
            first = tables.starts[function, bits]
            if first == EXACT:
                _apply(function, a, b, out, n, bits)
            elif first == ABSENT:
                for i in range(n):
                    out[i] = a[i]
            else:
                _look_up(tables.entries[first:], a, b, out, n, bits)


@_uncounted
def extract(
    program: Integers, bits: int, tables: TruthTables, x: Signal, signal: Signal, tiles: Signal
) -> None:
    """Fill `signal` with the program's output. `x` holds as many values for each input."""
    result, added = tiles[len(program) - 1], int16(FULL_BITS - bits & 15)
    for start in range(0, len(signal), _TILE):
        out = signal[start : start + _TILE]
        _run_tile(program, bits, tables, x, start, len(signal), len(out), tiles)
        for i in range(len(out)):
            out[i] = np.left_shift(result[i], added)


@_uncounted
def accumulate(
    program: Integers,
    bits: int,
    tables: TruthTables,
    source: Signal,
    first: int,
    stop: int,
    stride: int,
    sums: Sums,
    tiles: Signal,
) -> None:
    """Sum each example's outputs from `first` to `stop`. Input k lies k × `stride` further on."""
    for example in range(len(sums)):
        sums[example] = 0
    example = 0
    for start in range(first, stop, _TILE):
        n, done = min(_TILE, stop - start), 0
        _run_tile(program, bits, tables, source, start, stride, n, tiles)
        while done < n:
            run = min(n - done, len(sums) - example)
            into, values = sums[example:], tiles[len(program) - 1, done:]
            for i in range(run):
                into[i] += values[i]
            done += run
            example = 0 if example + run == len(sums) else example + run


@njit(cache=True)
def auc(scores: Sums, positives: int) -> float:
    """The first `positives` scores are the positive examples'. A tie counts half."""
    ours, theirs = scores[:positives], scores[positives:]
    pairs, wins = len(ours) * len(theirs), 0
    low, high = scores.min(), scores.max()
    if high - low < pairs // 16:  # then a histogram is faster than comparing all pairs
        beaten = np.zeros(high - low + 2, np.int32)
        for score in theirs:
            beaten[score - low + 1] += 1
        for place in range(1, len(beaten)):
            beaten[place] += beaten[place - 1]
        for score in ours:
            wins += beaten[score - low] + beaten[score - low + 1]
    else:
        for score in ours:
            count = int32(0)
            for i in range(len(theirs)):
                count = int32(count + (score > theirs[i]) + (score >= theirs[i]))
            wins += int(count)
    return wins / len(ours) / (2 * len(theirs))
