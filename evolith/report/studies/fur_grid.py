"""fur-grid: where each shape starts to overfit, and errors under both protocols."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from evolith.data.dataset import Floats
from evolith.report.page import Grid, Plot, Section
from evolith.report.plot import plot
from evolith.report.studies.cells import points
from evolith.studies.folder import Row
from evolith.studies.fur_grid import PUBLISHED
from evolith.studies.runner import Study

_PUBLISHED = {
    "pima": {
        PUBLISHED: "21.35",
        "SVM": "22.79 ± 4.84",
        "LDA": "23.18 ± 4.64",
        "kNN": "23.56 ± 3.07",
        "CART": "25.00 ± 3.61",
        "DT": "25.13 ± 4.30",
        "MLP": "25.26 ± 4.50",
    }
}
_PROTOCOLS = (
    "The paper's protocol picks the shape, the training accuracy to stop at, and each other "
    "model's parameter by the mean accuracy on the test folds, so it flatters. The clean one picks "
    "them in each fold on a fifth of the training part, which it does not train on. Our copy of "
    "Table 2 lacks the models' names; its text puts FUR 0.66 points behind the best, at 0.29 %."
)


class Overfitting(NamedTuple):
    levels: Floats  # of training accuracy
    tests: Floats  # folds × levels: the test accuracy on first reaching each, or else at the end

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Overfitting":
        logs = [
            np.array([(row["training"], row["test"]) for row in log])
            for _, log in groupby(rows, itemgetter("fold"))
        ]
        levels = np.unique(np.concatenate([log[:, 0] for log in logs]))
        tests = [log[np.searchsorted(log[:, 0], levels).clip(max=len(log) - 1), 1] for log in logs]
        return cls(levels, np.array(tests))

    @property
    def tipping_point(self) -> int:
        return int(self.tests.mean(axis=0).argmax())

    @property
    def best(self) -> Floats:
        return self.tests[:, self.tipping_point]


def clean_choices(rows: Iterable[Row]) -> dict[str, list[float]]:
    """For each model and fold, the test accuracy of the first candidate that validated best."""
    chosen: dict[str, dict[int, Row]] = {}
    for row in rows:
        held = chosen.setdefault(row["model"], {}).setdefault(row["fold"], row)
        if row.get("validation", 0) > held.get("validation", 0):
            chosen[row["model"]][row["fold"]] = row
    return {model: [row["test"] for row in folds.values()] for model, folds in chosen.items()}


def sections(study: Study) -> list[Section]:
    return [_section(study, data) for data in study.data]


def _section(study: Study, data: str) -> Section:
    peeking: dict[str, tuple[str, Overfitting]] = {}
    shapes, example = [], None
    for (model, setting, rows, units), own in groupby(
        study.results.where(data=data, protocol="paper"),
        lambda row: [row.get(name) for name in ("model", "setting", "rows", "units")],
    ):
        found, name = Overfitting.of(own), f"{rows} × {units}" if rows else str(setting)
        if model not in peeking or found.best.mean() > peeking[model][1].best.mean():
            peeking[str(model)] = name, found
        if model == PUBLISHED:
            shapes.append((found.best.mean(), found.levels[found.tipping_point]))
        if (rows, units) == (30, 8):  # the paper's Fig. 5
            example = name, found

    errors = [["Error ± SD, %", "The paper", "Its protocol", "choosing", "Clean protocol"]]
    for model, clean in clean_choices(study.results.where(data=data, protocol="clean")).items():
        choice = (_error(peeking[model][1].best), peeking[model][0]) if model in peeking else "––"
        errors.append([model, _PUBLISHED.get(data, {}).get(model, "–"), *choice, _error(clean)])
    if trivial := [row["trivial"] for row in study.results.where(data=data) if "trivial" in row]:
        errors.append(["Always the commonest class", "–", _error(trivial), "–", _error(trivial)])
    name, found = example or peeking[PUBLISHED]
    stop, tests = found.levels[found.tipping_point], found.tests.mean(axis=0)
    tipping = [
        ["Overfitting, %", "Training", "Test"],
        [f"{name} at its tipping point", points(stop), points(tests.max())],
        [f"{name} at the end (best training)", points(found.levels[-1]), points(tests[-1])],
    ]
    if example and data == "pima":
        tipping.append(["The paper's tipping point", "76", "76"])
    grids = 100 * np.reshape(shapes, (len(study.size.rows), len(study.size.units), 2))
    maps: list[Plot] = [
        plot(
            f"{data} {what}",
            partial(_draw_map, study, grids[..., index], what),
            "Each cell is an array of one size, and its colour gives the figure.",
            height=4,
        )
        for index, what in enumerate(("best test accuracy", "training accuracy to stop at"))
    ]
    curve = plot(
        f"{data} overfitting",
        partial(_draw_curve, name, found),
        "Past the peak, further training only learns the examples by heart.",
    )
    return Section(data, [Grid(errors), _PROTOCOLS, Grid(tipping), curve, *maps])


def _error(accuracies: Sequence[float] | Floats) -> str:
    errors = 1 - np.array(accuracies)
    return f"{points(errors.mean())} ± {points(errors.std(ddof=1))}"


def _draw_curve(name: str, found: Overfitting, axes: Axes) -> None:
    tests, stop = 100 * found.tests.mean(axis=0), found.tipping_point
    axes.plot(100 * found.levels, tests)
    axes.plot(100 * found.levels[stop], tests[stop], "o", label=f"the tipping point of {name}")
    axes.set(xlabel="training accuracy to stop at, %", ylabel="mean test accuracy, %")
    axes.legend()


def _draw_map(study: Study, values: Floats, what: str, axes: Axes) -> None:
    image = axes.imshow(values.T, origin="lower", aspect="auto")
    axes.figure.colorbar(image, label=f"{what}, %")
    axes.set_xticks(range(len(values)), map(str, study.size.rows))
    axes.set_yticks(range(values.shape[1]), map(str, study.size.units))
    axes.set(xlabel="rows", ylabel="units")
