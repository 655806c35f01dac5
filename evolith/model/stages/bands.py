"""A bank of band-pass filters in integers, and sums of their outputs' magnitudes."""

from collections.abc import Sequence
from itertools import product
from math import log10
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.bounds import Form
from evolith.model.frozen import Frozen
from evolith.model.graph.functions import log2
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Word
from evolith.model.quantity import Quantity
from evolith.model.stages.fixed_point import lower_shifted
from evolith.model.stages.window_sums import WindowSums
from evolith.model.wording import counted, frequency_in_words

MOST_POINT, MOST_STATE_BITS = 20, 28
LOG_FRACTION_BITS = 4
DEPTH = 2  # ticks from a difference to its sum: one to filter it, and one to add it

Spans = tuple[tuple[int, int], ...]  # each a start and a stop, after decimation


class Biquad(Frozen):
    """y[n] = (d[n] 2^input_shift + first y[n-1] + second y[n-2]) / 2^point, rounded and saturated.

    Its input d[n] = x[n] - x[n-2] is the numerator, which every band-pass biquad shares.
    """

    input_shift: int = Field(ge=-30, le=30)
    first: int = Field(ge=-(2 << MOST_POINT), le=2 << MOST_POINT)
    second: int = Field(ge=-(1 << MOST_POINT), le=1 << MOST_POINT)
    point: int = Field(ge=1, le=MOST_POINT)
    bits: int = Field(ge=2, le=MOST_STATE_BITS)
    floor: int = Field(default=0, ge=0, le=2**44)  # where its sums start

    @property
    def word(self) -> Word:
        return Word(bits=self.bits, signed=True)

    def band(self) -> tuple[float, float, float]:
        """Its two half-power frequencies, in cycles a value, and its gain between them."""
        first, second = np.array([self.first, self.second]) / (1 << self.point)
        second = np.clip(second, -1 + 1e-9, 1 - 1e-9)  # a file may hold an unstable filter
        half = np.arctan((1 + second) / (1 - second))
        middle = np.arccos(np.clip(first / (1 - second), -1, 1) * np.cos(half))
        peak = 2.0 ** (self.input_shift - self.point + 1) / (1 + second)
        return (middle - half) / (2 * np.pi), (middle + half) / (2 * np.pi), peak

    def lower(self, builder: Builder, differences: Sequence[int]) -> list[int]:
        y = [builder.constant(0)] * 2
        for difference in differences:
            fed = builder.plus(
                builder.apply("shift", difference, self.input_shift), 1 << self.point - 1
            )
            exact = builder.weighted([fed, y[-1], y[-2]], [1, self.first, self.second])
            y.append(lower_shifted(builder, exact, self.point, self.word))
        return y[2:]

    def run(self, differences: Integers) -> Integers:
        """Time is the first axis."""
        y = differences << max(self.input_shift, 0) >> max(-self.input_shift, 0)
        y += 1 << self.point - 1
        low, high = self.word.low, self.word.high
        previous = older = np.zeros_like(y[0])
        for now in y:
            now += self.first * previous + self.second * older
            np.clip(now >> self.point, low, high, out=now)
            previous, older = now, previous
        return y

    def sums(self, differences: Integers, spans: Spans, *, logarithm: bool) -> Integers:
        """Of magnitudes. The span is the last axis of the result."""
        y = np.abs(self.run(differences))
        sums = self.floor + np.stack([y[start:stop].sum(axis=0) for start, stop in spans], axis=-1)
        return np.asarray(log2(sums, 0, LOG_FRACTION_BITS) if logarithm else sums)


