"""What passes between two stages, and how it is laid out on wires."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolith.model.frozen import Frozen

Integers = NDArray[np.int64]
Bits = NDArray[np.uint8]
MAX_SAMPLES = 2**16  # of a frame


class Word(Frozen):
    """An integer of a given width, in two's complement if signed."""

    bits: int = Field(ge=1, le=62)
    signed: bool = False

    @classmethod
    def holding(cls, low: int, high: int) -> Self:
        """The narrowest word for a range of values."""
        if low >= 0:
            return cls(bits=max(1, high.bit_length()))
        return cls(bits=1 + max((~low).bit_length(), max(high, 0).bit_length()), signed=True)

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def high(self) -> int:
        return self.low + (1 << self.bits) - 1

    def encode(self, value: int) -> int:
        return value & (1 << self.bits) - 1

    def decode(self, pattern: int) -> int:
        return self.encode(pattern - self.low) + self.low


class Port(Frozen):
    """What a stage takes or gives for one example: a vector of words, or a frame of `samples`
    such vectors, one a beat. Three axes of 8 bits in windows of 128 samples are
    `Port(words=(Word(bits=8, signed=True),) * 3, samples=128)`.

    In arrays a vector port is examples × words, and a stream port examples × words × samples.
    On wires the first word has the lowest bits, and a stream has `last` above them all.
    """

    words: tuple[Word, ...] = Field(min_length=1)
    samples: int | None = Field(default=None, ge=1, le=MAX_SAMPLES)

    @property
    def is_stream(self) -> bool:
        return self.samples is not None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one example."""
        return (len(self.words),) if self.samples is None else (len(self.words), self.samples)

    @property
    def data_bits(self) -> int:
        return sum(word.bits for word in self.words)

    @property
    def payload_bits(self) -> int:
        return self.data_bits + self.is_stream

    def fits(self, receiver: "Port") -> bool:
        return self.shape == receiver.shape and all(
            wide.low <= narrow.low and narrow.high <= wide.high
            for narrow, wide in zip(self.words, receiver.words, strict=True)
        )

    def unrolled(self) -> "Port":
        """A whole frame as one vector, word by word."""
        return Port(words=tuple(word for word in self.words for _ in range(self.samples or 1)))

    def extremes(self) -> Integers:
        """The all-minimum and the all-maximum example."""
        bounds = np.array([[word.low, word.high] for word in self.words]).T
        if self.samples is None:
            return bounds
        return np.repeat(bounds[:, :, None], self.samples, axis=2)

    def random(self, count: int, rng: np.random.Generator) -> Integers:
        low, high = self.extremes()
        return rng.integers(low, high, (count, *self.shape), endpoint=True)

    def edges(self, count: int, rng: np.random.Generator) -> Integers:
        """Mixtures of each word's extremes and the values around zero, where signs go wrong."""
        low, high = self.extremes()
        edges = [low, low + 1, 0 * low - 1, 0 * low, 0 * low + 1, high - 1, high]
        picks = rng.integers(len(edges), size=(count, *self.shape))
        return np.take_along_axis(np.clip(edges, low, high), picks, axis=0)

    def to_bits(self, x: Integers) -> Bits:
        """The payload's wires, as examples × beats × bits."""
        beats = x.reshape(len(x), len(self.words), self.samples or 1)
        wires = np.zeros((len(x), beats.shape[2], self.payload_bits), np.uint8)
        start = 0
        for index, word in enumerate(self.words):
            shifted = beats[:, index, :, None] >> np.arange(word.bits)
            wires[:, :, start : start + word.bits] = shifted & 1
            start += word.bits
        if self.is_stream:
            wires[:, -1, -1] = 1
        return wires

    def to_hex(self, x: Integers) -> list[list[str]]:
        """For each example, the payload of each beat."""
        packed = np.packbits(self.to_bits(x), axis=2, bitorder="little")[:, :, ::-1]
        digits = -(-self.payload_bits // 4)
        return [[beat.tobytes().hex()[-digits:] for beat in frame] for frame in packed]

    def __str__(self) -> str:
        kinds = sorted({f"{'s' if word.signed else 'u'}{word.bits}" for word in self.words})
        return f"{' × '.join(map(str, self.shape))} words ({', '.join(kinds)})"
