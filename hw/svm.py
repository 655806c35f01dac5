"""SVMs as multiply-accumulate circuits, with their constants in ROM."""

from collections.abc import Sequence
from typing import Any, TypeVar

from amaranth import Const, Module, Mux, Signal, Value

from evolith.hw.arithmetic import argmax, multiplexer, shape_of, total, unpack, wire
from evolith.hw.circuit import Sequential, build
from evolith.hw.fixed_point import narrowed
from evolith.hw.memory import rom
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.port import Word
from evolith.model.svm import LinearSvm, PolynomialSvm, RbfSvm, Svm

SvmType = TypeVar("SvmType", bound=Svm)


class SvmCircuit(Sequential[SvmType]):
    """An accumulator for each machine, to which each step adds a product.

    It keeps no copy of its input: the sender holds the beat until the class has been taken.
    """

    @property
    def latency(self) -> int:
        return self.stage.steps

    def products(self, m: Module, step: Value, operands: Sequence[Value]) -> list[Value]:
        """What this step adds for each machine."""
        raise NotImplementedError

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        svm = self.stage
        step = Signal(range(svm.steps + 1))
        scores = [
            Signal(shape_of(word), init=bias, name=f"score{n}")
            for n, (word, bias) in enumerate(zip(svm.score_words(), svm.biases, strict=True))
        ]
        # A feature stage's output moves with every sample, and must not stir the multipliers.
        offered = wire(m, Mux(self.i.valid, self.i.payload, 0), name="offered")
        operands = narrowed(m, unpack(offered, svm.takes), svm.operands, "operand")
        products = self.products(m, step, operands)

        m.d.comb += [
            self.o.valid.eq(step == svm.steps),
            self.o.payload.eq(argmax(m, [Const(0), *scores] if svm.machines == 1 else scores)),
            self.i.ready.eq(self.o.valid & self.o.ready),
        ]
        with m.If(self.i.ready):
            m.d.sync += [register.eq(register.init) for register in (step, *scores)]
        with m.Elif(self.i.valid & ~self.o.valid):
            m.d.sync += step.eq(step + 1)
            m.d.sync += [s.eq(s + product) for s, product in zip(scores, products, strict=True)]
        return m


class LinearCircuit(SvmCircuit[LinearSvm]):
    """One input a clock."""

    def products(self, m: Module, step: Value, operands: Sequence[Value]) -> list[Value]:
        operand = _selected(m, step, operands, self.stage.operands.word)
        weights = rom(m, step, list(zip(*self.stage.weights, strict=True)), name="weight")
        return [weight * operand for weight in weights]


class PolynomialCircuit(SvmCircuit[PolynomialSvm]):
    """One row of one machine's matrix a clock."""

    def products(self, m: Module, step: Value, operands: Sequence[Value]) -> list[Value]:
        svm = self.stage
        rows = [
            (machine, index, svm.linear[machine][index], *svm.quadratic[machine][index])
            for machine in range(svm.machines)
            for index in range(svm.inputs)
        ]
        machine, index, linear, *row = rom(m, step, rows, name="matrix")
        largest = int(svm.largest_rows().max())
        terms = [linear, *(entry * operand for entry, operand in zip(row, operands, strict=True))]
        factor = wire(m, total(terms), shape_of(Word.holding(-largest, largest)), name="row_sum")
        product = wire(m, factor * _selected(m, index, operands, svm.operands.word), name="product")
        return [Mux(machine == number, product, 0) for number in range(svm.machines)]


class RbfCircuit(SvmCircuit[RbfSvm]):
    """One support vector a clock."""

    def products(self, m: Module, step: Value, operands: Sequence[Value]) -> list[Value]:
        svm = self.stage
        vector = rom(m, step, svm.vectors, name="vector")
        w = Wires(m, "gap")
        gaps = [w(operand - centre) for operand, centre in zip(operands, vector, strict=True)]
        squares = total([CIRCUITS["square"](w, gap) for gap in gaps])
        distance = wire(m, squares.shift_right(svm.distance_shift), name="distance")
        (similarity,) = rom(m, distance, [(value,) for value in svm.kernel], name="kernel")
        weights = rom(m, step, list(zip(*svm.weights, strict=True)), name="weight")
        return [weight * similarity for weight in weights]


def _selected(m: Module, index: Value, operands: Sequence[Value], word: Word) -> Value:
    return wire(m, multiplexer(index, operands), shape_of(word), name="selected")


build.register(LinearSvm, LinearCircuit)
build.register(PolynomialSvm, PolynomialCircuit)
build.register(RbfSvm, RbfCircuit)
