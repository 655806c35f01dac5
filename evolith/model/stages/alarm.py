"""The decision between two classes, for a threshold that a classifier's own bias cannot hold."""

from collections.abc import Callable, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.bounds import Form
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stage import AnyStage, Classifier, Register, StateRegister

MOST_REGISTER_BITS = 16
_LARGEST = 2**60


class Alarm(Classifier):
    """Gives class 1 where the margin of `scorer`, class 1's score less class 0's, is above a level.

    The level is `threshold << shift`. With `hysteresis` the stage keeps its last decision, which
    is `start` after reset, and the level is that much lower while that decision is class 1.

    With a `register_word`, the programmable form holds `threshold` in that word, after any
    registers of the scorer. A scorer that `is_folded` stays fixed in that form too.
    """

    kind: Literal["alarm"] = "alarm"
    scorer: AnyStage
    threshold: int = 0
    shift: int = Field(default=0, ge=0, le=60)
    hysteresis: int = Field(default=0, ge=0, le=_LARGEST)
    start: Literal[0, 1] = 0
    register_word: Word | None = None
    is_folded: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        scorer, word = self.scorer, self.register_word
        if not isinstance(scorer, Classifier) or scorer.classes != 2 or scorer.takes.is_stream:
            raise ValueError("an alarm needs a classifier of two classes on a vector")
        if scorer.classifiers != (scorer,) or isinstance(scorer, Alarm):
            raise ValueError("an alarm's classifier cannot be made of others")
        if word and (word.bits > MOST_REGISTER_BITS or not word.low <= self.threshold <= word.high):
            raise ValueError(
                f"the threshold must fit its register, of up to {MOST_REGISTER_BITS} bits"
            )
        if max(abs(self.threshold), 1 << word.bits if word else 0) << self.shift > _LARGEST:
            raise ValueError("the threshold is too large")
        return self

    @property
    def classifier(self) -> Classifier:
        assert isinstance(self.scorer, Classifier)
        return self.scorer

    @property
    def level(self) -> int:
        return self.threshold << self.shift

    @property
    def classes(self) -> int:
        return 2

    @property
    def takes(self) -> Port:
        return self.scorer.takes

    def kept(self) -> tuple[StateRegister, ...]:
        return (StateRegister(0, 1, self.start),) if self.hysteresis else ()

    def scorer_form(self, form: Form) -> Form:
        return "fixed" if self.is_folded else form

    def latency(self, form: Form) -> int:
        return self.scorer.latency(self.scorer_form(form))

    def plain(self) -> Classifier | None:
        """The scorer with the level in its own bias, if that is all that the fixed form needs."""
        return None if self.hysteresis else self.classifier.raised(self.level)

    def lower_margin(self, builder: Builder, inputs: Sequence[int]) -> int:
        first, second = self.scorer.lower(builder, inputs[: len(self.takes.words)])
        return builder.apply("sub", second, first)

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        margin, level = self.lower_margin(builder, inputs), builder.constant(self.level)
        if not self.hysteresis:
            return [level, margin]
        lower = builder.constant(self.level - self.hysteresis)
        level = builder.apply("mux", inputs[-1], lower, level)
        return [level, margin, builder.apply("greater", margin, level)]

    def scores(self, x: Integers) -> Integers:
        margins = self.classifier.margins(x)
        levels = np.full(len(x), self.level)
        if self.hysteresis:
            # Between the two levels it repeats what it decided when it was last outside them.
            above = np.concatenate([[self.start], margins > self.level])
            outside = above | np.concatenate([[1], margins <= self.level - self.hysteresis])
            last = np.maximum.accumulate(outside * np.arange(len(outside)))
            levels -= self.hysteresis * above[last[:-1]]
        return np.column_stack([levels, margins])

    def raised(self, by: int) -> Self | None:
        steps, rest = divmod(by, 1 << self.shift)
        word, threshold = self.register_word, self.threshold + steps
        if rest or (word and not word.low <= threshold <= word.high):
            return None
        return self.replace(threshold=threshold)

    @property
    def classifiers(self) -> tuple[Classifier, ...]:
        return (self.classifier,)

    def refitted(
        self, x: Integers, train: Callable[[Classifier, Integers], Classifier]
    ) -> Classifier:
        """Another scorer has another scale, so the level does not carry over."""
        return train(self.classifier, x)

    def thresholds(self) -> list[tuple[int, int]]:
        return self.classifier.thresholds()

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """Those of each level. With hysteresis they are shuffled, to meet both states."""
        if not self.hysteresis:
            if plain := self.plain():
                return plain.boundary_inputs(typical, rng)
            return super().boundary_inputs(typical, rng)
        sides = (
            Alarm(scorer=self.scorer, threshold=level).boundary_inputs(typical, rng)
            for level in (self.level, self.level - self.hysteresis)
        )
        return rng.permutation(np.concatenate(list(sides)))

    def summary(self) -> str:
        extras = ["a threshold register"] * bool(self.register_word)
        extras += ["hysteresis"] * bool(self.hysteresis)
        return f"{self.scorer.summary()}, with {' and '.join(extras or ['a threshold'])}"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        first, second = labels
        own = [line for line in self.scorer.explain(inputs, labels) if "ties go in" not in line]
        lines = [*own, f"the margin is the score of {second} less that of {first}"]
        if self.hysteresis:
            lines.append(
                f"the class turns to {second} when the margin is above {self.level}, and back to "
                f"{first} only when it is {self.level - self.hysteresis} or less (hysteresis); "
                f"it starts as {labels[self.start]}"
            )
        else:
            lines.append(f"the class is {second} if the margin is above {self.level}, else {first}")
        if self.register_word:
            times = f" times {1 << self.shift}" * bool(self.shift)
            lines.append(f"that {self.level} is the register `threshold`{times}, which can be set")
        return lines

    def registers(self) -> list[Register]:
        registers, word = [] if self.is_folded else self.scorer.registers(), self.register_word
        own = [Register("threshold", word.bits, word.encode(self.threshold))] if word else []
        return registers + own

    def register_layout(self) -> str:
        layouts = [] if self.is_folded else [self.scorer.register_layout()]
        if word := self.register_word:
            layouts.append(
                f"`threshold` is {'signed' if word.signed else 'unsigned'}. The "
                "output is 1 if the score of class 1, less that of class 0, is above it"
                + f" times {1 << self.shift}" * bool(self.shift)
                + f"; while the output is 1, that level is {self.hysteresis} lower"
                * bool(self.hysteresis)
                + ". So a higher value gives class 1 less often."
            )
        return " ".join(filter(None, layouts))

    def configured(self, values: Sequence[int]) -> Self:
        word = self.register_word
        threshold, rest = (
            (word.decode(values[-1]), values[:-1]) if word else (self.threshold, values)
        )
        scorer = self.scorer if self.is_folded else self.scorer.configured(rest)
        return self.replace(scorer=scorer, threshold=threshold)
