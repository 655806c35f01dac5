"""Mapping Verilog to a library's cells, and those cells to gates that the simulator runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

from evolith.errors import ToolError
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.netlist.gates import ONE, Netlist
from evolith.synth import yosys
from evolith.synth.buffers import stand_in_buffer, with_inverter_pairs
from evolith.synth.copies import copy_modules, copy_selections, plain_gates
from evolith.synth.gating import with_clock_gates
from evolith.synth.liberty_writer import liberty_text
from evolith.synth.library import Cell, Library
from evolith.synth.logic import Expression, parse_logic
from evolith.synth.lowering import Lowering, net_of
from evolith.synth.register_names import RegisterNames, register_names
from evolith.synth.unknowns import hidden_levels, with_plain_resets

# Map for area, then buffer large fanouts, which would otherwise have absurd slews.
MOST_FANOUT = 16
_ABC_SCRIPT = f"strash; dc2; dch -C {{conflicts}}; amap -m; topo; buffer -p -N {MOST_FANOUT}; topo"


@dataclass(frozen=True)
class CellInstance:
    cell: Cell
    nets: Mapping[str, int]  # by pin; 0 and 1 are the constants
    name: str = ""  # Yosys's, which is seldom an identifier
    holds: RegisterNames = field(default_factory=RegisterNames)  # of a flip-flop from `map_design`

    def inputs(self) -> dict[str, int]:
        return {pin: net for pin, net in self.nets.items() if not self.cell.pins[pin].function}

    def outputs(self) -> dict[str, int]:
        return {pin: net for pin, net in self.nets.items() if self.cell.pins[pin].function}

    @property
    def clock(self) -> int | None:
        """The net on the clock pin of a flip-flop or a clock gate."""
        clocked = self.cell.flip_flop or self.cell.clock_gate
        return self.nets[clocked.clock_pin] if clocked else None


@dataclass(frozen=True, kw_only=True)
class Mapped:
    """One circuit in two views, which number their nets alike.

    `instances` is the true netlist: flip-flops first, and then the other cells, clock gates among
    them, each after those that drive it. `netlist` is what the simulator runs, a cycle at a time.
    There a gated clock is high throughout each cycle that ends in one of its pulses, and is the
    enable of its flip-flops.
    """

    library: Library
    instances: list[CellInstance]
    netlist: Netlist
    clock_port: str | None = "clk"

    @property
    def root_clock(self) -> list[int]:
        """The net of the clock's port, if there is one."""
        return list(map(int, self.netlist.inputs.get(self.clock_port or "", ())))

    @property
    def area_um2(self) -> float:
        return sum(instance.cell.area_um2 for instance in self.instances)

    @cached_property
    def clocks(self) -> list[int]:
        """The clock net of each flip-flop and clock gate."""
        return [net for instance in self.instances if (net := instance.clock) is not None]

    @cached_property
    def gated_clocks(self) -> dict[int, CellInstance]:
        """Each clock gate, by the net that it drives. Parents come before their children."""
        return _gated_clocks(self.instances)


def map_design(design: Design, rtl: Rtl, library: Library, *, gating: bool = True) -> Mapped:
    """The netlist that `energy` prices and `export` writes. It depends on no data."""
    module = _module_of_cells(rtl.verilog, rtl.name, library, gating, design.takes.samples)
    mapped = from_yosys(module, library)
    pins = {
        (each.name, pin): net
        for each in mapped.instances
        for pin, net in each.inputs().items()
        if each.clock not in (None, net)
    }
    if levels := hidden_levels(mapped.netlist, sorted(set(pins.values()))):
        module = with_plain_resets(module, pins, levels)
        mapped = from_yosys(in_cells(module, library), library)
    names = register_names(rtl)
    named = [replace(each, holds=names.get(each.name, each.holds)) for each in mapped.instances]
    return replace(mapped, instances=named)


def map_to_library(
    verilog: str,
    top: str,
    library: Library,
    *,
    gating: bool = True,
    frame_beats: int | None = None,
) -> Mapped:
    """With clock gates where they pay, if the library has one. A module that takes frames needs
    `frame_beats`, so that the trial by which gates are chosen can mark each frame's last beat."""
    return from_yosys(_module_of_cells(verilog, top, library, gating, frame_beats), library)


