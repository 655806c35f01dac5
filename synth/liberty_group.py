"""From the statements of one `library` group to its cells, wires and corner."""

import re
from collections import defaultdict
from itertools import pairwise, starmap
from math import isclose, prod
from typing import NamedTuple, Self

import numpy as np

from evolith.synth.liberty_syntax import Group, finite
from evolith.synth.library import (
    Arc,
    Cell,
    ClockGate,
    FlipFlop,
    InternalEnergy,
    Lookup,
    Pin,
    WireLoad,
)
from evolith.synth.logic import Expression, parse_logic

_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0}
DELAY_TABLES = ("cell_rise", "cell_fall", "rise_transition", "fall_transition")
_TIMING_TABLES = (*DELAY_TABLES, "rise_constraint", "fall_constraint")
_AXES = {
    **dict.fromkeys(("input_net_transition", "input_transition_time"), 0),
    "total_output_net_capacitance": 1,
    # A setup table has the clock's slew in the place of the load.
    "constrained_pin_transition": 0,
    "related_pin_transition": 1,
}
_SECOND_OUTPUT = re.compile("equal_or_opposite|related_out|output2")
_SPEED = re.compile("(?<![a-z])(tt|ss|ff|sf|fs)(?![a-z])", re.IGNORECASE)  # in a corner's name
_WIRE_MODELS = ("wire_load", "wire_load_table")
NO_WIRES = WireLoad(0, Lookup((0,), (0,), ((0,),)))
_OVERRIDES = ("clear", "preset")
_DEEPEST_DEFINITION = 4  # of one name by another, as of an inner node by QN, QN by IQN, IQN by IQ
# sky130 does not mark these power-management and test cells.
_UNUSABLE_NAMES = re.compile("lpflow|probe")


class _Corner(NamedTuple):
    name: str
    voltage_v: float
    celsius: float | None
    process: float | None

    def differs_from(self, other: Self) -> bool:
        """In what both state. A process factor is mostly 1, so then only the name tells."""
        pairs = zip(self[1:], other[1:], strict=True)
        stated = [(a, b) for a, b in pairs if a is not None and b is not None]
        speeds = {found[0].lower() for each in (self, other) if (found := _SPEED.search(each.name))}
        return len(speeds) > 1 or not all(starmap(isclose, stated))

    def __str__(self) -> str:
        stated = (
            ("{:g} V", self.voltage_v),
            ("{:g} °C", self.celsius),
            ("process {:g}", self.process),
        )
        figures = ", ".join(form.format(value) for form, value in stated if value is not None)
        return f"{self.name or 'nominal'} ({figures})"


class LibraryPart(NamedTuple):
    """One `library` group, which need not have every kind of cell."""

    file: str
    name: str
    corner: _Corner
    time_unit_ns: float
    cells: list[Cell]
    wire_loads: tuple[WireLoad, ...]
    digest: str


