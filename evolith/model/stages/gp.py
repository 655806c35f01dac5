"""Multigene GP features, after Lu, Jia, Verma and Jha: each is a bias plus weighted genes."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.bounds import Form
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity, counts_in_words
from evolith.model.stage import Register
from evolith.model.stages.approximation import Approximation
from evolith.model.stages.fixed_point import lower_shifted, require_shape, shifted
from evolith.model.stages.gp_memory import GpMemory, Level
from evolith.model.stages.gp_primitives import ARITY, MOST_BITS, Arithmetic, chained
from evolith.model.wording import counted

_LONGEST_FORMULA = 2000


class GpFeatures(GpMemory):
    """Value 0 is zero, the `taps` follow, and then the `nodes`. One not yet computed reads as 0.

    The same models run at each of the `sites`, the channels and epochs from which taps count.
    With several levels, the level's index is given after the features.
    """

    kind: Literal["gp_features"] = "gp_features"
    approximation: Approximation | None = None
    is_folded: bool = Field(default=False, exclude_if=lambda value: not value)

    @model_validator(mode="after")
    def _check(self) -> Self:
        sample = self.inputs.words[0]
        if set(self.inputs.words) != {sample} or not sample.signed or sample.bits > MOST_BITS:
            raise ValueError(f"genes read signed samples of one width, up to {MOST_BITS} bits")
        if not self.word.signed or self.word.bits > MOST_BITS:
            raise ValueError(f"a feature is signed, and has up to {MOST_BITS} bits")
        if np.any(np.max(self.taps, axis=0) >= self.extent):
            raise ValueError("a tap lies outside the frame")
        if self.level >= len(self.levels):
            raise ValueError(f"there is no level {self.level}")
        most = max(level.genes for level in self.levels)
        require_shape("genes", self.genes, self.models, max(most, 1))
        for level in self.levels:
            require_shape("weights", level.weights, self.models, max(level.genes, 1))
            require_shape("biases and shifts", [level.biases, level.shifts], 2, self.models)
            if level.nodes > len(self.nodes):
                raise ValueError("a level has more nodes than there are")
        if self.approximation and len(self.approximation.steps) != self.features:
            raise ValueError("the approximation needs a step for each feature")
        self.registers()  # which refuses a number too wide for its place
        return self

    @property
    def arithmetic(self) -> Arithmetic:
        return Arithmetic(self.inputs.words[0].bits)

    @property
    def features(self) -> int:
        return len(self.sites) * self.models

    @property
    def active(self) -> Level:
        return self.levels[self.level]

    @property
    def takes(self) -> Port:
        return self.inputs

    @property
    def gives(self) -> Port:
        level = (Word.holding(0, len(self.levels) - 1),) * (len(self.levels) > 1)
        return Port(words=(self.word,) * self.features + level)

    def only(self, level: int) -> Self:
        """The stage that has this level and no other."""
        kept = self.levels[level]
        genes = [model[: kept.genes] for model in self.genes]
        return self.replace(nodes=self.nodes[: kept.nodes], genes=genes, levels=[kept], level=0)

    def clocks(self, level: Level) -> int:
        """How long the engine computes, once the frame is in."""
        return len(self.sites) * (level.nodes + self.models * level.genes)

    def latency(self, form: Form) -> int:
        return self.clocks(self.active) + 1 if self.is_engine(form) else 1

    def is_engine(self, form: Form) -> bool:
        return form == "programmable" and not self.is_folded

    def folded(self) -> Self:
        return self.replace(is_folded=True)

    def registers(self) -> list[Register]:
        registers = super().registers()
        return [] if self.is_folded else registers

    def configured(self, values: Sequence[int]) -> Self:
        return self if self.is_folded else super().configured(values)

    def terms(self, model: int) -> list[tuple[int, int]]:
        """The value and the weight of each gene that counts at this level."""
        computed = range(1, 1 + len(self.taps) + self.active.nodes)
        pairs = zip(self.genes[model], self.active.weights[model], strict=False)
        return [(value, weight) for value, weight in pairs if weight and value in computed]

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        frame, features = np.reshape(inputs, (len(self.inputs.words), -1)).tolist(), []
        level, zero = self.active, builder.constant(0)
        for channel, sample in self.sites:
            values = [zero, *(frame[channel + c][sample + n] for c, n in self.taps)]
            for operation, a, b in self.nodes[: level.nodes]:
                arguments = [values[n] if n < len(values) else zero for n in (a, b)]
                steps = self.arithmetic.steps(operation, b)
                values.append(chained(builder, steps, *arguments[: ARITY[operation]]))
            for model, (bias, shift) in enumerate(zip(level.biases, level.shifts, strict=True)):
                genes = [builder.apply("scale", values[n], w) for n, w in self.terms(model)]
                total = builder.plus(builder.total(genes), bias)
                features.append(lower_shifted(builder, total, shift, self.word))
        return features + [builder.constant(self.level)] * (len(self.levels) > 1)

    def values(self, x: Integers) -> dict[int, Integers]:
        """Every value of this level, as examples × sites."""
        frames, sites = x.reshape(len(x), len(self.inputs.words), -1), np.array(self.sites).T
        taps = (frames[:, sites[0] + channel, sites[1] + sample] for channel, sample in self.taps)
        values = dict(enumerate([np.zeros((len(x), len(self.sites)), np.int64), *taps]))
        arithmetic = self.arithmetic
        for operation, a, b in self.nodes[: self.active.nodes]:
            arguments = [values.get(index, values[0]) for index in (a, b)[: ARITY[operation]]]
            values[len(values)] = arithmetic.compute(operation, *arguments, operand=b)
        return values

    def run(self, x: Integers) -> Integers:
        batches = np.array_split(x, 1 + len(x) * len(self.sites) // 2**14)  # to bound the memory
        features = np.concatenate([self._features(batch) for batch in batches])
        levels = np.full((len(x), int(len(self.levels) > 1)), self.level)
        return np.hstack([features, levels])

    def _features(self, x: Integers) -> Integers:
        values, level = self.values(x), self.active
        sums = [
            sum((weight * values[value] for value, weight in self.terms(model)), values[0] + bias)
            for model, bias in enumerate(level.biases)
        ]
        features = shifted(np.stack(sums, axis=-1), np.array(level.shifts), self.word)
        return features.reshape(len(x), self.features)

    def summary(self) -> str:
        terms = [self.terms(model) for model in range(self.models)]
        distinct = len({value for model in terms for value, _ in model})
        levels = f", level {self.level + 1} of {len(self.levels)}" * (len(self.levels) > 1)
        return (
            f"{counted(self.features, 'evolved formula')} (GP) of up to "
            f"{counted(max(map(len, terms)), 'gene')}, {distinct} in all{levels}"
        )

    def measures(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[Quantity]:
        formulas = [
            self._formula(model, site, inputs)
            for site in self.sites
            for model in range(self.models)
        ]
        return formulas + [Quantity(name="level")] * (len(self.levels) > 1)

    def _formula(self, model: int, site: tuple[int, int], inputs: Sequence[Quantity]) -> Quantity:
        """Named for the channels and the samples that it reads."""
        values, first = {value for value, _ in self.terms(model)}, 1 + len(self.taps)
        for value in reversed(range(first, first + self.active.nodes)):
            operation, a, b = self.nodes[value - first]
            if value in values:
                values |= {a, b} if operation in ("add", "sub", "mul") else {a}
        taps = [np.add(tap, site) for value, tap in enumerate(self.taps, 1) if value in values]
        read, samples = [inputs[channel] for channel, _ in taps], [int(at) for _, at in taps]
        is_timed = taps and self.inputs.is_stream
        when = read[0].span(min(samples), max(samples) + 1) if is_timed else ""
        return Quantity.feature(f"formula {model}", read, when)

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        one_channel = self.extent.channel < len(inputs)
        names = ["x"] * len(inputs) if one_channel else [column.name for column in inputs]
        at = "[{}]" if self.inputs.is_stream else ""
        texts = dict(enumerate(["0", *(names[c] + at.format(n) for c, n in self.taps)]))
        for operation, a, b in self.nodes[: self.active.nodes]:
            text = self.arithmetic.formula(operation, texts.get(a, "0"), texts.get(b, "0"), b)
            texts[len(texts)] = text if len(text) < _LONGEST_FORMULA else "(...)"
        genes: dict[int, str] = {}
        models = []
        for model, bias in enumerate(self.active.biases):
            unit = 2 ** self.active.shifts[model]
            whole = self._formula(model, self.sites[0], inputs).name
            line = f"{f'formula {model}' if len(self.sites) > 1 else whole} = {bias / unit:g}"
            for value, weight in self.terms(model):
                name = genes.setdefault(value, f"g{len(genes)}")
                line += f" {'+−'[weight < 0]} {abs(weight) / unit:g}·{name}"
            models.append(line)
        sites = [
            f"the formulas run on {inputs[channel].name}, counting samples from {sample}"
            for channel, sample in self.sites
        ]
        indexing = ["[n] is sample n of the window, counted from 0"] * bool(at)
        lines = [f"{name} = {texts[value]}" for value, name in genes.items()]
        return indexing + counts_in_words(inputs) + lines + models + sites * (len(self.sites) > 1)

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """Frames of extremes, which saturate, and faint ones, where roots and logs are steep."""
        low, high = self.inputs.extremes()
        extremes = np.where(rng.random((8, *low.shape)) < 0.5, low, high)
        shifts = rng.integers(self.inputs.words[0].bits, size=(24,) + (1,) * low.ndim)
        return np.concatenate([extremes, self.inputs.random(24, rng) >> shifts])
