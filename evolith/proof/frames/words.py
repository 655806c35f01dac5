"""Wires, of which each is 0, 1, unknown or one bit of a term, and the integers that they spell."""

from functools import cache

from evolith.proof.frames.algebra import Term, Value, signed_bits, span
from evolith.proof.frames.matching import Matcher
from evolith.proof.solver import UndecidedError

Wires = tuple[int, ...]  # the lowest first

UNKNOWN = 2  # any value, and perhaps another each time that it is read
_PLACES = 1 << 16  # a term's bits are numbered from this times one more than its index


def constant(value: int, width: int) -> Wires:
    return tuple(value >> place & 1 for place in range(width))


def resized(wires: Wires, width: int, *, signed: bool) -> Wires:
    return wires[:width] + (wires[-1:] if signed and wires else (0,)) * (width - len(wires))


class Words:
    """Turns terms into wires and back. No wire that it is given may be unknown."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher, self.terms = matcher, matcher.terms
        self.wires, self.integer = cache(self._wires), cache(self._integer)
        self.matched, self.spell = cache(self._matched), cache(self._spell)

    def _spell(self, wires: Wires, model: Value) -> bool:
        """Whether they were shown to be that value of the model's. They may be unknown."""
        if UNKNOWN in wires:
            return False
        word = self.integer(self.matched(wires), span(model)[0] < 0)
        return self.matcher.are_equal(word, model)

    def _wires(self, value: Value, width: int) -> Wires:
        if not isinstance(value, Term):
            return constant(value, width)
        if width >= _PLACES:
            raise UndecidedError(f"it has a word of {width} bits")
        first, low, high = (value.index + 1) * _PLACES, value.low, value.high
        if low < 0 <= high:
            return resized(tuple(range(first, first + signed_bits(value))), width, signed=True)
        varying = min((low ^ high).bit_length(), width)
        return (*range(first, first + varying), *constant(low >> varying, width - varying))

    def _integer(self, wires: Wires, signed: bool | None) -> Value:
        """With `signed` as `None`: any integer that has these as its lowest bits."""
        if not wires:
            return 0
        if signed is None and (wires[-1] < UNKNOWN or wires[-2:-1] == wires[-1:]):
            signed = True
        if signed:
            wires = _without_extension(wires)
        parts: list[tuple[int, Value]] = []
        start = 0
        while start < len(wires):
            value, place, length = self._run(wires[start:])
            is_top = start + length == len(wires)
            if is_top and signed is None:
                part = value >> place
            else:
                part = self.terms.field(value, place, length, signed=is_top and bool(signed))
            parts.append((1 << start, part))
            start += length
        return self.terms.sum(parts)

    def _run(self, wires: Wires) -> tuple[Value, int, int]:
        """What the first wires are bits of, from which place, and how many they are."""
        if wires[0] < UNKNOWN:
            length = next((n for n, wire in enumerate(wires) if wire > 1), len(wires))
            return sum(wire << n for n, wire in enumerate(wires[:length])), 0, length
        number, place = divmod(wires[0], _PLACES)
        term = self.terms.all[number - 1]
        own = self.wires(term, place + len(wires))[place:]
        length = next((n for n in range(1, len(wires)) if wires[n] != own[n]), len(wires))
        return term, place, length

    def _matched(self, wires: Wires) -> Wires:
        """The same word as bits of a term of the model, if it is one but for shift and width."""
        varying = [place for place, wire in enumerate(wires) if wire]
        if max(wires, default=0) < UNKNOWN or UNKNOWN in wires:
            return wires
        start, stop = varying[0], varying[-1] + 1
        core = _without_extension(wires[start:stop])
        signs = (True, False) if stop == len(wires) > 1 else (False, True)
        readings, plainest = [self.integer(core, sign) for sign in signs], self.integer(core, None)
        for word in sorted(readings, key=lambda reading: reading is not plainest):
            is_known = not isinstance(word, Term) or word.is_model
            found = self.matcher.matched(word)
            if is_known and word is plainest:
                break
            if is_known or found is not word:
                own = resized(self.wires(found, len(core)), stop - start, signed=True)
                return wires[:start] + own + wires[stop:]
        return wires


def _without_extension(wires: Wires) -> Wires:
    end = len(wires)
    while end > 1 and wires[end - 1] == wires[end - 2]:
        end -= 1
    return wires[:end]
