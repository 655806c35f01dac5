"""The tally in the fewest gates: each class's terms are one heap of bits, summed by full adders."""

from collections import defaultdict
from functools import reduce
from itertools import count
from operator import and_, or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value

from evolith.hw.arithmetic import classes_named, pieces, wire
from evolith.hw.circuit import Combinational
from evolith.hw.notes import named, noted
from evolith.model.graph.names import in_name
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


def add_up(m: Module, heap: Heap, constant: int, places: int, name: str = "total") -> list[Value]:
    """The lowest `places` bits of the sum. Carries beyond them are left in the heap."""
    digits: list[Value] = []
    for place in range(places):
        bits = heap.pop(place, [])
        # A constant goes in last, where it costs least.
        one = [Const(1)] if constant >> place & 1 else []
        adders = (f"{name}_place{place}_adder{number}" for number in count())
        while len(bits) + len(one) > 1:
            if len(bits) < 3:
                bits, one = [*bits, *one, Const(0)][:3], []
            a, b, c, *bits = bits
            adder = next(adders)
            differ = wire(m, a ^ b, name=f"{adder}_half")
            bits.append(wire(m, differ ^ c, name=f"{adder}_sum"))
            heap[place + 1].append(wire(m, a & b | differ & c, name=f"{adder}_carry"))
        digits.append([*bits, *one, Const(0)][0])
    return digits


def reaches(m: Module, heap: Heap, threshold: int) -> Value:
    """Topped up to a power of two, the comparison is just a carry."""
    if threshold <= 0:
        return Const(1)
    places = (threshold - 1).bit_length()
    add_up(m, heap, (1 << places) - threshold, places, "class1")
    return Cat(bit for place in sorted(heap) for bit in heap[place]).any()


def eliminate(m: Module, scores: dict[int, list[Value]]) -> Value:
    """The class of the highest score: from the top bit down, a 0 loses to any 1 still in."""
    alive: list[Value] = [Const(1)] * len(scores)
    for place, bits in reversed(list(enumerate(zip(*scores.values(), strict=True)))):
        any_one = wire(m, reduce(or_, map(and_, alive, bits)), name=f"best_score_bit{place}")
        alive = [
            wire(m, a & (b | ~any_one), name=f"class{label}_leads_to_bit{place}")
            for label, a, b in zip(scores, alive, bits, strict=True)
        ]
    by_class = dict(zip(scores, alive, strict=True))

    def first(labels: range) -> Value:
        if len(labels) == 1:
            return Cat()
        half = 1 << (len(labels) - 1).bit_length() - 1
        low, high = first(labels[:half]), first(labels[half:])
        leads = Cat(by_class.get(label, Const(0)) for label in labels[:half])
        in_low = wire(m, leads.any(), name=f"{classes_named(labels[:half])}_wins")
        if not len(low):
            return ~in_low
        name = f"{classes_named(labels)}_winner_low_bits"
        return Cat(wire(m, Mux(in_low, low, high), name=name), ~in_low)

    return first(range(max(scores) + 1))


class TallyCircuit(Combinational[Tally]):
    method = (
        "The terms of each class's score are single bits, each in the place of its power of "
        "two, and full adders sum them. A negative term is added inverted."
    )

    def margin_word(self) -> Word:
        first, second = (card.reach for card in self.stage.cards)
        return Word.holding(second[0] - first[1], second[1] - first[0])

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        word = self.stage.word
        # Offset binary, in which the minimum is zero.
        self._inputs = [
            wire(m, value ^ -word.low, name=f"input{number}_offset") if word.signed else value
            for number, value in enumerate(pieces(self.x, self.stage.inputs, "input"))
        ]
        cards = enumerate(self.stage.cards)
        heaps, starts = zip(*(self._heap(m, card, f"class{n}") for n, card in cards), strict=True)
        if self.margin is not None:
            first, second = (
                named(
                    Cat(add_up(m, heaps[n], start, len(self.margin), f"class{n}")),
                    f"class{n}_score",
                )
                for n, start in enumerate((0, starts[1] - starts[0]))
            )
            m.d.comb += [self.margin.eq(second - first), self.y.eq(self.margin > 0)]
            return m
        if self.stage.is_threshold:
            needed = starts[0] - starts[1] + 1
            note = (
                f"The terms' bits add up to {needed} or more. A constant tops that up to a carry."
            )
            m.d.comb += self.y.eq(named(reaches(m, heaps[1], needed), "class1_wins", note))
            return m
        contenders = self.stage.contenders
        offsets = {n: starts[n] - min(starts[other] for other in contenders) for n in contenders}
        places = max(_most(heaps[n]) + offset for n, offset in offsets.items()).bit_length()
        scores = {
            n: add_up(m, heaps[n], offset, places, f"class{n}") for n, offset in offsets.items()
        }
        m.d.comb += self.y.eq(eliminate(m, scores))
        return m

    def _heap(self, m: Module, card: Card, name: str) -> tuple[Heap, int]:
        """Subtracting a bit is adding its inverse, from a lower start."""
        terms: list[tuple[Value, int, str]] = []
        for number, (select, drop, bits, points) in enumerate(card.ramps):
            value, ramp = self._inputs[select][drop:], f"{name}_ramp{number}"
            beyond = named(value[bits:].any(), f"{ramp}_full")
            terms += [(value[n] | beyond, points << n, f"{ramp}_bit{n}") for n in range(bits)]
        for number, (clauses, points) in enumerate(card.rules):
            met = Cat(Cat(map(self._holds, clause)).any() for clause in clauses)
            terms.append((met.all(), points, f"{name}_rule{number}"))
        heap: Heap = defaultdict(list)
        for bit, points, label in terms:
            term = wire(m, bit if points > 0 else ~bit, name=label + "_inverted" * (points < 0))
            heap[points.bit_length() - 1].append(noted(term, f"{points:+} to the score"))
        return heap, card.start + sum(min(points, 0) for _, points, _ in terms)

    def _holds(self, unit: Unit) -> Value:
        level = unit.constant - self.stage.word.low
        name = f"input{unit.select}_above_{in_name(unit.constant)}"
        return named(exceeds(self._inputs[unit.select], level), name) == unit.greater


def _most(heap: Heap) -> int:
    return sum(len(bits) << place for place, bits in heap.items())
