"""The tally: an integer scorecard. Every weight is a power of two, so it needs only adders."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from evolith.model.frozen import Frozen
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stage import Classifier, comparison_in_words
from evolith.model.stages.fur import MAX_INPUTS, Unit
from evolith.model.wording import counted


class Ramp(NamedTuple):
    """`points` for each 2^`drop` that an input is above its minimum, up to 2^`bits` - 1 times."""

    select: int
    drop: int
    bits: int
    points: int


class Rule(NamedTuple):
    """`points` if some condition of every clause holds."""

    clauses: tuple[tuple[Unit, ...], ...]
    points: int

    @property
    def conditions(self) -> list[Unit]:
        return [unit for clause in self.clauses for unit in clause]

    def holds(self, x: Integers) -> NDArray[np.bool_]:
        holds = np.ones(len(x), bool)
        for clause in self.clauses:
            holds &= np.any([(x[:, select] > c) == greater for select, c, greater in clause], 0)
        return holds

    def in_words(self, inputs: Sequence[Quantity]) -> str:
        clauses = (
            " or ".join(comparison_in_words(inputs[s], c, greater=g) for s, c, g in clause)
            for clause in self.clauses
        )
        return " and ".join(
            f"({words})" if len(clause) > 1 and len(self.clauses) > 1 else words
            for clause, words in zip(self.clauses, clauses, strict=True)
        )


class Card(Frozen):
    """One class's score."""

    start: int = Field(default=0, ge=-(2**30), le=2**30)
    ramps: tuple[Ramp, ...] = ()
    rules: tuple[Rule, ...] = ()

    @property
    def reach(self) -> tuple[int, int]:
        """Bounds on the score."""
        most = [r.points * (2**r.bits - 1) for r in self.ramps] + [r.points for r in self.rules]
        return self.start + sum(min(p, 0) for p in most), self.start + sum(max(p, 0) for p in most)


class Tally(Classifier):
    kind: Literal["tally"] = "tally"
    inputs: int = Field(ge=1, le=MAX_INPUTS)
    word: Word
    cards: tuple[Card, ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for card in self.cards:
            if any(abs(t.points).bit_count() != 1 or abs(t.points) > 256 for t in _terms(card)):
                raise ValueError("points must be a power of two up to 256, or its negative")
            if any(
                r.drop < 0 or not 0 < r.bits <= min(16, self.word.bits - r.drop) for r in card.ramps
            ):
                raise ValueError("a ramp must lie within its input's bits, and have at most 16")
            if not all(rule.clauses and all(rule.clauses) for rule in card.rules):
                raise ValueError("a rule must have a clause, and a clause a condition")
        for select, constant in self.thresholds():
            if not (0 <= select < self.inputs and self.word.low <= constant <= self.word.high):
                raise ValueError(f"input {select} or the constant {constant} is out of range")
        return self

    @property
    def classes(self) -> int:
        return len(self.cards)

    @property
    def takes(self) -> Port:
        return Port(words=(self.word,) * self.inputs)

    @property
    def is_threshold(self) -> bool:
        """Whether the decision is one sum against a constant."""
        return self.classes == 2 and not _terms(self.cards[0])

    @property
    def contenders(self) -> list[int]:
        """The classes whose cards need a circuit: the others never have the highest score."""
        sure = max(card.reach[0] for card in self.cards)
        return [label for label, card in enumerate(self.cards) if card.reach[1] >= sure]

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        def steps(ramp: Ramp) -> int:
            above = builder.plus(inputs[ramp.select], -self.word.low)
            return builder.apply(
                "clip", builder.apply("shift", above, -ramp.drop), 0, 2**ramp.bits - 1
            )

        def holds(rule: Rule) -> int:
            return builder.every(
                builder.some(builder.compared(inputs[s], c, greater) for s, c, greater in clause)
                for clause in sorted(rule.clauses, key=len)
            )

        def score(card: Card) -> int:
            terms = [*map(steps, card.ramps), *map(holds, card.rules)]
            return builder.plus(
                builder.weighted(terms, (t.points for t in _terms(card))), card.start
            )

        return list(map(score, self.cards))

    def scores(self, x: Integers) -> Integers:
        scores = np.tile([card.start for card in self.cards], (len(x), 1))
        for score, card in zip(scores.T, self.cards, strict=True):
            for select, drop, bits, points in card.ramps:
                score += points * np.minimum(x[:, select] - self.word.low >> drop, 2**bits - 1)
            for rule in card.rules:
                score += rule.points * rule.holds(x)
        return scores

    def raised(self, by: int) -> Self:
        first, second = self.cards
        return self.replace(cards=[first, second.replace(start=second.start - by)])

    def summary(self) -> str:
        terms = sum(len(_terms(card)) for card in self.cards)
        return f"a scorecard of {counted(terms, 'term')}, {self.classes} classes"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        lines = []
        for label, card in zip(labels, self.cards, strict=True):
            lines.append(f"the score of {label} starts at {card.start}")
            for select, drop, bits, points in card.ramps:
                column = inputs[select]
                step, floor = 2**drop / column.gain, column.boundary_above(self.word.low - 1)
                lines.append(
                    f"  {points:+} for every {column.amount(step)} of {column.name} "
                    f"above {column.amount(floor)}, up to {2**bits - 1} times"
                )
            lines += [f"  {r.points:+} if {r.in_words(inputs)}" for r in card.rules]
        return [*lines, f"the highest score wins; ties go in the order {', '.join(labels)}"]

    def thresholds(self) -> list[tuple[int, int]]:
        """Those of the rules, and each carry of a ramp."""
        edges = set()
        for card in self.cards:
            edges |= {unit[:2] for rule in card.rules for unit in rule.conditions}
            for select, drop, bits, _ in card.ramps:
                edges |= {(select, self.word.low + (1 << drop + n) - 1) for n in range(bits + 1)}
        return sorted(edges)


def _terms(card: Card) -> tuple[Ramp | Rule, ...]:
    return (*card.ramps, *card.rules)
