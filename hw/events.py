"""An event's class as hardware: the scorer's own circuit, and a gate on its result."""

from typing import Any

from amaranth import Module, Mux

from evolith.hw.circuit import Combinational, Mode, route_configuration
from evolith.hw.notes import named
from evolith.model.bounds import Form
from evolith.model.stages.events import EventClassifier


class EventLogic(Combinational[EventClassifier]):
    method = "The lowest bit of x is high at an event. Any other words are the scorer's."

    def __init__(
        self, stage: EventClassifier, form: Form, scorer: Combinational[Any] | None
    ) -> None:
        super().__init__(stage, form)
        self.scorer = scorer

    def modes(self) -> list[Mode]:
        return self.scorer.modes() if self.scorer and self.scorer.registers else []

    def elaborate(self, platform: Any) -> Module:
        m, fired = Module(), named(self.x[0], "is_event")
        if self.scorer is None:
            m.d.comb += self.y.eq(fired)
            return m
        m.submodules.scorer = scorer = self.scorer
        route_configuration(m, self, [scorer])
        m.d.comb += [scorer.x.eq(self.x[1:]), self.y.eq(Mux(fired, scorer.y + 1, 0))]
        return m
