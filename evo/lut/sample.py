"""The examples of one sweep: drawn afresh, the hard ones most often, and weighted to match."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolith.evo.bits import Words
from evolith.evo.lut.augment import Supply, augment
from evolith.evo.lut.backfit import SweepBatch
from evolith.evo.lut.lanes import (
    LANES,
    Lanes,
    above,
    aligned,
    clipped,
    kernel,
    lanes_of,
    load,
    lowest_bit,
    store,
    where,
)
from evolith.evo.lut.packed import LINE, LutWiring, Singles, by_example, run, transpose
from evolith.model.port import Integers

_TILE = 64  # words that are drawn at a time
_MOST_DRAWS = 12  # for each example that is wanted; an easy task gets fewer than it asks for
_LEAST_CHANCE = 0.01
PULLS = 2.0  # for a unit of loss


class Softmax(NamedTuple):
    """The loss: cross-entropy on `beta` × count, with every wrong class `margin` votes up."""

    beta: float
    margin: float
    starts: Integers


@dataclass(frozen=True)
class Drawn:
    """Examples that stand for `draws` of the supply's."""

    signals: Words  # the input bits, and then each class's members
    weights: Singles
    draws: int


def draw(
    supply: Supply, wiring: LutWiring, loss: Softmax, wanted: int, rng: np.random.Generator
) -> Drawn:
    """Up to `wanted` examples, each kept with about twice its chance of being wrong."""
    classes, first = len(supply.members), wiring.first
    squares = (first + classes - 1) // LANES + 1
    signals = aligned((first + len(wiring.votes), _TILE), np.uint64)
    counts = aligned((classes, _TILE, LANES), np.int16)
    odds, total = aligned(counts.shape, np.float32), aligned(counts.shape[1:], np.float32)
    tile = aligned((squares, LANES, _TILE), np.uint64)
    kept = aligned((squares, LANES, wanted // LANES), np.uint64)
    weights = aligned((wanted // LANES, LANES), np.float32)
    order, found, draws = rng.permutation(len(supply.codes)), 0, 0
    while found < weights.size and draws < _MOST_DRAWS * wanted:
        # Twice in a row, since the second finds its group in the cache.
        groups = order[(draws // LANES + np.arange(_TILE)) // 2 % len(order)]
        members = np.ascontiguousarray(supply.members[:, groups])
        augment(supply, groups, rng.integers(1 << 31, size=_TILE), signals)
        run(wiring, signals, counts)
        soften(counts, members, loss, odds, total)
        rows = tile.reshape(-1, _TILE)
        rows[:first], rows[first : first + classes] = signals[:first], members
        luck = rng.random(total.shape, np.float32)
        found = _keep(tile, members, supply.weights, odds, total, luck, kept, weights, found)
        draws += total.size
    for square in kept:
        transpose(square)
    words = max(-(-found // LANES), 1)
    return Drawn(kept.reshape(-1, len(weights))[: first + classes, :words], weights[:words], draws)


def batch_of(drawn: Drawn, wiring: LutWiring, loss: Softmax) -> SweepBatch:
    """With the network run on it, as it is now."""
    first, tables, words = wiring.first, len(wiring.votes), len(drawn.weights)
    signals = aligned((first + 2 * tables, words), np.uint64)
    signals[:first], members = drawn.signals[:first], drawn.signals[first:].copy()
    counts = aligned((len(members), words, LANES), np.int16)
    odds, total = aligned(counts.shape, np.float32), aligned(counts.shape[1:], np.float32)
    run(wiring, signals, counts)
    soften(counts, members, loss, odds, total)
    lines = aligned((-(-(first + tables) // (LINE * LANES)), words * LANES, LINE), np.uint64)
    by_example(signals, lines, aligned((LINE, LANES, 32), np.uint64))
    return SweepBatch(signals, lines, members, drawn.weights, odds, total, float(np.exp(loss.beta)))


@kernel
def soften(
    counts: NDArray[np.int16], members: Words, loss: Softmax, odds: Singles, total: Singles
) -> None:
    """The terms of each example's softmax, with the largest at 1, and their sum."""
    for word in range(len(total)):
        most = lanes_of(-1e9, np.float32)
        for label in range(len(counts)):
            score = lanes_of(load(counts, (label, word)), np.float32) + loss.starts[label]
            score = where(members[label, word], score - loss.margin, score)
            store(odds, (label, word), score)
            most = where(above(score, most), score, most)
        sums = lanes_of(0, np.float32)
        for label in range(len(counts)):
            term = _exp((load(odds, (label, word)) - most) * loss.beta)
            store(odds, (label, word), term)
            sums = sums + term
        store(total, (word,), sums)


@kernel
def _exp(power: Lanes) -> Lanes:
    """Of a power up to 0, by squaring, which gives the same bits on every processor."""
    small = clipped(power, -30, 0) * (1 / 128)
    result = (small * 0.5 + 1) * small + 1
    for _ in range(7):
        result = result * result
    return result


@kernel
def _keep(
    tile: Words,
    members: Words,
    class_weights: Singles,
    odds: Singles,
    total: Singles,
    luck: Singles,
    kept: Words,
    weights: Singles,
    found: int,
) -> int:
    """Add the lucky examples of a tile to `kept`, as rows of squares. Gives the new count."""
    for square in range(len(tile)):
        transpose(tile[square])
    for word in range(len(total)):
        right = weight = lanes_of(0, np.float32)
        for label in range(len(members)):
            right = where(members[label, word], load(odds, (label, word)), right)
            weight = where(members[label, word], class_weights[label], weight)
        wrong = right / load(total, (word,)) * -1 + 1
        chance = clipped((wrong * 2 + _LEAST_CHANCE) * weight, 0, 1)
        lucky = above(chance, load(luck, (word,)))
        store(luck, (word,), weight / chance * PULLS)
        while lucky and found < weights.size:
            lane = lowest_bit(lucky)
            lucky &= lucky - np.uint64(1)
            for square in range(len(tile)):
                kept[square, found % LANES, found // LANES] = tile[square, lane, word]
            weights[found // LANES, found % LANES] = luck[word, lane]
            found += 1
    return found
