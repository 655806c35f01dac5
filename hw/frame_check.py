"""Between the input and the output register: no class comes from a frame of the wrong length."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.arithmetic import wire
from evolith.hw.notes import ModuleNotes, layout, named, noted, stream_notes
from evolith.model.port import Port


class FrameCheck(wiring.Component):
    """Passes `beats` on to the stages as `frames`, and their `classes` on as `results`, without
    taking a clock.

    The stages only ever see whole frames, so they need no way to abandon one. A short frame is
    filled up with its last beat, a long one is cut, and the class of either is thrown away.
    `error` is high from the clock after the wrong beat until that class and the frame's `last`
    have both come. `capacity` is how many finished frames the stages can hold at once.
    """

    beats: Any
    frames: Any
    classes: Any
    results: Any
    error: Signal

    def __init__(self, takes: Port, gives: Port, capacity: int) -> None:
        self.takes, self.gives = takes, gives
        self.samples, self.capacity = takes.samples or 1, capacity
        beat, result = (stream.Signature(port.payload_bits) for port in (takes, gives))
        inward = {"beats": In(beat), "frames": Out(beat)}
        super().__init__(inward | {"classes": In(result), "results": Out(result), "error": Out(1)})

    def notes(self) -> ModuleNotes:
        job = (
            f"It checks that a frame has {self.samples} beats. The stages see only whole frames: "
            "a short one is filled up, a long one is cut, and the class of either is thrown away."
        )
        ports = {
            **stream_notes("beats", layout(self.takes), is_input=True),
            **stream_notes("frames", "the same beats, to the stages", is_input=False),
            **stream_notes("classes", "each frame's class, from the stages", is_input=True),
            **stream_notes("results", "the classes of the good frames", is_input=False),
            "error": "high from the clock after a wrong beat until that frame is over",
        }
        return ModuleNotes(job, "Beats and classes pass without taking a clock.", ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beats, frames, classes, results = self.beats, self.frames, self.classes, self.results
        position = noted(Signal(range(self.samples), name="position"), "beats of this frame so far")
        discarding = noted(Signal(name="discarding"), "the stages have all of a wrong frame")
        last, final = named(beats.payload[-1], "last"), self.samples - 1
        # A count that never passes `final` reaches it when it first has all its ones.
        ends = wire(m, position & final == final, name="ends")
        moves = wire(m, frames.valid & frames.ready, name="moves")
        wrong = wire(m, self.error | (last ^ ends), name="wrong")
        with m.If(moves):
            m.d.sync += [position.eq(position + 1), self.error.eq(wrong)]
            m.d.sync += discarding.eq(wrong & ends)
        if self.samples.bit_count() > 1:  # apart from the count, it joins the flip-flops' reset
            with m.If(moves & ends):
                m.d.sync += position.eq(0)

        # The classes of earlier frames leave first. One flip-flop counts them for most designs.
        is_spoilt = discarding
        if self.capacity > 1:
            held = Signal(range(self.capacity), name="held")
            noted(held, "frames in the stages, modulo a power of two")
            enters, leaves = moves & ends, classes.valid & classes.ready
            m.d.sync += held.eq(held + enters - leaves)
            is_spoilt = wire(m, discarding & (held == 1), name="is_spoilt")
        # A wrong frame's `last` waits in the input register, and leaves with the spoilt class.
        is_over = wire(m, is_spoilt & classes.valid & beats.valid & last, name="is_over")
        with m.If(is_over):
            m.d.sync += [self.error.eq(0), discarding.eq(0)]
        m.d.comb += [
            frames.payload.eq(Cat(beats.payload[:-1], ends)),
            frames.valid.eq(beats.valid & ~discarding),
            beats.ready.eq(Mux(discarding, ~last | is_over, frames.ready & ~(last & wrong))),
            results.payload.eq(classes.payload),
            results.valid.eq(classes.valid & ~is_spoilt),
            classes.ready.eq(Mux(is_spoilt, beats.valid & last, results.ready)),
        ]
        return m
