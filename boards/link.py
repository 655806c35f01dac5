"""The board's end of the serial link: it checks a request, has it carried out, and replies."""

from typing import Any, cast

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from evolith.boards.image import Image
from evolith.boards.protocol import (
    BUFFER_BYTES,
    CRC_BYTES,
    ESCAPE,
    FAULT_ADDRESS_BITS,
    FAULT_DATA_BITS,
    FLAG,
    FLIP,
    HEADER,
    IDENTITY,
    Command,
    whole_bytes,
)
from evolith.boards.runner import Runner
from evolith.boards.uart import Receiver, Transmitter


class Link(wiring.Component):
    """A damaged request gets no reply and has no effect. Any flag starts afresh, so there is no
    timeout, and bytes may come as late as they like."""

    rx: Signal
    tx: Signal

    def __init__(self, image: Image, clocks_per_bit: int) -> None:
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1)})
        self.image, self.runner = image, Runner(image)
        self.receiver, self.transmitter = Receiver(clocks_per_bit), Transmitter(clocks_per_bit)
        self.crc = CRC32_ISO_HDLC().create()  # requests and replies take turns at it
        self.sequence = Signal(16)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        runner, waiting = self.runner, SyncFIFOBuffered(width=8, depth=BUFFER_BYTES + 1)
        m.submodules.receiver, m.submodules.transmitter = self.receiver, self.transmitter
        m.submodules.runner, m.submodules.crc, m.submodules.waiting = runner, self.crc, waiting
        m.d.comb += [
            self.receiver.line.eq(self.rx),
            self.tx.eq(self.transmitter.line),
            waiting.w_data.eq(self.receiver.byte),
            waiting.w_en.eq(self.receiver.arrives),
        ]
        # A board that lost its configuration with its power must not go on answering.
        was_reset = Signal()
        m.d.sync += [runner.start.eq(0), runner.store.eq(0)]
        with m.FSM():
            with m.State("receive"):
                m.d.comb += waiting.r_en.eq(1)
                with m.If(waiting.r_rdy):
                    with m.If(self._receive(m, waiting.r_data)):
                        m.next = "decide"
            with m.State("decide"):
                with m.If(was_reset | runner.command.matches(Command.IDENTIFY, Command.RESET)):
                    m.d.sync += runner.start.eq(1)
                    m.d.sync += was_reset.eq(was_reset | (runner.command == Command.RESET))
                    m.next = "work"
                with m.Else():
                    m.d.sync += runner.command.eq(Command.REFUSED)
                    m.next = "reply"
            with m.State("work"), m.If(runner.done):
                m.next = "reply"
            with m.State("reply"), m.If(self._reply(m)):
                m.next = "receive"
        return m

    def _receive(self, m: Module, raw: Value) -> Value:
        """Take one byte. Returns whether it ends a sound request."""
        runner, layout = self.runner, self.image.layout
        beat_bytes = whole_bytes(layout.beat_bits)
        bodies = {
            Command.CONFIGURE: whole_bytes(layout.write_bits),
            Command.STICK: whole_bytes(FAULT_ADDRESS_BITS + FAULT_DATA_BITS),
            Command.RUN: runner.depth * beat_bytes + runner.trailing_bytes,
        }
        count = Signal(range(HEADER.size + max(bodies.values()) + CRC_BYTES + 2))
        body_end, frame_end = Signal.like(count), Signal.like(count)
        m.d.comb += Cat(body_end, frame_end).eq(self._ends(0, len(count)))
        for command, size in bodies.items():
            with m.If(runner.command == command):
                m.d.comb += Cat(body_end, frame_end).eq(self._ends(size, len(count)))
        escaped, within_beat = Signal(), Signal(range(beat_bytes))
        byte = raw ^ Mux(escaped, FLIP, 0)
        m.d.sync += escaped.eq(raw == ESCAPE)
        with m.If(raw == FLAG):
            m.d.comb += [self.crc.start.eq(1), runner.rewind.eq(1)]
            m.d.sync += [count.eq(0), within_beat.eq(0)]
        with m.Elif(raw != ESCAPE):
            m.d.comb += [self.crc.data.eq(byte), self.crc.valid.eq(1)]
            m.d.sync += count.eq(count + ~count.all())
            with m.If(count == 0):
                m.d.sync += runner.command.eq(byte)
            with m.Elif(count < HEADER.size):
                m.d.sync += self.sequence.eq(Cat(byte, self.sequence))
            with m.Elif(count < body_end):
                is_whole = within_beat == beat_bytes - 1
                m.d.sync += [
                    runner.word.eq(Cat(byte, runner.word)),
                    within_beat.eq(Mux(is_whole, 0, within_beat + 1)),
                    runner.store.eq(is_whole),
                ]
        return cast(Value, (raw == FLAG) & (count == frame_end) & self.crc.match_detected)

    @staticmethod
    def _ends(body_bytes: int, bits: int) -> Value:
        end = HEADER.size + body_bytes
        return Cat(Const(end, bits), Const(end + CRC_BYTES, bits))

    def _reply(self, m: Module) -> Value:
        """Offer the next byte. Returns whether the closing flag leaves."""
        runner, out = self.runner, self.transmitter.bytes
        header = [runner.command, self.sequence[8:], self.sequence[:8]]
        identity = [Const(byte, 8) for byte in IDENTITY.pack(*self.image.identity)]
        answer = [runner.answer[low : low + 8] for low in range(0, len(runner.answer), 8)][::-1]
        crc = [self.crc.crc.word_select(n, 8) for n in range(CRC_BYTES)]
        # Every possible byte has a place. A reply skips the bodies that are not its own.
        places = [Const(FLAG), *header, *identity, *answer, *crc, Const(FLAG)]
        at_identity = 1 + len(header)
        at_answer = at_identity + len(identity)
        at_crc, last = at_answer + len(answer), len(places) - 1
        place, byte, escaped = Signal(range(len(places))), Signal(8), Signal()
        with m.Switch(place):
            for number, value in enumerate(places):
                with m.Case(number):
                    m.d.comb += byte.eq(value)
        is_flag = place.matches(0, last)
        escapes = ~is_flag & ~escaped & byte.matches(FLAG, ESCAPE)
        m.d.comb += [
            out.valid.eq(1),
            out.payload.eq(Mux(escapes, ESCAPE, byte ^ Mux(escaped, FLIP, 0))),
            self.crc.data.eq(byte),
        ]
        with m.If(out.ready):
            m.d.sync += escaped.eq(escapes)
            with m.If(~escapes):
                m.d.comb += self.crc.start.eq(is_flag)
                m.d.comb += self.crc.valid.eq(~is_flag & (place < at_crc))
                m.d.sync += place.eq(Mux(place == last, 0, place + 1))
                with m.If((place == at_identity - 1) & (runner.command != Command.IDENTIFY)):
                    m.d.sync += place.eq(Mux(runner.command == Command.RUN, at_answer, at_crc))
                with m.If(place == at_answer - 1):
                    m.d.sync += place.eq(at_crc)
        return cast(Value, out.ready & (place == last))
