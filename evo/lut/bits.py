"""The input bits that a network may read: the top bits of each column, and comparisons."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from evolith.data.dataset import Floats
from evolith.model.port import Integers, Word
from evolith.model.stages.lut import InputBit

_OFFERED = 512  # one cache line an example, unless there are more columns than that
_MOST_A_COLUMN = 32
_RAREST = 0.02  # a bit must set apart this share of some class
_SHARES = [odd / 2**halvings for halvings in range(1, 5) for odd in range(1, 2**halvings, 2)]


def offered_bits(x: Integers, y: Integers, weights: Floats, word: Word) -> list[InputBit]:
    """In the order of the columns. `weights` are those of the classes."""
    varied = np.flatnonzero(x.min(axis=0) < x.max(axis=0)).tolist()
    quota = int(np.clip(_OFFERED // max(len(varied), 1), 1, _MOST_A_COLUMN))
    bits: list[InputBit] = []
    for column in varied:
        codes, ranks = np.unique(np.ascontiguousarray(x[:, column]), return_inverse=True)
        counts = np.bincount(ranks * len(weights) + y, minlength=len(codes) * len(weights))
        masses = counts.reshape(len(codes), -1) * weights
        bits += islice(_telling(column, codes.astype(np.int64), masses, word), quota)
    if _OFFERED < len(bits) <= 1.25 * _OFFERED:  # a second line is not worth the rarest few
        rarity = [abs(bit.of(x[:: 1 + len(x) // 4096], word).mean() - 0.5) for bit in bits]
        bits = [bits[kept] for kept in np.sort(np.argsort(rarity, kind="stable")[:_OFFERED])]
    return bits or [InputBit(0, "bit", word.bits - 1)]


def _telling(column: int, codes: Integers, masses: Floats, word: Word) -> Iterator[InputBit]:
    """The candidates that split the codes anew, and set enough examples apart."""
    shares, seen = masses / np.maximum(masses.sum(axis=0), 1e-9), set()
    for bit in _candidates(column, codes, masses, word):
        ones = bit._replace(column=0).of(codes[:, None], word)
        apart = min(shares[ones].sum(axis=0).max(), shares[~ones].sum(axis=0).max())
        if apart >= _RAREST and (split := (ones ^ ones[0]).tobytes()) not in seen:
            seen.add(split)
            yield bit


def _candidates(column: int, codes: Integers, masses: Floats, word: Word) -> Iterator[InputBit]:
    """The most promising first. `masses` are codes × classes."""
    below = masses.cumsum(axis=0)
    shares = below.sum(axis=1) / masses.sum()

    def cut(first: int, last: int) -> InputBit:
        """After any of these codes, where it is cheapest."""
        low, high = codes[[min(first, len(codes) - 2), min(last + 1, len(codes) - 1)]] - word.low
        spare = int(low ^ high).bit_length() - 1
        return InputBit(column, "above", int(high >> spare << spare) - 1 + word.low)

    def near(share: float, slack: float) -> InputBit:
        first, last = np.searchsorted(shares, [share - slack, share + slack]).tolist()
        return cut(first, last)

    top = int(codes[0] - word.low ^ codes[-1] - word.low).bit_length() - 1
    places = [InputBit(column, "bit", place) for place in range(top, max(top - 4, -1), -1)]
    yield places[0]
    yield near(0.5, 0.1)
    yield from places[1:]
    sides = np.maximum(shares * (1 - shares), 1e-9)[:-1, None]
    separation = (below[:-1] - shares[:-1, None] * below[-1]) ** 2 / sides
    for label in np.argsort(-separation.max(axis=0), kind="stable")[:4]:
        best = int(separation[:, label].argmax())
        yield cut(best, best)
    yield from (near(share, 1 / 64) for share in _SHARES)
