"""Evolved logic, gate for gate."""

from operator import and_, or_, xor
from typing import Any

from amaranth import Cat, Const, Module, Value

from evolith.hw.arithmetic import wire
from evolith.hw.circuit import Combinational
from evolith.model.stages.logic import Logic


class LogicCircuit(Combinational[Logic]):
    method = "The gates stand as the search found them."

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        nets: list[Value] = [Const(0), Const(1), *(self.x[bit] for bit in range(len(self.x)))]
        for number, (op, a, b) in enumerate(self.stage.gates):
            value = (and_, or_, xor)[op >> 1](nets[a], nets[b])
            nets.append(wire(m, ~value if op & 1 else value, name=f"gate{number}"))
        # While the bits so far are those of the last class, only its ones may be set.
        index: list[Value] = []
        at_last: Value = Const(1)
        for place in reversed(range(len(self.y))):
            bit, is_one = nets[self.stage.outputs[place]], self.stage.classes - 1 >> place & 1
            index.insert(0, bit if is_one else bit & ~at_last)
            at_last = at_last & bit if is_one else at_last
        m.d.comb += self.y.eq(Cat(index))
        return m