def in_cells(module: Mapping[str, Any], library: Library, steps: str = "") -> dict[str, Any]:
    """After any `steps`, with the library's cells in the place of Yosys's gates and flip-flops."""
    mapping = _steps(copy_selections(module))
    return yosys.transform(module, f"{steps}\n{mapping}", _abc_files(library))


def _steps(apart: Sequence[str] = ()) -> str:
    """Each selection of cells in `apart` is mapped alone, and then the rest."""
    abc = "\n".join(yosys.abc("-liberty cells.lib", _ABC_SCRIPT, each) for each in (*apart, "*"))
    flops = "setattr -unset init\ndfflibmap -liberty cells.lib"
    return f"{flops}\n{abc}\nsetundef -zero; opt_clean -purge"


def _abc_files(library: Library) -> dict[str, str]:
    cells = {name: cell for name, cell in library.cells.items() if not cell.clock_gate}
    cells |= stand_in_buffer(library)
    return {"cells.lib": liberty_text(replace(library, cells=cells))}


def _module_of_cells(
    verilog: str, top: str, library: Library, gating: bool, frame_beats: int | None
) -> dict[str, Any]:
    if gating and library.gate_cell and "posedge" in verilog:
        plain = plain_gates(verilog, top)
        if gated := with_clock_gates(plain, library, frame_beats):
            return in_cells(gated, library)
    if copy_modules(verilog):
        return in_cells(plain_gates(verilog, top), library)
    return yosys.synthesize(verilog, top, _steps(), _abc_files(library))


def from_yosys(module: dict[str, Any], library: Library) -> Mapped:
    module, instances = with_inverter_pairs(module, library), []
    for name, cell in module["cells"].items():
        if cell["type"] == "$scopeinfo":
            continue
        if cell["type"] not in library.cells:
            raise ToolError(f"Yosys found no cell in {library.name} for {cell['type']}")
        nets = {pin: net_of(bits[0]) for pin, bits in cell["connections"].items()}
        instances.append(CellInstance(library.cells[cell["type"]], nets, name))
    lowering, gated = Lowering(module), _gated_clocks(instances)
    for instance in instances:
        _lower(instance, lowering, instance.clock if instance.clock in gated else ONE)
    return Mapped(
        library=library, instances=_in_signal_order(instances), netlist=lowering.netlist()
    )


def _gated_clocks(instances: list[CellInstance]) -> dict[int, CellInstance]:
    return {
        each.nets[gate.output_pin]: each for each in instances if (gate := each.cell.clock_gate)
    }


def _in_signal_order(instances: list[CellInstance]) -> list[CellInstance]:
    driver = {net: n for n, instance in enumerate(instances) for net in instance.outputs().values()}
    sources = {
        n: [driver[net] for net in instance.inputs().values() if net in driver]
        if not instance.cell.flip_flop
        else []
        for n, instance in enumerate(instances)
    }
    ordered = [instances[n] for n in TopologicalSorter(sources).static_order()]
    return sorted(ordered, key=lambda instance: not instance.cell.flip_flop)


def _lower(instance: CellInstance, lowering: Lowering, pulses: int) -> None:
    """`pulses` is the net that says whether its clock pulses in a cycle."""
    pins = dict(instance.nets)
    if gate := instance.cell.clock_gate:
        pins[gate.clock_pin] = pulses
    if flop := instance.cell.flip_flop:
        pins[flop.state] = state = lowering.new_net()
        data = lowering.lower(flop.next_state, pins)
        for kind, when in reversed(flop.overrides):  # so that `clear` wins
            if any(pins[pin] > ONE for pin in when.pins):  # in a user's netlist; ours tie them off
                forced = lowering.lower(when, pins)
                pins[flop.state] = _overridden(lowering, pins[flop.state], kind, forced)
                data = _overridden(lowering, data, kind, forced)
                pulses = _overridden(lowering, pulses, "preset", forced)
        pins[flop.inverted_state] = lowering.lower(~Expression(flop.state), pins)
        lowering.add_flop(data, state, pulses)
    for pin, net in instance.outputs().items():
        function = instance.cell.pins[pin].function
        assert function
        lowering.drive(net, function, pins)


def _overridden(lowering: Lowering, net: int, kind: str, forced: int) -> int:
    logic = parse_logic("net & !forced" if kind == "clear" else "net | forced")
    return lowering.lower(logic, {"net": net, "forced": forced})
