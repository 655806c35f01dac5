"""A projection as parallel accumulators that take a sample a clock, so no sample is stored."""

from typing import Any

import numpy as np
from amaranth import Cat, Module, Signal

from evolith.hw.arithmetic import shape_of, total, unpack, wire
from evolith.hw.circuit import Sequential
from evolith.hw.fixed_point import distances, rises, shifted
from evolith.model.port import Word
from evolith.model.stages.projection import Projection


class ProjectionCircuit(Sequential[Projection]):
    """Each sum starts at its lowest value and only climbs. A zero weight moves nothing."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stage, word = self.stage, self.stage.word
        position = Signal(range(stage.samples))
        # Adding zeros while idle spares every accumulator bit its enable.
        taken = wire(m, self.i.valid & self.i.ready, name="taken")
        sides = [distances(m, x, word, taken) for x in unpack(self.i.payload, stage.takes)]
        by_position = np.reshape(stage.weights, (-1, stage.samples)).T
        products = iter(rises(m, position, by_position, sides * len(stage.outputs)))
        sums, features = [], []
        for n, (low, high) in enumerate(stage.sum_ranges()):
            climbing = Signal(shape_of(Word.holding(low, high)), init=low, name=f"sum{n}")
            m.d.sync += climbing.eq(climbing + total([next(products) for _ in sides]))
            sums.append(climbing)
            shift = stage.outputs.shifts[n]
            features.append(shifted(m, climbing, shift, stage.outputs.word, name=f"feature{n}"))

        m.d.comb += [self.i.ready.eq(~self.o.valid), self.o.payload.eq(Cat(features))]
        with m.If(taken):
            m.d.sync += [position.eq(position + 1), self.o.valid.eq(self.i.payload[-1])]
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [state.eq(state.init) for state in (self.o.valid, position, *sums)]
        return m
