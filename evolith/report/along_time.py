"""Signal, score and decisions along time."""

from functools import partial
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Floats
from evolith.data.unseen import Novelty
from evolith.model.design import Design
from evolith.model.wording import class_name
from evolith.report import sketch
from evolith.report.page import Section
from evolith.report.plot import (
    BLUE,
    CLASS_COLOURS,
    GREY,
    INK,
    ORANGE,
    WIDTH,
    Draw,
    literal,
    plot,
    short,
)
from evolith.report.stretches import Spell, Stretch, stretches

_MOST_CHANNELS, _MOST_SCORES = 6, 8
_COLUMNS = 1000  # across the plot; more samples than twice that are drawn as their envelope
_FAINT = "#aab3c0"
_BASIS = {
    "held-out": "held out from training",
    "new": "in data other than that of the fit",
    "training": "seen in training, since the fit held nothing out",
}


class _Panel(NamedTuple):
    """A score, with its threshold if it has one. Each holds an array for each stretch."""

    name: str
    values: list[NDArray[Any]]
    threshold: list[NDArray[Any]] | None = None
    note: str = ""


def section(design: Design, scored: Novelty) -> Section | None:
    if not (shown := stretches(design, scored)):
        return None
    seen = (
        "From the top: the inputs, the circuit's score in its own counts, the true label and the "
        "circuit's decision. It is right wherever the last two agree."
    )
    picture = plot("Signal, score and decisions", drawing(design, scored.data, shown), seen)
    return Section("Signal, score and decisions", [_caption(design, scored, shown), picture])


def drawing(design: Design, data: Dataset, shown: list[Stretch]) -> Draw:
    return partial(_draw, design, data, shown)


def _caption(design: Design, scored: Novelty, shown: list[Stretch]) -> str:
    data = scored.data
    unit = "s" if data.rate_hz else "samples"
    first, *others = (
        f"{each.name!r} from {each.times[0]:,.{_digits(each)}f} to "
        f"{each.times[-1]:,.{_digits(each)}f} {unit}"
        for each in shown
    )
    why = "Of the scored data, this is where the classes are most evenly mixed"
    if shown[0].classes == 1:
        why = "It was chosen for its length, as the classes hardly mix within a run"
    text = (
        f"Shown is {first}, {_BASIS.get(scored.standing, 'which training may have seen')}. "
        f"{why}; the circuit's results had no part in the choice."
    )
    if others:
        text += f" Beside it, for the classes that it lacks: {'; '.join(others)}."
    if design.has_state:
        settling = _duration(design.settling_samples / (data.rate_hz or 1), unit)
        text += " The circuit decides at every sample, and is scored at the end of each window."
        if design.classifier.kept():
            text += " Hysteresis moves the threshold each time that the decision changes."
        if any(map(_is_unsettled, shown)):
            text += f" Hatching marks the {settling} after reset in which its state settles."
        elif design.settling_samples:
            text += f" Its state settles in {settling}, and the reset lies before this stretch."
    else:
        text += " The circuit decides at the end of each window, and that holds until the next."
    if len(design.columns) > _MOST_CHANNELS:
        text += f" Of the {len(design.columns)} channels, {_MOST_CHANNELS} are drawn."
    return text + " Where no true label is drawn, nothing was scored."


def _duration(length: float, unit: str) -> str:
    return f"{length:.3g} {unit}" if length < 100 else f"{length:,.0f} {unit}"


def _digits(stretch: Stretch) -> int:
    return int(np.ptp(stretch.times) < 30)


def _is_unsettled(stretch: Stretch) -> bool:
    return bool(stretch.settled > max(stretch.times[0], stretch.reset))


def _panels(design: Design, shown: list[Stretch]) -> list[_Panel]:
    if len(design.labels) == 2:
        return [_two_class_panel(design, shown)]
    features = [each.features for each in shown if each.features is not None]
    if not features:
        return [
            _Panel(
                f"score of\n{short(class_name(label), 16)}",
                [each.scores[:, number] for each in shown],
            )
            for number, label in enumerate(design.labels[:_MOST_SCORES])
        ]
    panels, tests = [], sketch.integrator_tests(design)
    names = [each.name.partition(" (from ")[0] for each in design.quantities()[-1]]
    for number in list(tests or range(features[0].shape[1]))[:_MOST_SCORES]:
        panel = _Panel(fill(short(names[number], 36), 14), [each[:, number] for each in features])
        if test := tests.get(number):
            levels = [np.full(len(each), test.level) for each in features]
            note = f"above the threshold: {test.above}; below: {test.below}"
            panel = panel._replace(threshold=levels, note=short(note, 110))
        panels.append(panel)
    return panels


