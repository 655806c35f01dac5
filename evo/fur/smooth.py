"""Our search: a smooth loss as fitness, and one row changed at a time.

Accuracy is flat almost everywhere, so it gives evolution little to follow and rewards lucky
thresholds. Here the votes go through a softmax, and fitness is minus the weighted log loss, less
a charge for each unit in use. An offspring is scored on just the examples whose votes it changes.
"""

from typing import NamedTuple

import numpy as np
from deap import base
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import ALL, Words, count_ones
from evolith.evo.fur.problem import GREATER, RUNG, SELECT, Genes, Problem
from evolith.evo.fur.strategy import OFFSPRING
from evolith.evo.individual import Individual
from evolith.model.port import Integers
from evolith.model.scaling import Floats

_NAT = 2**20  # losses are integers, so that ties are exact and sums do not drift


class Loss(NamedTuple):
    weights: Floats  # of an example of each class
    sharpness: float  # log-odds for each vote
    unit_cost: float  # in nats

    def mean(self, votes: Integers, y: Integers) -> float:
        logits = self.sharpness * (votes + tie_break(votes.shape[1]))
        losses = np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(y)), y]
        return float(np.average(losses, weights=self.weights[y]))


class _State(NamedTuple):
    """The parent's behaviour on every example."""

    fired: Words  # classes × rows × words
    votes: Integers  # slots × classes
    loss: Integers  # slots
    change: Integers  # classes × (lose, gain) × slots: the loss's change if a vote is


@njit(cache=True)
def tie_break(classes: int) -> Floats:
    """Less than a vote, falling with the index, so that the softmax ranks as the circuit does."""
    return -np.arange(classes) / classes


def smooth_toolbox(problem: Problem, rows: int, units: int, loss: Loss, seed: int) -> base.Toolbox:
    rng = np.random.default_rng(seed)
    examples = problem.rungs, problem.above, problem.real, problem.first_word, problem.sizes

    def individual() -> Individual:
        """Every row is off: its first unit never holds, and the others always do."""
        genes = np.zeros((len(problem.sizes), rows, units, 3), np.int32)
        genes[..., RUNG] = problem.above.shape[1] - 1
        genes[:, :, 0, GREATER] = 1
        return Individual(genes)

    def evolve(genes: Genes, generations: int) -> float:
        cost = _generations(genes, generations, loss, rng, *examples)
        return float(-cost / _NAT / (loss.weights @ problem.sizes))

    toolbox = base.Toolbox()
    toolbox.register("individual", individual)
    toolbox.register("evolve", evolve)
    return toolbox


@njit(cache=True)
def _generations(
    genes: Genes,
    generations: int,
    loss: Loss,
    rng: np.random.Generator,
    rungs: NDArray[np.uint8],
    above: Words,
    real: Words,
    first_word: Integers,
    sizes: Integers,
) -> int:
    classes, rows = genes.shape[:2]
    top, slots, unit_cost = above.shape[1] - 1, 64 * len(real), int(loss.unit_cost * _NAT)
    state = _State(
        np.zeros((classes, rows, len(real)), np.uint64),
        np.zeros((slots, classes), np.int64),
        np.zeros(slots, np.int64),
        np.zeros((classes, 2, slots), np.int64),
    )
    odds = np.exp(
        loss.sharpness * (np.arange(rows + 1).reshape(-1, 1) - rows / 2 + tie_break(classes))
    )
    fires, best_fires = real.copy(), real.copy()
    for category in range(classes):
        for row in range(rows):
            _fire(genes[category, row], above, real, fires)
            _set_row(state, category, row, fires)
    _reprice(state, real, first_word, loss, odds)

    child, best = genes[0, 0].copy(), genes[0, 0].copy()
    for _ in range(generations):
        least, best_category, best_row = 0, -1, -1
        for _ in range(OFFSPRING):
            category, row = _below(rng, classes), _below(rng, rows)
            own = 64 * first_word[category] + _below(rng, sizes[category])
            _mutate(genes[category], row, child, rungs, own, top, rng)
            _fire(child, above, real, fires)
            change = _price(state.fired[category, row], fires, state.change[category])
            change += unit_cost * (_in_use(child, top) - _in_use(genes[category, row], top))
            if change <= least:
                least, best_category, best_row = change, category, row
                child, best, fires, best_fires = best, child, best_fires, fires
        if best_row >= 0:
            genes[best_category, best_row] = best
            changed = state.fired[best_category, best_row] ^ best_fires
            _set_row(state, best_category, best_row, best_fires)
            _reprice(state, changed, first_word, loss, odds)

    cost = state.loss.sum()
    for category in range(classes):
        for row in range(rows):
            cost += unit_cost * _in_use(genes[category, row], top)
    return int(cost)


