"""The fixed form of GP features: a datapath that keeps only what its genes still need."""

from functools import cache
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from evolith.hw.arithmetic import repack, unpack, wire
from evolith.hw.circuit import Sequential
from evolith.hw.graph import datapath, names_between
from evolith.hw.notes import noted
from evolith.hw.position import gray, gray_position
from evolith.hw.schedule import scheduled
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_datapath import datapath_of


class GpDatapath(Sequential[GpFeatures]):
    """It takes a sample every clock, and then holds the features until they are taken."""

    method = (
        "Shared units work as the samples go by, and registers keep only what is still needed. "
        "The position in the frame is in Gray code."
    )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        port = self.stage.takes
        places, schedule, closing = datapath_of(self.stage)
        full = noted(Signal(name="full"), "the frame is in, and the features are final")
        moves = wire(m, self.i.valid & ~full, name="moves")
        last = self.i.payload[-1] if port.is_stream else Const(1)
        m.d.comb += [self.i.ready.eq(~full), self.o.valid.eq(full)]
        position = gray_position(m, port.samples or 1, moves, last)
        with m.If(moves):
            m.d.sync += full.eq(last)
        with m.Elif(self.o.ready):
            m.d.sync += full.eq(0)

        @cache
        def at_any(times: tuple[int, ...]) -> Value:
            return wire(
                m,
                position.matches(*map(gray, times)),
                name="at_sample" + "_".join(map(str, times[:3])) + "_etc" * (len(times) > 3),
            )

        words = enumerate(unpack(self.i.payload, port))
        channels = [wire(m, word, name=f"channel{number}") for number, word in words]
        inputs = [channels[place.channel] for place in places]
        held = scheduled(m, schedule, inputs, lambda times: at_any(tuple(sorted(times))), moves)
        # The weights' adders see the values only once they are final.
        final = wire(m, Mux(full, Cat(held), 0), name="final_values")
        names = names_between(closing, "value{}", "feature{}")
        features = wire(m, Cat(datapath(m, closing, final, names)), name="features")
        m.d.comb += self.o.payload.eq(repack(m, features, closing.gives, self.stage.gives))
        return m