def _two_class_panel(design: Design, shown: list[Stretch]) -> _Panel:
    """A score that keeps to one level, or to two with hysteresis, is the other's threshold."""
    positive, name = design.labels.index(design.positive), short(design.positive)
    name += " at or" * (positive == 0)  # the first class wins a tie
    shading = "shaded where that is the true label"
    own, other = ([each.scores[:, n] for each in shown] for n in (positive, 1 - positive))
    own_levels, other_levels = (len(np.unique(np.concatenate(side))) for side in (own, other))
    if own_levels <= 2 < other_levels:
        return _Panel("score", other, own, f"{name} below the threshold; {shading}")
    if other_levels > 2:
        own, other = [a - b for a, b in zip(own, other, strict=True)], [0 * b for b in other]
    return _Panel("score", own, other, f"{name} above the threshold; {shading}")


def _channels(design: Design) -> dict[int, bool]:
    """Those to draw, and whether the circuit reads each."""
    every, outline = range(len(design.columns)), sketch.outline_of(design)
    used = outline.channels if outline else set(every)
    return {
        n: n in used for n in sorted(sorted(every, key=lambda n: n not in used)[:_MOST_CHANNELS])
    }


def _draw(design: Design, data: Dataset, shown: list[Stretch], whole: Axes) -> None:
    channels, panels = _channels(design), _panels(design, shown)
    lanes = _lanes(design, shown)
    heights = [0.6 if len(channels) > 1 else 1.1] * len(channels)
    heights += [0.7 if len(panels) > 1 else 1.3] * len(panels) + [0.1 + 0.18 * len(lanes)] * 2
    figure = whole.get_figure(root=True)
    assert figure
    whole.remove()
    figure.set_size_inches(WIDTH + 1, sum(heights) + 0.8 + 0.15 * len(panels))
    lengths = np.array([len(each.times) for each in shown])
    shares = np.maximum(lengths / lengths.sum(), 0.2)
    grid = figure.subplots(
        len(heights),
        len(shown),
        sharex="col",
        sharey="row",
        squeeze=False,
        height_ratios=heights,
        width_ratios=shares,
    )
    for number, (stretch, column) in enumerate(zip(shown, grid.T, strict=True)):
        columns = int(_COLUMNS * shares[number])
        for (channel, is_used), axes in zip(channels.items(), column, strict=False):
            trace = _envelope(stretch.times, stretch.samples[:, channel], columns)
            axes.plot(*trace, color=INK if is_used else _FAINT, linewidth=0.5)
        for panel, axes in zip(panels, column[len(channels) :], strict=False):
            for values, colour in ((panel.values, BLUE), (panel.threshold, ORANGE)):
                if values:
                    trace = _envelope(stretch.decided_at, values[number], columns)
                    style = "default" if design.has_state else "steps-post"
                    axes.plot(*trace, color=colour, linewidth=1, drawstyle=style)
        least = np.ptp(stretch.times) / columns
        for spells, axes in zip((stretch.truth, stretch.decisions), column[-2:], strict=True):
            _draw_spells(axes, spells, lanes, least)
        if _is_unsettled(stretch):
            _hatch_settling([*column[len(channels) : -2], column[-1]], stretch)
        if len(design.labels) == 2:
            positive = dict([next(iter(lanes.items()))])
            _draw_spells(column[-3], stretch.truth, positive, least, behind=True)
        column[0].set_title(literal(short(stretch.name, 22)), size=9, loc="left")
        column[-1].set_xlim(stretch.times[0], max(stretch.times[-1], stretch.times[0] + 1e-9))
        column[-1].xaxis.set_major_locator(MaxNLocator(int(2 + 7 * shares[number])))
        column[-1].ticklabel_format(axis="x", style="plain", useOffset=False)
        column[-1].set_xlabel("time (s)" if data.rate_hz else "sample", size=9)
        for axes in column:
            axes.tick_params(labelsize=8)
    if design.settling_samples and not any(map(_is_unsettled, shown)):
        _mark_settling(grid[0, -1], shown[-1], "s" if data.rate_hz else "samples")
    _name_rows(design, data, channels, panels, lanes, grid[:, 0])


