"""How far a faulty circuit's outputs lie from the sound circuit's, at any width of port."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import ALL, Words, count_ones
from evolith.model.port import Bits

Reals = NDArray[np.float64]
_WIDEST_NUMBER = 1000  # bits; the means are floats, which hold no more


@dataclass(frozen=True, kw_only=True)
class PortError:
    """Of one output port, read as a number. The means are over all the vectors."""

    mean_absolute: float
    worst: int
    mean_relative: float  # each error over the sound value's magnitude, or over 1 if that is 0


@dataclass(frozen=True, kw_only=True)
class OutputErrors:
    changed: float  # the share of vectors in which any output bit differs
    bits_changed: float  # the share of all output bits
    errors: dict[str, PortError]  # for each port of several bits

    @classmethod
    def over(cls, trials: Sequence["OutputErrors"]) -> Self:
        """As if the trials' vectors were one stimulus."""
        errors = {
            port: PortError(
                mean_absolute=fmean(trial.errors[port].mean_absolute for trial in trials),
                worst=max(trial.errors[port].worst for trial in trials),
                mean_relative=fmean(trial.errors[port].mean_relative for trial in trials),
            )
            for port in trials[0].errors
        }
        return cls(
            changed=fmean(trial.changed for trial in trials),
            bits_changed=fmean(trial.bits_changed for trial in trials),
            errors=errors,
        )


class _Number(NamedTuple):
    rows: slice
    sound: Words  # in offset binary if it is signed, so that every port subtracts alike
    weights: Reals  # of each vector's error, in the relative error


class ErrorMeter:
    """Compares outputs as output bits × words, with a vector in each lane and zeros after the last.

    `ports` gives each one's width and whether it is signed, in the order of the rows.
    """

    def __init__(self, ports: Mapping[str, tuple[int, bool]], sound: Words, vectors: int) -> None:
        self.sound, self.vectors = sound, vectors
        self._numbers: dict[str, _Number] = {}
        first = 0
        for name, (bits, signed) in ports.items():
            rows, first = slice(first, first + bits), first + bits
            if 1 < bits <= _WIDEST_NUMBER:
                offset = sound[rows].copy()
                offset[-1] ^= ALL * np.uint64(signed)
                weights = 1 / np.maximum(_magnitudes(sound[rows], signed), 1)
                self._numbers[name] = _Number(rows, offset, weights)

    def measure(self, wrong: Words) -> OutputErrors:
        """`wrong` has a 1 for each bit that differs from `sound`."""
        vectors, bits = _count(wrong)
        errors = {}
        for name, (rows, sound, weights) in self._numbers.items():
            total, relative, worst = _errors(sound, wrong[rows], weights)
            errors[name] = PortError(
                mean_absolute=total / self.vectors,
                worst=int.from_bytes(worst.tobytes(), "little"),
                mean_relative=relative / self.vectors,
            )
        return OutputErrors(
            changed=vectors / self.vectors,
            bits_changed=bits / (self.vectors * len(wrong)),
            errors=errors,
        )


def _magnitudes(number: Words, signed: bool) -> Reals:
    """Negative numbers are complemented first, since floats would lose a small one's low bits."""
    negative = number[-1] * np.uint64(signed)

    def lanes(words: Words) -> Bits:
        return np.unpackbits(words.view(np.uint8), bitorder="little")

    magnitudes = lanes(negative).astype(np.float64)
    for place, bits in enumerate(number):
        magnitudes += 2.0**place * lanes(bits ^ negative)
    return magnitudes


@njit(cache=True)
def _count(wrong: Words) -> tuple[int, int]:
    """The vectors with a wrong bit, and the wrong bits."""
    changed, vectors, bits = np.zeros(wrong.shape[1], np.uint64), 0, 0
    for row in range(len(wrong)):
        for word in range(len(changed)):
            changed[word] |= wrong[row, word]
            bits += count_ones(wrong[row, word])
    for word in range(len(changed)):
        vectors += count_ones(changed[word])
    return vectors, bits


@njit(cache=True)
def _errors(sound: Words, wrong: Words, weights: Reals) -> tuple[float, float, Bits]:
    """The sum of the absolute errors, their weighted sum, and the bytes of the largest."""
    distance = _distance(sound, wrong)
    total = weighted = 0.0
    worst = np.zeros(-(-len(distance) // 8), np.uint8)
    leading = np.full(distance.shape[1], ALL)  # the vectors whose error may still be the largest
    for place in range(len(distance) - 1, -1, -1):
        ones, weight, is_reached = 0, 0.0, False
        for word, lanes in enumerate(distance[place]):
            ones += count_ones(lanes)
            is_reached |= lanes & leading[word] != 0
            while lanes:
                below = lanes - np.uint64(1)
                weight += weights[64 * word + count_ones(below & ~lanes)]
                lanes &= below
        total, weighted = 2 * total + ones, 2 * weighted + weight
        if is_reached:
            worst[place // 8] |= 1 << place % 8
            for word, lanes in enumerate(distance[place]):
                leading[word] &= lanes
    return total, weighted, worst


@njit(cache=True)
def _distance(sound: Words, wrong: Words) -> Words:
    """The larger number less the smaller, in each lane, by a borrow that ripples."""
    bits, words = sound.shape
    fell, borrow = np.zeros(words, np.uint64), np.zeros(words, np.uint64)
    for place in range(bits):  # the highest wrong bit says whether the number fell
        for word in range(words):
            fell[word] ^= (fell[word] ^ sound[place, word]) & wrong[place, word]
    distance = np.empty_like(sound)
    for place in range(bits):
        for word in range(words):
            differs = wrong[place, word]
            distance[place, word] = differs ^ borrow[word]
            borrow[word] ^= (borrow[word] ^ sound[place, word] ^ fell[word]) & differs
    return distance
