"""The FUR array: units, rows, category counters and the vote."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Value

from evolith.hw.arithmetic import argmax, multiplexer, shape_of, total, unpack, wire
from evolith.hw.circuit import Combinational, build
from evolith.model.fur import Fur, Row
from evolith.model.port import Word


def programmable_unit(m: Module, inputs: Sequence[Value], setting: Value, word: Word) -> Value:
    """One comparator serves both functions, since `<=` is the inverse of `>`."""
    constant, greater, select = setting[: word.bits], setting[word.bits], setting[word.bits + 1 :]
    value = wire(m, multiplexer(select, inputs), shape_of(word), name="selected")
    return (value > (constant.as_signed() if word.signed else constant)) == greater


class FurArray(Combinational[Fur]):
    def elaborate(self, platform: Any) -> Module:
        m = Module()
        fur = self.stage
        settings = iter(self.configuration(m))
        inputs = unpack(self.x, fur.takes)

        def fires(row: Row) -> Value:
            if self.registers:
                return Cat(
                    programmable_unit(m, inputs, next(settings), fur.word) for _ in row
                ).all()
            needed = fur.conditions(row)
            if not needed:
                return Const(needed is not None)
            return Cat(
                inputs[select] > constant if greater else inputs[select] <= constant
                for select, constant, greater in needed
            ).all()

        counts = []
        for category, rows in enumerate(fur.categories):
            fired = [
                wire(m, fires(row), name=f"class{category}_row{number}")
                for number, row in enumerate(rows)
            ]
            width = shape_of(Word.holding(0, fur.rows))
            counts.append(wire(m, total(fired), width, name=f"class{category}_votes"))
        m.d.comb += self.y.eq(argmax(m, counts))
        return m


build.register(Fur, FurArray)
