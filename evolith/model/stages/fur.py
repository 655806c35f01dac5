"""The Functional Unit Row classifier of Kaufmann, Glette, Platzner and Torresen (2012)."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stage import Register, Voting, comparison_in_words
from evolith.model.wording import counted

MAX_INPUTS = 10_000


class Unit(NamedTuple):
    """A functional unit (FU): `input > constant`, or `input <= constant`.

    A select past the last input reads zero.
    """

    select: int
    constant: int
    greater: bool


Row = tuple[Unit, ...]


class Fur(Voting):
    """Each class has a category (CDM) of rows (CCs). A row fires when all its units hold,
    and the class with the most firing rows wins."""

    kind: Literal["fur"] = "fur"
    inputs: int = Field(ge=1, le=MAX_INPUTS)
    word: Word
    categories: tuple[tuple[Row, ...], ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _check(self) -> Self:
        rows = {len(category) for category in self.categories}
        units = {len(row) for category in self.categories for row in category}
        if len(rows) != 1 or len(units) != 1 or 0 in units:
            raise ValueError("every class needs the same number of rows and units, at least one")
        for _, unit in self._numbered_units():
            if not 0 <= unit.select < 1 << self.select_bits:
                raise ValueError(f"select {unit.select} does not fit {self.select_bits} bits")
            if not self.word.low <= unit.constant <= self.word.high:
                raise ValueError(f"constant {unit.constant} does not fit {self.word.bits} bits")
        return self

    @property
    def classes(self) -> int:
        return len(self.categories)

    @property
    def rows(self) -> int:
        return len(self.categories[0])

    @property
    def units(self) -> int:
        return len(self.categories[0][0])

    @property
    def select_bits(self) -> int:
        return (self.inputs - 1).bit_length()

    @property
    def takes(self) -> Port:
        return Port(words=(self.word,) * self.inputs)

    @property
    def vote_bits(self) -> int:
        return self.classes * self.rows

    def lower_votes(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        rows = (self.conditions(row) for category in self.categories for row in category)
        return [
            builder.constant(0)
            if units is None
            else builder.every(builder.compared(inputs[s], c, greater) for s, c, greater in units)
            for units in rows
        ]

    def lower_voter(self, builder: Builder, votes: Sequence[int]) -> list[int]:
        return [builder.total(votes[n : n + self.rows]) for n in range(0, len(votes), self.rows)]

    def fired(self, x: Integers) -> NDArray[np.bool_]:
        """Each row's output, as examples × classes × rows."""
        fired = np.ones((self.classes, self.rows, len(x)), bool)
        for (category, row, _), unit in self._numbered_units():
            value = x[:, unit.select] if unit.select < self.inputs else 0
            fired[category, row] &= (value > unit.constant) == unit.greater
        return fired.transpose(2, 0, 1)

    def scores(self, x: Integers) -> Integers:
        counts: Integers = self.fired(x).sum(axis=2)
        return counts

    def conditions(self, row: Row) -> list[Unit] | None:
        """The fewest units that say the same as `row`, or None if it can never fire."""
        ranges: dict[int, tuple[int, int]] = {}
        for select, constant, greater in row:
            whole = (self.word.low, self.word.high) if select < self.inputs else (0, 0)
            low, high = ranges.get(select, whole)
            low, high = (max(low, constant + 1), high) if greater else (low, min(high, constant))
            if low > high:
                return None
            ranges[select] = low, high
        needed = []
        for select, (low, high) in sorted(ranges.items()):
            if select < self.inputs and low > self.word.low:
                needed.append(Unit(select, low - 1, True))
            if select < self.inputs and high < self.word.high:
                needed.append(Unit(select, high, False))
        return needed

    def summary(self) -> str:
        return (
            f"voting rules (FUR), {self.classes} classes × {counted(self.rows, 'row')} × "
            + counted(self.units, "comparison")
        )

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        lines = []
        for label, category in zip(labels, self.categories, strict=True):
            for needed in map(self.conditions, category):
                if needed is not None:
                    clauses = " and ".join(
                        comparison_in_words(inputs[select], constant, greater=greater)
                        for select, constant, greater in needed
                    )
                    lines.append(f"a vote for {label} " + (f"if {clauses}" if needed else "always"))
        return [*lines, f"most votes win; ties go in the order {', '.join(labels)}"]

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """A threshold matters only while the rest of its row holds, which chance seldom brings."""
        pool = np.concatenate([typical, self.takes.random(len(typical), rng)])
        found = [close := self.closest_calls(pool)]
        for (category, row, _), unit in self._numbered_units():
            trials = np.vstack([rng.choice(close, 64), rng.choice(pool, 64)])
            for select, constant, greater in self.conditions(self.categories[category][row]) or []:
                limit = np.maximum if greater else np.minimum
                trials[:, select] = limit(trials[:, select], constant + greater)
            if unit.select < self.inputs:
                found.append(self.crossing(trials, unit.select, unit.constant))
        return np.concatenate(found)

    def registers(self) -> list[Register]:
        """The paper's genotype, one register a unit."""
        return [
            Register(
                f"class{category}_row{row}_unit{index}",
                self.word.bits + 1 + self.select_bits,
                self.unit_value(unit),
            )
            for (category, row, index), unit in self._numbered_units()
        ]

    def unit_value(self, unit: Unit) -> int:
        return self.word.encode(unit.constant) | (unit.greater | unit.select << 1) << self.word.bits

    def register_layout(self) -> str:
        return (
            f"From bit 0: the constant ({self.word.bits} bits), the function (1 is >, 0 is <=), "
            f"the input select ({self.select_bits} bits; past the last input it reads zero)."
        )

    def configured(self, values: Sequence[int]) -> Self:
        bits = self.word.bits
        units = (Unit(v >> bits + 1, self.word.decode(v), bool(v >> bits & 1)) for v in values)
        return self.replace(
            categories=[[[next(units) for _ in row] for row in rows] for rows in self.categories]
        )

    def _numbered_units(self) -> Iterator[tuple[tuple[int, int, int], Unit]]:
        for category, rows in enumerate(self.categories):
            for row, units in enumerate(rows):
                for index, unit in enumerate(units):
                    yield (category, row, index), unit
