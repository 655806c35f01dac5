"""The sliding window and the accumulator. Both take a sample every clock."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal

from evolith.hw.arithmetic import shape_of, unpack, wire
from evolith.hw.circuit import Sequential
from evolith.hw.notes import named, noted
from evolith.model.stages.cgp import Accumulate, SlidingWindow


class WindowCircuit(Sequential[SlidingWindow]):
    """Counting the warm-up costs less than clearing every register after each frame."""

    method = "It gives no beat until the line holds only samples of this frame."

    def elaborate(self, platform: Any) -> Module:
        m, stage = Module(), self.stage
        moves, ends = (
            wire(m, self.i.valid & self.i.ready, name="moves"),
            named(self.i.payload[-1], "ends"),
        )
        chains = []
        for word, newer in enumerate(unpack(self.i.payload, stage.takes, "word")):
            chain = [
                Signal(len(newer), name=f"word{word}_delay{delay}", reset_less=True)
                for delay in range(stage.depths[word])
            ]
            for held, source in zip(chain, [newer, *chain], strict=False):
                m.d.sync += held.eq(Mux(moves, source, held))
            chains.append(chain)

        taken, last = Signal(range(stage.warm_up + 1), name="taken"), Signal(name="last")
        noted(taken, "samples of this frame, until the line is full")
        full = wire(m, taken == stage.warm_up, name="full")
        with m.If(moves):
            m.d.sync += [taken.eq(Mux(ends, 0, taken + ~full)), last.eq(ends)]
        with m.If(self.i.ready):
            m.d.sync += self.o.valid.eq(self.i.valid & full)
        m.d.comb += [
            self.i.ready.eq(self.o.ready | ~self.o.valid),
            self.o.payload.eq(Cat(*(chains[word][delay] for word, delay in stage.taps), last)),
        ]
        return m


class AccumulateCircuit(Sequential[Accumulate]):
    """The sums are given from their registers while the next frame's first sample replaces them."""

    method = "A frame's first sample replaces each sum, and the others add to it."

    def elaborate(self, platform: Any) -> Module:
        m, stage = Module(), self.stage
        moves, ends = (
            wire(m, self.i.valid & self.i.ready, name="moves"),
            named(self.i.payload[-1], "ends"),
        )
        started, sums = noted(Signal(name="started"), "high within a frame"), []
        for index, value in enumerate(unpack(self.i.payload, stage.takes, "word")):
            held = Signal(shape_of(stage.gives.words[index]), name=f"sum{index}", reset_less=True)
            m.d.sync += held.eq(Mux(moves, Mux(started, held, 0) + value, held))
            sums.append(held)
        with m.If(moves):
            m.d.sync += started.eq(~ends)
        with m.If(self.i.ready):
            m.d.sync += self.o.valid.eq(self.i.valid & ends)
        m.d.comb += [self.i.ready.eq(self.o.ready | ~self.o.valid), self.o.payload.eq(Cat(sums))]
        return m
