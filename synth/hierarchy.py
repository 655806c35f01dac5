"""From Yosys's modules to one list of gates and flip-flops that remember their instance."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from evolith.errors import ToolError
from evolith.model.netlist.faults import INTERFACE
from evolith.model.netlist.gates import ONE, ZERO, Gate, Op, levelized, without_constants

Module = Mapping[str, Any]
_DATA_PORTS = ("x", "i__payload")


class NetName(NamedTuple):
    region: str
    name: str


class Flattened:
    """`places` holds each gate's, by its output net. `ports` holds each instance's."""

    def __init__(self, modules: Mapping[str, Module], top: str) -> None:
        self.modules, self.nets = modules, ONE + 1
        self.gates: list[Gate] = []
        self.flops: list[list[int]] = []
        self.places: dict[int, NetName] = {}
        self.ports: dict[str, dict[str, list[int]]] = {}
        self._same: dict[int, int] = {}
        self._names = {name: _bit_names(module) for name, module in modules.items()}
        inputs = {
            name: [self._new_net() for _ in port["bits"]]
            for name, port in modules[top]["ports"].items()
            if port["direction"] == "input"
        }
        self._instantiate(top, INTERFACE, inputs)
        self._fold_constants()
        self.flops = [list(map(self._resolved, flop)) for flop in self.flops]
        for ports in self.ports.values():
            ports.update({name: list(map(self._resolved, nets)) for name, nets in ports.items()})

    def _instantiate(self, kind: str, region: str, inputs: Mapping[str, list[int]]) -> None:
        module, names = self.modules[kind], self._names[kind]
        nets: dict[int | str, int] = {"0": ZERO, "1": ONE, "x": ZERO}
        for port, given in inputs.items():
            nets.update(zip(module["ports"][port]["bits"], given, strict=True))
        nets |= {bit: self._new_net() for bit in names if bit not in nets}
        # The module's own gates read its data through pins, each of which can stick alone.
        read = dict(nets)
        for port in _DATA_PORTS:
            for index, bit in enumerate(module["ports"][port]["bits"] if port in inputs else ()):
                read[bit] = self._new_net()
                self._add(Op.BUF, read[bit], [nets[bit]], NetName(region, f"{port}[{index}]"))

        for instance, cell in module["cells"].items():
            type_, pins = cell["type"], cell["connections"]
            if type_ in self.modules:
                path = instance if region == INTERFACE else f"{region}.{instance}"
                self._connect(type_, path, {p: [nets[b] for b in bits] for p, bits in pins.items()})
            elif flop := re.fullmatch(r"\$_SDFFE_PP([01])P_", type_):
                state, (out,) = self._new_net(), pins["Q"]
                self.flops.append([*(read[pins[p][0]] for p in "DER"), int(flop[1]), state])
                self._add(Op.BUF, nets[out], [state], NetName(region, names[out]))
            elif type_.strip("$_") in Op.__members__:
                operands, (out,) = [read[pins[p][0]] for p in "AB" if p in pins], pins["Y"]
                self._add(Op[type_.strip("$_")], nets[out], operands, NetName(region, names[out]))
            elif type_ != "$scopeinfo":
                raise ToolError(f"Yosys left a cell that is no simple gate: {type_}")
        ports = module["ports"].items()
        self.ports[region] = {name: [nets[bit] for bit in port["bits"]] for name, port in ports}

    def _connect(self, kind: str, region: str, pins: Mapping[str, list[int]]) -> None:
        ports = self.modules[kind]["ports"]
        inputs = {name: nets for name, nets in pins.items() if ports[name]["direction"] == "input"}
        self._instantiate(kind, region, inputs)
        for name in pins.keys() - inputs.keys():
            self._same.update(zip(pins[name], self.ports[region][name], strict=False))

    def _fold_constants(self) -> None:
        """Yosys cannot see a constant that crosses into a part, but the shipped circuit would."""
        resolved = self._resolved
        ordered = levelized((op, out, resolved(a), resolved(b)) for op, out, a, b in self.gates)
        self.gates = without_constants(ordered, self._same)

    def _add(self, op: Op, out: int, operands: list[int], place: NetName) -> None:
        self.gates.append((op, out, operands[0], operands[-1]))
        self.places[out] = place

    def _resolved(self, net: int) -> int:
        while net in self._same:
            net = self._same[net]
        return net

    def _new_net(self) -> int:
        self.nets += 1
        return self.nets - 1


def _bit_names(module: Module) -> dict[int, str]:
    """The source's name for each net, if it has one: the longest says most."""
    names: dict[int, str] = {}
    for name, net in sorted(module["netnames"].items(), key=lambda item: (len(item[0]), item[0])):
        for index, bit in enumerate(net["bits"]):
            if isinstance(bit, int):
                names.setdefault(bit, f"n{bit}")
                if re.fullmatch(r"[A-Za-z][\w.]*", name):
                    names[bit] = f"{name}[{index}]" if len(net["bits"]) > 1 else name
    return dict(sorted(names.items()))
