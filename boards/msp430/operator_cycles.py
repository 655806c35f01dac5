"""What each of GP's operators costs on the chip: the cycles that it adds to a stage of genes."""

from functools import cache

import numpy as np

from evolith.boards.msp430.profile import stage_cycles
from evolith.model.port import Integers, Port, Word
from evolith.model.scaling import Column, Scaling
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_memory import GeneNode, Level, Place
from evolith.model.stages.gp_primitives import ARITY, MOST_BITS, OPERATIONS, Operation, narrowing

_GENES, _EXAMPLES = 12, 8
_FEW_TERMS, _MANY_TERMS, _LARGEST_WEIGHT = 2, 10, 24  # as searches give them


@cache
def operator_cycles(sample_bits: int) -> dict[str, float]:
    """For each operation, for a `term` of a feature's weighted sum, and for the rest of a
    `feature`. An operator with two arguments includes fetching one sample."""

    def alone(operation: Operation | None) -> float:
        """Each gene is a feature as it is, or the width of its result would change the sums."""
        return _cycles(sample_bits, operation, np.eye(_GENES, dtype=np.int64), 0, MOST_BITS)

    def summed(terms: int) -> float:
        kept = [np.roll(np.arange(_GENES) < terms, first) for first in range(_GENES)]
        drawn = np.random.default_rng(0).integers(-_LARGEST_WEIGHT, _LARGEST_WEIGHT, np.shape(kept))
        return _cycles(sample_bits, None, (drawn + (drawn >= 0)) * kept, 4, max(sample_bits, 8))

    plain, few = alone(None), summed(_FEW_TERMS)
    term = (summed(_MANY_TERMS) - few) / (_MANY_TERMS - _FEW_TERMS)
    table = {str(name): max(alone(name) - plain, 1) for name in OPERATIONS}
    return table | {"term": term, "feature": max(few - plain - _FEW_TERMS * term, 1)}


def _cycles(
    sample_bits: int, operation: Operation | None, weights: Integers, shift: int, feature_bits: int
) -> float:
    """For each gene, which is the difference of two samples with `operation` applied to it."""
    sample, samples = Word(bits=sample_bits, signed=True), 3 * _GENES
    nodes: list[GeneNode] = []
    genes = []
    for tap in range(1, samples, 3):
        nodes.append(GeneNode("sub", tap, tap + 1))
        if operation == "narrow":
            nodes.append(GeneNode(operation, samples + len(nodes), narrowing(1, sample_bits - 1)))
        elif operation:
            other = tap + 2 if ARITY[operation] == 2 else 0
            nodes.append(GeneNode(operation, samples + len(nodes), other))
        genes.append(samples + len(nodes))
    shifts = (shift,) * _GENES
    stage = GpFeatures(
        inputs=Port(words=(sample,), samples=samples),
        taps=tuple(Place(0, n) for n in range(samples)),
        nodes=tuple(nodes),
        genes=(tuple(genes),) * _GENES,
        levels=(Level(nodes=len(nodes), weights=weights.tolist(), biases=shifts, shifts=shifts),),
        word=Word(bits=feature_bits, signed=True),
        weight_bits=8,
        bias_bits=8,
    )
    scaling = Scaling(columns=(Column(name="x"),), word=sample, samples=samples)
    codes = stage.inputs.random(_EXAMPLES, np.random.default_rng(0)) >> 1
    return stage_cycles(scaling, stage, codes) / _GENES
