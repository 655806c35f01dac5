"""Energy budgets against none, and evolved widths against 8 bits: the CGP paper's results."""

from collections.abc import Iterator
from itertools import product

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
from evolith.studies.experiment import Experiment
from evolith.studies.folder import Row
from evolith.studies.inputs import Count, Seeded, Several, class_indices, examples_of
from evolith.studies.signals import daphnet, own_windows

BUDGETED, FREE, FIXED, FROM_8 = "budgeted", "unconstrained", "fixed 8 bits", "evolved from 8 bits"
_HELD_OUT = 0.4


class CgpFrontSize(Seeded):
    data: Several[str] = ("daphnet",)
    budgets: Count = 7
    runs: Count = 100  # for each budget, and for each kind of width
    generations: Count = 10_000


def datasets(size: CgpFrontSize) -> dict[str, Dataset]:
    return {name: daphnet() if name == "daphnet" else own_windows(name) for name in size.data}


def points(size: CgpFrontSize, data: str) -> Iterator[Row]:
    """The unconstrained runs also stand for widths that evolve from a random start."""
    for budget, number in product(range(size.budgets), range(size.runs)):
        yield {"variant": BUDGETED, "budget": budget, "run": budget * size.runs + number}
    for variant, runs in (FREE, size.budgets * size.runs), (FIXED, size.runs), (FROM_8, size.runs):
        yield from ({"variant": variant, "run": number} for number in range(runs))


def run(size: CgpFrontSize, data: Dataset, point: Row) -> list[Row]:
    """Every run has the same held-out subjects."""
    split, options, variant = (
        hold_out(data, _HELD_OUT, size.seed),
        CgpFamily(paper=True),
        point["variant"],
    )
    examples = examples_of(data, split)
    inputs, is_positive = inputs_of(examples, options), class_indices(data) == examples.positive
    codes = inputs.run(data.x)
    view = Centring.of(inputs.gives, codes[split.train], examples.y)
    signal, window = view.signal(codes), min(MAX_WINDOW, data.samples // 2)
    trained = signal[split.train]
    prices = prices_of(view, trained, options.energy_table(), window, data.decisions_hz)
    budgets = budgets_pj(prices, window, size.budgets, np.inf)
    budget_pj = budgets[point["budget"]] if variant == BUDGETED else None
    found = coevolve(
        Run(
            x=trained,
            is_positive=is_positive[split.train],
            window=window,
            warm_up=window,
            prices=prices,
            budget_pj=np.inf if budget_pj is None else budget_pj,
            generations=size.generations,
            seed=(size.seed, (BUDGETED, FREE, FIXED, FROM_8).index(variant), point["run"]),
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


EXPERIMENT = Experiment(
    name="cgp-front",
    size=CgpFrontSize,
    quick={"runs": 2, "generations": 600},
    datasets=datasets,
    points=points,
    run=run,
)
