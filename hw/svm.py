"""SVMs as multiply-accumulate circuits, with their constants in ROM."""

import itertools
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from amaranth import Const, Module, Mux, Signal, Value

from evolith.hw.arithmetic import argmax, multiplexer, shape_of, total, unpack, wire
from evolith.hw.circuit import Sequential
from evolith.hw.fixed_point import distances, narrowed, rom_weights
from evolith.hw.memory import rom
from evolith.hw.notes import named, noted
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.port import Word
from evolith.model.stages.svm import LinearSvm, PolynomialSvm, RbfSvm, Svm

SvmType = TypeVar("SvmType", bound=Svm)


class SvmCircuit(Sequential[SvmType]):
    """An accumulator for each machine, to which each step adds a product.

    It keeps no copy of its input: the sender holds the beat until the class has been taken.
    """

    capacity = 0

    @abstractmethod
    def products(self, m: Module, step: Value, operands: Sequence[Value]) -> list[Value]:
        """What this step adds for each machine."""

    def margin_word(self) -> Word:
        return self.stage.score_words()[0]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        svm = self.stage
        step = noted(
            Signal(range(svm.steps + 1), name="step"), f"counts to {svm.steps}, the result"
        )
        scores = [
            Signal(shape_of(word), init=bias, name=f"score{n}")
            for n, (word, bias) in enumerate(zip(svm.score_words(), svm.biases, strict=True))
        ]
        # A feature stage's output moves with every sample, and must not stir the multipliers.
        offered = wire(m, Mux(self.i.valid, self.i.payload, 0), name="offered")
        operands = narrowed(m, unpack(offered, svm.takes, "input"), svm.operands, "operand")
        products = self.products(m, step, operands)

        m.d.comb += [
            self.o.valid.eq(step == svm.steps),
            self.o.payload.eq(argmax(m, [Const(0), *scores] if svm.machines == 1 else scores)),
            self.i.ready.eq(self.o.valid & self.o.ready),
        ]
        if self.margin is not None:
            m.d.comb += self.margin.eq(scores[0])
        with m.If(self.i.ready):
            m.d.sync += [register.eq(register.init) for register in (step, *scores)]
        with m.Elif(named(self.i.valid & ~self.o.valid, "stepping")):
            m.d.sync += step.eq(step + 1)
            m.d.sync += [s.eq(s + product) for s, product in zip(scores, products, strict=True)]
        return m


class LinearCircuit(SvmCircuit[LinearSvm]):
    """One input a clock."""

    method = "Each step adds one operand times its weight, from a ROM, to each score."

    def products(self, m: Module, step: Value, operands: Sequence[Value]) -> list[Value]:
        operand = _selected(m, step, operands, self.stage.operands.word)
        weights = rom(m, step, list(zip(*self.stage.weights, strict=True)), name="weight")
        return [weight * operand for weight in weights]


class PolynomialCircuit(SvmCircuit[PolynomialSvm]):
    """One row of one machine's matrix a clock. Its sum meets the row's operand a clock later."""

    method = (
        "Each step sums one row of a matrix, from a ROM, times the operands. The next step "
        "multiplies that by the row's own operand, and adds it to a score."
    )

    def products(self, m: Module, step: Value, operands: Sequence[Value]) -> list[Value]:
        svm, word = self.stage, self.stage.operands.word
        rows = np.reshape(svm.quadratic, (-1, svm.inputs))
        lowest = np.ravel(svm.linear) + np.minimum(rows * word.low, rows * word.high).sum(axis=1)
        (start,) = rom(m, step, lowest[:, None].tolist(), name="lowest")
        sides = [distances(m, each, word, f"operand{n}") for n, each in enumerate(operands)]
        largest = int(svm.largest_rows().max())
        row_sum = Signal(range(-largest, largest + 1))
        weights = zip(rom_weights(m, step, rows), sides, strict=True)
        rises = [weight.rise(m, *side) for weight, side in weights]
        with m.If(self.i.valid):
            m.d.sync += row_sum.eq(start + total(rises))

        places = itertools.product(range(1, svm.machines + 1), range(svm.inputs))
        machine, index = rom(m, step, [(0, 0), *places], name="place")
        product = wire(m, row_sum * _selected(m, index, operands, word), name="product")
        return [Mux(machine == number + 1, product, 0) for number in range(svm.machines)]


class RbfCircuit(SvmCircuit[RbfSvm]):
    """One support vector a clock. Its kernel value meets its weights a clock later."""

    method = (
        "Each step finds the squared distance to one centre, from a ROM. The next step looks up "
        "its kernel value, and adds that times a weight to each score."
    )

    def products(self, m: Module, step: Value, operands: Sequence[Value]) -> list[Value]:
        svm = self.stage
        vector = rom(m, step, svm.vectors, name="centre")
        pairs = enumerate(zip(operands, vector, strict=True))
        gaps = [wire(m, operand - centre, name=f"gap{n}") for n, (operand, centre) in pairs]
        squares = [
            named(CIRCUITS["square"](Wires(m, gap.name), gap), f"{gap.name}_squared")
            for gap in gaps
        ]
        distance = Signal(range(len(svm.kernel) + 1))
        far = wire(m, total(squares).shift_right(svm.distance_shift), name="distance_unclipped")
        with m.If(self.i.valid):
            m.d.sync += distance.eq(Mux(far > len(svm.kernel), len(svm.kernel), far))
        (similarity,) = rom(m, distance, [(value,) for value in svm.kernel], name="kernel")
        rows = [(0,) * svm.machines, *zip(*svm.weights, strict=True)]
        weights = rom(m, step, rows, name="weight")
        return [weight * similarity for weight in weights]


def _selected(m: Module, index: Value, operands: Sequence[Value], word: Word) -> Value:
    return wire(m, multiplexer(index, operands), shape_of(word), name="selected_operand")
