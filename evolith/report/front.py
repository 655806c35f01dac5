"""A design's Pareto front, as a table and as a plot."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from evolith.families import family_of
from evolith.flows.front import front_of, place_of, samples_a_decision
from evolith.flows.measure import AUC, Figures
from evolith.model.design import Design
from evolith.model.training import Front, Point
from evolith.model.wording import split_in_words
from evolith.report.page import Block, Grid, Section
from evolith.report.plot import GREEN, GREY, ORANGE, in_per_cent, plot, save_plot
from evolith.report.wording import PLAIN_MEASURES, figure, joules, luts, quantity
from evolith.tools.files import AnyPath

# What `--features` and `--model` call the stages that `family_of` does not know.
_MADE_BY = {
    "state_machine": "stream",
    "band_sums": "bands",
    "projection": "dwt-pca",
    "gp_features": "gp",
    **dict.fromkeys(("sliding_window", "accumulate", "graph", "graph_classifier"), "cgp"),
}
_KINDS = {
    "tally": "scorecard",
    "boost": "boosted trees",
    "fur": "voting rules",
    "lut": "look-up tables",
    "stream": "always-on filters",
    "bands": "band amplitudes",
    "dwt-pca": "wavelet and PCA",
    "gp": "evolved formulas",
    "cgp": "evolved arithmetic",
    "logic": "evolved gates",
}


def rows(design: Design) -> list[list[str]]:
    """The first row holds the headings."""
    front, chosen, framing = front_of(design), place_of(design), design.framing
    table = [
        {
            "point": f"{number}{' *' * (number == chosen)}",
            "kind of circuit": _families(point),
            "gates": _count(point.gates),
            "LUTs": luts(point.confirmed, unit="") if point.confirmed else "–",
            "flip-flops": _count(point.confirmed.flip_flops if point.confirmed else None),
            "energy a decision": joules(point.energy_pj),
            "energy a sample": joules(point.energy_pj / each)
            if (each := samples_a_decision(design, point)) > 1
            else "–",
            "its window buffer": joules(point.buffer_pj) if point.buffer_pj else "–",
            "power": quantity(_total_pj(point) * framing.decisions_hz * 1e-12, "W")
            if framing
            else "–",
            f"validation {front.measure}": figure(point.validation, front.measure),
            f"held-out {front.measure}": figure(_held_out(front, point), front.measure),
            "held-out AUC": figure(point.held_out_auc, AUC),
        }
        for number, point in enumerate(front.points, 1)
    ]
    shown = [name for name in table[0] if any(row[name] != "–" for row in table)]
    return [shown, *([row[name] for name in shown] for row in table)]


def caption(design: Design) -> str:
    front = front_of(design)
    measured = [str(n) for n, point in enumerate(front.points, 1) if point.synthesized]
    source = "estimates from the energy table"
    if measured:
        some = f"{source}, but by synthesis for points {', '.join(measured)}"
        source = "by synthesis" if len(measured) == len(front.points) else some
    text = (
        "The Pareto front: the designs that no cheaper one equalled in validation "
        f"({split_in_words(front.split)})."
    )
    if len(design.labels) > 1 and front.trivial is not None:
        text += f" Always giving one class scores {figure(front.trivial, front.measure)} there"
        held = front.held_out_trivial
        text += "." if held is None else f", and {figure(held, front.measure)} on held-out data."
    text += f" Energies are {source}."
    if not front.beats_chance:
        text += " No design was clearly better than chance."
    return text + " * marks this design." * bool(place_of(design))


def section(design: Design, baseline: Figures | None) -> Section | None:
    """`baseline` must have been scored on the held-out part."""
    if not design.training or not design.training.front:
        return None
    blocks: list[Block] = [caption(design)]
    if len(design.training.front.points) > 1:
        seen = (
            "Each numbered point is a circuit; higher and further left is better. The choice used "
            "only the validation scores, and the held-out ones check it."
        )
        blocks.append(plot("The Pareto front", partial(_draw, design, baseline), seen, height=4.2))
    saving = "To save another of these, run `evolith front DESIGN --point N -o OTHER`."
    blocks.append(Grid(rows(design), saving * (len(blocks) > 1)))
    return Section("Energy against accuracy", blocks)


def write_plot(design: Design, path: AnyPath) -> None:
    save_plot(partial(_draw, design, None), path, height=4.2)


def _draw(design: Design, baseline: Figures | None, axes: Axes) -> None:
    front = front_of(design)
    energies = [_total_pj(point) for point in front.points]
    validation = [point.validation for point in front.points]
    axes.step(energies, validation, "o-", where="post", label="validation")
    scored = [point for point in front.points if _held_out(front, point) is not None]
    if scored:
        at = [_total_pj(point) for point in scored]
        axes.plot(at, [_held_out(front, point) or 0 for point in scored], "s", label="held-out")
    ends = [(_total_pj(p), *p.held_out_interval) for p in scored if p.held_out_interval]
    if ends and front.measure == "accuracy":
        axes.vlines(*np.transpose(ends), color=ORANGE, linewidth=0.8, label="its 95 % interval")
    if baseline and baseline.measure == front.measure and baseline.figure is not None:
        label = "logistic regression, held-out"
        axes.axhline(baseline.figure, color=GREEN, linestyle="--", label=label)
    # Far below, its line would flatten the points; the caption gives its figure anyway.
    if (
        front.trivial is not None
        and len(design.labels) > 1
        and front.trivial > min(validation) - 0.2
    ):
        axes.axhline(front.trivial, color=GREY, linewidth=1, label="always one class, validation")
    for number, place in enumerate(zip(energies, validation, strict=True), 1):
        axes.annotate(str(number), place, (5, -10), textcoords="offset points", size=8)
    if chosen := place_of(design):
        axes.axvline(energies[chosen - 1], color=GREY, linestyle=":", label="this design")
    axes.set(xscale="log", xlabel="energy for each decision", ylabel=front.measure, ymargin=0.12)
    _tick(axes.xaxis, joules, energies)
    if framing := design.framing:
        nw_a_pj = framing.decisions_hz / 1e3
        both_ways = partial(np.multiply, nw_a_pj), partial(np.multiply, 1 / nw_a_pj)
        power = axes.secondary_xaxis("top", functions=both_ways, xlabel="average power")
        _tick(power.xaxis, lambda nw: quantity(nw * 1e-9, "W"), energies)
    if front.measure not in PLAIN_MEASURES:
        in_per_cent(axes.yaxis)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3)


def _tick(axis: Axis, in_words: Callable[[float], str], energies: list[float]) -> None:
    least, most = min(energies), max(energies)
    decades = LogLocator(subs=(1,) if most > 300 * least else (1, 2, 5))
    linear = MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3)
    axis.set_major_locator(decades if most > 10 * least else linear)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: in_words(value)))


def _families(point: Point) -> str:
    """In words, and as `fit` names them. A stream's search ends in a graph of its own."""
    members = (getattr(stage, "classifiers", [stage])[0] for stage in point.stages)
    inner = (getattr(stage, "scorer", stage) for stage in members)  # of an alarm, or of events
    kinds = [stage.kind for stage in inner if stage]
    names = [_MADE_BY.get(kind) or str(getattr(family_of(kind), "name", kind)) for kind in kinds]
    names = ["stream"] if names == ["stream", "cgp"] else list(dict.fromkeys(names))
    words = " and ".join(_KINDS.get(name, name.upper()) for name in names)
    return f"{words} ({', '.join(names)})"


def _held_out(front: Front, point: Point) -> float | None:
    own = {AUC: point.held_out_auc, "accuracy": point.held_out_accuracy}
    return own.get(front.measure, point.held_out)


def _total_pj(point: Point) -> float:
    return point.energy_pj + point.buffer_pj


def _count(number: int | None) -> str:
    return "–" if number is None else f"{number:,}"
