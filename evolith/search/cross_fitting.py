"""Validation margins for a finished design, from others like it that never saw the example.

Each retraining scores on a scale of its own. So a margin is carried over by its rank among the
examples that both designs were trained on.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from evolith.data.dataset import Floats
from evolith.data.split import Split, folds_of
from evolith.errors import InputError
from evolith.families.examples import Examples, Inputs, Trained
from evolith.families.family import chained
from evolith.families.settings import Race
from evolith.flows.approximation import at_level, gp_stage
from evolith.flows.threshold import margins_on
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.search.choice import Choice
from evolith.tools.parallel import parallel_map

_FOLDS, _FOLDS_OF_MANY, _MANY = 5, 3, 2000


@dataclass(frozen=True)
class CrossFit:
    """`trained` is what `choice` made of all the `examples`. Folds are trained once, if ever."""

    choice: Choice
    examples: Examples
    trained: Trained

    @cached_property
    def splits(self) -> list[Split]:
        data = self.examples.data
        count = _FOLDS if len(data) < _MANY else _FOLDS_OF_MANY
        count = min(count, data.subject_count if data.subject_count > 1 else len(data))
        try:
            return folds_of(data, count, self.choice.model.seed)
        except InputError as error:
            raise InputError(f"a threshold is set on validation examples: {error}") from error

    @property
    def basis(self) -> str:
        how = self.splits[0].method.split(", ")[1]
        return f"validation ({len(self.splits)} folds of the training part, {how})"

    def margins(self, own: Integers) -> Integers:
        """For the design whose margins on the training examples are `own`."""
        rng, result = np.random.default_rng(self.choice.model.seed), own.copy()
        for split, designs in zip(self.splits, self._retrained, strict=True):
            # A search may give other designs each time. The one that ranks most alike stands in.
            ranks = _ranks(own[split.train])
            theirs = min(designs, key=lambda m: np.square(_ranks(m[split.train]) - ranks).sum())
            # Coarse scores tie. Spread evenly over its tie, a margin keeps the shares right.
            spread = theirs + rng.uniform(-0.5, 0.5, len(theirs))
            scale = np.sort(spread[split.train]), np.sort(own[split.train])
            result[split.test] = np.rint(np.interp(spread[split.test], *scale))
        return result

    @cached_property
    def _retrained(self) -> list[list[Integers]]:
        """For each fold, the margins of each of its designs on all the examples."""
        work = partial(_fold, self.choice.with_common(jobs=1), self.examples, self.trained)
        workers = self.choice.pricing.workers
        return parallel_map(work, self.splits, description="Validating the threshold", **workers)


def at_each_level(design: Design) -> list[Design]:
    """GP features that can be turned down have a classifier for each level."""
    features = gp_stage(design)
    return [at_level(design, level.genes) for level in features.levels] if features else [design]


def _fold(choice: Choice, examples: Examples, trained: Trained, split: Split) -> list[Integers]:
    found = _again(choice, examples.subset(split.train), trained)
    return [
        margins_on(design, examples.data)
        for each in (found, *found.alternatives)
        for design in at_each_level(each.design())
    ]


def _again(choice: Choice, examples: Examples, trained: Trained) -> Trained:
    if repeats := [each.repeat for each in (trained, *trained.alternatives) if each.repeat]:

        def finalists(examples: Examples) -> Trained:
            first, *others = (repeat(examples) for repeat in repeats)
            return replace(first, alternatives=tuple(others))

        return chained(examples, choice.features, finalists)
    if trained.stages[0].kept() and not isinstance(choice.model, Race):
        # A stream's search has validated its features already, and is the slow part.
        features = Inputs(trained.scaling, trained.stages[:1])
        return choice.model.train(replace(examples, features=features))
    return choice.train(examples)


def _ranks(margins: Integers) -> Floats:
    """Ties share the mean of theirs."""
    _, place, counts = np.unique(margins, return_inverse=True, return_counts=True)
    middles: Floats = counts.cumsum() - counts / 2
    return middles[place]
