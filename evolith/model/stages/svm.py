"""Support vector machines (SVMs) in integers: linear, second-order polynomial, and RBF."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.bounds import MOST_OPERAND_BITS, Form
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stage import Classifier
from evolith.model.stages.fixed_point import Bias, Matrix, Narrowing, require_shape
from evolith.model.wording import counted

MOST_POLYNOMIAL_INPUTS = 128
_CROSSINGS = 128


class Svm(Classifier):
    """Narrows its inputs to `operands`, and gives each class a bias plus a sum of products.

    Each class is set against the rest. Two classes need one machine: the first scores zero.
    """

    word: Word
    operands: Narrowing
    biases: tuple[Bias, ...] = Field(min_length=1)  # one for each machine

    @model_validator(mode="after")
    def _check_machines(self) -> Self:
        if len(self.biases) == 2:
            raise ValueError("two classes take one bias, and more take one each")
        if self.operands.word.bits > MOST_OPERAND_BITS:
            raise ValueError(f"an operand has up to {MOST_OPERAND_BITS} bits")
        return self

    @property
    def inputs(self) -> int:
        return len(self.operands)

    @property
    def machines(self) -> int:
        return len(self.biases)

    @property
    def classes(self) -> int:
        return max(2, self.machines)

    @property
    def takes(self) -> Port:
        return Port(words=(self.word,) * self.inputs)

    @abstractmethod
    def lower_sums(self, builder: Builder, operands: Sequence[int]) -> list[int]:
        """For each machine, without its bias."""

    @abstractmethod
    def sums(self, operands: Integers) -> Integers:
        """Examples × machines, without the biases."""

    @abstractmethod
    def largest_sums(self) -> list[int]:
        """For each machine, a bound on the magnitude of every partial sum."""

    def score_words(self) -> list[Word]:
        return [
            Word.holding(min(-1, bias - largest), bias + largest)
            for bias, largest in zip(self.biases, self.largest_sums(), strict=True)
        ]

    @property
    def steps(self) -> int:
        """The clocks that a decision takes."""
        return self.latency("fixed")

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        sums = self.lower_sums(builder, self.operands.lower(builder, inputs))
        return [builder.constant(0)] * (self.machines == 1) + list(
            map(builder.plus, sums, self.biases)
        )

    def scores(self, x: Integers) -> Integers:
        scores = self.sums(self.operands(x)) + np.array(self.biases)
        return np.hstack([np.zeros_like(scores), scores]) if self.machines == 1 else scores

    def raised(self, by: int) -> Self:
        return self.replace(biases=[self.biases[0] - by])

    def _winner(self, labels: Sequence[str]) -> list[str]:
        still = [f"the score of {labels[0]} is 0"] * (self.machines == 1)
        return [*still, f"the highest score wins; ties go in the order {', '.join(labels)}"]

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """Neighbouring inputs on either side of the decision boundary, found by bisection."""
        pool = np.concatenate([typical, self.takes.random(_CROSSINGS, rng), self._landmarks(rng)])
        classes = self.run(pool)[:, 0]
        present = np.unique(classes)
        if len(present) < 2:
            return typical[:0]
        sides = rng.choice(present, _CROSSINGS)
        near = pool[[rng.choice(np.flatnonzero(classes == side)) for side in sides]]
        far = pool[[rng.choice(np.flatnonzero(classes != side)) for side in sides]]
        for _ in range(self.word.bits + self.inputs.bit_length() + 4):
            middle = (near + far + rng.integers(0, 2, near.shape)) >> 1
            same = self.run(middle) == sides[:, None]
            near, far = np.where(same, middle, near), np.where(same, far, middle)
        return np.concatenate([near, far])

    def _landmarks(self, rng: np.random.Generator) -> Integers:
        """Inputs that saturate no operand, as uniform ones may all do."""
        operands = Port(words=(self.operands.word,) * self.inputs).random(_CROSSINGS, rng)
        return self._inputs_for(operands >> rng.integers(0, 3, (_CROSSINGS, 1)))

    def _inputs_for(self, operands: Integers) -> Integers:
        values = operands * 2.0 ** np.array(self.operands.shifts) + self.operands.offsets
        x: Integers = values.clip(-(2.0**62), 2.0**62).astype(np.int64)
        return x.clip(self.word.low, self.word.high)

    @property
    def _largest_operand(self) -> int:
        return max(-self.operands.word.low, self.operands.word.high)


class LinearSvm(Svm):
    kind: Literal["linear_svm"] = "linear_svm"
    weights: Matrix  # machines × inputs

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_shape("weights", self.weights, self.machines, self.inputs)
        return self

    def latency(self, form: Form) -> int:
        return self.inputs

    def lower_sums(self, builder: Builder, operands: Sequence[int]) -> list[int]:
        return [builder.weighted(operands, row) for row in self.weights]

    def sums(self, operands: Integers) -> Integers:
        return operands @ np.array(self.weights, np.int64).T

    def largest_sums(self) -> list[int]:
        return [sum(map(abs, row)) * self._largest_operand for row in self.weights]

    def summary(self) -> str:
        return f"a linear SVM on {counted(self.inputs, 'input')}"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        steps = 2.0 ** np.array(self.operands.shifts)
        gains = np.array([each.gain for each in inputs]) / steps
        zeros = np.add([each.offset * each.gain for each in inputs], self.operands.offsets)
        zeros += np.maximum(steps - 1, 0) / 2  # a shift rounds down
        lines = []
        for label, row, bias in zip(
            labels[-self.machines :], self.weights, self.biases, strict=True
        ):
            start = bias - np.dot(row, zeros / steps)
            lines.append(f"the score of {label} is about {start:.6g}, plus:")
            lines += [
                f"  {weight * gain:+.4g} × {each.name}" + f", in {each.unit}" * bool(each.unit)
                for weight, gain, each in zip(row, gains, inputs, strict=True)
                if weight
            ]
        return [*lines, *self._winner(labels)]


class PolynomialSvm(Svm):
    """The matrix form, (1, u) Q (1, u)ᵀ, whose cost does not depend on the support vectors.

    The bias is Q's corner, `linear` the rest of its first row, and `quadratic` the remainder.
    Training folds the symmetric Q into its upper triangle, which halves the products.
    """

    kind: Literal["polynomial_svm"] = "polynomial_svm"
    linear: tuple[tuple[Annotated[int, Field(ge=-(2**36), le=2**36)], ...], ...]
    quadratic: tuple[Matrix, ...]  # machines × inputs × inputs

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.inputs > MOST_POLYNOMIAL_INPUTS:
            raise ValueError(f"the matrix form takes up to {MOST_POLYNOMIAL_INPUTS} inputs")
        require_shape("linear", self.linear, self.machines, self.inputs)
        require_shape("quadratic", self.quadratic, self.machines, self.inputs, self.inputs)
        return self

    def latency(self, form: Form) -> int:
        return self.machines * self.inputs + 1

    def lower_sums(self, builder: Builder, operands: Sequence[int]) -> list[int]:
        def product(operand: int, start: int, row: Sequence[int]) -> int:
            return builder.apply(
                "mul", operand, builder.plus(builder.weighted(operands, row), start)
            )

        machines = zip(self.linear, self.quadratic, strict=True)
        return [builder.total(list(map(product, operands, *machine))) for machine in machines]

    def sums(self, operands: Integers) -> Integers:
        machines = zip(np.array(self.linear), np.array(self.quadratic), strict=True)
        return np.column_stack(
            [(operands * (operands @ matrix.T + row)).sum(axis=1) for row, matrix in machines]
        )

    def largest_rows(self) -> Integers:
        """Machines × inputs: a bound on what each operand is multiplied by."""
        products: Integers = np.abs(self.quadratic).sum(axis=2) * self._largest_operand
        return products + np.abs(np.array(self.linear, np.int64))

    def largest_sums(self) -> list[int]:
        return [int(rows.sum()) * self._largest_operand for rows in self.largest_rows()]

    def summary(self) -> str:
        return f"a second-order polynomial SVM on {counted(self.inputs, 'input')}"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        return [
            "a score is a constant, plus a weighted sum of these and of their products in pairs:",
            *(f"  {each.name}" for each in inputs),
            *self._winner(labels),
        ]


class RbfSvm(Svm):
    """The kernel is a table, read at the squared distance shifted right. Past its end it is 0."""

    kind: Literal["rbf_svm"] = "rbf_svm"
    vectors: Matrix = Field(min_length=1)  # support vectors × inputs, as operands
    distance_shift: int = Field(ge=0, le=48)
    kernel: tuple[Annotated[int, Field(ge=0, lt=2**16)], ...] = Field(min_length=1)
    weights: Matrix  # machines × support vectors

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_shape("vectors", self.vectors, len(self.vectors), self.inputs)
        require_shape("weights", self.weights, self.machines, len(self.vectors))
        return self

    def latency(self, form: Form) -> int:
        return len(self.vectors) + 1

    def lower_sums(self, builder: Builder, operands: Sequence[int]) -> list[int]:
        similarities, end = [], len(self.kernel)
        for vector in self.vectors:
            gaps = (builder.plus(u, -v) for u, v in zip(operands, vector, strict=True))
            squared = builder.total([builder.apply("square", gap) for gap in gaps])
            distance = builder.apply("shift", squared, -self.distance_shift)
            place = builder.apply("clip", distance, 0, end)
            address = [builder.bit(place, bit) for bit in range(end.bit_length())]
            similarities.append(builder.lookup(address, self.kernel))
        return [builder.weighted(similarities, row) for row in self.weights]

    def similarities(self, operands: Integers) -> Integers:
        """Examples × support vectors."""
        vectors = np.array(self.vectors, np.int64)
        squared = (operands**2).sum(axis=1)[:, None] - 2 * operands @ vectors.T
        distances = squared + (vectors**2).sum(axis=1) >> self.distance_shift
        found: Integers = np.array([*self.kernel, 0]).take(distances, mode="clip")
        return found

    def sums(self, operands: Integers) -> Integers:
        return self.similarities(operands) @ np.array(self.weights, np.int64).T

    def largest_sums(self) -> list[int]:
        return [sum(map(abs, row)) * max(self.kernel) for row in self.weights]

    def summary(self) -> str:
        return f"an RBF SVM on {counted(self.inputs, 'input')}, " + counted(
            len(self.vectors), "support vector"
        )

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        return [
            "a score is a constant, plus a weighted sum of how near these are to each of "
            f"{counted(len(self.vectors), 'stored point')} (the support vectors):",
            *(f"  {each.name}" for each in inputs),
            *self._winner(labels),
        ]

    def _landmarks(self, rng: np.random.Generator) -> Integers:
        return self._inputs_for(np.array(self.vectors))
