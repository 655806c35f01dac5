"""What a grid reads: each input, or its change since the sample before, made to fill a word."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evolith.evo.cgp.grid import FULL_BITS
from evolith.evo.cgp.machine import Signal
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.scaling import discreet, typical_range

_CHUNK = 1024  # examples that are held as 64-bit integers at a time


@dataclass(frozen=True)
class Centring:
    """Each input, less its `centre`, saturates to a signed word of its `bits`."""

    port: Port
    centres: tuple[int, ...]
    bits: tuple[int, ...]
    differences: bool = False

    @classmethod
    def of(
        cls, port: Port, x: Integers, y: Integers, *, differences: bool = False, table: bool = False
    ) -> Self:
        """The view that the typical values of `x` fill. Its centres spell no row of a `table`."""
        values = (np.diff(x, axis=2) if differences else x).astype(float)
        lows, highs = np.rint(typical_range(values, y))
        if table:
            marks = np.stack([lows, *np.full((2, len(lows)), np.nan)])
            lows = discreet(marks, values, highs - lows)[0]
        centres, widths = [], []
        for low, high in np.transpose([lows, highs]).astype(int).tolist():
            word = Word(bits=max(2, (high - low).bit_length()), signed=True)
            if differences:  # they centre on zero already
                word = Word.holding(min(low, -2), high)
            centres.append(0 if word.low <= low and high <= word.high else low - word.low)
            widths.append(word.bits)
        return cls(port, tuple(centres), tuple(widths), differences)

    def node(self, builder: Builder, index: int, bits: int) -> int:
        """The top `bits` bits of one input."""
        value, word = builder.input(index), Word(bits=self.bits[index], signed=True)
        if self.differences:
            value = builder.apply("sub", value, builder.apply("register", value))
        value = builder.apply("sub", value, builder.constant(self.centres[index]))
        value = builder.apply("clip", value, word.low, word.high)
        return builder.apply("shift", value, bits - word.bits)

    def signal(self, x: Integers) -> Signal:
        """Examples × inputs × samples, aligned for the kernel."""
        builder = Builder(self.port)
        graph = builder.graph([self.node(builder, n, FULL_BITS) for n in range(len(self.bits))])
        chunks = [graph.run(x[n : n + _CHUNK]).astype(np.int16) for n in range(0, len(x), _CHUNK)]
        return np.concatenate(chunks).reshape(len(x), len(self.bits), -1)
