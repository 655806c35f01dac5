"""A user's circuit, synthesized in pieces, as the simulator's gates and flip-flops."""

import re
from collections.abc import Iterable, Mapping
from graphlib import CycleError

import numpy as np

from evolith.errors import InputError
from evolith.model.netlist.faults import STATE
from evolith.model.netlist.gates import (
    ONE,
    ZERO,
    Gate,
    Nets,
    Op,
    cone,
    levelized,
    without_constants,
)
from evolith.model.netlist.user_netlist import INPUTS
from evolith.synth.lowering import net_of
from evolith.synth.user_circuit import UserCircuit
from evolith.synth.user_cuts import CutModule

# The letters after the clock's edge: the polarities of set and reset, or a reset's and its level.
_FLOP = re.compile(r"\$_DFF(SR)?_.(\w*)_")


class JoinedGates:
    """A cut module, joined up again. Its nets keep their numbers, and `resolved` gives the one that
    now stands for a net. `instances` has the path of the instance that drives each."""

    def __init__(self, circuit: UserCircuit, cut: CutModule) -> None:
        module, cuts = cut
        bits = (bit for wire in module["netnames"].values() for bit in wire["bits"])
        self.nets = 1 + max(ONE, *map(net_of, bits))
        self.flops: dict[int, list[int]] = {}  # by the net that each drives
        self.entering: list[int] = []  # the nets that stand for the primary inputs
        self.inner: list[int] = []  # nets within a cell
        self.instances = {net: each.instance for net, each in cuts.items()}
        self._same = {net: each.source for net, each in cuts.items()}
        self._gates: list[Gate] = []
        self._latches: set[int] = set()
        ports = {name: list(map(net_of, port["bits"])) for name, port in module["ports"].items()}
        self.inputs = {
            name: _array(map(self._entered, nets))
            for name, nets in ports.items()
            if name not in circuit.outputs and name != circuit.clock
        }
        for cell in module["cells"].values():
            self._lower(cell["type"], {p: net_of(b[0]) for p, b in cell["connections"].items()})
        # Reading the circuit has refused loops and latches, unless a constant broke them that
        # crosses a cut.
        try:
            self._join([net for name in circuit.outputs for net in ports[name]], circuit.is_netlist)
        except CycleError:
            raise InputError(f"{circuit.source}: it has a combinational loop") from None
        if self._latches:
            raise InputError(f"{circuit.source}: it has a latch; assign it in every branch")
        self.gates = _array(self._gates).reshape(-1, 4)
        self.outputs = {name: _array(map(self.resolved, ports[name])) for name in circuit.outputs}

    def resolved(self, net: int) -> int:
        for _ in range(len(self._same) + 1):
            if net not in self._same:
                return net
            net = self._same[net]
        return ZERO  # wires that drive only each other

    def _join(self, outputs: list[int], is_netlist: bool) -> None:
        """RTL loses the gates that a constant decides or no output needs, and a netlist only the
        clock's tree."""
        for _, out, a, b in levelized(self._gates).tolist():  # a gate's cuts are of one instance
            self.instances.setdefault(out, self.instances.get(a) or self.instances.get(b, ""))
        self._resolve()
        if is_netlist:
            known = {ZERO, ONE, *(flop[STATE] for flop in self.flops.values())}
            known.update(*(nets.tolist() for nets in self.inputs.values()))
            ordered, self._gates = levelized(self._gates).tolist(), []
            for op, out, a, b in ordered:
                if a in known and b in known:
                    known.add(out)
                    self._gates.append((op, out, a, b))
            return
        self._prune(outputs)  # first, since dead logic may have loops
        self._gates = without_constants(levelized(self._gates), self._same)
        self._resolve()
        self._prune(outputs)

    def _resolve(self) -> None:
        resolved = self.resolved
        self._gates = [(op, out, resolved(a), resolved(b)) for op, out, a, b in self._gates]
        self.flops = {net: list(map(resolved, flop)) for net, flop in self.flops.items()}

    def _prune(self, outputs: list[int]) -> None:
        operands = {out: [a, b] for _, out, a, b in self._gates}
        operands |= {flop[STATE]: flop[:STATE] for flop in self.flops.values()}
        live = cone(operands, [*map(self.resolved, outputs), *self.entering])
        self._gates = [gate for gate in self._gates if gate[1] in live]
        self.flops = {net: flop for net, flop in self.flops.items() if net in live}
        self._latches &= live

    def _entered(self, net: int) -> int:
        """The net to drive, in front of the one that can stick."""
        self.entering.append(net)
        self.instances[net] = INPUTS
        self._gate(Op.BUF, pin := self._new_net(), out=net)
        return pin

    def _lower(self, kind: str, pins: Mapping[str, int]) -> None:
        if flop := _FLOP.fullmatch(kind):
            self._flop(pins, flop[2], has_set=bool(flop[1]))
        elif kind == "$_MUX_":
            differ = self._gate(Op.XOR, pins["A"], pins["B"])
            self._gate(Op.XOR, pins["A"], self._gate(Op.AND, pins["S"], differ), out=pins["Y"])
        elif "Y" in pins:
            self._gate(Op[kind.strip("$_")], pins["A"], pins.get("B"), out=pins["Y"])
        elif "Q" in pins:
            self._latches.add(pins["Q"])

    def _flop(self, pins: Mapping[str, int], letters: str, *, has_set: bool) -> None:
        """An asynchronous set or reset overrides both what is shown and what is loaded."""
        overrides = [("R", letters[0], letters[1] == "1")] if letters else []
        if has_set:
            overrides = [("S", letters[0], True), ("R", letters[1], False)]
        state = self._new_net()
        shown, data = state, pins["D"]
        for pin, polarity, is_high in overrides:
            control = pins[pin] if (polarity == "P") == is_high else self._gate(Op.NOT, pins[pin])
            op = Op.OR if is_high else Op.AND
            shown, data = self._gate(op, shown, control), self._gate(op, data, control)
        self.instances[pins["Q"]] = self.instances[state] = self.instances.get(pins["C"], "")
        self._gate(Op.BUF, shown, out=pins["Q"])
        self.flops[pins["Q"]] = [data, ONE, ZERO, ZERO, state]

    def _gate(self, op: Op, a: int, b: int | None = None, *, out: int | None = None) -> int:
        if out is None:
            self.inner.append(out := self._new_net())
        self._gates.append((op, out, a, a if b is None else b))
        return out

    def _new_net(self) -> int:
        self.nets += 1
        return self.nets - 1


def _array(rows: Iterable[object]) -> Nets:
    return np.array(list(rows), np.int32)
