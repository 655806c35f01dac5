"""A network on packed bits: each signal is a row of words, with one bit for each example."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolith.evo.bits import Words
from evolith.evo.lut.lanes import LANES, kernel, load, store, where
from evolith.model.port import Integers

Singles = NDArray[np.float32]
NO_CLASS = -1
LINE = 8  # words in a cache line
_ONE = np.uint64(1)


class LutWiring(NamedTuple):
    """The tables, in an order in which each reads only earlier signals.

    The network's inputs are the first signals, and table `t` drives the signal `first + t`.
    """

    first: int  # a multiple of 64
    reads: Integers  # tables × width; the first signal is the lowest bit of a cell's number
    truths: Words  # bit `c` is the output in cell `c`
    votes: Integers  # a class, or NO_CLASS


@kernel
def _pick(choice: np.uint64, zero: np.uint64, one: np.uint64) -> np.uint64:
    return np.uint64(zero ^ (choice & (zero ^ one)))


@kernel
def _of_three(truth: np.uint64, a: np.uint64, b: np.uint64, c: np.uint64) -> np.uint64:
    """The function whose cells are the low byte of `truth`."""

    def cell(number: int) -> np.uint64:
        return np.uint64(0) - (truth >> np.uint64(number) & _ONE)

    low = _pick(b, _pick(a, cell(0), cell(1)), _pick(a, cell(2), cell(3)))
    high = _pick(b, _pick(a, cell(4), cell(5)), _pick(a, cell(6), cell(7)))
    return _pick(c, low, high)


@kernel
def look_up(signals: Words, reads: Integers, truth: np.uint64, output: Words) -> None:
    """One table. A narrow one runs as a table of six inputs that ignores the others."""
    last = len(reads) - 1
    for missing in range(last + 1, 6):
        truth |= truth << np.uint64(1 << missing)
    a, b, c = signals[reads[0]], signals[reads[min(1, last)]], signals[reads[min(2, last)]]
    d, e, f = signals[reads[min(3, last)]], signals[reads[min(4, last)]], signals[reads[last]]
    for word in range(len(output)):
        x, y, z = a[word], b[word], c[word]
        p0 = _of_three(truth, x, y, z)
        p1 = _of_three(truth >> np.uint64(8), x, y, z)
        p2 = _of_three(truth >> np.uint64(16), x, y, z)
        p3 = _of_three(truth >> np.uint64(24), x, y, z)
        p4 = _of_three(truth >> np.uint64(32), x, y, z)
        p5 = _of_three(truth >> np.uint64(40), x, y, z)
        p6 = _of_three(truth >> np.uint64(48), x, y, z)
        p7 = _of_three(truth >> np.uint64(56), x, y, z)
        x, y = d[word], e[word]
        low = _pick(y, _pick(x, p0, p1), _pick(x, p2, p3))
        high = _pick(y, _pick(x, p4, p5), _pick(x, p6, p7))
        output[word] = _pick(f[word], low, high)


@kernel
def run(wiring: LutWiring, signals: Words, counts: NDArray[np.int16]) -> None:
    """From the inputs, every table's signal and the votes: classes × words × 64."""
    for label in range(len(counts)):
        for word in range(signals.shape[1]):
            store(counts, (label, word), 0)
    for table, label in enumerate(wiring.votes):
        output = signals[wiring.first + table]
        look_up(signals, wiring.reads[table], wiring.truths[table], output)
        if label != NO_CLASS:
            for word in range(len(output)):
                count = load(counts, (label, word))
                store(counts, (label, word), where(output[word], count + 1, count))


@kernel
def transpose(squares: Words) -> None:
    """In place, each column of 64 words as a square of bits."""
    mask, half = np.uint64(0xFFFFFFFF), LANES // 2
    while half:
        shift = np.uint64(half)
        for row in range(LANES):
            if not row & half:
                low, high = squares[row], squares[row + half]
                for column in range(len(low)):
                    swapped = (low[column] >> shift ^ high[column]) & mask
                    low[column] ^= swapped << shift
                    high[column] ^= swapped
        half //= 2
        mask ^= mask << np.uint64(half)


@kernel
def by_example(signals: Words, lines: Words, squares: Words) -> None:
    """Each example's signals side by side, in `lines`: blocks of 512 signals × examples × 8.

    `squares` is room for 512 signals of a few words.
    """
    words, tile = signals.shape[1], squares.shape[2]
    for block in range(len(lines)):
        for start in range(0, words, tile):
            width = min(tile, words - start)
            for group in range(LINE):
                for bit in range(LANES):
                    signal = min((block * LINE + group) * LANES + bit, len(signals) - 1)
                    source, target = signals[signal, start : start + width], squares[group, bit]
                    for word in range(width):
                        target[word] = source[word]
                transpose(squares[group])
            for word in range(width):
                for bit in range(LANES):
                    line = lines[block, (start + word) * LANES + bit]
                    for group in range(LINE):
                        line[group] = squares[group, bit, word]
