"""A design's feature stages without its classifier, so that they can be measured apart."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.circuit import config_ports, route_configuration
from evolith.hw.circuits import circuit_of
from evolith.hw.classifier import TopLevel, registered
from evolith.model.design import Design

CHECKED_BITS = 60


class Features(TopLevel):
    """The input register and the feature stages. `o` gives the lowest bits of `features`."""

    features: Signal

    def __init__(self, design: Design, name: str) -> None:
        self.design, self.name, self.regions, self.has_idle = design, name, False, False
        self.circuits = [circuit_of(stage, design.form) for stage in design.stages[:-1]]
        ports = {
            "i": In(stream.Signature(design.takes.payload_bits)),
            "o": Out(stream.Signature(CHECKED_BITS)),
            "features": Out(design.stages[-2].gives.payload_bits),
        }
        wiring.Component.__init__(self, ports | config_ports(design.registers()))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        link = self._through_stages(m, registered(m, self.i, "sample"))
        route_configuration(m, self, self.circuits)
        m.d.comb += [
            self.features.eq(link.payload),
            self.o.payload.eq(link.payload),
            self.o.valid.eq(link.valid),
            link.ready.eq(self.o.ready),
        ]
        return m
