"""A classifier for each level of a feature stage that can be turned down."""

from collections.abc import Callable, Sequence
from typing import Literal, Self, cast

import numpy as np
from pydantic import model_validator

from evolith.model.bounds import Form
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stage import Classifier, Register, Stages


class ClassifierBank(Classifier):
    """The last word that it takes picks the member, and one too high picks the last."""

    kind: Literal["classifier_bank"] = "classifier_bank"
    members: Stages

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.members) < 2 or not all(isinstance(m, Classifier) for m in self.members):
            raise ValueError("a bank holds two or more classifiers")
        if len({(member.takes, member.classes) for member in self.classifiers}) > 1:
            raise ValueError("a bank's classifiers must have the same inputs and classes")
        if self.members[0].takes.is_stream:
            raise ValueError("a bank's classifiers take vectors")
        return self

    @property
    def classifiers(self) -> tuple[Classifier, ...]:
        return cast(tuple[Classifier, ...], self.members)

    @property
    def classes(self) -> int:
        return self.classifiers[0].classes

    @property
    def takes(self) -> Port:
        return Port(words=(*self.members[0].takes.words, Word.holding(0, len(self.members) - 1)))

    def latency(self, form: Form) -> int:
        """That of the slowest member, so that the level changes no timing."""
        return max(member.latency(form) for member in self.members)

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        *features, level = inputs
        scores, *higher = (member.lower(builder, features) for member in self.members)
        for below, own in enumerate(higher):
            above = builder.compared(level, below)
            scores = [builder.apply("mux", above, *pair) for pair in zip(own, scores, strict=True)]
        return scores

    def scores(self, x: Integers) -> Integers:
        levels = np.minimum(x[:, -1], len(self.members) - 1)
        scores = np.zeros((len(x), self.classes), np.int64)
        for level in np.unique(levels):
            scores[levels == level] = self.classifiers[level].scores(x[levels == level, :-1])
        return scores

    def refitted(self, x: Integers, train: Callable[[Classifier, Integers], Classifier]) -> Self:
        members = list(self.classifiers)
        level = min(int(np.median(x[:, -1])), len(members) - 1)
        members[level] = train(members[level], x[:, :-1])
        return self.replace(members=members)

    def summary(self) -> str:
        return f"{self.members[-1].summary()}, and one for each lower level of detail"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        lines = []
        for level, member in enumerate(self.members):
            lines += [
                f"at level {level}:",
                *(f"  {s}" for s in member.explain(inputs[:-1], labels)),
            ]
        return lines

    def registers(self) -> list[Register]:
        return [
            register._replace(name=f"level{level}_{register.name}")
            for level, member in enumerate(self.members)
            for register in member.registers()
        ]

    def register_layout(self) -> str:
        return self.members[-1].register_layout()

    def configured(self, values: Sequence[int]) -> Self:
        left = iter(values)
        members = [m.configured([next(left) for _ in m.registers()]) for m in self.members]
        return self.replace(members=members)
