"""The gateware that carries out a request on the classifier."""

from itertools import accumulate, groupby
from typing import Any

from amaranth import Cat, ClockSignal, Const, Instance, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from evolith.boards.feeder import Feeder
from evolith.boards.image import Image
from evolith.boards.protocol import FAULT_ADDRESS_BITS, FAULT_DATA_BITS, TURN, Command
from evolith.hw.verilog import DEFAULT_NAME

_OUTPUTS = (
    "i__ready",
    "o__valid",
    "o__payload",
    "frame_error",
    "idle",
    "tap__votes",
    "tap__features",
)


class Runner(wiring.Component):
    """`start` begins `command`, whose last word is `word`; `done` ends it, beside the `answer`.

    The beats of a RUN are first kept, each by a pulse of `store`, after one of `rewind`. So the
    classifier never sees part of an example, and gets the whole at its own speed. For a
    streaming design they are a chunk's samples, and `word` ends with what follows them.
    """

    command: Signal
    word: Signal
    rewind: Signal
    store: Signal
    start: Signal
    done: Signal
    answer: Signal

    def __init__(self, image: Image) -> None:
        self.image, layout = image, image.layout
        self.depth = image.identity.frames * layout.beats
        stick_bits = FAULT_ADDRESS_BITS + FAULT_DATA_BITS if image.muxes else 0
        self.trailing_bytes = TURN.size * image.design.has_state
        word_bits = max(layout.beat_bits, layout.write_bits, stick_bits, 8 * self.trailing_bytes)
        pulses = dict.fromkeys(("rewind", "store", "start"), In(1))
        results = {"done": Out(1), "answer": Out(layout.answer_bits)}
        super().__init__({"command": In(8), "word": In(word_bits), **pulses, **results})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        image, layout = self.image, self.image.layout
        widths = layout.ports | {f"tap__{tap}": bits for tap, bits in layout.taps.items()}
        if image.muxes:
            widths |= {"fault__restart": 1, "fault__write": 1, "fault__data": FAULT_DATA_BITS}
            last_word, _ = max(image.muxes.places.values())
            widths["fault__address"] = max(1, last_word.bit_length())
        if layout.is_stepped:
            widths["fault__pause"] = 1
        pins = {name: Signal(bits, name=f"pin_{name}") for name, bits in widths.items()}
        m.submodules.classifier = Instance(
            DEFAULT_NAME, *(("o" if n in _OUTPUTS else "i", n, pin) for n, pin in pins.items())
        )
        m.d.comb += [pins["clk"].eq(ClockSignal()), pins["o__ready"].eq(1)]

        if layout.write_bits:
            m.d.comb += [
                Cat(pins["config__data"], pins["config__address"]).eq(self.word),
                pins["config__write"].eq(self._starts(Command.CONFIGURE)),
            ]
        resets = self._control_faults(m, pins) if image.muxes else self._starts(Command.RESET)
        m.d.comb += pins["rst"].eq(resets)  # no request reaches it before the first RESET
        ends = self._run_chunk(m, pins, resets) if image.design.has_state else self._run(m, pins)
        at_once = self.start & ~self.command.matches(Command.RESET, Command.RUN)
        m.d.sync += self.done.eq(at_once | resets | ends)
        return m

    def _run_chunk(self, m: Module, pins: dict[str, Signal], resets: Value) -> Value:
        """Returns the clock in which that is over."""
        m.submodules.feeder = feeder = Feeder(self.image.layout)
        taps = [pins[f"tap__{tap}"] for tap in self.image.layout.taps]
        beat, result = (
            self._stored(m, feeder.beat),
            Cat(pins["o__valid"], pins["o__payload"], *taps),
        )
        m.d.comb += [
            feeder.start.eq(self._starts(Command.RUN)),
            Cat(feeder.count, feeder.turn).eq(self.word),
            feeder.skip.eq(resets),
            self.answer.eq(feeder.answer),
        ]
        if self.image.layout.is_stepped:
            m.d.sync += feeder.result.eq(result)
            m.d.comb += [
                Cat(pins["i__payload"], pins["i__valid"]).eq(beat),
                pins["fault__pause"].eq(~feeder.offers),
                pins["fault__restart"].eq(feeder.clears),
                feeder.is_taken.eq(1),
                feeder.has_result.eq(1),
            ]
        else:
            m.d.comb += [
                pins["i__payload"].eq(beat),
                pins["i__valid"].eq(feeder.offers),
                pins["rst"].eq(resets | feeder.clears),
                feeder.is_taken.eq(pins["i__ready"]),
                feeder.has_result.eq(pins["o__valid"]),
                feeder.result.eq(result),
            ]
        return feeder.done

    def _run(self, m: Module, pins: dict[str, Signal]) -> Value:
        """The same for an example."""
        layout = self.image.layout
        drive = self._by_schedule if self.image.muxes else self._by_handshake
        beat, has_features, ends = drive(m, pins)
        m.d.comb += pins["i__payload"].eq(self._stored(m, beat))

        # The votes lie a register before the result. The features may have gone by long before.
        taps = {tap: Signal(bits, name=f"seen_{tap}") for tap, bits in layout.taps.items()}
        for tap, seen in taps.items():
            with m.If(has_features if tap == "features" else 1):
                m.d.sync += seen.eq(pins[f"tap__{tap}"])
        with m.If(ends):
            m.d.sync += self.answer.eq(Cat(pins["o__valid"], pins["o__payload"], *taps.values()))
        return ends

    def _starts(self, command: Command) -> Value:
        return self.start & (self.command == command)

    def _stored(self, m: Module, beat: Value) -> Value:
        """That beat, a clock later."""
        depth = self.depth + self.trailing_bytes  # which are stored as if they were beats
        if depth == 1:
            return self.word
        memory: Memory = Memory(shape=self.image.layout.beat_bits, depth=depth, init=[])
        m.submodules.beats = memory
        write, read = memory.write_port(), memory.read_port()
        m.d.comb += [write.data.eq(self.word), write.en.eq(self.store), read.addr.eq(beat)]
        m.d.sync += write.addr.eq(Mux(self.rewind, 0, write.addr + self.store))
        return Value.cast(read.data)

    def _by_handshake(self, m: Module, pins: dict[str, Signal]) -> tuple[Value, Value, Value]:
        """The beat to offer in the next clock, whether to note the features, and whether the
        result is there."""
        beat, valid = Signal(range(self.depth)), pins["i__valid"]
        moves, is_last = valid & pins["i__ready"], beat == self.depth - 1
        following = Mux(moves, Mux(is_last, 0, beat + 1), beat)
        m.d.sync += [
            beat.eq(following),
            valid.eq(self._starts(Command.RUN) | valid & ~(moves & is_last)),
        ]
        return following, Const(1), pins["o__valid"]

    def _by_schedule(self, m: Module, pins: dict[str, Signal]) -> tuple[Value, Value, Value]:
        """The same at the simulators' clocks, since a fault may break the handshake."""
        assert self.image.harness
        beats, _, features_at = self.image.harness.schedule
        clocks = (
            {"beat": latest, "offers": beats[now] >= 0, "taps": now == features_at}
            for now, latest in enumerate(accumulate(beats, max))
        )
        steps = [step | {"more": len(list(run)) - 1} for step, run in groupby(clocks)]
        longest = 1 + max(step["more"] for step in steps)
        shape = data.StructLayout(
            {"beat": range(self.depth), "offers": 1, "taps": 1, "more": range(longest)}
        )
        memory: Memory = Memory(shape=shape, depth=len(steps), init=steps)
        m.submodules.schedule = memory
        read: Any = memory.read_port()
        number, elapsed = Signal(range(len(steps))), Signal(range(longest))
        running, has_features, ends = Signal(), Signal(), Signal()
        turns = running & (elapsed == read.data.more)
        finishes = turns & (number == len(steps) - 1)
        m.d.comb += [
            read.addr.eq(Mux(finishes, 0, number + turns)),
            pins["fault__restart"].eq(running & (number == 0) & (elapsed == 0)),
        ]
        m.d.sync += [
            number.eq(read.addr),
            elapsed.eq(Mux(turns, 0, elapsed + running)),
            running.eq(self._starts(Command.RUN) | running & ~finishes),
            pins["i__valid"].eq(running & read.data.offers),
            has_features.eq(running & read.data.taps),
            ends.eq(finishes),
        ]
        return read.data.beat, has_features, ends

    def _control_faults(self, m: Module, pins: dict[str, Signal]) -> Value:
        """RESET first clears every control word. Returns the clock in which that is over."""
        address, write = pins["fault__address"], pins["fault__write"]
        clearing, cleared = Signal(), Signal()
        m.d.sync += cleared.eq(clearing & address.all())
        with m.If(self._starts(Command.RESET)):
            m.d.sync += [Cat(pins["fault__data"], address).eq(0), write.eq(1), clearing.eq(1)]
        with m.Elif(clearing & ~address.all()):
            m.d.sync += address.eq(address + 1)
        with m.Else():
            m.d.sync += [
                Cat(pins["fault__data"], address).eq(self.word),
                write.eq(self._starts(Command.STICK)),
                clearing.eq(0),
            ]
        return cleared
