"""What a word inside a design stands for, so that the design can be told in the user's terms."""

from collections.abc import Iterable, Sequence
from typing import Self

from evolith.model.scaling import Column
from evolith.model.wording import joined, time_in_words


class Quantity(Column):
    """An input or a feature. Its codes are `gain` to a `unit`, and code 0 is `offset`.

    It is made for a description, and never saved.
    """

    unit: str = ""
    rate_hz: float | None = None  # of its samples, if it is a recording's
    made_from: tuple[str, ...] = ()  # a feature's columns or channels

    @classmethod
    def feature(cls, noun: str, inputs: Iterable["Quantity"], when: str = "") -> Self:
        """One that has no unit but its own counts. Its name says what it is made from, and when."""
        inputs = list(inputs)
        sources = tuple(dict.fromkeys(name for q in inputs for name in q.made_from or [q.name]))
        about = ", ".join(filter(None, [f"from {joined(sources, 3)}" if sources else "", when]))
        return cls(
            name=f"{noun} ({about})" if about else noun,
            rate_hz=inputs[0].rate_hz if inputs else None,
            made_from=sources,
        )

    def amount(self, value: float, digits: int = 4) -> str:
        return f"{value:.{digits}g} {self.unit}".rstrip()

    def span(self, start: int, stop: int) -> str:
        """Between two samples of a window."""
        if not self.rate_hz:
            return f"samples {start} to {stop - 1}"
        first = time_in_words(start, self.rate_hz) if start else "0"
        return f"{first} to {time_in_words(stop, self.rate_hz)}"


def counts_in_words(inputs: Sequence[Quantity]) -> list[str]:
    """For equations on the codes themselves: what a code means, where it is not just the value."""
    return [
        f"{each.name} is counted in steps of {each.amount(1 / each.gain)}"
        + f", with 0 at {each.amount(each.offset)}" * bool(each.offset)
        for each in inputs
        if (each.gain, each.offset) != (1, 0)
    ]
