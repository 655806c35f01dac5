"""Many runs, over budgets and restarts, and the committees that their results can form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from evolith.cost.energy_table import EnergyTable
from evolith.data.metrics import auc
from evolith.data.split import Split
from evolith.evo.cgp import kernel
from evolith.evo.cgp.functions import FunctionSet, truth_tables
from evolith.evo.cgp.lowering import WeightedPair, lowered
from evolith.evo.cgp.prices import budgets_pj, prices_of
from evolith.evo.cgp.search import CgpResult, Run, coevolve
from evolith.evo.cgp.views import Centring
from evolith.model.port import Integers, Port
from evolith.model.stage import Stage
from evolith.tools.parallel import parallel_map

_COMMITTEES = (3, 6, 12)


@dataclass(frozen=True, kw_only=True)
class Detector:
    """What one run found, for one class against the rest."""

    target: int
    budget: int  # its place among the budgets, from the lowest
    view: Centring
    result: CgpResult
    sign: int
    scores: Integers  # of every example
    validation: float  # AUC


@dataclass(frozen=True, kw_only=True)
class DetectorSearch:
    """Runs evolve on `split.train`, and are compared on `split.test`."""

    port: Port
    x: Integers
    y: Integers
    targets: Sequence[int]
    split: Split
    table: EnergyTable
    functions: FunctionSet
    decisions_hz: float | None
    most_pj: float  # for one detector
    window: int
    budgets: int
    restarts: int
    generations: int
    predictors: bool
    paper: bool
    seed: int

    @property
    def warm_up(self) -> int:
        return min(self.window, (self.port.samples or 1) - 1)

    def views(self) -> list[Centring]:
        """Restarts take turns among these. Differences ignore how a sensor is mounted."""
        x, y = self.x[self.split.train], self.y[self.split.train]
        kinds = (False, True) if self.warm_up and not self.paper else (False,)
        return [Centring.of(self.port, x, y, differences=kind, table=x.ndim == 2) for kind in kinds]

    def detectors(self, jobs: int) -> list[Detector]:
        train, views = self.split.train, self.views()
        signals = [view.signal(self.x) for view in views]
        trained = [signal[train] for signal in signals]
        prices = [
            prices_of(view, x, self.table, self.warm_up, self.decisions_hz, self.functions)
            for view, x in zip(views, trained, strict=True)
        ]
        budgets = [budgets_pj(each, self.window, self.budgets, self.most_pj) for each in prices]
        places = list(product(self.targets, range(self.budgets), range(self.restarts)))
        runs = [
            Run(
                x=trained[restart % len(views)],
                is_positive=self.y[train] == target,
                window=self.window,
                warm_up=self.warm_up,
                prices=prices[restart % len(views)],
                budget_pj=budgets[restart % len(views)][budget],
                generations=self.generations,
                seed=(self.seed, target, budget, restart),
                functions=self.functions,
                predictors=self.predictors,
                either_sign=not self.paper,
            )
            for target, budget, restart in places
        ]
        results = parallel_map(coevolve, runs, jobs=jobs, description="Co-evolving CGP grids")
        lanes = (np.ascontiguousarray(x.transpose(1, 2, 0)) for x in signals)
        tables = truth_tables(self.functions)
        batches = [kernel.Batch(x, 0, self.window, self.warm_up, tables) for x in lanes]
        found = []
        for (target, budget, restart), result in zip(places, results, strict=True):
            scores = kernel.scores(result.pair, batches[restart % len(views)])
            is_target, held = self.y == target, self.split.test
            sign = 1 if self.paper or auc(is_target[train], scores[train]) >= 0.5 else -1
            detector = Detector(
                target=target,
                budget=budget,
                view=views[restart % len(views)],
                result=result,
                sign=sign,
                scores=scores.astype(np.int64),
                validation=auc(is_target[held], sign * scores[held]),
            )
            found.append(detector)
        return found

    def ranked(self, detectors: Sequence[Detector]) -> list[list[Detector]]:
        """For each target, its detectors from the best down."""
        best_first = sorted(detectors, key=lambda d: (-d.validation, -d.result.fitness))
        return [[d for d in best_first if d.target == target] for target in self.targets]

    def selections(self, detectors: Sequence[Detector]) -> Iterator[list[list[Detector]]]:
        """Candidates for the front, each with one committee for each target.

        They are each budget's first detectors, its second and so on; and the best few of all up
        to that budget, whose errors on a new subject partly cancel.
        """
        for budget in range(self.budgets):
            own = self.ranked([d for d in detectors if d.budget == budget])
            for rank in range(self.restarts):
                yield [[ranking[rank]] for ranking in own]
            within = self.ranked([d for d in detectors if d.budget <= budget])
            for size in () if self.paper else _COMMITTEES:
                if size <= len(within[0]):
                    yield [ranking[:size] for ranking in within]

    def stages(self, committees: Sequence[Sequence[Detector]]) -> tuple[Stage, ...]:
        """They give one sum for each committee."""
        sums = [
            [
                WeightedPair(m.result.pair, m.view, weight, self.functions)
                for m, weight in self._weighted(members)
            ]
            for members in committees
        ]
        return lowered(sums, self.window, self.warm_up)

    def sums(self, members: Sequence[Detector]) -> Integers:
        """What those stages give for a committee on every example, without running them."""
        samples = (self.port.samples or 1) - self.warm_up
        terms = [w * (m.scores + samples * (w < 0)) for m, w in self._weighted(members)]
        total: Integers = np.sum(terms, axis=0)
        return total

    def _weighted(self, members: Sequence[Detector]) -> list[tuple[Detector, int]]:
        """Powers of two, by which the members count about equally."""
        deviations = [member.scores[self.split.train].std() for member in members]
        shifts = [round(np.log2(max(deviations) / own)) if own else 0 for own in deviations]
        return [(m, m.sign << shift) for m, shift in zip(members, shifts, strict=True)]
