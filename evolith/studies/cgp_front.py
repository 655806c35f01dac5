"""Energy budgets against none, and evolved widths against 8 bits: the CGP paper's results."""

from collections.abc import Iterator
from itertools import product
from typing import ClassVar

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.metrics import auc
from evolith.data.split import hold_out
from evolith.evo.cgp import kernel
from evolith.evo.cgp.grid import width
from evolith.evo.cgp.prices import budgets_pj, prices_of
from evolith.evo.cgp.search import Run, coevolve
from evolith.evo.cgp.views import Centring
from evolith.families.cgp import CgpFamily
from evolith.families.training.cgp import inputs_of
from evolith.model.bounds import MAX_WINDOW
from evolith.studies.experiment import Count, Experiment, Several
from evolith.studies.folder import Row
from evolith.studies.inputs import class_indices, daphnet, examples_of, own_windows

BUDGETED, FREE, FIXED, FROM_8 = "budgeted", "unconstrained", "fixed 8 bits", "evolved from 8 bits"
_HELD_OUT = 0.4


class CgpFront(Experiment):
    name = "cgp-front"
    quick: ClassVar = {"runs": 2, "generations": 600}

    data: Several[str] = ("daphnet",)
    budgets: Count = 7
    runs: Count = 100  # for each budget, and for each kind of width
    generations: Count = 10_000

    def datasets(self) -> dict[str, Dataset]:
        return {name: daphnet() if name == "daphnet" else own_windows(name) for name in self.data}

    def points(self) -> Iterator[Row]:
        """The unconstrained runs also stand for widths that evolve from a random start."""
        for budget, number in product(range(self.budgets), range(self.runs)):
            yield {"variant": BUDGETED, "budget": budget, "run": budget * self.runs + number}
        for variant, budgets in (FREE, self.budgets), (FIXED, 1), (FROM_8, 1):
            yield from ({"variant": variant, "run": n} for n in range(budgets * self.runs))

    def run(self, data: Dataset, point: Row) -> list[Row]:
        """Every run has the same held-out subjects."""
        options, variant = CgpFamily(paper=True), point["variant"]
        split = hold_out(data, _HELD_OUT, self.seed)
        examples = examples_of(data, split)
        inputs, is_positive = inputs_of(examples, options), class_indices(data) == examples.positive
        codes = inputs.run(data)
        view = Centring.of(inputs.gives, codes[split.train], examples.y)
        signal, window = view.signal(codes), min(MAX_WINDOW, data.samples // 2)
        trained = signal[split.train]
        prices = prices_of(view, trained, options.energy_table(), window, data.decisions_hz)
        budgets = budgets_pj(prices, window, self.budgets, np.inf)
        budget_pj = budgets[point["budget"]] if variant == BUDGETED else None
        found = coevolve(
            Run(
                x=trained,
                is_positive=is_positive[split.train],
                window=window,
                warm_up=window,
                prices=prices,
                budget_pj=np.inf if budget_pj is None else budget_pj,
                generations=self.generations,
                seed=(self.seed, (BUDGETED, FREE, FIXED, FROM_8).index(variant), point["run"]),
                either_sign=False,
                start_bits=8 if variant in (FIXED, FROM_8) else None,
                evolves_bits=variant != FIXED,
            )
        )
        batch = kernel.Batch(np.ascontiguousarray(signal.transpose(1, 2, 0)), 0, window, window)
        scores = kernel.scores(found.pair, batch)
        return [
            {
                "budget_pj": budget_pj,
                "energy_pj": kernel.energy_pj(found.pair, batch, prices),
                "extractor_bits": width(found.pair[kernel.EXTRACTOR]),
                "classifier_bits": width(found.pair[kernel.CLASSIFIER]),
                "training_auc": auc(is_positive[split.train], scores[split.train]),
                "test_auc": auc(is_positive[split.test], scores[split.test]),
            }
        ]