def _name_rows(
    design: Design,
    data: Dataset,
    channels: dict[int, bool],
    panels: list[_Panel],
    lanes: dict[int, str],
    rows: NDArray[Any],
) -> None:
    names = []
    for channel, is_used in channels.items():
        unit = short(data.units[channel], 12) if data.units else ""
        name = fill(short(design.columns[channel]), 14)
        names.append(name + f"\n({unit})" * bool(unit) + "\nunused" * (not is_used))
    names += [*(panel.name for panel in panels), "true label", "decision"]
    for name, axes in zip(names, rows, strict=True):
        axes.set_ylabel(literal(name), size=8.5, rotation=0, ha="right", va="center")
        axes.yaxis.set_major_locator(MaxNLocator(3))
    for panel, axes in zip(panels, rows[len(channels) :], strict=False):
        axes.set_title(literal(panel.note), size=8, loc="left", color=ORANGE, pad=4)
    for axes in rows[-2:]:
        axes.set_yticks(range(len(lanes)), [literal(short(design.labels[n], 16)) for n in lanes])
        axes.set_ylim(len(lanes) - 0.4, -0.6)
    rows[0].figure.align_ylabels(rows)


def _hatch_settling(rows: list[Axes], stretch: Stretch) -> None:
    start = max(stretch.reset, stretch.times[0])
    for axes in rows:
        axes.axvspan(start, stretch.settled, fill=False, color="#ccd2db", hatch="///", linewidth=0)
    where = rows[0].get_xaxis_transform()
    rows[0].text(start, 0.97, " settling", transform=where, size=8, color=INK, va="top")


def _mark_settling(axes: Axes, stretch: Stretch, unit: str) -> None:
    """As a scale bar, where the reset is out of sight."""
    length, end = stretch.settled - stretch.reset, stretch.times[-1]
    start, where = max(end - length, stretch.times[0]), axes.get_xaxis_transform()
    axes.plot(
        [start, end],
        [1.05] * 2,
        color=GREY,
        linewidth=3,
        transform=where,
        clip_on=False,
        solid_capstyle="butt",
    )
    words = f"settling time, {_duration(length, unit)}"
    axes.text(end, 1.09, words, transform=where, size=8, color=GREY, ha="right", va="bottom")


def _lanes(design: Design, shown: list[Stretch]) -> dict[int, str]:
    """The classes that occur, and their colours. Of two, the positive one comes first."""
    if len(design.labels) == 2:
        positive = design.labels.index(design.positive)
        return {positive: ORANGE, 1 - positive: _FAINT}
    seen = sorted({spell.label for each in shown for spell in each.truth + each.decisions})
    return {label: CLASS_COLOURS[n % len(CLASS_COLOURS)] for n, label in enumerate(seen)}


def _draw_spells(
    axes: Axes, spells: list[Spell], lanes: dict[int, str], least: float, *, behind: bool = False
) -> None:
    """Even one sample's decision is drawn `least` wide, and spells closer than that are joined."""
    for lane, (label, colour) in enumerate(lanes.items()):
        bars: list[list[float]] = []
        for start, stop, _ in sorted(spell for spell in spells if spell.label == label):
            if not bars or start > bars[-1][1]:
                bars.append([start, stop])
            bars[-1][1] = max(stop, bars[-1][1], bars[-1][0] + least)
        if behind:
            for start, stop in bars:
                axes.axvspan(start, stop, color=colour, alpha=0.13, linewidth=0, zorder=0)
        else:
            ends = [time for bar in bars for time in (*bar, np.nan)]  # one line is light
            axes.plot(ends, [lane] * len(ends), color=colour, linewidth=8, solid_capstyle="butt")


def _envelope(times: Floats, values: NDArray[Any], columns: int) -> tuple[Floats, NDArray[Any]]:
    """The lowest and highest value in each column, so that no peak is lost."""
    if len(times) <= 2 * columns:
        return times, values
    starts = np.arange(columns) * len(times) // columns
    ends = [extreme.reduceat(values, starts) for extreme in (np.minimum, np.maximum)]
    return times[starts].repeat(2), np.column_stack(ends).ravel()
