"""Any formula's values on stretches of ticks."""

from collections.abc import Sequence

import numpy as np

from evolith.evo.stream import kernel
from evolith.evo.stream.formulas import Formula
from evolith.evo.stream.kernel import Array
from evolith.evo.stream.recent import Recent
from evolith.model.port import Integers

_CACHED_BYTES, _FEWEST_CACHED = 96 * 2**20, 16
_SAMPLED = 4096  # values, from which a signal's quantiles are taken
_ZERO = np.int16(0)


class TickSignals:
    """`channels` is channels × ticks. Each stretch is from reset: `starts` holds their first
    ticks, and then the end of the last."""

    def __init__(self, channels: Array, starts: Integers) -> None:
        self._channels, self.starts = channels, starts
        self._sampled = np.random.default_rng(0).integers(starts[-1], size=_SAMPLED)
        self._cache = Recent[Array](max(_CACHED_BYTES // (2 * starts[-1]), _FEWEST_CACHED))

    def values(self, formula: Formula, *, keep: bool = True) -> Array:
        """At every tick, exactly as in the circuit."""
        if formula.function == "channel":
            values: Array = self._channels[formula.parameters[0]]
            return values
        return self._cache.get(formula, lambda: self._computed(formula), keep=keep)

    def sample(self, formula: Formula) -> Integers:
        """Some of its values, in codes."""
        return self.values(formula)[self._sampled].astype(np.int64) << formula.step

    def typical(self, values: Array) -> float:
        return int(values[self._sampled].sum()) / _SAMPLED

    def total(self, terms: Sequence[Formula], weights: Sequence[int]) -> Array:
        """Their weighted sum. A term counts up from the end of its word."""
        total, constant = np.zeros(self.starts[-1], np.int32), 0
        for term, weight in zip(terms, weights, strict=True):
            total += self.values(term) * np.int32(weight)
            constant -= weight * (term.floor + (weight < 0) * ((1 << term.bits) - 1))
        return total + np.int32(constant)

    def _computed(self, formula: Formula) -> Array:
        function, arguments, parameters, low, high, step = formula
        a, b = self.values(arguments[0]), self.values(arguments[-1])
        drop = step - arguments[0].step
        match function:
            case "scaled":
                result = ((a >> drop) - (parameters[2] >> step)).clip(low, high).astype(np.int16)
            case "delay":
                result = kernel.delayed(a, self.starts, parameters[0])
            case "difference":
                result = a - kernel.delayed(a, self.starts, parameters[0])
            case "mean":
                result = a + kernel.delayed(a, self.starts, parameters[0]) >> 1
            case "lowpass":
                result = kernel.lowpassed(a, self.starts, parameters[0])
            case "highpass":
                result = a - kernel.lowpassed(a, self.starts, parameters[0])
            case "magnitude":
                result = ((a ^ a >> 15) >> drop).clip(_ZERO, np.int16(high))
            case "positive" | "negative":
                result = ((a if function == "positive" else ~a) >> drop).clip(_ZERO, np.int16(high))
            case "above":
                result = (a >= parameters[0] >> arguments[0].step).astype(np.int16)
            case "flip":
                result = b ^ a * np.int16(low + high)
            case "gate":
                result = b * a
            case _:
                a, b = a >> drop, b >> step - arguments[1].step
                result = a + b if function == "add" else a - b
        return result
