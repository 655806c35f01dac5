"""A column's scaling in integers, for a host that has no floating point."""

from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

from evolith.model.port import Word
from evolith.model.scaling import Column

INPUT = Word(bits=32, signed=True)
_FINE = 256  # inputs to a code, at least
_HALF = Fraction(1, 2)


class IntegerScaling(NamedTuple):
    """code = (input × multiplier + offset) >> shift, clipped to the code's word.

    The input is value × 2^fraction_bits, rounded and saturated to `INPUT`, and the sum fits in 64
    bits. Before the shift rounds it, the result is within `error_codes` of the exact one.
    """

    fraction_bits: int
    multiplier: int
    offset: int
    shift: int
    error_codes: float


def integer_scaling(column: Column, word: Word) -> IntegerScaling:
    if (column.gain, column.offset) == (1, 0):  # rounding the input is all that there is to do
        return IntegerScaling(0, 1, 0, 0, 0.0)
    gain, origin = Fraction(column.gain), Fraction(column.offset)
    ends = [origin + code / gain for code in (word.low - 1, word.high + 1)]
    most_fraction_bits = -_log2_up(max(map(abs, ends)) / INPUT.high)
    fraction_bits = min(max(_log2_up(gain * _FINE), 0), most_fraction_bits)
    scale = Fraction(2) ** fraction_bits
    first, last = floor(ends[0] * scale), ceil(ends[1] * scale)

    def exact(given: int) -> Fraction:
        return (given / scale - origin) * gain + _HALF

    codes_a_step, codes = gain / scale, 1 << word.bits
    if codes_a_step > codes:  # the column is constant, as far as 32 bits can tell
        return IntegerScaling(fraction_bits, 0, (word.low + word.high) // 2, 0, float(codes))
    shift = _log2_up(Fraction((last - first) * _FINE))
    multiplier, middle = round(codes_a_step * 2**shift), (first + last) // 2
    offset = round(exact(middle) * 2**shift) - middle * multiplier
    drift = max(abs(Fraction(n * multiplier + offset, 2**shift) - exact(n)) for n in (first, last))
    error_codes = ceil((drift + codes_a_step / 2) * 10_000) / 10_000
    return IntegerScaling(fraction_bits, multiplier, offset, shift, error_codes)


def _log2_up(value: Fraction) -> int:
    """Exact, and for values beyond a float's range too."""
    power = value.numerator.bit_length() - value.denominator.bit_length()
    return power + (Fraction(2) ** power < value)
