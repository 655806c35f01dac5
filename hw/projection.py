"""A projection as parallel accumulators that take a sample a clock, so no sample is stored."""

from typing import Any

import numpy as np
from amaranth import Cat, Module, Signal

from evolith.hw.arithmetic import shape_of, total, unpack, wire
from evolith.hw.circuit import Sequential
from evolith.hw.fixed_point import distances, rom_weights, shifted
from evolith.hw.notes import named
from evolith.hw.position import gray, gray_position
from evolith.model.port import Word
from evolith.model.stages.projection import Projection


class ProjectionCircuit(Sequential[Projection]):
    """Each sum starts at its lowest value and only climbs. A zero weight costs it no clock."""

    method = (
        "Each sum starts at its lowest value and only climbs. A ROM holds each weight's sign "
        "and size, by the position in the frame, in Gray code."
    )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stage, word = self.stage, self.stage.word
        taken = wire(m, self.i.valid & self.i.ready, name="taken")
        last = named(self.i.payload[-1], "last")
        position = gray_position(m, stage.samples, taken, last)
        channels = enumerate(unpack(self.i.payload, stage.takes, "channel"))
        sides = [distances(m, x, word, f"channel{n}") for n, x in channels]
        by_position = np.reshape(stage.weights, (-1, stage.samples)).T
        weights = rom_weights(m, position, by_position, gray)
        sums, features = [], []
        for n, (low, high) in enumerate(stage.sum_ranges()):
            climbing = Signal(shape_of(Word.holding(low, high)), init=low, name=f"sum{n}")
            own = weights[n * len(sides) :][: len(sides)]
            rises = [weight.rise(m, *side) for weight, side in zip(own, sides, strict=True)]
            with m.If(taken & Cat(weight.size for weight in own).any()):
                m.d.sync += climbing.eq(climbing + total(rises))
            sums.append(climbing)
            shift = stage.outputs.shifts[n]
            features.append(shifted(m, climbing, shift, stage.outputs.word, name=f"feature{n}"))

        m.d.comb += [self.i.ready.eq(~self.o.valid), self.o.payload.eq(Cat(features))]
        with m.If(taken):
            m.d.sync += self.o.valid.eq(last)
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [state.eq(state.init) for state in (self.o.valid, *sums)]
        return m
