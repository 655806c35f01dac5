"""How a design was trained. Only a search that goes step by step has a learning curve."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from evolith.evo.svm import PENALTIES
from evolith.model.design import Design
from evolith.model.training import Checkpoint, Learning
from evolith.report.page import Block, Grid, Section
from evolith.report.plot import GREY, in_per_cent, plot
from evolith.report.wording import percent

_KERNELS = {"linear_svm": "linear", "polynomial_svm": "poly", "rbf_svm": "rbf"}
_LEAST_SPAN = 0.1  # of an axis of accuracy; a narrower one makes mountains of noise
_SIZE = "gate count"
_AXES = {
    _SIZE: "size of the circuit (gates, as the search estimates them)",
    "round": "boosting rounds (each adds a tree)",
    "sweep": "passes over all the tables",
    "generation": "generations of the evolution",
}


def section(design: Design) -> Section | None:
    if not design.training:
        return None
    learning = design.training.learning
    points = sorted((point for point in learning.curve if point.step), key=lambda point: point.step)
    blocks: list[Block] = [f"It was trained by {learning.method}."]
    if len(points) > 1 and learning.step == "trial":
        blocks.append(_penalties(design, learning, points))
    elif len(points) > 1:
        name = "Accuracy against size" if learning.step == _SIZE else "The learning curve"
        blocks.append(plot(name, partial(_draw, learning, points), _caption(learning, points)))
    return Section("How it was trained", blocks)


def _penalties(design: Design, learning: Learning, points: list[Checkpoint]) -> Grid:
    """An SVM is trained once for each, so they make no curve."""
    inner = design.classifier
    while own := getattr(inner, "scorer", None) or getattr(inner, "members", [None])[-1]:
        inner = own
    tried = dict(enumerate(PENALTIES.get(_KERNELS.get(inner.kind, ""), ()), 1))
    rows = [
        [
            f"{tried[point.step]:g}" if point.step in tried else f"choice {point.step}",
            percent(point.training),
            percent(point.validation),
            "chosen" * (point.step == learning.stopped_at),
        ]
        for point in points
    ]
    caption = (
        "The penalty C is what an error on a training example costs. Each of these was tried, and "
        f"the one with the best {learning.measure} in validation was chosen."
    )
    return Grid([["penalty C", "training", "validation", ""], *rows], caption)


def _is_validated(points: list[Checkpoint]) -> bool:
    return any(point.validation is not None for point in points)


def _caption(learning: Learning, points: list[Checkpoint]) -> str:
    if learning.step == _SIZE:
        text = (
            "Each point is a circuit of another size. Where the curve flattens, size buys little."
        )
    else:
        text = f"The {learning.measure} as training went on. Where it flattens, more gains little."
    if _is_validated(points):
        return f"{text} Training far above validation would mean that it learnt examples by heart."
    return f"{text} These are scores on the training examples, so they flatter."


def _draw(learning: Learning, points: list[Checkpoint], axes: Axes) -> None:
    steps, style = [point.step for point in points], ".-" if len(points) < 30 else "-"
    axes.plot(steps, [point.training for point in points], style, label="training")
    if _is_validated(points):
        known = [point for point in points if point.validation is not None]
        scores = [point.validation or 0 for point in known]
        axes.plot([point.step for point in known], scores, style, label="validation")
    axes.axvline(learning.stopped_at, color=GREY, linestyle=":", label="this design")
    axes.set(xlabel=_AXES.get(learning.step, learning.step), ylabel=learning.measure)
    if steps[-1] > max(200, 20 * steps[0]):
        axes.set_xscale("log")
    else:
        axes.locator_params("x", integer=True)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if "accuracy" in learning.measure:
        low, high = axes.get_ylim()
        axes.set_ylim(min(low, high - _LEAST_SPAN), high)
        in_per_cent(axes.yaxis)
    axes.legend()
