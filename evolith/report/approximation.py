"""The pictures of Lu, Jia, Verma and Jha, for a design with GP features."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from evolith.data.dataset import Dataset
from evolith.data.metrics import Metrics
from evolith.data.objective import Measure
from evolith.flows.approximation import gp_stage, views
from evolith.flows.measure import measure_for
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.report.page import Grid, Plot, Section
from evolith.report.plot import BLUE, GREY, ORANGE, in_per_cent, literal, plot, short
from evolith.report.wording import joules, percent
from evolith.search.gp_sweep import Step, sweep
from evolith.synth.energy_tables import energy_table

_POINTS, _GRID = 1000, 120
_ENERGY = "dynamic energy of the features (nJ), by the energy table"


def sections(design: Design, taught: Dataset | None, unseen: Dataset) -> list[Section]:
    """`taught`, the training part of the fit, trains the lower gene counts."""
    stage = gp_stage(design)
    if stage is None or stage.approximation is None:
        return []
    steps = sweep(design, taught, unseen, energy_table())
    truth = unseen.class_indices(design.labels)
    measure, stored = measure_for(design, truth), len(steps) == len(stage.levels)
    found = [_trade_off(steps, measure, measure.trivial(truth), stored=stored)]
    shown = unseen.subset(np.random.default_rng(0).permutation(len(unseen))[:_POINTS])
    features, reference = views(design, shown)
    positive = shown.class_indices(design.labels) == design.labels.index(design.positive)
    if reference is not None and stage.features > 1 and 1 < positive.sum() < len(shown) - 1:
        found.append(_boundaries(reference, features, positive * 1, design.positive))
    return found


def _score(measure: Measure, metrics: Metrics | None) -> float | None:
    if metrics is None:
        return None
    weighed = np.array(metrics.confusion) * np.array(measure.weights)[:, None]
    return float(weighed.trace() / weighed.sum())


def _trade_off(steps: Sequence[Step], measure: Measure, trivial: float, *, stored: bool) -> Section:
    rows = [
        [
            str(step.genes),
            joules(step.energy_pj),
            percent(step.comparison.feature_quality),
            percent(step.aware),
            percent(_score(measure, step.comparison.unaware)),
        ]
        for step in steps
    ]
    text = (
        "The circuit's formulas approximate a set of exact but costly features, the reference. "
        "The error-aware classifier was trained on the circuit's features, and the unaware one on "
        f"the reference. Both are given by their {measure.name}, in which always giving one class "
        f"scores {percent(trivial)}. Energies are estimates for the default library."
    )
    if not stored:
        text += " The last row is this design; the others keep its first genes, trained again."
    title = f"{measure.name.capitalize()} against energy"
    seen = "Each point has one more gene. The gap between the curves is what retraining wins back."
    pictures: list[Plot] = [plot(title, partial(_draw_scores, steps, measure, trivial), seen)]
    if steps[0].comparison.feature_quality is not None:
        seen = "More genes, as numbered, raise the feature quality and cost more energy."
        pictures.insert(
            0, plot("Feature quality against energy", partial(_draw_quality, steps), seen)
        )
    headings = ["genes a feature", "energy", "feature quality", "error-aware", "unaware"]
    return Section("Genes, energy and accuracy", [text, *pictures, Grid([headings, *rows])])


def _curve(axes: Axes, steps: Sequence[Step], values: Sequence[float | None], label: str) -> None:
    axes.plot([step.energy_pj / 1e3 for step in steps], np.array(values, float), "o-", label=label)
    axes.set(xlabel=_ENERGY, ymargin=0.12)
    in_per_cent(axes.yaxis)


def _draw_quality(steps: Sequence[Step], axes: Axes) -> None:
    qualities = [step.comparison.feature_quality or 0 for step in steps]
    _curve(axes, steps, qualities, "")
    axes.set_ylabel("feature quality, by genes a feature")
    for step, quality in zip(steps, qualities, strict=True):
        place = step.energy_pj / 1e3, quality
        axes.annotate(str(step.genes), place, (0, 6), textcoords="offset points", ha="center")


def _draw_scores(steps: Sequence[Step], measure: Measure, trivial: float, axes: Axes) -> None:
    _curve(axes, steps, [step.aware for step in steps], "error-aware")
    if steps[0].comparison.unaware:
        _curve(axes, steps, [_score(measure, step.comparison.unaware) for step in steps], "unaware")
    if (exact := _score(measure, steps[0].comparison.reference)) is not None:
        axes.axhline(exact, color=GREY, linestyle=":", label="on the reference")
    axes.axhline(trivial, color=GREY, linestyle="--", label="always one class")
    axes.set_ylabel(measure.name)
    axes.legend()


def _boundaries(reference: Floats, features: Integers, y: Integers, positive: str) -> Section:
    spread = np.where(reference.std(axis=0) > 0, reference.std(axis=0), 1)
    plane = PCA(2, svd_solver="full").fit(reference / spread)
    before, after = plane.transform(reference / spread), plane.transform(features / spread)
    unaware, aware = (SVC(C=3, class_weight="balanced").fit(z, y) for z in (before, after))
    low, high = np.percentile(np.vstack([before, after]), [0.5, 99.5], axis=0)
    grid = np.meshgrid(*np.linspace(low - 0.1, high + 0.1, _GRID).T)

    def draw(title: str, points: Floats, machines: dict[str, SVC], axes: Axes) -> None:
        for label, (name, colour) in enumerate([("the rest", BLUE), (positive, ORANGE)]):
            text = f" {literal(short(name))}"  # a legend leaves out what starts with "_"
            across, up = points[y == label].T
            axes.scatter(across, up, s=6, color=colour, alpha=0.5, label=text)
        for (name, machine), style in zip(machines.items(), ("--", "-"), strict=False):
            side = machine.decision_function(np.reshape(grid, (2, -1)).T).reshape(_GRID, _GRID)
            if side.min() < 0 < side.max():
                axes.contour(*grid, side, [0], colors="black", linestyles=style, linewidths=1.2)
            axes.plot([], [], style, color="black", label=name)
        axes.set(title=title, xlabel="first component", ylabel="second component")
        axes.set(xlim=grid[0][0, [0, -1]], ylim=grid[1][[0, -1], 0])
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    panels = {
        "The reference": (before, {"unaware": unaware}),
        "The GP features": (after, {"unaware": unaware, "error-aware": aware}),
    }
    text = (
        "Both sets of features on the reference's first two principal components. The boundaries "
        "are an illustration: they are of SVMs trained on the points shown, not of the circuit."
    )
    captions = (
        "Each dot is an example, by its exact features. The line divides the classes.",
        "The same examples, by the circuit's features. The solid line follows their shift.",
    )
    pictures = [
        plot(title, partial(draw, title, *panel), caption)
        for (title, panel), caption in zip(panels.items(), captions, strict=True)
    ]
    return Section("How the boundary moves", [text, *pictures])
