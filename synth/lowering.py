"""From cells' functions to the two-input gates that the simulator runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evolith.model.netlist.gates import ONE, ZERO, Gate, Netlist, Nets, Op, levelized
from evolith.synth.logic import Expression

_OPERATORS = {"&": Op.AND, "|": Op.OR, "^": Op.XOR, "!": Op.NOT}


def net_of(bit: int | str) -> int:
    """Yosys numbers nets from 2, and writes constants as text."""
    return ONE if bit == "1" else ZERO if isinstance(bit, str) else bit


class Lowering:
    """Collects the gates of one Yosys module. Its nets keep their numbers; new ones follow."""

    def __init__(self, module: Mapping[str, Any]) -> None:
        self.ports = module["ports"]
        bits = (bit for net in module["netnames"].values() for bit in net["bits"])
        self.nets = 1 + max(map(net_of, bits), default=ONE)
        self.gates: list[Gate] = []
        self.flops: list[tuple[int, int]] = []

    def new_net(self) -> int:
        self.nets += 1
        return self.nets - 1

    def lower(self, logic: Expression, pins: Mapping[str, int]) -> int:
        """The net that holds its value."""
        if not logic.operands:
            return pins[logic.symbol] if logic.pins else net_of(logic.symbol)
        operands = [self.lower(operand, pins) for operand in logic.operands]
        return self._gate(_OPERATORS[logic.symbol], operands[0], operands[-1])

    def drive(self, net: int, logic: Expression, pins: Mapping[str, int]) -> None:
        result = self.lower(logic, pins)
        self.gates.append((Op.BUF, net, result, result))

    def add_flop(self, data: int, state: int, enable: int = ONE) -> None:
        if enable != ONE:
            data = self._gate(
                Op.XOR, state, self._gate(Op.AND, enable, self._gate(Op.XOR, data, state))
            )
        self.flops.append((data, state))

    def netlist(self) -> Netlist:
        ports: dict[str, dict[str, Nets]] = {"input": {}, "output": {}}
        for name, port in self.ports.items():
            ports[port["direction"]][name] = np.array(list(map(net_of, port["bits"])))
        return Netlist(
            nets=self.nets,
            gates=levelized(self.gates),
            flops=np.array(self.flops, np.int32).reshape(-1, 2),
            inputs=ports["input"],
            outputs=ports["output"],
        )

    def _gate(self, op: Op, a: int, b: int) -> int:
        self.gates.append((op, self.new_net(), a, b))
        return self.nets - 1