class GroupReader:
    def __init__(self, top: Group) -> None:
        self.top = top
        self.templates = {t.name: t for t in top.groups("lu_table_template", "power_lut_template")}
        load_unit = "".join(
            a for unit in top.groups("capacitive_load_unit") for a in unit.arguments
        )
        self.pf = _unit("capacitive_load_unit", load_unit, "f") * 1e12
        self.ns = _unit("time_unit", top.text("time_unit", "1ns"), "s") * 1e9
        self.nw = _unit("leakage_power_unit", top.text("leakage_power_unit"), "w") * 1e9
        self.volts = _unit("voltage_unit", top.text("voltage_unit", "1V"), "v")
        self.pj = self.pf * self.volts**2  # Liberty derives its energy unit from these two

    def part(self, file: str, digest: str) -> LibraryPart:
        cells = [self._cell(group) for group in self.top.groups("cell") if _is_usable(group)]
        return LibraryPart(
            file, self.top.name, self._corner(), self.ns, cells, self._wires(), digest
        )

    def _corner(self) -> _Corner:
        chosen = self._named(self.top.text("default_operating_conditions"), "operating_conditions")

        def stated(figure: str) -> float | None:
            places = (chosen, figure), (self.top, f"nom_{figure}")
            return next((at.number(name) for at, name in places if at and at.text(name)), None)

        voltage = stated("voltage") or self.top.number("nom_voltage")
        if voltage <= 0:
            raise ValueError("the library states no `nom_voltage`")
        name = chosen.name if chosen else ""
        return _Corner(name, voltage * self.volts, stated("temperature"), stated("process"))

    def _named(self, name: str, *kinds: str) -> Group | None:
        return next((group for group in self.top.groups(*kinds) if group.name == name), None)

    def _wires(self) -> tuple[WireLoad, ...]:
        """A selection by area comes before the default model, as in synthesis tools."""
        name = self.top.text("default_wire_load_selection")
        if not name:
            model = self._named(self.top.text("default_wire_load"), *_WIRE_MODELS)
            return (WireLoad(0, self._wire_pf(model)),) if model else ()
        selection, loads = self._named(name, "wire_load_selection"), []
        for row in selection.groups("wire_load_from_area") if selection else ():
            if len(row.arguments) != 3:
                raise ValueError("a `wire_load_from_area` needs two areas and a model")
            least, _, wanted = row.arguments
            if not (model := self._named(wanted, *_WIRE_MODELS)):
                raise ValueError(
                    f"the selection {name} names the wire load {wanted}, which it lacks"
                )
            loads.append(WireLoad(finite("wire_load_from_area", least), self._wire_pf(model)))
        if not loads:
            raise ValueError(
                f"`default_wire_load_selection` names {name}, which lists no wire load"
            )
        return tuple(sorted(loads, key=lambda load: load.least_um2))

    def _wire_pf(self, model: Group) -> Lookup:
        """A `wire_load` gives lengths, and a `wire_load_table` capacitances."""
        tabled = model.groups("fanout_capacitance")
        points: dict[float, float] = {}
        for row in tabled or model.groups("fanout_length"):
            if len(row.arguments) < 2:  # an older form adds statistics after these
                raise ValueError(f"a row of the wire load {model.name} needs a fanout and a figure")
            points[finite("fanout", row.arguments[0])] = finite("wire_load", row.arguments[1])
        fanouts, values = map(list, zip(*sorted((points or {1: 0}).items()), strict=True))
        if not tabled:
            fanouts.append(fanouts[-1] + 1)
            values.append(values[-1] + model.number("slope"))
        pf = self.pf * (1 if tabled else model.number("capacitance"))
        return Lookup((0,), tuple(fanouts), (tuple(value * pf for value in values),))

    def _cell(self, group: Group) -> Cell:
        meanings = _meanings(group)
        if gate := _clock_gate(group):
            meanings[gate.output_pin] = parse_logic(f"{gate.clock_pin} & {gate.enable_pin}")
        leakage_nw: dict[str, float] = defaultdict(float)  # by condition; supply rails add up
        for state in group.groups("leakage_power"):
            leakage_nw[state.text("when")] += state.number("value") * self.nw
        stated = leakage_nw.pop("", self.top.number("default_cell_leakage_power") * self.nw)
        flops = [
            FlipFlop(
                state=flop.arguments[0],
                inverted_state=flop.arguments[1],
                clock_pin=parse_logic(flop.text("clocked_on")).symbol,
                next_state=parse_logic(flop.text("next_state")),
                overrides=tuple((o, parse_logic(flop.text(o))) for o in _OVERRIDES if flop.text(o)),
            )
            for flop in group.groups("ff")
        ]
        return Cell(
            name=group.name,
            area_um2=group.number("area"),
            leakage_nw=group.number("cell_leakage_power") * self.nw or stated,
            leakage_when=tuple(
                (parse_logic(when).substituted(meanings), nw) for when, nw in leakage_nw.items()
            ),
            pins={
                name: self._pin(pin, meanings)
                for pin in group.groups("pin")
                for name in pin.arguments
                if pin.text("direction") in ("input", "output")
            },
            flip_flop=flops[0] if flops else None,
            clock_gate=gate,
        )

    def _pin(self, pin: Group, meanings: dict[str, Expression]) -> Pin:
        is_output = pin.text("direction") == "output"
        default_pf = self.top.number(f"default_{pin.text('direction')}_pin_cap")
        arcs = [
            Arc(
                related_pin=related,
                sense=timing.text("timing_sense", "non_unate"),
                kind=timing.text("timing_type", "combinational"),
                tables={
                    name: self._lookup(table, self.ns)
                    for name in _TIMING_TABLES
                    for table in timing.groups(name)
                },
            )
            for timing in pin.groups("timing")
            for related in timing.text("related_pin").split()
            if is_output or timing.text("timing_type") == "setup_rising"
            if timing.text("timing_type") not in _OVERRIDES
        ]
        # The printed libraries' flip-flops also have arcs from D, and from one output to the other.
        arcs = [arc for arc in arcs if arc.kind == "rising_edge"] or arcs
        # A condition may have a group for each edge and supply rail; they add up.
        powers: dict[tuple[str, str], list[Group]] = defaultdict(list)
        for power in pin.groups("internal_power"):
            for related in power.text("related_pin").split() or [""]:
                powers[related, power.text("when")].append(power)
        energies = [
            InternalEnergy(
                related_pin=related or None,
                when=parse_logic(when).substituted(meanings) if when else None,
                rise_pj=self._energies(groups, "rise_power"),
                fall_pj=self._energies(groups, "fall_power"),
            )
            for (related, when), groups in powers.items()
        ]
        function = parse_logic(pin.text("function")) if pin.text("function") else None
        if pin.text("clock_gate_out_pin") == "true":
            function = meanings[pin.name]
        return Pin(
            capacitance_pf=pin.number("capacitance", default_pf) * self.pf,
            function=function if is_output else None,
            arcs=tuple(arcs),
            energies=tuple(energies),
        )

    def _energies(self, powers: list[Group], edge: str) -> tuple[Lookup, ...]:
        tables = (table for power in powers for table in power.groups(edge, "power"))
        return tuple(self._lookup(table, self.pj) for table in tables)

    def _lookup(self, table: Group, unit: float) -> Lookup:
        """Libraries order their axes as they please; ours are slew, then load.

        The load on a cell's other output is read at its first point.
        """
        template = self.templates.get(table.name, table)
        given = [
            (variable, table.numbers(f"index_{n}") or template.numbers(f"index_{n}"))
            for n in (1, 2, 3)
            if (variable := template.text(f"variable_{n}"))
        ]
        values, shape = np.array(table.numbers("values")), [len(points) for _, points in given]
        rising = all(a < b for _, points in given for a, b in pairwise(points))
        if not rising or not 0 < values.size == prod(shape):
            raise ValueError(f"a table of the template {table.name!r} does not match its axes")
        axes: list[tuple[float, ...]] = [(0.0,), (0.0,)]
        grid = values.reshape(shape)[..., None, None] * unit  # each axis moves to its place
        for variable, points in given:
            if variable in _AXES:
                place, scale = _AXES[variable], self.pf if "capacitance" in variable else self.ns
                axes[place] = tuple(point * scale for point in points)
                grid = grid.swapaxes(0, place - 2)
            elif not _SECOND_OUTPUT.search(variable):
                raise ValueError(f"the template {table.name!r} has the unknown axis {variable}")
            grid = grid[0]
        return Lookup(axes[0], axes[1], tuple(map(tuple, grid.tolist())))


