"""The tally in the fewest gates: each class's terms are one heap of bits, summed by full adders."""

from collections import defaultdict
from functools import reduce
from operator import and_, or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value

from evolith.hw.arithmetic import pieces, wire
from evolith.hw.circuit import Combinational
from evolith.model.port import Word
from evolith.model.stages.fur import Unit
from evolith.model.stages.tally import Card, Tally

Heap = dict[int, list[Value]]  # bits by their place


def exceeds(value: Value, constant: int) -> Value:
    """An unsigned `value > constant` as one gate for each bit that matters."""
    result: Value = Const(0)
    for place in range(len(value)):
        bit = value[place]
        result = bit & result if constant >> place & 1 else bit | result
    return result


def add_up(m: Module, heap: Heap, constant: int, places: int) -> list[Value]:
    """The lowest `places` bits of the sum. Carries beyond them are left in the heap."""
    digits: list[Value] = []
    for place in range(places):
        bits = heap.pop(place, [])
        # A constant goes in last, where it costs least.
        one = [Const(1)] if constant >> place & 1 else []
        while len(bits) + len(one) > 1:
            if len(bits) < 3:
                bits, one = [*bits, *one, Const(0)][:3], []
            a, b, c, *bits = bits
            differ = wire(m, a ^ b, name="differ")
            bits.append(wire(m, differ ^ c, name="sum"))
            heap[place + 1].append(wire(m, a & b | differ & c, name="carry"))
        digits.append([*bits, *one, Const(0)][0])
    return digits


def reaches(m: Module, heap: Heap, threshold: int) -> Value:
    """Topped up to a power of two, the comparison is just a carry."""
    if threshold <= 0:
        return Const(1)
    places = (threshold - 1).bit_length()
    add_up(m, heap, (1 << places) - threshold, places)
    return Cat(bit for place in sorted(heap) for bit in heap[place]).any()


def eliminate(m: Module, scores: dict[int, list[Value]]) -> Value:
    """The class of the highest score: from the top bit down, a 0 loses to any 1 still in."""
    alive: list[Value] = [Const(1)] * len(scores)
    for bits in reversed(list(zip(*scores.values(), strict=True))):
        any_one = wire(m, reduce(or_, map(and_, alive, bits)), name="any_one")
        alive = [
            wire(m, a & (b | ~any_one), name="alive") for a, b in zip(alive, bits, strict=True)
        ]

    def first(alive: list[Value]) -> Value:
        if len(alive) == 1:
            return Cat()
        half = 1 << (len(alive) - 1).bit_length() - 1
        low, high = first(alive[:half]), first(alive[half:])
        in_low = wire(m, Cat(alive[:half]).any(), name="in_low")
        return Cat(wire(m, Mux(in_low, low, high), name="index"), ~in_low) if len(low) else ~in_low

    by_class = dict(zip(scores, alive, strict=True))
    return first([by_class.get(label, Const(0)) for label in range(max(scores) + 1)])


class TallyCircuit(Combinational[Tally]):
    def margin_word(self) -> Word:
        first, second = (card.reach for card in self.stage.cards)
        return Word.holding(second[0] - first[1], second[1] - first[0])

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        word = self.stage.word
        # Offset binary, in which the minimum is zero.
        self._inputs = [
            wire(m, value ^ -word.low, name=f"input{number}") if word.signed else value
            for number, value in enumerate(pieces(self.x, self.stage.inputs))
        ]
        heaps, starts = zip(*(self._heap(m, card) for card in self.stage.cards), strict=True)
        if self.margin is not None:
            first, second = (
                Cat(add_up(m, heap, start, len(self.margin)))
                for heap, start in zip(heaps, (0, starts[1] - starts[0]), strict=True)
            )
            m.d.comb += [self.margin.eq(second - first), self.y.eq(self.margin > 0)]
            return m
        if self.stage.is_threshold:
            m.d.comb += self.y.eq(reaches(m, heaps[1], starts[0] - starts[1] + 1))
            return m
        contenders = self.stage.contenders
        offsets = {n: starts[n] - min(starts[other] for other in contenders) for n in contenders}
        places = max(_most(heaps[n]) + offset for n, offset in offsets.items()).bit_length()
        scores = {n: add_up(m, heaps[n], offset, places) for n, offset in offsets.items()}
        m.d.comb += self.y.eq(eliminate(m, scores))
        return m

    def _heap(self, m: Module, card: Card) -> tuple[Heap, int]:
        """Subtracting a bit is adding its inverse, from a lower start."""
        terms: list[tuple[Value, int]] = []
        for select, drop, bits, points in card.ramps:
            value = self._inputs[select][drop:]
            beyond = value[bits:].any()
            terms += [(value[place] | beyond, points << place) for place in range(bits)]
        for clauses, points in card.rules:
            met = Cat(Cat(map(self._holds, clause)).any() for clause in clauses)
            terms.append((met.all(), points))
        heap: Heap = defaultdict(list)
        for bit, points in terms:
            heap[points.bit_length() - 1].append(wire(m, bit if points > 0 else ~bit, name="term"))
        return heap, card.start + sum(min(points, 0) for _, points in terms)

    def _holds(self, unit: Unit) -> Value:
        level = unit.constant - self.stage.word.low
        return exceeds(self._inputs[unit.select], level) == unit.greater


def _most(heap: Heap) -> int:
    return sum(len(bits) << place for place, bits in heap.items())
