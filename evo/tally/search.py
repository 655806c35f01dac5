"""Tallies of many sizes, each the best found for its gates."""

from typing import NamedTuple

import numpy as np

from evolith.evo.tally.anneal import Archive, State, sweep
from evolith.evo.tally.teacher import DistillationSet
from evolith.evo.tally.terms import FIELDS, FULL_ADDER, level_bits, levels_of, stage_of, views_of
from evolith.model.port import Word
from evolith.model.scaling import Floats
from evolith.model.stages.tally import Card, Tally
from evolith.tools import interrupt, progress

_MOST_SLOTS = 64  # of a class
_SIZES = np.concatenate([np.linspace(0, 0.85, 18), np.linspace(0.9, 1.25, 36)])  # of the budget
_BINARY_SHARPNESS = (0.15, 0.3, 0.5, 0.8)
_DECISIVENESS = 4  # a power of the teacher's odds, so that gates go to decisions, not to doubts
# What a class's card must gain: this share of an average class's examples, or this of its own.
_OF_AVERAGE, _OF_OWN = 0.025, 0.5


class SizedTally(NamedTuple):
    gates: int  # before synthesis
    loss: float  # against the teacher, for an example
    stage: Tally


def search(
    distilled: DistillationSet, word: Word, budget: int, *, sweeps: int, seed: int
) -> list[SizedTally]:
    """The front that annealing around `budget` passes, smallest first."""
    contenders = _contenders(distilled.chances)
    examples, classes = len(distilled.x), len(contenders)
    cards = 1 if classes == 2 else classes
    slots = min(4 + budget // (FULL_ADDER * cards), _MOST_SLOTS)
    # The last limit catches a tally that cannot get near a very small budget.
    limits = np.unique([*np.rint(budget * _SIZES).astype(int), 2**31])
    best = Archive(
        limits,
        np.zeros((len(limits), classes, slots, FIELDS), np.int32),
        np.zeros((len(limits), classes), np.int64),
        np.zeros(len(limits), np.int64),
        np.full(len(limits), np.inf),
    )
    views = views_of(distilled.x, word)
    levels, chances = levels_of(distilled.x, word, views), distilled.chances.T[contenders]
    if distilled.chances.shape[1] > 2:  # only two classes' score is read, to set an operating point
        chances = chances**_DECISIVENESS + 1e-30
        chances /= chances.sum(axis=0)
    rng = np.random.default_rng(seed)
    # A run cannot change the scale of all its points at once, so each starts from another.
    starts = _BINARY_SHARPNESS if classes == 2 else (1.0,)
    with progress.task("Annealing", len(starts) * sweeps) as advance:
        for sharpness in starts:
            state = State.empty(best, examples, budget, sharpness)
            for number in interrupt.cut_short(range(sweeps), least=20):
                sweep(levels, chances, level_bits(word), budget, state, number, sweeps, rng, best)
                advance(1)
    every = distilled.chances.shape[1]
    if np.isinf(best.loss).all():  # no term was worth its gates: always give the likeliest class
        best.starts[0, chances.sum(axis=1).argmax()] = 1
        best.loss[0] = examples * np.log(classes)
    better = np.flatnonzero(best.loss < np.minimum.accumulate([np.inf, *best.loss[:-1]]))
    return [
        SizedTally(
            int(best.gates[size]),
            best.loss[size] / examples,
            _among(stage_of(best.terms[size], best.starts[size], views, word), contenders, every),
        )
        for size in better
    ]


def _contenders(chances: Floats) -> list[int]:
    """The classes that gain enough accuracy for their gates; at least two."""
    second, first = np.sort(chances, axis=1)[:, -2:].T
    gains = np.bincount(chances.argmax(axis=1), first - second, chances.shape[1])
    sizes = chances.sum(axis=0)
    enough = np.minimum(_OF_AVERAGE * sizes.mean(), _OF_OWN * sizes)
    likeliest = np.lexsort((sizes, gains))[-2:]
    return sorted({*np.flatnonzero(gains > enough).tolist(), *likeliest.tolist()})


def _among(tally: Tally, contenders: list[int], classes: int) -> Tally:
    """With a card that never wins for every other class."""
    cards = dict(zip(contenders, tally.cards, strict=True))
    loser = Card(start=min(card.reach[0] for card in tally.cards) - 1)
    return tally.replace(cards=[cards.get(label, loser) for label in range(classes)])
