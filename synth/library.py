"""A standard-cell library, in ns, pF, pJ, nW and µm² whatever units its file used."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.synth.logic import Expression

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Lookup:
    """A table over input slew and output load. Outside its axes it extends in a straight line,
    but only to twice its last slew. The printed libraries' cells give slews a thousand times
    those of their tables, where the line would turn rounding errors into negative energies."""

    slews_ns: tuple[float, ...]
    loads_pf: tuple[float, ...]
    values: tuple[tuple[float, ...], ...]

    def __call__(self, slew_ns: float, load_pf: float) -> float:
        total, columns = 0.0, _neighbours(self.loads_pf, load_pf)
        for row, by_slew in _neighbours(self.slews_ns, min(slew_ns, 2 * self.slews_ns[-1])):
            for column, by_load in columns:
                total += self.values[row][column] * by_slew * by_load
        return total

    def each(self, slews_ns: Floats, loads_pf: Floats) -> Floats:
        """The same for many points at once."""
        rows = _each_neighbours(self.slews_ns, np.minimum(slews_ns, 2 * self.slews_ns[-1]))
        columns, values = _each_neighbours(self.loads_pf, loads_pf), np.array(self.values)
        return np.asarray(sum(values[r, c] * a * b for r, a in rows for c, b in columns))


def _each_neighbours(axis: tuple[float, ...], points: Floats) -> list[tuple[Any, Any]]:
    if len(axis) == 1:
        return [(0, np.ones_like(points))]
    marks = np.array(axis)
    upper = 1 + marks[1:-1].searchsorted(points, "right")
    share = (points - marks[upper - 1]) / (marks[upper] - marks[upper - 1])
    return [(upper - 1, 1 - share), (upper, share)]


def _neighbours(axis: tuple[float, ...], point: float) -> tuple[tuple[int, float], ...]:
    if len(axis) == 1:
        return ((0, 1.0),)
    upper = bisect_right(axis, point, 1, len(axis) - 1)
    share = (point - axis[upper - 1]) / (axis[upper] - axis[upper - 1])
    return (upper - 1, 1 - share), (upper, share)


@dataclass(frozen=True, kw_only=True)
class Arc:
    """From an input's edge to an output's. `tables` has Liberty's names, such as `cell_rise`."""

    related_pin: str
    sense: str
    kind: str
    tables: Mapping[str, Lookup]


@dataclass(frozen=True, kw_only=True)
class InternalEnergy:
    """What one transition costs inside the cell."""

    related_pin: str | None
    when: Expression | None
    rise_pj: tuple[Lookup, ...]  # one for each supply rail
    fall_pj: tuple[Lookup, ...]


@dataclass(frozen=True, kw_only=True)
class Pin:
    capacitance_pf: float
    function: Expression | None  # outputs only
    arcs: tuple[Arc, ...]
    energies: tuple[InternalEnergy, ...]


@dataclass(frozen=True, kw_only=True)
class FlipFlop:
    state: str
    inverted_state: str
    clock_pin: str
    next_state: Expression
    overrides: tuple[tuple[str, Expression], ...]  # `clear` and `preset`, which synthesis ties off

    @property
    def inverts(self) -> bool:
        """Whether `state` is the inverse of the data that it took."""
        return not self.next_state.evaluate(dict.fromkeys(self.next_state.pins, True))


@dataclass(frozen=True, kw_only=True)
class ClockGate:
    """The pins of an integrated gate cell. It latches its enable while the clock is low, and
    passes the next high pulse if that was 1. Its output's `function` is `clock & enable`."""

    clock_pin: str
    enable_pin: str
    output_pin: str
    test_pins: tuple[str, ...]  # which would force it open; mapping ties them low


@dataclass(frozen=True, kw_only=True)
class Cell:
    name: str
    area_um2: float
    leakage_nw: float  # in the states that `leakage_when` does not list
    leakage_when: tuple[tuple[Expression, float], ...]
    pins: Mapping[str, Pin]
    flip_flop: FlipFlop | None
    clock_gate: ClockGate | None = None

    def __post_init__(self) -> None:
        flop = self.flip_flop
        named = {arc.related_pin for pin in self.pins.values() for arc in pin.arcs}
        named.update(*(pin.function.pins for pin in self.pins.values() if pin.function))
        if flop:
            named |= {flop.clock_pin, *flop.next_state.pins}
            named.update(*(when.pins for _, when in flop.overrides))
            named -= {flop.state, flop.inverted_state}
        if unknown := named - set(self.pins):
            raise ValueError(f"the cell {self.name} names the pin {min(unknown)}, which it lacks")

    def outputs(self) -> list[Pin]:
        return [pin for pin in self.pins.values() if pin.function]

    def truth_table(self) -> str:
        """Such as "1110" for a NAND. Empty unless the cell is logic with one output."""
        function = self.outputs()[0].function
        if self.flip_flop or self.clock_gate or len(self.outputs()) > 1 or not function:
            return ""
        return "".join(str(int(function.evaluate(levels))) for levels in function.states())


@dataclass(frozen=True)
class WireLoad:
    """The capacitance of a net's wire before layout, in a circuit of at least some area."""

    least_um2: float
    pf_by_fanout: Lookup  # fanout takes the place of the load


@dataclass(frozen=True, kw_only=True)
class Library:
    name: str
    corner: str
    voltage_v: float
    time_unit_ns: float = 1.0  # of its first file, and so of the constraints that go with it
    cells: Mapping[str, Cell]  # only those that synthesis may use
    wire_loads: tuple[WireLoad, ...]  # by rising area; the first also serves below its own
    digest: str
    reset_flip_flops: Mapping[str, Cell] = field(default_factory=dict)  # for users' netlists only

    def with_reset_flip_flops(self) -> "Library":
        """With the flip-flops that have an asynchronous clear or preset among its `cells`."""
        return replace(self, cells={**self.cells, **self.reset_flip_flops})

    @property
    def gate_cell(self) -> Cell | None:
        """The smallest integrated clock gate, if there is one."""
        gates = (cell for cell in self.cells.values() if cell.clock_gate)
        return min(gates, key=lambda cell: cell.area_um2, default=None)

    def wire_pf(self, fanout: int, area_um2: float = 0) -> float:
        """`area_um2` is that of the whole circuit."""
        place = bisect_right(self.wire_loads, area_um2, lo=1, key=lambda load: load.least_um2)
        return max(self.wire_loads[place - 1].pf_by_fanout(0, fanout), 0.0) if fanout else 0.0
