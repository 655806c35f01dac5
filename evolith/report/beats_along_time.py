"""A stretch of signal, with its annotated beats above it and the circuit's below."""

from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from evolith.data.beat_metrics import IGNORED, NO_BEAT, BeatMarks, Pairs
from evolith.data.dataset import Dataset, Floats
from evolith.data.detections import Detections, annotated_marks, origins_of
from evolith.data.matching import tolerance_samples
from evolith.data.runs import runs_of
from evolith.model.design import Design
from evolith.model.triggered import Triggered
from evolith.report.page import Section
from evolith.report.plot import CLASS_COLOURS, GREY, INK, Draw, literal, plot, short

_BEATS, _MOST_STRETCHES = 16, 3
_ERRORS = {"wrong class": "s", "missed": "o", "false": "x"}  # and their markers


class _BeatStretch(NamedTuple):
    """Times are in seconds from the recording's start."""

    recording: str
    times_s: Floats
    values: Floats  # of the first channel
    annotated: tuple[Floats, NDArray[np.int64]]  # times and codes, as are the next
    detected: tuple[Floats, NDArray[np.int64]]
    errors: list[tuple[float, str]]


def section(design: Design, data: Dataset) -> Section:
    assert data.rate_hz
    delay_ms = 1000 * (design.events or Triggered(design)).delay_samples / data.rate_hz
    text = (
        "These stretches of the scored data are where the annotated classes are most mixed; the "
        "circuit's results had no part in the choice. The circuit gives "
        f"each beat about {delay_ms:.0f} ms late, and that delay is taken off here."
    )
    seen = (
        "Triangles above the signal are the annotations, and those below are the circuit's "
        "detections. Each pair should agree in time and colour; a mark at the bottom is an error."
    )
    picture = plot("The signal, its annotations and the detections", drawing(design, data), seen)
    return Section("Signal and beats", [text, picture])


def drawing(design: Design, data: Dataset) -> Draw:
    return partial(_draw, design, data, _stretches(design, data))


def _stretches(design: Design, data: Dataset) -> list[_BeatStretch]:
    runs, stretches = runs_of(data), []
    annotated, origins = annotated_marks(data, runs, design.labels), origins_of(data, runs)
    rate_hz = data.rate_hz
    assert rate_hz and design.stream_scaling
    best = [_most_mixed(each, len(design.labels)) for each in annotated]
    for run in sorted(range(len(best)), key=lambda run: -best[run][0])[:_MOST_STRETCHES]:
        places, samples = annotated[run].places[best[run][1]], runs.samples[run]
        if len(places) < 2:
            continue
        margin = int(np.median(np.diff(places))) // 2
        first, stop = max(places[0] - margin, 0), min(places[-1] + margin, len(samples))
        found = Detections.of(design, design.stream_scaling.codes(samples))
        detected, span = BeatMarks(found.places, found.outputs), np.array([[first, stop]])
        pairs = Pairs.of(annotated[run], detected, tolerance_samples(rate_hz), span)
        start_s = origins[run].start_s
        shown = [(first <= m.places) & (m.places < stop) for m in (annotated[run], detected)]
        ours, theirs = (
            (start_s + marks.places[inside] / rate_hz, marks.codes[inside])
            for marks, inside in zip((annotated[run], detected), shown, strict=True)
        )
        errors = [
            (start_s + place / rate_hz, _error(truth, given))
            for place, truth, given in zip(*pairs, strict=True)
            if truth != given
        ]
        times_s = start_s + np.arange(first, stop) / rate_hz
        name, values = origins[run].recording, samples[first:stop, 0]
        stretches.append(_BeatStretch(name, times_s, values, ours, theirs, errors))
    return stretches


def _most_mixed(marks: BeatMarks, classes: int) -> tuple[float, slice]:
    """Some beats in a row, and how good a choice they are. Of equals, the middle ones, since a
    circuit needs time to settle."""
    count = min(_BEATS, len(marks.codes))
    totals = np.pad(
        (marks.codes[:, None] == 1 + np.arange(classes)).cumsum(axis=0), ((1, 0), (0, 0))
    )
    merits = np.sqrt(totals[count:] - totals[: len(totals) - count]).sum(axis=1)
    equals = np.flatnonzero(merits == merits.max())
    first = int(equals[len(equals) // 2])
    return float(merits.max()), slice(first, first + count)


def _error(truth: int, given: int) -> str:
    return "false" if truth == NO_BEAT else "missed" if given == NO_BEAT else "wrong class"


def _draw(design: Design, data: Dataset, stretches: list[_BeatStretch], first: Axes) -> None:
    figure = first.get_figure(root=True)
    assert figure
    first.remove()
    figure.set_figheight(0.5 + 1.9 * len(stretches))
    unit = f" ({short(data.units[0], 10)})" if data.units and data.units[0] else ""
    # The positive class takes the second colour, which stands out.
    order = [label for label in design.labels if label != design.positive]
    order.insert(1, design.positive)
    outputs = (1 + design.labels.index(label) for label in order)
    colour = {IGNORED: GREY} | dict(zip(outputs, cycle(CLASS_COLOURS)))
    error: dict[str, Any] = {"color": INK, "markersize": 4, "markerfacecolor": "none"}
    rows = figure.subplots(len(stretches) or 1, squeeze=False)[:, 0]
    for axes, stretch in zip(rows, stretches, strict=False):
        axes.plot(stretch.times_s, stretch.values, color=INK, linewidth=0.7)
        lane = axes.get_xaxis_transform()  # seconds across, and a share of the height up
        sides = ("annotated", stretch.annotated, 0.95, "v"), ("found", stretch.detected, 0.14, "^")
        for name, (times_s, codes), height, marker in sides:
            colours = [colour[code] for code in codes]
            axes.scatter(times_s, [height] * len(codes), 28, colours, marker=marker, transform=lane)
            axes.text(1.005, height, name, va="center", size=8, transform=axes.transAxes)
        for time_s, word in stretch.errors:
            axes.plot(time_s, 0.045, _ERRORS[word], transform=lane, **error)
        low, reach = stretch.values.min(), np.ptp(stretch.values) or 1
        axes.set(xlim=stretch.times_s[[0, -1]], ylim=(low - 0.32 * reach, low + 1.2 * reach))
        axes.set_ylabel(literal(short(design.columns[0], 16) + unit))
        axes.set_xlabel(literal(f"time in {short(stretch.recording)!r} (s)"), labelpad=1)
    for code, label in enumerate(design.labels[: len(CLASS_COLOURS)], 1):
        rows[0].scatter([], [], 28, colour[code], marker="^", label=literal(f" {short(label, 16)}"))
    for word, marker in _ERRORS.items():
        rows[0].plot([], [], marker, label=word, **error)
    figure.legend(loc="outside upper center", ncols=7, handletextpad=0, columnspacing=1)
