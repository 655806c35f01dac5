"""A bank of classifiers, of which only the chosen one sees the features."""

from typing import Any

from amaranth import Module, Mux, Signal

from evolith.hw.arithmetic import unpack, wire
from evolith.hw.circuit import AnyCircuit, Sequential, route_configuration
from evolith.hw.notes import named, noted
from evolith.hw.part import Scope
from evolith.model.bounds import Form
from evolith.model.stages.levels import ClassifierBank


class BankCircuit(Sequential[ClassifierBank]):
    """Every decision takes as long as the slowest member's, so the level changes no timing."""

    method = "The last word is the level, and only that level's classifier sees the others."

    capacity = 0

    def __init__(self, stage: ClassifierBank, form: Form, members: list[AnyCircuit]) -> None:
        super().__init__(stage, form)
        self.members = members

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level = named(unpack(self.i.payload, self.stage.takes)[-1], "level")
        waited = noted(Signal(range(self.latency + 1), name="waited"), "clocks of this decision")
        sent = noted(Signal(name="sent"), "the chosen classifier has taken its input")
        m.d.comb += [
            self.o.valid.eq(self.i.valid & (waited == self.latency)),
            self.i.ready.eq(self.o.valid & self.o.ready),
        ]
        for number, member in enumerate(self.members):
            m.submodules[f"level{number}"] = Scope(f"level{number}", member)
            picked = level >= number if member is self.members[-1] else level == number
            chosen = wire(m, self.i.valid & picked, name=f"level{number}_chosen")
            features = Mux(chosen, self.i.payload[: -len(level)], 0)
            if isinstance(member, Sequential):
                m.d.comb += [
                    member.i.payload.eq(features),
                    member.i.valid.eq(chosen & ~sent),
                    member.o.ready.eq(self.i.ready),
                ]
                with m.If(member.i.valid & member.i.ready):
                    m.d.sync += sent.eq(1)
            else:
                m.d.comb += member.x.eq(features)
            with m.If(picked):
                decided = member.o.payload if isinstance(member, Sequential) else member.y
                m.d.comb += self.o.payload.eq(decided)
        with m.If(self.i.ready):
            m.d.sync += [waited.eq(0), sent.eq(0)]
        with m.Elif(self.i.valid & ~self.o.valid):
            m.d.sync += waited.eq(waited + 1)
        route_configuration(m, self, self.members)
        return m
