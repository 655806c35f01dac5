"""A whole new family, in the five places that docs/architecture.md lists.

Run as a program, it is the `evolith` command with that family added.
"""

from typing import Literal

import numpy as np

from evolith.families import FAMILIES
from evolith.families.examples import Trained
from evolith.families.family import Candidate, ClassifierFamily
from evolith.families.option import option
from evolith.model.port import Port, Word
from evolith.model.stage import Classifier
from evolith.model.stages import KINDS
from evolith.model.training import Learning


class Nearest(Classifier):  # 1: the stage
    kind: Literal["nearest"] = "nearest"
    inputs: Port
    centres: tuple[tuple[int, ...], ...]

    @property
    def takes(self):
        return self.inputs

    @property
    def classes(self):
        return len(self.centres)

    def summary(self):
        return f"the nearest of {self.classes} centres"

    def lower(self, builder, inputs):
        def score(centre):
            pairs = zip(inputs, map(builder.constant, centre), strict=True)
            return builder.total([builder.apply("abs_diff", *pair, 9) for pair in pairs])

        return [builder.apply("scale", score(centre), -1) for centre in self.centres]


KINDS.append(Nearest)  # 2


def train(examples, options):  # 3: its search
    inputs = examples.vectors(Word(bits=options.input_bits))
    x = inputs.run(examples.data)
    means = np.array([x[examples.y == label].mean(axis=0) for label in range(examples.classes)])
    centres = (np.rint(means / options.grid) * options.grid).astype(int).tolist()
    return Trained(
        scaling=inputs.scaling,
        stages=(*inputs.stages, Nearest(inputs=inputs.gives, centres=centres)),
        form="fixed",
        learning=Learning(method="class means", curve=(), stopped_at=0),
    )


class NearestFamily(ClassifierFamily):  # 4: the declaration
    """The class with the nearest mean."""

    name = "nearest"

    grid: int = option(1, "The step between centres.", least=1)

    def train(self, examples):
        return train(examples, self)

    @classmethod
    def candidates(cls, examples, race):
        return [Candidate(cls())]


FAMILIES.append(NearestFamily)  # 5

if __name__ == "__main__":
    from evolith.cli import main

    main()
