"""What a bitstream holds behind the link: a classifier, with or without fault multiplexers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from amaranth import Fragment, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from evolith.boards.protocol import Identity, WordLayout, digest
from evolith.hw.classifier import TopLevel
from evolith.hw.fault_muxes import FaultMuxes
from evolith.hw.verilog import DEFAULT_NAME, convert, emit
from evolith.model.design import Design
from evolith.sim.harness import Harness


@dataclass(frozen=True)
class Image:
    """`seed` is the one that chose the multiplexed nets."""

    design: Design
    muxes: FaultMuxes | None = None
    seed: int = 0

    @cached_property
    def layout(self) -> WordLayout:
        return WordLayout(self.design, has_fault_muxes=self.muxes is not None)

    @cached_property
    def harness(self) -> Harness | None:
        return Harness(self.design, self.muxes.netlist) if self.muxes else None

    @cached_property
    def verilog(self) -> str:
        """The module `classifier`."""
        if self.muxes:
            return self.muxes.verilog(DEFAULT_NAME, pauses=self.layout.is_stepped)
        if self.layout.taps:
            return convert(Tapped(self.layout), DEFAULT_NAME)
        return emit(self.design).verilog

    @cached_property
    def identity(self) -> Identity:
        if not (self.muxes and self.harness):
            return Identity(self.layout.circuit)
        return Identity(
            circuit=self.layout.circuit,
            frames=1 if self.design.has_state else self.harness.frames,
            library=self.muxes.netlist.library.encode(),
            fault_nets=len(self.muxes.places),
            seed=self.seed,
            netlist=digest(self.verilog),
        )


class Tapped(wiring.Component):
    """A programmable array whose taps are ports, named as in the multiplexer netlist."""

    tap__votes: Signal
    tap__features: Signal

    def __init__(self, layout: WordLayout) -> None:
        self.layout, self.inner = layout, TopLevel(layout.design, DEFAULT_NAME)
        taps = {f"tap__{name}": Out(bits) for name, bits in layout.taps.items()}
        super().__init__(dict(self.inner.signature.members) | taps)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        inner, array = self.inner, cast(Any, self.inner.circuits[-1])
        m.submodules.inner = fragment = cast(Any, Fragment).get(inner, platform)
        for name, member in inner.signature.members.items():
            if member.is_port:
                m.d.comb += getattr(self, name).eq(getattr(inner, name))
            else:
                wiring.connect(m, wiring.flipped(getattr(self, name)), getattr(inner, name))
        stage = fragment.find_subfragment(f"{array.stage.kind}{len(inner.circuits) - 1}")
        votes, _ = stage.find_subfragment("voter").ports["votes"]
        m.d.comb += self.tap__votes.eq(votes)
        if "features" in self.layout.taps:
            m.d.comb += self.tap__features.eq(array.x)
        return m
