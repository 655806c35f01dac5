"""A bank of biquads that stores no samples. Its coefficients are wired in, as shifts and adds."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from evolith.hw.arithmetic import masked, shape_of, total, unpack, wire
from evolith.hw.circuit import Sequential
from evolith.hw.fixed_point import narrowed, shifted
from evolith.hw.notes import named, noted
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.stages.bands import DEPTH, LOG_FRACTION_BITS, BandSums, Biquad


class BandCircuit(Sequential[BandSums]):
    """It ticks once for each decimated sample, and twice more to drain.

    Each step starts from a register, so nothing but the decimator moves between ticks.
    """

    method = (
        "At each tick, which is one decimated sample, a channel's difference goes through a "
        "two-pole filter for each band, and the magnitudes are summed."
    )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stage = self.stage
        phase = noted(Signal(range(stage.decimation), name="phase"), "samples since the last tick")
        ticks = noted(Signal(range(stage.length + DEPTH + 1), name="ticks"), "in this frame")
        ended = noted(Signal(name="ended"), "the frame's last sample has come")
        self._cleared = [phase, ticks, ended]
        self._taken = wire(m, self.i.valid & self.i.ready, name="taken")
        whole = named(self._taken & (phase == stage.decimation - 1), "phase_ends")
        self._tick = wire(m, whole | ended & ~self.o.valid, name="tick")
        m.d.comb += [self.i.ready.eq(~ended), self.o.valid.eq(ticks == stage.length + DEPTH)]
        with m.If(self._taken):
            m.d.sync += [phase.eq(Mux(whole, 0, phase + 1)), ended.eq(self.i.payload[-1])]
        with m.If(self._tick):
            m.d.sync += ticks.eq(ticks + 1)

        first = wire(m, ticks == 0, name="first")
        summing = [
            wire(m, (ticks >= start + DEPTH) & (ticks < stop + DEPTH), name=f"in_epoch{n}")
            for n, (start, stop) in enumerate(stage.spans)
        ]
        sums = []
        for channel, sample in enumerate(unpack(self.i.payload, stage.takes, "channel")):
            name = f"channel{channel}"
            difference = self._difference(m, self._decimated(m, sample, name), first, name)
            bands = [
                self._filtered(m, difference, biquad, f"{name}_band{n}")
                for n, biquad in enumerate(stage.biquads)
            ]
            for epoch, ((start, stop), active) in enumerate(zip(stage.spans, summing, strict=True)):
                for n, (band, biquad) in enumerate(zip(bands, stage.biquads, strict=True)):
                    label = f"{name}_band{n}_epoch{epoch}"
                    sums.append(self._summed(m, band, active, stop - start, biquad.floor, label))
        if stage.logarithm:
            wires = [Wires(m, f"log{n}") for n in range(len(sums))]
            # Only a finished sum may stir the logarithm's logic.
            finished = [(w, w(Mux(self.o.valid, sums[n], 0), "input")) for n, w in enumerate(wires)]
            sums = [w(CIRCUITS["log2"](w, x, 0, LOG_FRACTION_BITS), "result") for w, x in finished]
        m.d.comb += self.o.payload.eq(Cat(narrowed(m, sums, stage.outputs, "feature")))
        with m.If(named(self.o.valid & self.o.ready, "result_taken")):
            m.d.sync += [register.eq(register.init) for register in self._cleared]
        return m

    def _decimated(self, m: Module, sample: Value, name: str) -> Value:
        """At a tick, the sum of the samples since the last."""
        word, count = self.stage.word, self.stage.decimation
        if count == 1:
            return sample
        partial = Signal(
            range(word.low * (count - 1), word.high * (count - 1) + 1), name=f"{name}_partial"
        )
        whole = Signal(range(word.low * count, word.high * count + 1), name=f"{name}_decimated")
        self._cleared.append(partial)
        m.d.comb += whole.eq(partial + sample)
        with m.If(self._taken):
            m.d.sync += partial.eq(Mux(self._tick, 0, whole))
        return whole

    def _difference(self, m: Module, value: Value, first: Value, name: str) -> Value:
        previous, older = (Signal(value.shape(), name=f"{name}_delay{n}") for n in (1, 2))
        difference = Signal(range(1 - 2 ** len(value), 2 ** len(value)), name=f"{name}_difference")
        self._cleared.append(difference)
        with m.If(self._tick):
            m.d.sync += [
                previous.eq(value),
                older.eq(Mux(first, value, previous)),
                difference.eq(Mux(first, 0, value - older)),
            ]
        return difference

    def _filtered(self, m: Module, difference: Value, biquad: Biquad, name: str) -> Value:
        w = Wires(m, name)
        previous, older = (Signal(shape_of(biquad.word), name=f"{name}_y{n}") for n in (1, 2))
        self._cleared += [previous, older]
        terms = [
            difference.shift_left(biquad.input_shift) + (1 << biquad.point - 1),
            CIRCUITS["scale"](w, previous, biquad.first),
            CIRCUITS["scale"](w, older, biquad.second),
        ]
        result = shifted(m, w(total(terms), "sum"), biquad.point, biquad.word, name=f"{name}_y")
        with m.If(self._tick):
            m.d.sync += [previous.eq(result), older.eq(previous)]
        return previous

    def _summed(
        self, m: Module, band: Value, active: Value, count: int, floor: int, name: str
    ) -> Value:
        most = floor + (count << len(band) - 1)
        band_sum = Signal(range(most + 1), init=floor, name=f"{name}_sum")
        self._cleared.append(band_sum)
        held = wire(m, masked(band.as_unsigned(), active), name=f"{name}_input")
        negative = held[-1]
        with m.If(self._tick & active):
            inverted = held[:-1] ^ negative.replicate(len(held) - 1)
            m.d.sync += band_sum.eq(band_sum + inverted + negative)
        return band_sum
