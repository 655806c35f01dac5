"""Our voter: a softmax over the trees' outputs, whose weights are refitted as trees join."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evolith.evo.bits import summing
from evolith.evo.boost.task import BoostTask
from evolith.evo.boost.trees import Residual
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stages.boost import Boost, Tree, Votes

_SWEEPS = 3
# So few weights are all refitted after each tree. More wait until the trees have grown by a share,
# or the time would grow with the cube of the classes.
_FEW_WEIGHTS, _GROWTH = 128, 1.3


class Committee:
    """`importance` weighs each example, and `ridge` keeps the weights small and spread out."""

    def __init__(self, task: BoostTask, importance: Floats, ridge: float) -> None:
        self.task, self.importance, self.ridge = task, importance, ridge
        slots, classes = len(task.array.trees), task.array.classes
        self.trees = list(task.blank.trees)
        self.votes = np.zeros((slots + 1, len(task.y)), bool)  # the last is the bias
        self.votes[-1] = True
        self.weights = np.zeros((slots + 1, classes))
        self.odds = np.ones((classes, len(task.y)))
        self._seated = self._refitted = 0  # trees: so far, and at the last refit
        self._refit([-1])

    def residuals(self, without: int | None = None) -> list[Residual]:
        """For each class; with two classes, for the second alone. A slot may be left out."""
        odds = self.odds if without is None else self._odds_without(without)
        pulls, masses = _slopes(odds, self.task.y, self.importance)
        return [Residual(*each, self.ridge) for each in zip(pulls, masses, strict=True)]

    def seat(self, slot: int, tree: Tree, votes: Votes) -> None:
        """Count a tree by the outputs that it really gives. A constant one keeps no weight."""
        self.trees[slot], self.votes[slot] = tree, votes
        self._refit([slot] * _varies(votes))
        self._seated += 1
        scores = 1 if len(self.odds) == 2 else len(self.odds)
        if self._seated * scores <= _FEW_WEIGHTS or self._seated >= _GROWTH * self._refitted:
            self.refit()

    def settle(self) -> None:
        """After the last tree."""
        if self._refitted < self._seated:
            self.refit()

    def swap(self, slot: int, tree: Tree, votes: Votes) -> None:
        """Put a tree in another's place, and fit only its own weight."""
        if not np.array_equal(votes, self.votes[slot]):
            self.odds = self._odds_without(slot)
            self.weights[-1] += self.weights[slot] * (2 * self.votes[slot].mean() - 1)
            self.weights[slot], self.votes[slot] = 0, votes
            self._refit([slot] * _SWEEPS * _varies(votes))
        self.trees[slot] = tree

    def refit(self) -> None:
        varying = np.ptp(self.votes.view(np.uint8), axis=1)
        self._refit([-1, *np.flatnonzero(varying)] * _SWEEPS)
        self._refitted = self._seated

    def loss(self) -> float:
        """What the weights minimise: the log loss and the ridge."""
        own = self.odds[self.task.y, np.arange(len(self.task.y))] / self.odds.sum(axis=0)
        penalty = self.ridge / 2 * np.square(self.weights[:-1]).sum()
        return float(penalty - (self.importance * np.log(own)).sum())

    def stage(self) -> Boost:
        """The array, with the weights scaled to fill their registers."""
        array = self.task.array
        weights = self.weights[:, 1:] - self.weights[:, :1]
        fill = max(
            np.abs(weights[:-1]).max() / array.weight_word.high,
            np.abs(weights[-1]).max() / array.bias_word.high,
        )
        *rounded, biases = np.rint(weights / (fill or 1)).astype(int).tolist()
        trees = [tree._replace(weights=w) for tree, w in zip(self.trees, rounded, strict=True)]
        return array.replace(trees=trees, biases=biases)

    def _odds_without(self, slot: int) -> Floats:
        """The tree's mean vote stays, as a part of the bias."""
        votes = self.votes[slot]
        factors = np.exp(2 * np.outer(self.weights[slot], votes.mean() - np.arange(2)))
        odds: Floats = self.odds * factors[:, votes.view(np.uint8)]
        return odds

    def _refit(self, order: Sequence[int]) -> None:
        state = self.votes, self.weights, self.odds
        _descend(np.array(order, np.int64), *state, self.task.y, self.importance, self.ridge)


def _varies(votes: Votes) -> bool:
    return bool(votes.any() and not votes.all())


def gain(votes: Votes, residuals: Sequence[Residual]) -> float:
    """How much a tree with these outputs would lower the loss, to second order."""
    return sum(_gain(votes, *residual) for residual in residuals)


@summing
def _gain(votes: Votes, pull: Floats, mass: Floats, ridge: float) -> float:
    low_pull = low_mass = high_pull = high_mass = 0.0
    for example in range(len(votes)):
        high = 1.0 * votes[example]  # a branch here would be mispredicted
        low_pull += (1 - high) * pull[example]
        low_mass += (1 - high) * mass[example]
        high_pull += high * pull[example]
        high_mass += high * mass[example]
    apart = low_pull**2 / (low_mass + ridge) + high_pull**2 / (high_mass + ridge)
    return apart - (low_pull + high_pull) ** 2 / (low_mass + high_mass + ridge)


@summing
def _slopes(odds: Floats, y: Integers, importance: Floats) -> tuple[Floats, Floats]:
    first, total = int(len(odds) == 2), _total(odds)
    pulls, masses = np.empty_like(odds[first:]), np.empty_like(odds[first:])
    for row in range(len(pulls)):
        own, pull, mass = odds[first + row], pulls[row], masses[row]
        for example in range(len(y)):
            chance = own[example] / total[example]
            pull[example] = importance[example] * ((y[example] == first + row) - chance)
            mass[example] = importance[example] * chance * (1 - chance)
    return pulls, masses


@summing
def _total(odds: Floats) -> Floats:
    """Numba's own sum along an axis is several times slower."""
    total = np.zeros(odds.shape[1])
    for label in range(len(odds)):
        for example in range(len(total)):
            total[example] += odds[label, example]
    return total


@summing
def _descend(
    order: Integers,
    votes: NDArray[np.bool_],
    weights: Floats,
    odds: Floats,
    y: Integers,
    importance: Floats,
    ridge: float,
) -> None:
    """A bounded Newton step on each weight of each voter in `order`.

    The bias moves along, so that a tree that rarely changes its vote converges as fast as any.
    """
    for voter in order:
        total, sides = _total(odds), votes[voter].astype(np.float64)
        for label in range(len(odds) == 2, len(odds)):
            own, pull, high_pull, mass, high_mass = odds[label], 0.0, 0.0, 2e-9, 1e-9
            for example in range(len(y)):
                chance = own[example] / total[example]
                slope = importance[example] * ((y[example] == label) - chance)
                curve = importance[example] * chance * (1 - chance)
                pull, high_pull = pull + slope, high_pull + sides[example] * slope
                mass, high_mass = mass + curve, high_mass + sides[example] * curve
            lean, step = 2 * high_mass / mass - 1, 0.0
            if voter >= 0:
                slope = 2 * high_pull - pull - lean * pull - ridge * weights[voter, label]
                step = min(max(slope / (mass * (1 - lean**2) + ridge), -1.0), 1.0)
            shift = min(max(pull / mass, -1.0), 1.0) - lean * step
            weights[voter, label] += step
            weights[-1, label] += shift
            low, high = np.exp(shift - step), np.exp(shift + step)
            for example in range(len(y)):
                before = own[example]
                own[example] = after = before * (high if sides[example] else low)
                total[example] += after - before
