"""How large the circuit of a detector's terms is."""

from collections.abc import Sequence
from functools import lru_cache
from math import inf

from evolith.evo.events.measures import OF_EVENTS
from evolith.evo.stream.formulas import Formula, in_order
from evolith.evo.stream.prices import (
    FULL_ADDER,
    Footprint,
    Piece,
    Tariff,
    adder,
    leaky,
    own_pieces,
)

_GATES_A_FLIP_FLOP, _FREE_FLIP_FLOPS = 8, 64


class EventTariff(Tariff):
    """A budget of gates counts no flip-flops, and delays and medians are mostly those. So that
    the circuit does not hide in them, it gets only one for so many gates."""

    @property
    def most_flip_flops(self) -> float:
        gates = self.budget.gates
        return max(gates // _GATES_A_FLIP_FLOP, _FREE_FLIP_FLOPS) if gates else inf

    def share(self, size: Footprint) -> float:
        return max(super().share(size), size.flip_flops / self.most_flip_flops)


@lru_cache(2**14)
def pieces_behind(term: Formula) -> frozenset[Piece]:
    """Its own, and those of everything before it."""
    return frozenset(
        piece
        for each in in_order([term])
        for piece in (
            [Piece(each, *_size(each))] if each.function in OF_EVENTS else own_pieces(each)
        )
    )


def _size(formula: Formula) -> Footprint:
    function, arguments, parameters, *_, step = formula
    bits = formula.bits
    match function:
        case "stretch":
            first, stop, fine = parameters
            if stop == first + 1:
                return Footprint(5 * bool(first), bits)
            a, held = arguments[0], bits + step - fine
            added = held if a.low < 0 else min(a.bits - (fine - a.step), held)
            return Footprint(adder(added) + 2 * (held - added) + 8, held)
        case "interval":  # with the timer's two further bits
            return Footprint(14, bits + 1)
        case "deviation":
            return Footprint(adder(bits) + 3 * bits - 5, bits)
        case "usual":
            return leaky(bits, parameters[0])
    return Footprint(0, bits)


def sum_size(terms: Sequence[Formula], weights: Sequence[int]) -> Footprint:
    """With its threshold. A full adder removes each bit beyond the word's."""
    if not terms:
        return Footprint(0, 0)
    pairs = list(zip(terms, weights, strict=True))
    bits = sum(abs(weight) * ((1 << term.bits) - 1) for term, weight in pairs).bit_length()
    added = sum(term.bits * weight.bit_count() for term, weight in pairs)
    return Footprint(FULL_ADDER * max(added - bits, 0) + 2 * bits + 2, 0)
