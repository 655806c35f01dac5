"""The published FUR search on one split, for the experiments that watch it from outside."""

import numpy as np
from deap import base

from evolith.data.dataset import Dataset, Indices
from evolith.data.split import Split
from evolith.evo.fur.paper import paper_toolbox
from evolith.evo.fur.problem import Genes, Ladders, Problem
from evolith.model.port import Word
from evolith.studies.inputs import class_indices, examples_of


def trivial_accuracy(data: Dataset, rows: Indices) -> float:
    """Of always giving the commonest class. The published search optimises plain accuracy."""
    return float(np.bincount(class_indices(data)[rows]).max() / len(rows))


class Arena:
    """Every example as 8-bit codes, scaled from the training part's minimum to its maximum."""

    def __init__(self, data: Dataset, split: Split) -> None:
        examples, word = examples_of(data, split), Word(bits=8)
        self.x = examples.vectors(word, whole_range=True).run(data)
        self.y = class_indices(data)
        self.ladders = Ladders.of(self.x[split.train], word)
        self._problem = Problem.of(self.x[split.train], examples.y, examples.classes, self.ladders)

    def toolbox(self, rows: int, units: int, seed: int) -> base.Toolbox:
        return paper_toolbox(self._problem, rows, units, seed)

    def accuracies(self, genes: Genes, **parts: Indices) -> dict[str, float]:
        right = self.ladders.stage(genes).run(self.x)[:, 0] == self.y
        return {name: float(np.mean(right[rows])) for name, rows in parts.items()}
