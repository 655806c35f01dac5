"""Verilog's rules for widths and signs are not Amaranth's, so random expressions try the writer."""

import operator
import random

import pytest
from amaranth import Cat, Const, Module, Mux, Shape, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from evolith.hw.arithmetic import wire
from evolith.hw.notes import inner, named
from evolith.hw.verilog import convert
from tests.support import icarus

INPUT_BITS, OUTPUTS, CLOCKS = 24, 150, 60
BINARY = [getattr(operator, name) for name in ("add", "sub", "mul", "and_", "or_", "xor")]
COMPARISONS = [getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")]


class RandomLogic(wiring.Component):
    def __init__(self, seed):
        self.rng, self.m = random.Random(seed), Module()
        self.given = Signal(INPUT_BITS, name="given")
        self.values = [self.given[:n] for n in (1, 3)] + [self.given[n:][:5] for n in (3, 8, 13)]
        self.values += [self.given[18].as_signed(), self.given[19:].as_signed()]
        self.results = [self.result() for _ in range(OUTPUTS)]
        super().__init__({"x": In(INPUT_BITS), "y": Out(sum(map(len, self.results)))})

    def shape(self):
        return Shape(self.rng.randint(1, 12), self.rng.random() < 0.5)

    def expression(self, depth):
        rng = self.rng
        if not depth or rng.random() < 0.1:
            constant = Const(rng.choice([0, 1, -1, 7, rng.randint(-40, 40)]))
            return constant if rng.random() < 0.25 else rng.choice(self.values)
        a, b, c = (self.expression(rng.randrange(depth)) for _ in range(3))
        start = rng.choice([0, rng.randrange(len(a))])
        value = rng.choice(
            [
                *[lambda: rng.choice(BINARY)(a, b)] * 6,
                lambda: rng.choice(COMPARISONS)(a, b),
                lambda: rng.choice([~a, -a, a.as_signed(), a.as_unsigned()]),
                lambda: rng.choice([~a, a.any(), a.all(), a.xor()]),
                lambda: rng.choice([a << b[:2], a >> b[:2], self.given.bit_select(b[:5], 2)]),
                lambda: rng.choice([a.shift_left(2), a.shift_right(start), Cat(a, b, b)]),
                lambda: a[start : rng.randint(start + 1, len(a))],
                lambda: Mux(a, b, c),
                lambda: named(a, "table"),
                lambda: inner(wire(self.m, a, self.shape(), name="step")),
            ]
        )()
        value = value[:20] if len(value) > 20 else value
        if depth == 1 and rng.random() < 0.03:
            self.values.append(value)  # so that several read it
        return value

    def result(self):
        m, signal = self.m, Signal(self.shape(), name="result")
        domain = m.d[self.rng.choice(["comb", "comb", "sync"])]
        if self.rng.random() < 0.6:
            domain += signal.eq(self.expression(5))
            return signal
        tests = [self.expression(2).as_unsigned() for _ in range(3)]
        values = [self.expression(2) for _ in range(3)]
        with m.If(tests[0]):
            with m.If(tests[1]):
                domain += signal.eq(values[0])
        with m.Elif(tests[2]):
            domain += signal[-1:].eq(values[1])
        with m.Else():
            domain += signal.eq(values[2])
        return signal

    def elaborate(self, platform):
        self.m.d.comb += [self.given.eq(self.x), self.y.eq(Cat(self.results))]
        return self.m


@pytest.mark.parametrize("seed", range(3))
def test_icarus_agrees_with_amaranths_simulator(seed, tmp_path):
    logic, rng, expected = RandomLogic(seed), random.Random(seed), []
    inputs = [rng.getrandbits(INPUT_BITS) for _ in range(CLOCKS)]

    async def bench(sim):
        for x in inputs:
            sim.set(logic.x, x)
            await sim.tick()
            expected.append(sim.get(logic.y))

    simulator = Simulator(logic)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    steps = "".join(f'x = {x}; #1 clk = 1; #1 clk = 0; $display("%h", y);\n' for x in inputs)
    (tmp_path / "random.v").write_text(
        f"`default_nettype none\n{convert(RandomLogic(seed), 'random')}"
        "module bench; reg clk = 0;\n"
        f"reg [{INPUT_BITS - 1}:0] x; wire [{len(logic.y) - 1}:0] y;\n"
        "random it(.clk(clk), .rst(1'b0), .x(x), .y(y));\n"
        f"initial begin {steps} end endmodule\n"
    )
    assert [int(line, 16) for line in icarus(tmp_path, "random.v").split()] == expected
