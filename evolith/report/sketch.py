"""A block diagram of an always-on circuit, from its channels to its classes.

Each term of an integrator is drawn from its channels onwards, on rows of its own. So a signal may
be drawn twice though the circuit has it once, and no wires cross. Lengths are in inches.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from textwrap import fill
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch
from matplotlib.textpath import text_to_path

from evolith.model.design import Design
from evolith.model.stages.stream_outline import Outline, OutlineSum
from evolith.model.wording import class_name
from evolith.report.plot import GREY, INK, PALE, short

_POINTS, _LINE, _PAD, _GAP, _BETWEEN_ROWS, _BETWEEN_SUMS = 8, 0.135, 0.05, 0.17, 0.05, 0.22
_WRAP = 24  # letters
_MOST_ROWS = 200
_DETECTOR = -1  # its rows are drawn as one more sum's
_MOST_SWEPT = 2**20
_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?!to )")
_CHANNEL, _WEIGHT, _INTEGRATOR, _DECISION = "#ffffff", "#f6f6f2", "#d5e4f5", "#fbe6d0"


def outline_of(design: Design) -> Outline | None:
    return getattr(design.stages[0], "outline", None)


def roles_of(design: Design) -> list[str]:
    """What each sum of its outline tells, as `explain` names it."""
    outline = outline_of(design)
    return outline.roles([short(class_name(label)) for label in design.labels]) if outline else []


def can_draw(design: Design) -> bool:
    if not (outline := outline_of(design)):
        return False
    rows: list[int] = []
    for signal in outline.signals:
        rows.append(sum(rows[argument] for argument in set(signal.arguments)) or 1)
    drawn = sum(rows[term] for each in _sums(outline).values() for term in each.signals)
    return 0 < drawn <= _MOST_ROWS


def _sums(outline: Outline) -> dict[int, OutlineSum]:
    sums = {number: each for number, each in enumerate(outline.sums) if each.signals}
    if events := outline.events:
        return {_DETECTOR: OutlineSum((events.envelope,), (1,), 0)} | sums
    return sums


def caption(design: Design) -> str:
    text = (
        "Signals flow from left to right. Each row is one term, with its weight after the ×, and "
        "a test such as ≥ gives 1 or 0. A blue box averages the sum of its terms. A block that is "
        "drawn twice is built once. The last thresholds are in that average's own counts. "
        "The equations further down add each channel's range and step."
    )
    if design.events:
        text = (
            "Signals flow from left to right. The top rows are the detector, and any terms below "
            "are taken once for each of its triggers. A block that is drawn twice is built once. "
            "The equations further down add each channel's range and step."
        )
    if _decisions(design) and len(design.labels) > 2:
        text += " The class is the one with which every test that names it agrees."
    return text


def listed(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(short, names[:most])) + more


class _Size(NamedTuple):
    width: float
    height: float


def _size(text: str) -> _Size:
    """Of a box around it. Letters that the font may lack are taken to be square."""
    font, widths = FontProperties(size=_POINTS), []
    for line in text.split("\n"):
        narrow = "".join(letter for letter in line if east_asian_width(letter) not in "WF")
        points = text_to_path.get_text_width_height_descent(narrow or " ", font, False)[0]
        widths.append((points + 1.2 * _POINTS * (len(line) - len(narrow))) / 72)
    return _Size(max(widths) + 3 * _PAD, len(widths) * _LINE + 1.4 * _PAD)


class _Block(NamedTuple):
    text: str
    colour: str
    left: float
    right: float
    inlets: tuple["_Outlet", ...]
    rows: tuple[int, int]  # its first and last


class _Outlet(NamedTuple):
    """A block's output, on the rows where it is needed: its own, or else a branch below."""

    block: _Block
    rows: tuple[int, int]


@dataclass
class _Terms:
    """The blocks that lead to one integrator."""

    outline: Outline
    phrases: list[str]
    channel_width: float
    blocks: list[_Block] = field(default_factory=list)
    rows: int = 0
    # The signals on the lowest row, from which a branch can go down without crossing a wire.
    lowest: dict[int, _Block] = field(default_factory=dict)

    def place(self, number: int) -> _Outlet:
        if block := self.lowest.get(number):
            self.lowest = {n: each for n, each in self.lowest.items() if each.left <= block.left}
            return _Outlet(block, self._new_row())
        signal, text = self.outline.signals[number], self.phrases[number]
        if not signal.arguments:
            self.lowest = {}
            is_channel = signal.function == "channel"
            colour, width = (
                (_CHANNEL, self.channel_width) if is_channel else (PALE, _size(text).width)
            )
            block = _Block(text, colour, 0, width, (), self._new_row())
        elif text:
            inlets = tuple(map(self.place, dict.fromkeys(signal.arguments)))
            left = max(inlet.block.right for inlet in inlets) + _GAP
            width = _size(text).width + 0.14 * (len(inlets) > 1)
            rows = inlets[0].rows[0], inlets[-1].rows[1]
            block = _Block(text, PALE, left, left + width, inlets, rows)
        else:
            return self.place(signal.arguments[0])
        self.blocks.append(block)
        self.lowest[number] = block
        return _Outlet(block, block.rows)

    def _new_row(self) -> tuple[int, int]:
        self.rows += 1
        return self.rows - 1, self.rows - 1

    def edges(self) -> list[float]:
        """The top of each row, and then the bottom of the last."""
        heights = np.full(self.rows, _size("").height + _BETWEEN_ROWS)
        for block in self.blocks:
            own = heights[block.rows[0] : block.rows[1] + 1]
            own += max(_size(block.text).height + _BETWEEN_ROWS - own.sum(), 0) / len(own)
        return [0, *heights.cumsum().tolist()]