def _meanings(cell: Group) -> dict[str, Expression]:
    """Each name in a condition that is not free to vary, in terms of those that are: the inputs,
    and one output of a flip-flop, which stands for its state."""
    pins = [(name, pin) for pin in cell.groups("pin") for name in pin.arguments]
    meanings = {
        name: parse_logic(text)
        for name, pin in pins
        if (text := pin.text("function") or pin.text("state_function"))
    }
    for supply in cell.groups("pg_pin"):
        is_low = re.search("ground|pwell", supply.text("pg_type"))
        meanings[supply.name] = Expression("0" if is_low else "1")
    states = [flop.arguments for flop in cell.groups("ff")]
    meanings |= {inverse: ~Expression(state) for state, inverse in states}
    for state, _ in states:
        meanings.pop(state, None)  # it may be declared as an internal pin too
    stated = meanings
    for _ in range(_DEEPEST_DEFINITION):
        meanings = {name: logic.substituted(stated) for name, logic in meanings.items()}
    for state, _ in states:
        outputs = (name for name, pin in pins if pin.text("direction") == "output")
        if shown := next((name for name in outputs if meanings[name].pins == (state,)), None):
            is_true = meanings[shown].evaluate({state: True})
            seen = {state: Expression(shown) if is_true else ~Expression(shown)}
            meanings = {name: logic.substituted(seen) for name, logic in meanings.items()} | seen
            del meanings[shown]
    return meanings


def _clock_gate(cell: Group) -> ClockGate | None:
    """Its pins, if it is a latch-based gate for rising-edge flip-flops with no other pin."""
    style = cell.text("clock_gating_integrated_cell")
    if not re.fullmatch("latch_posedge(_precontrol|_postcontrol)?", style):
        return None
    pins = [pin for pin in cell.groups("pin") if pin.text("direction") in ("input", "output")]
    clock, enable, out, test = (
        tuple(pin.name for pin in pins if pin.text(f"clock_gate_{role}_pin") == "true")
        for role in ("clock", "enable", "out", "test")
    )
    if not len(clock) == len(enable) == len(out) == 1 or len(pins) != 3 + len(test):
        return None
    return ClockGate(clock_pin=clock[0], enable_pin=enable[0], output_pin=out[0], test_pins=test)


def _is_usable(cell: Group) -> bool:
    """Plain logic, plain D flip-flops and clock gates, less those that the library forbids."""
    flags = ("dont_use", "is_isolation_cell", "is_level_shifter", "pad_cell")
    outputs = [pin for pin in cell.groups("pin") if pin.text("direction") == "output"]
    if any(cell.text(flag) == "true" for flag in flags) or _UNUSABLE_NAMES.search(cell.name):
        return False
    if cell.text("clock_gating_integrated_cell"):
        return bool(_clock_gate(cell))
    return bool(outputs) and not (
        cell.groups("latch", "statetable", "ff_bank", "latch_bank", "bus", "bundle")
        or any(pin.text("three_state") or not pin.text("function") for pin in outputs)
        or not all(map(_is_plain, cell.groups("ff")))
    )


def _is_plain(flop: Group) -> bool:
    """It takes one pin at each rising edge: no enable, and no scan."""
    clock, data = (parse_logic(flop.text(name)) for name in ("clocked_on", "next_state"))
    return len(flop.arguments) == 2 and not clock.operands and len(data.pins) == 1


def _unit(attribute: str, text: str, base: str) -> float:
    found = re.fullmatch(rf"([\d.]+)\s*([fpnum]?){base}", text.strip().lower())
    if not found:
        raise ValueError(f"the library states no readable `{attribute}`")
    return float(found[1]) * _PREFIXES[found[2]]
