"""An endless supply of examples: the training rows with fresh noise, or as freshly warped images.

It gives the input bits of 64 rows at a time. Those share one warp, so a warp costs a few vector
operations a pixel, and no pool of copies has to be kept.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Floats
from evolith.evo.bits import Words, pack
from evolith.evo.lut.lanes import (
    LANES,
    Lanes,
    above,
    aligned,
    clipped,
    kernel,
    lanes_of,
    load,
    prefetch,
)
from evolith.evo.lut.packed import Singles
from evolith.model.port import Integers, Word
from evolith.model.stages.lut import InputBit

_FEWEST_ROWS = 4096  # a small table is repeated, so that filling its last word weighs nothing
_BAND = 1.26  # standard deviations from the 5th percentile to the 35th
_SKEWED = 5
_NOISES = _WARPS = 2039
# Standard deviations: of the turn in radians, of each stretch and shear, and of each shift and
# bend as a share of the side.
_TURN, _STRETCH, _SHIFT, _BEND = 0.06, 0.036, 0.015, 0.012


class Blur(NamedTuple):
    """How far an example may stray from its row."""

    noise: float = 0  # in each column's standard deviations
    image: tuple[int, int] | None = None  # the height and width of rows that are to be warped
    warp: float = 1  # times the deviations above


class Supply(NamedTuple):
    codes: NDArray[Any]  # groups × columns × 64 rows, counted from the lowest code
    members: Words  # classes × groups
    weights: Singles  # of each class, after the rows of the heavy ones were repeated
    tests: Integers  # for each input bit: it is 1 if the code of this column & mask > threshold
    highest: int
    spreads: Singles  # of each column's noise: at code 0, and its growth with the code
    noises: Singles  # rows of normal numbers
    warps: Singles
    width: int  # of an image; 0 for other rows


def supply_of(
    x: Integers,
    y: Integers,
    weights: Floats,
    word: Word,
    bits: Sequence[InputBit],
    blur: Blur,
    rng: np.random.Generator,
) -> Supply:
    """`weights` are those of the classes. Rows of the heavy ones are repeated."""
    copies = np.maximum(np.rint(weights), 1).astype(int)
    rows = np.tile(np.repeat(np.arange(len(y)), copies[y]), -(-_FEWEST_ROWS // len(y)))
    groups = np.resize(rng.permutation(rows), (-(-len(rows) // LANES), LANES))
    codes = aligned((len(groups), x.shape[1], LANES), np.uint8 if word.bits <= 8 else np.float32)
    for group, members in zip(codes, groups, strict=True):
        group[:] = x[members].T - np.int64(word.low)
    noises = aligned((_NOISES, LANES), np.float32)
    noises[:] = rng.standard_normal(noises.shape, np.float32)
    tests = [
        (column, 1 << value, 0) if test == "bit" else (column, -1, value - word.low)
        for column, test, value in bits
    ]
    spreads = [
        _spread(column) for column in x[groups.ravel()[:_FEWEST_ROWS]].T - np.int64(word.low)
    ]
    return Supply(
        codes,
        pack(y[groups.ravel()] == np.arange(len(weights))[:, None]),
        (weights / copies).astype(np.float32),
        np.array(tests),
        word.high - word.low,
        np.array(spreads, np.float32) * np.float32(blur.noise),
        noises,
        _warps(*blur.image, blur.warp, rng) if blur.image else np.zeros((1, 1, 2), np.float32),
        blur.image[1] if blur.image else 0,
    )


def _spread(codes: Integers) -> tuple[float, float]:
    """A column's standard deviation near the code `c`, as `a + b c`.

    A flag has none. A heavy tail does not inflate it, and in a skewed column it follows the values.
    """
    values, counts = np.unique(codes, return_counts=True)
    if len(values) < 3:
        return 0, 0
    spaced = np.repeat(values, np.minimum(counts, 1 + len(codes) // 20))  # ties say little of it
    lowest, low, under, over, high, highest = np.percentile(spaced, [5, 20, 35, 65, 80, 95])
    below, beyond = (under - lowest) / _BAND, (highest - over) / _BAND
    if _SKEWED * min(below, beyond) < max(below, beyond) and low < high:
        slope = (beyond - below) / (high - low)
        return below - slope * low, slope
    return min(codes.std(), high - low), 0


def _warps(height: int, width: int, strength: float, rng: np.random.Generator) -> Singles:
    """Warps × pixels × (row, column): where each pixel comes from, within the image."""
    sides = np.array([height, width], np.float32)
    places = np.indices((height, width), np.float32).reshape(2, -1).T
    centred = places - (sides - 1) / 2
    down, across = (4 * centred / sides).T
    bends = np.stack([down * across, down**2 - 0.5, across**2 - 0.5], axis=1)

    def normal(deviation: float, *shape: int) -> Singles:
        return rng.standard_normal((_WARPS, *shape), np.float32) * np.float32(strength * deviation)

    linear = normal(_STRETCH, 2, 2) + normal(_TURN, 1, 1) * np.array([[0, 1], [-1, 0]], np.float32)
    sources = places + normal(_SHIFT, 1, 2) * sides
    for terms, factors in ((centred, linear), (bends, normal(_BEND, 3, 2) * sides)):
        for term, factor in zip(terms.T, factors.swapaxes(0, 1), strict=True):
            sources += term[:, None] * factor[:, None]
    inside: Singles = sources.clip(0, (sides - 1) * np.float32(1 - 1e-6)).astype(np.float32, "C")
    return inside


@kernel
def augment(supply: Supply, groups: Integers, seeds: Integers, signals: Words) -> None:
    """Fill the input bits: a word of `signals` from each of the `groups`."""
    codes, tests, width = supply.codes, supply.tests, supply.width
    for word, group in enumerate(groups):
        seed, column, coming = seeds[word], -1, groups[min(word + 2, len(groups) - 1)]
        warp = supply.warps[seed % len(supply.warps)]
        for signal in range(len(tests)):
            if tests[signal, 0] != column:
                column = tests[signal, 0]
                prefetch(codes, (coming, column))
                if width:
                    down, across = warp[column, 0], warp[column, 1]
                    top, left = np.int32(down), np.int32(across)
                    corner, part = int(top * width + left), across - np.float32(left)
                    upper = _between(codes, group, corner, part)
                    lower = _between(codes, group, corner + width, part)
                    value = upper + (lower - upper) * (down - np.float32(top))
                else:
                    value = lanes_of(load(codes, (group, column)), np.float32)
                least, slope = supply.spreads[column, 0], supply.spreads[column, 1]
                if least or slope:
                    seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
                    noise = load(supply.noises, ((seed >> 8) % _NOISES,))
                    value = clipped(value + noise * (value * slope + least), 0, supply.highest)
                code = lanes_of(value + 0.5, np.int32)
            signals[signal, word] = above(code & tests[signal, 1], tests[signal, 2])


@kernel
def _between(codes: NDArray[Any], group: int, pixel: int, share: float) -> Lanes:
    first = lanes_of(load(codes, (group, pixel)), np.float32)
    return first + (lanes_of(load(codes, (group, pixel + 1)), np.float32) - first) * share
