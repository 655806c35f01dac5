"""A design's Pareto front, as a table and as a plot."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from evolith.data.metrics import Metrics
from evolith.errors import InputError
from evolith.flows.front import front_of, place_of
from evolith.model.design import Design
from evolith.report.page import Grid, Section
from evolith.report.plot import GREEN, GREY, drawn, plot
from evolith.report.wording import joules, percent
from evolith.tools.files import AnyPath, replacing


def rows(design: Design) -> list[list[str]]:
    """The first row holds the headings."""
    front, chosen, samples = front_of(design), place_of(design), design.takes.samples
    table = [
        {
            "point": f"{number}{' *' * (number == chosen)}",
            "family": " → ".join(dict.fromkeys(stage.kind for stage in point.stages)),
            **({"gates": f"{point.gates:,}"} if point.gates is not None else {}),
            "a decision": joules(point.energy_pj),
            **({"a sample": joules(point.energy_pj / samples)} if samples else {}),
            f"validation {front.measure}": _figure(point.validation, front.measure),
            "held-out AUC": _figure(point.held_out_auc, "AUC"),
            "held-out accuracy": percent(point.held_out_accuracy),
        }
        for number, point in enumerate(front.points, 1)
    ]
    return [list(table[0]), *(list(row.values()) for row in table)]


def caption(design: Design) -> str:
    front = front_of(design)
    measured = [str(n) for n, point in enumerate(front.points, 1) if point.synthesized]
    exceptions = f", but by synthesis for points {', '.join(measured)}" if measured else ""
    own = place_of(design)
    marked = " * marks this design." if own else ""
    if own and any(p.validation > front.points[own - 1].validation for p in front.points[:own]):
        marked += " A cheaper point leads it by no more than chance could explain."
    return (
        f"The Pareto front, chosen on validation examples ({front.split}). Energies are "
        f"estimates from the energy table{exceptions}.{marked}"
    )


def section(design: Design, baseline: Metrics | None) -> Section | None:
    """`baseline` must have been scored on the held-out part."""
    if not design.training or not design.training.front:
        return None
    picture = plot("The Pareto front", partial(_draw, design, baseline), height=3.8)
    saving = "Save any point with: evolith front DESIGN --point N -o OTHER"
    return Section(
        "Energy against accuracy", [caption(design), picture, Grid(rows(design)), saving]
    )


def write_plot(design: Design, path: AnyPath) -> None:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise InputError(f"{path}: a plot's name must end in .png or .svg")
    image = drawn(partial(_draw, design, None), kind=kind)
    with replacing(path) as temporary:
        temporary.write_bytes(image)


def _draw(design: Design, baseline: Metrics | None, axes: Axes) -> None:
    front = front_of(design)
    energies = [point.energy_pj for point in front.points]
    validation = [point.validation for point in front.points]
    axes.step(energies, validation, "o-", where="post", label="validation")
    held_out = [
        point.held_out_auc if front.measure == "AUC" else point.held_out_accuracy
        for point in front.points
    ]
    if known := [figure for figure in held_out if figure is not None]:
        label, bars = "held-out", None
        ends = [point.held_out_interval for point in front.points if point.held_out_interval]
        if front.measure != "AUC" and ends:
            label, bars = "held-out, with its 95 % interval", np.abs(np.transpose(ends) - known)
        axes.errorbar(energies, known, bars, fmt="s", capsize=3, elinewidth=0.8, label=label)
    if baseline and (level := baseline.auc if front.measure == "AUC" else baseline.accuracy):
        axes.axhline(level, color=GREEN, linestyle="--", label="logistic regression, held-out")
        if front.measure != "AUC":
            axes.axhspan(*baseline.accuracy_interval, color=GREEN, alpha=0.07, linewidth=0)
    for number, place in enumerate(zip(energies, validation, strict=True), 1):
        axes.annotate(str(number), place, (0, 6), textcoords="offset points", ha="center", size=8)
    if chosen := place_of(design):
        axes.axvline(energies[chosen - 1], color=GREY, linestyle=":", label="this design")
    axes.set(xscale="log", xlabel="energy of a decision", ylabel=front.measure, ymargin=0.12)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda picojoules, _: joules(picojoules)))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)


def _figure(value: float | None, measure: str) -> str:
    return f"{value:.3f}" if value is not None and measure == "AUC" else percent(value)
