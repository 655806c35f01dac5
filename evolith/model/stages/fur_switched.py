"""A FUR array whose rows switch on and off while it runs."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port
from evolith.model.quantity import Quantity
from evolith.model.stage import Register, Voting
from evolith.model.stages.fur import Fur, Row, Unit

Write = tuple[int, int]  # an address and a value


def silent_row(fur: Fur) -> Row:
    """Its first unit never holds, and the others always do."""
    return tuple(Unit(0, fur.word.high, unit == 0) for unit in range(fur.units))


class SwitchedFur(Voting):
    """`array` is what is built. A row that is off keeps its registers, and has no vote."""

    kind: Literal["switched_fur"] = "switched_fur"
    array: Fur
    on: tuple[tuple[bool, ...], ...]  # classes × rows

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [len(switches) for switches in self.on] != [self.array.rows] * self.array.classes:
            raise ValueError("every row needs one switch")
        return self

    @classmethod
    def holding(cls, fur: Fur, capacity: int) -> Self:
        """`fur`, and spare rows that are off."""
        spare = (silent_row(fur),) * (capacity - fur.rows)
        array = fur.replace(categories=[own + spare for own in fur.categories])
        return cls(array=array, on=[[row < fur.rows for row in range(capacity)]] * fur.classes)

    @property
    def classes(self) -> int:
        return self.array.classes

    @property
    def takes(self) -> Port:
        return self.array.takes

    @property
    def vote_bits(self) -> int:
        return self.array.vote_bits

    def running(self) -> Fur:
        """The rows that are on, as a plain array that decides the same."""
        live = [
            [row for row, on in zip(own, switches, strict=True) if on]
            for own, switches in zip(self.array.categories, self.on, strict=True)
        ]
        rows, silent = max(1, *map(len, live)), silent_row(self.array)
        return self.array.replace(categories=[own + [silent] * (rows - len(own)) for own in live])

    def lower_votes(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        return self.running().lower_votes(builder, inputs)

    def lower_voter(self, builder: Builder, votes: Sequence[int]) -> list[int]:
        return self.running().lower_voter(builder, votes)

    def scores(self, x: Integers) -> Integers:
        return self.running().scores(x)

    def summary(self) -> str:
        return f"{self.array.summary()}, {np.sum(self.on)} of {np.size(self.on)} rows on"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        return self.running().explain(inputs, labels)

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        return self.running().boundary_inputs(typical, rng)

    def registers(self) -> list[Register]:
        """The paper's genotype, then all switches in one register, so that they move at once."""
        switches = np.ravel(self.on).tolist()
        value = sum(on << bit for bit, on in enumerate(switches))
        return [*self.array.registers(), Register("rows_on", len(switches), value)]

    def register_layout(self) -> str:
        return (
            f"{self.array.register_layout()} In rows_on, bit class × {self.array.rows} + row "
            "switches that row on."
        )

    def configured(self, values: Sequence[int]) -> Self:
        on = [bool(values[-1] >> bit & 1) for bit in range(np.size(self.on))]
        array = self.array.configured(values[:-1])
        return self.replace(array=array, on=np.reshape(on, (self.classes, -1)).tolist())

    def loaded(self, fur: Fur) -> Self:
        """The same hardware, running `fur`. A row that it holds already stays where it is, and
        a new one takes a place that is off if there is any."""
        placed = [
            _placed(*each)
            for each in zip(self.array.categories, self.on, fur.categories, strict=True)
        ]
        categories, on = zip(*placed, strict=True)
        return self.replace(array=self.array.replace(categories=categories), on=on)

    def writes_to(self, other: Self) -> tuple[list[Write], bool]:
        """The writes that turn this circuit into `other`, and whether inputs may flow meanwhile.

        They may if only rows that are off are rewritten, since then only the last write shows.
        """
        pairs = enumerate(zip(self.registers(), other.registers(), strict=True))
        writes = [(address, new.value) for address, (old, new) in pairs if new != old]
        live = np.repeat(np.ravel(self.on), self.array.units)
        return writes, not any(live[address] for address, _ in writes if address < len(live))


def _placed(
    held: Sequence[Row], on: Sequence[bool], wanted: Sequence[Row]
) -> tuple[list[Row], list[bool]]:
    rows, free, new = list(held), sorted(range(len(held)), key=lambda place: on[place]), []
    for row in wanted:
        if same := [place for place in free if held[place] == row]:
            free.remove(max(same, key=lambda place: on[place]))
        else:
            new.append(row)
    for row in new:
        rows[free.pop(0)] = row
    return rows, [place not in free for place in range(len(held))]