class BandSums(WindowSums):
    """Adds each `decimation` samples into one, filters those, and sums magnitudes over `spans`.

    The filters run through the whole window. Features go by channel, then span, then band.
    """

    kind: Literal["band_sums"] = "band_sums"
    decimation: int = Field(ge=1, le=2**14)
    biquads: tuple[Biquad, ...] = Field(min_length=1)
    spans: Spans = Field(min_length=1)
    logarithm: bool = False  # to the base 2, of each sum

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not all(0 <= start < stop <= self.length for start, stop in self.spans):
            raise ValueError(f"every span must lie within the {self.length} decimated samples")
        if len(self.outputs) != self.channels * len(self.spans) * len(self.biquads):
            raise ValueError("there must be an output for each channel, span and biquad")
        return self

    @property
    def length(self) -> int:
        return self.samples // self.decimation

    def latency(self, form: Form) -> int:
        return 1 + DEPTH

    def lower_sums(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        sums = []
        for channel in np.reshape(inputs, self.takes.shape):
            groups = channel[: self.length * self.decimation].reshape(self.length, -1)
            slow = [builder.total(group) for group in groups.tolist()]
            d = [builder.apply("sub", now, slow[max(t - 2, 0)]) for t, now in enumerate(slow)]
            bands = [  # with a bit to spare, so that no magnitude saturates
                [builder.apply("sat_abs", y, biquad.bits + 1) for y in biquad.lower(builder, d)]
                for biquad in self.biquads
            ]
            sums += [
                builder.plus(builder.total(magnitudes[start:stop]), biquad.floor)
                for start, stop in self.spans
                for biquad, magnitudes in zip(self.biquads, bands, strict=True)
            ]
        if self.logarithm:
            return [builder.apply("log2", band_sum, 0, LOG_FRACTION_BITS) for band_sum in sums]
        return sums

    def sums(self, x: Integers) -> Integers:
        d = differences(x, self.decimation)
        sums = [biquad.sums(d, self.spans, logarithm=self.logarithm) for biquad in self.biquads]
        return np.stack(sums, axis=-1).reshape(len(x), len(self.outputs))

    def summary(self) -> str:
        parts = f", over {len(self.spans)} parts of the window" * (len(self.spans) > 1)
        return (
            f"{'logarithmic ' * self.logarithm}amplitudes of {counted(self.channels, 'channel')} "
            f"in {counted(len(self.biquads), 'frequency band')}{parts}"
        )

    def measures(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[Quantity]:
        places = product(inputs, self.spans, self.biquads)
        narrowings = zip(self.outputs.offsets, self.outputs.shifts, strict=True)
        return [self._amplitude(*a, *b) for a, b in zip(places, narrowings, strict=True)]

    def _amplitude(
        self, channel: Quantity, span: tuple[int, int], biquad: Biquad, offset: int, shift: int
    ) -> Quantity:
        """The mean magnitude of the channel within the band, in its own unit or in decibels."""
        (low, high, peak), (start, stop) = biquad.band(), (n * self.decimation for n in span)
        edges = [
            frequency_in_words(edge / self.decimation, channel.rate_hz) for edge in (low, high)
        ]
        name = f"{channel.name} amplitude at {edges[0].split()[0]}–{edges[1]}"
        name += f" ({channel.span(start, stop)})" * (len(self.spans) > 1)
        sum_a_unit = channel.gain * peak * (stop - start)
        if self.logarithm:
            gain, unit = 2**LOG_FRACTION_BITS / (20 * log10(2)), f"dB re 1 {channel.unit}".strip()
            zero = offset / gain - 20 * log10(sum_a_unit)
        else:
            gain, unit, zero = sum_a_unit, channel.unit, (offset - biquad.floor) / sum_a_unit
        zero += max(2.0**shift - 1, 0) / 2 / gain  # a shift rounds down
        return Quantity(
            name=name, offset=zero, gain=gain / 2.0**shift, unit=unit, made_from=(channel.name,)
        )

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        over = "the stated part of the window" if len(self.spans) > 1 else "the window"
        floor = ", plus a small constant, in decibels" * self.logarithm
        return [
            f"an amplitude is the mean magnitude of a band-pass filter's output over {over}{floor}"
        ]

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """Square waves from faint to full scale at each resonance, which saturate the filter."""
        waves = []
        for biquad in self.biquads:
            cosine = biquad.first / ((1 << biquad.point) + abs(biquad.second))
            phases = np.arccos(np.clip(cosine, -1, 1)) * np.arange(self.samples) / self.decimation
            wave = np.where(np.sin(phases) < 0, self.word.low, self.word.high)
            waves += [wave >> fainter for fainter in range(0, self.word.bits, 2)]
        return np.repeat(np.array(waves)[:, None], self.channels, axis=1)


def differences(x: Integers, decimation: int) -> Integers:
    """The biquads' input, with time moved from the last axis to the first.

    The first value is taken to have always been there, so that an offset rings no filter.
    """
    length = x.shape[-1] // decimation
    groups = x[..., : length * decimation].reshape(*x.shape[:-1], length, decimation)
    slow = np.ascontiguousarray(np.moveaxis(groups.sum(axis=-1), -1, 0))
    result: Integers = slow - slow[np.maximum(np.arange(length) - 2, 0)]
    return result