@njit(cache=True)
def _mutate(
    category: Genes,
    row: int,
    child: Genes,
    rungs: NDArray[np.uint8],
    own: int,
    top: int,
    rng: np.random.Generator,
) -> None:
    """Vary one row. New units hold for `own`, an example of the row's class."""
    copies = rng.random() < 0.05
    source = _below(rng, len(category)) if copies else row
    for unit in range(len(child)):
        for gene in range(3):
            child[unit, gene] = category[source, unit, gene]
    unit, kind = _below(rng, len(child)), rng.random()
    if kind < 0.1 or _is_off(child, top):
        # A fresh row of up to three units, or of none, which always votes.
        for unit in range(len(child)):
            child[unit, RUNG], child[unit, GREATER] = top, 0
        for unit in range(min(_below(rng, 4), len(child))):
            _draw_unit(child[unit], rungs, own, rng)
    elif kind < 0.2:
        child[unit, RUNG], child[unit, GREATER] = top, kind < 0.12  # drops the row or the unit
    elif kind < 0.6 or child[unit, RUNG] == top:
        _draw_unit(child[unit], rungs, own, rng)
    else:
        step = 1 + _below(rng, 1 << _below(rng, 6))
        child[unit, RUNG] = min(max(child[unit, RUNG] + (step if kind < 0.8 else -step), 0), top)


@njit(cache=True)
def _draw_unit(unit: Genes, rungs: NDArray[np.uint8], own: int, rng: np.random.Generator) -> None:
    column = _below(rng, len(rungs))
    value = np.int64(rungs[column, own])
    other = np.int64(rungs[column, _below(rng, rungs.shape[1])])
    unit[SELECT], unit[GREATER] = column, other < value
    unit[RUNG] = min(value, other) + _below(rng, int(abs(value - other)))


@njit(cache=True, inline="always")
def _below(rng: np.random.Generator, limit: int) -> int:
    return int(rng.random() * limit)


@njit(cache=True)
def _is_off(row: Genes, top: int) -> bool:
    off = False
    for unit in range(len(row)):
        off |= row[unit, RUNG] == top and row[unit, GREATER] == 1
    return off


@njit(cache=True)
def _in_use(row: Genes, top: int) -> int:
    """Comparators; a row that always votes counts as one."""
    used = 0
    for unit in range(len(row)):
        used += row[unit, RUNG] != top
    return 0 if _is_off(row, top) else max(used, 1)


@njit(cache=True)
def _fire(row: Genes, above: Words, real: Words, fires: Words) -> None:
    for word in range(len(real)):
        fires[word] = real[word]
    for unit in range(len(row)):
        holds = above[min(row[unit, SELECT], len(above) - 1), row[unit, RUNG]]
        invert = np.uint64(0) if row[unit, GREATER] else ALL
        for word in range(len(real)):
            fires[word] &= holds[word] ^ invert


@njit(cache=True, inline="always")
def _lowest(word: np.uint64) -> int:
    position: int = count_ones(~word & word - np.uint64(1))
    return position


@njit(cache=True)
def _price(old: Words, new: Words, change: Integers) -> int:
    total = 0
    for word in range(len(old)):
        for gains, moved in enumerate((old[word] & ~new[word], new[word] & ~old[word])):
            while moved:
                total += change[gains, np.uint64(64 * word + _lowest(moved))]
                moved &= moved - np.uint64(1)
    return total


@njit(cache=True)
def _set_row(state: _State, category: int, row: int, fires: Words) -> None:
    for word in range(len(fires)):
        moved = state.fired[category, row, word] ^ fires[word]
        state.fired[category, row, word] = fires[word]
        while moved:
            bit = _lowest(moved)
            gains = fires[word] >> np.uint64(bit) & np.uint64(1)
            state.votes[64 * word + bit, category] += 1 if gains else -1
            moved &= moved - np.uint64(1)


@njit(cache=True)
def _reprice(state: _State, changed: Words, first_word: Integers, loss: Loss, odds: Floats) -> None:
    """Bring the loss of the changed examples, and what a vote would do to it, up to date."""
    classes = state.votes.shape[1]
    factors = (np.exp(-loss.sharpness), np.exp(loss.sharpness))
    for truth in range(classes):
        weight = loss.weights[truth] * _NAT
        for word in range(first_word[truth], first_word[truth + 1]):
            moved = changed[word]
            while moved:
                slot = 64 * word + _lowest(moved)
                moved &= moved - np.uint64(1)
                total = 0.0
                for category in range(classes):
                    total += odds[state.votes[slot, category], category]
                own = odds[state.votes[slot, truth], truth]
                state.loss[slot] = now = round(weight * np.log(total / own))
                for category in range(classes):
                    share = odds[state.votes[slot, category], category]
                    for gains, factor in enumerate(factors):
                        new_own = own * factor if category == truth else own
                        after = np.log((total + share * (factor - 1)) / new_own)
                        state.change[category, gains, slot] = round(weight * after) - now
