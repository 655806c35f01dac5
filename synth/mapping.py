"""Mapping Verilog to a library's cells, and those cells to gates that the simulator runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from evolith.errors import ToolError
from evolith.model.netlist.gates import ONE, ZERO, Gate, Netlist, Nets, Op, levelized
from evolith.synth import yosys
from evolith.synth.liberty_writer import liberty_text
from evolith.synth.library import Cell, Library
from evolith.synth.logic import Expression

# Map for area, then buffer large fanouts, which would otherwise have absurd slews.
_ABC_SCRIPT = "strash; dc2; dch; amap -m; topo; buffer -p -N 16; topo\n"
_STEPS = """setattr -unset init
dfflibmap -liberty cells.lib
abc -liberty cells.lib -script mapping.abc
setundef -zero; opt_clean -purge"""
_OPERATORS = {"&": Op.AND, "|": Op.OR, "^": Op.XOR, "!": Op.NOT}


@dataclass(frozen=True)
class CellInstance:
    cell: Cell
    nets: Mapping[str, int]  # by pin

    def inputs(self) -> dict[str, int]:
        return {pin: net for pin, net in self.nets.items() if not self.cell.pins[pin].function}

    def outputs(self) -> dict[str, int]:
        return {pin: net for pin, net in self.nets.items() if self.cell.pins[pin].function}


@dataclass(frozen=True, kw_only=True)
class Mapped:
    """The same circuit as cells, flip-flops first and then in order of depth, and as gates."""

    library: Library
    instances: list[CellInstance]
    netlist: Netlist

    @property
    def area_um2(self) -> float:
        return sum(instance.cell.area_um2 for instance in self.instances)


def map_to_library(verilog: str, top: str, library: Library) -> Mapped:
    cells = {name: cell for name, cell in library.cells.items() if not cell.clock_gate}
    files = {"cells.lib": liberty_text(replace(library, cells=cells)), "mapping.abc": _ABC_SCRIPT}
    return from_yosys(yosys.synthesize(verilog, top, _STEPS, files), library)


def from_yosys(module: dict[str, Any], library: Library) -> Mapped:
    instances = []
    for cell in module["cells"].values():
        if cell["type"] == "$scopeinfo":
            continue
        if cell["type"] not in library.cells:
            raise ToolError(f"Yosys found no cell in {library.name} for {cell['type']}")
        nets = {pin: int(_nets(bits)[0]) for pin, bits in cell["connections"].items()}
        instances.append(CellInstance(library.cells[cell["type"]], nets))
    ports: dict[str, dict[str, Nets]] = {"input": {}, "output": {}}
    for name, port in module["ports"].items():
        ports[port["direction"]][name] = _nets(port["bits"])
    last_net = max(int(_nets(net["bits"]).max(initial=ONE)) for net in module["netnames"].values())
    lowering = _Lowering(last_net + 1)
    for instance in instances:
        lowering.add(instance)
    netlist = Netlist(
        nets=lowering.nets,
        gates=levelized(lowering.gates),
        flops=np.array(lowering.flops, np.int32).reshape(-1, 2),
        inputs=ports["input"],
        outputs=ports["output"],
    )
    return Mapped(library=library, instances=_in_signal_order(instances), netlist=netlist)


def _nets(bits: list[int | str]) -> Nets:
    """Yosys numbers nets from 2, and writes constants as text."""
    return np.array([ONE if bit == "1" else ZERO if isinstance(bit, str) else bit for bit in bits])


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


class _Lowering:
    """Each cell's function as two-input gates, on new nets inside the cell."""

    def __init__(self, nets: int) -> None:
        self.nets = nets
        self.gates: list[Gate] = []
        self.flops: list[tuple[int, int]] = []

    def add(self, instance: CellInstance) -> None:
        known = {"0": ZERO, "1": ONE, **instance.nets}
        if flop := instance.cell.flip_flop:
            known[flop.state] = state = self._new_net()
            known[flop.inverted_state] = self._lower(
                Expression("!", (Expression(flop.state),)), known
            )
            self.flops.append((self._lower(flop.next_state, known), state))
        for pin, net in instance.outputs().items():
            function = instance.cell.pins[pin].function
            assert function
            result = self._lower(function, known)
            self.gates.append((Op.BUF, net, result, result))

    def _lower(self, logic: Expression, known: Mapping[str, int]) -> int:
        if not logic.operands:
            return known[logic.symbol]
        operands = [self._lower(operand, known) for operand in logic.operands]
        net = self._new_net()
        self.gates.append((_OPERATORS[logic.symbol], net, operands[0], operands[-1]))
        return net

    def _new_net(self) -> int:
        self.nets += 1
        return self.nets - 1
