"""Formulas that have one value for each trigger. `stream_outline.py` defines them.

Sums and running medians wrap around within their words, which is cheaper than to saturate them.
The difference of two is right whenever it fits, so a word need only hold the deviations. A sum is
cleared at each trigger, and a median walks round to its values from anywhere.
"""

from evolith.evo.stream.formulas import Formula, in_order

OF_EVENTS = ("stretch", "interval", "deviation", "previous", "usual")
_INTERVAL_BITS = 6  # of the usual one, at most


def stretch(a: Formula, first: int, stop: int, fine: int, step: int, bits: int) -> Formula:
    """Tick 0 is the trigger's, and can only be taken alone. Each value counts in 2^`fine`."""
    low = -(1 << bits - 1) if a.low < 0 else 0
    return Formula("stretch", (a,), (first, stop, fine), low, low + (1 << bits) - 1, step)


def interval(usual_ticks: int) -> Formula:
    """Its word has a spare bit, so that no deviation wraps."""
    bits = max((3 * usual_ticks // 2).bit_length(), 3)
    step = max(bits - _INTERVAL_BITS, 0)
    return Formula("interval", (), (7 << bits - 3,), 0, (2 << bits - step) - 1, step)


def deviation(a: Formula, start: int, learns: Formula | None = None) -> Formula:
    half = 1 << a.bits - 1
    return Formula("deviation", (a, learns or a), (start % (2 * half),), -half, half - 1, a.step)


def previous(a: Formula) -> Formula:
    return Formula("previous", (a,), (), a.floor, a.floor + (1 << a.bits) - 1, a.step)


def usual(a: Formula, leak: int) -> Formula:
    return previous(a)._replace(function="usual", parameters=(leak,))


def window_of(terms: list[Formula]) -> int:
    """The ticks after a trigger that they need."""
    return max((s.parameters[1] - 1 for s in in_order(terms) if s.function == "stretch"), default=0)