class _Pen:
    def __init__(self, axes: Axes) -> None:
        self.axes, self.wires = axes, list[Sequence[tuple[float, float]]]()

    def box(
        self, text: str, colour: str, left: float, right: float, y: float, height: float = 0
    ) -> None:
        height = max(height, _size(text).height)
        shape = (left, y - height / 2), right - left, height, "round,pad=0,rounding_size=0.04"
        self.axes.add_artist(FancyBboxPatch(*shape, facecolor=colour, edgecolor=GREY, lw=0.7))
        self.write(text, (left + right) / 2, y, ha="center")

    def write(self, text: str, x: float, y: float, ha: str = "left", size: float = _POINTS) -> None:
        self.axes.text(x, y, text, ha=ha, va="center", size=size, color=INK, parse_math=False)

    def wire(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        (x, y), bend = end, start[0] + _GAP / 3
        self.wires.append([start, (bend, start[1]), (bend, y), end])
        self.wires.append([(x - 0.045, y - 0.025), end, (x - 0.045, y + 0.025)])

    def finish(self, width: float, height: float) -> None:
        axes, margin = self.axes, 0.05
        axes.add_collection(LineCollection(self.wires, colors=GREY, linewidths=0.8, zorder=0))
        figure = axes.get_figure(root=True)
        assert figure
        figure.set_layout_engine("none")
        figure.set_size_inches(width + 2 * margin, height + 2 * margin)
        axes.set(position=(0, 0, 1, 1), xlim=(-margin, width + margin))
        axes.set_ylim(height + margin, -margin)
        axes.set_axis_off()


def draw(design: Design, axes: Axes) -> None:
    """Only if `can_draw`. It sets the figure's size."""
    outline, pen = outline_of(design), _Pen(axes)
    assert outline
    rate_hz = getattr(design.stages[0], "rate_hz", None)
    phrases, (pace, times) = _phrases(design, outline, rate_hz), outline.pace(rate_hz)
    pairs = zip(phrases, outline.signals, strict=True)
    channel_width = max(_size(text).width for text, signal in pairs if signal.function == "channel")
    sums = _sums(outline)
    terms = {number: _Terms(outline, phrases, channel_width) for number in sums}
    weighted = {
        number: [
            (terms[number].place(term), _weight(number, weight))
            for term, weight in sorted(
                zip(each.signals, each.weights, strict=True),
                key=lambda pair: _lineage(outline, pair[0]),
            )
        ]
        for number, each in sums.items()
    }
    tests = _decisions(design)
    roles = [fill(role, 14) for role in roles_of(design)]
    if outline.events:
        integrators = {n: f"{roles[n]}:\nthe sum" for n in sums if n != _DETECTOR}
        integrators[_DETECTOR] = "adaptive\nthreshold"
        if tests or len(design.labels) == 1:
            tests[_DETECTOR] = _paragraphs("above it: a trigger")
    else:
        integrators = {n: f"{roles[n]}:\nleaky average\nover {times[n]}" for n in sums}
    classifier = "\n↓\n".join(
        fill(text, _WRAP)
        for text in (*(stage.summary() for stage in design.stages[1:]), listed(design.labels))
    )
    left = max(block.right for each in terms.values() for block in each.blocks) + _GAP
    columns = []
    for texts in (
        [text for each in weighted.values() for _, text in each],
        integrators.values(),
        tests.values() or [classifier],
    ):
        columns.append((left, left + max(_size(text).width for text in texts)))
        left = columns[-1][1] + _GAP * 1.3
    weights, integrator, decision = columns

    heading = f"{pace[0].upper()}{pace[1:]}."
    pen.write(heading, 0, _LINE / 2)
    start = top = 2 * _LINE
    for number, each in terms.items():
        edges = np.array(each.edges())
        least = max(_size(text).height for text in (integrators[number], tests.get(number, "")))
        height = max(edges[-1], least)
        middle = top + height / 2
        _draw_terms(pen, each, edges + middle - edges[-1] / 2, weighted[number], weights)
        for outlet, _ in weighted[number]:
            y = _middle(edges, outlet.rows) + middle - edges[-1] / 2
            pen.wire((weights[1], y), (integrator[0], middle))
        pen.box(integrators[number], _INTEGRATOR, *integrator, middle)
        pen.wire((integrator[1], middle), (decision[0], middle))
        if tests:
            pen.box(tests[number], _DECISION, *decision, middle)
        top += height + _BETWEEN_SUMS
    bottom = top - _BETWEEN_SUMS
    if not tests:
        bottom = max(bottom, start + _size(classifier).height)
        pen.box(classifier, _DECISION, *decision, (start + bottom) / 2, bottom - start)
    pen.finish(max(decision[1], _size(heading).width), bottom)


def _weight(number: int, weight: int) -> str:
    return "envelope" if number == _DETECTOR else f"× {weight}".replace("-", "−")


def _middle(edges: Sequence[float] | np.ndarray, rows: tuple[int, int]) -> float:
    return float(edges[rows[0]] + edges[rows[1] + 1]) / 2


def _draw_terms(
    pen: _Pen,
    terms: _Terms,
    edges: np.ndarray,
    weighted: list[tuple[_Outlet, str]],
    weights: tuple[float, float],
) -> None:
    def join(outlet: _Outlet, x: float) -> float:
        y = _middle(edges, outlet.rows)
        pen.wire((outlet.block.right, _middle(edges, outlet.block.rows)), (x, y))
        return y

    for text, colour, left, right, inlets, rows in terms.blocks:
        levels, y = [join(inlet, left) for inlet in inlets], _middle(edges, rows)
        reach = max((abs(level - y) for level in levels), default=0)
        pen.box(text, colour, left, right, y, 2 * reach + _size("").height)
        for name, level in zip("AB", levels if len(levels) > 1 else [], strict=False):
            pen.write(name, left + 0.03, level, size=6)
    for outlet, text in weighted:
        pen.box(text, _WEIGHT, *weights, join(outlet, weights[0]))


def _lineage(outline: Outline, number: int) -> list[tuple[str, tuple[int, ...]]]:
    """From its first channel on. In this order, terms that begin alike are neighbours."""
    signal = outline.signals[number]
    before = _lineage(outline, signal.arguments[0]) if signal.arguments else []
    return [*before, (signal.function, signal.parameters)]


def _phrases(design: Design, outline: Outline, rate_hz: float | None) -> list[str]:
    """Each signal's words, with its unit. They are blank for a channel's own range and step."""
    channels, phrases = design.quantities()[0], []
    shortened = [
        each.replace(name=short(each.name), unit=short(each.unit, 10)) for each in channels
    ]
    for signal, words in zip(outline.signals, outline.phrases(shortened, rate_hz), strict=True):
        function, arguments, parameters, _ = signal
        if function == "channel":
            unit = shortened[parameters[0]].unit
            phrases.append(words + f" ({unit})" * bool(unit))
            continue
        if len(set(arguments)) < len(arguments):  # a median that learns from every event
            words, arguments = words.removeprefix("A "), arguments[:1]
        is_range = function == "scaled" and not outline.signals[arguments[0]].arguments
        wrap = _WRAP - 10 if len(arguments) > 1 else _WRAP
        words = _BEFORE_A_UNIT.sub("\N{NO-BREAK SPACE}", words.replace(" -", " −"))
        phrases.append("" if is_range else fill(words, wrap))
    return phrases


class IntegratorTest(NamedTuple):
    """An integrator's threshold, and the classes on each side of it."""

    level: int
    above: str
    below: str


def integrator_tests(design: Design) -> dict[int, IntegratorTest]:
    """Of each integrator that has terms; or none, if the classifier is more than such tests."""
    outline, found = outline_of(design), {}
    if not outline or len(design.stages) != 2:
        return {}
    thresholds = design.classifier.thresholds()
    for number, each in enumerate(outline.sums):
        if not each.signals:
            continue
        levels, sides = (
            [at for n, at in thresholds if n == number + bool(design.events)],
            (each.above, each.below),
        )
        if len(levels) != 1 or not all(side and max(side) < len(design.labels) for side in sides):
            return {}
        above, below = (listed([design.labels[n] for n in side]) for side in sides)
        found[number] = IntegratorTest(levels[0], above, below)
    return found


def _decisions(design: Design) -> dict[int, str]:
    """Each integrator's test in words, if the classifier is no more than that."""
    if (len(design.stages), len(design.labels), len(design.classifier.takes.words)) == (2, 2, 1):
        return {0: words} if (words := _swept(design)) else {}
    return {
        number: _paragraphs(f"above {level}: {above}", f"otherwise: {below}")
        for number, (level, above, below) in integrator_tests(design).items()
    }


def _swept(design: Design) -> str | None:
    """Found by trying every value on the way up and down, so it holds for any classifier."""
    (word,) = design.classifier.takes.words
    if word.high - word.low > _MOST_SWEPT:
        return None
    values = np.arange(word.low, word.high + 1)
    rising, falling = design.classifier.run(np.r_[values, values[::-1]][:, None]).reshape(2, -1)
    up, down = (values[np.flatnonzero(np.diff(way))] for way in (rising, falling[::-1]))
    if not len(up) == len(down) == 1:
        return None
    above, below = f"above {up[0]}: {short(design.labels[rising[-1]])}", design.labels[rising[0]]
    if up == down:
        return _paragraphs(above, f"otherwise: {short(below)}")
    return _paragraphs(above, "between: as before", f"{down[0]} or less: {short(below)}")


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(fill(text, _WRAP - 4) for text in texts)
