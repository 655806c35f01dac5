"""What each of GP's operators costs on the chip: the cycles that it adds to a stage of genes."""

from collections.abc import Callable
from functools import cache

import numpy as np

from evolith.boards.msp430.profile import profile
from evolith.model.design import Design
from evolith.model.gp import GeneNode, GpFeatures, Level, Place
from evolith.model.gp_primitives import ARITY, OPERATIONS, Operation, narrowing
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.scaling import Column, Scaling

_GENES, _FEATURES, _EXAMPLES = 24, 6, 8


@cache
def operator_cycles(sample_bits: int) -> dict[str, float]:
    """For each operation, for a `term` of a feature's weighted sum, and for the rest of a
    `feature`. An operator with two arguments includes fetching one sample."""
    cycles = _measuring(sample_bits)
    plain = cycles(None, _GENES)
    table = {name: max((cycles(name, _GENES) - plain) / _GENES, 1) for name in OPERATIONS}
    term = (plain - cycles(None, _GENES // 2)) / (_FEATURES * _GENES // 2)
    rest = cycles(None, 1) / _FEATURES - term
    return {**{str(name): cost for name, cost in table.items()}, "term": term, "feature": rest}


def _measuring(sample_bits: int) -> Callable[[Operation | None, int], float]:
    sample = Word(bits=sample_bits, signed=True)
    port, rng = Port(words=(sample,), samples=3 * _GENES), np.random.default_rng(0)
    codes = port.random(_EXAMPLES, rng) >> 1
    weights = rng.integers(-60, 60, (_FEATURES, _GENES))
    scaling = Scaling(columns=(Column(name="x"),), word=sample, samples=port.samples)

    def cycles(operation: Operation | None, terms: int) -> float:
        """Each gene is the difference of two samples, to which `operation` is applied."""
        nodes: list[GeneNode] = []
        genes = []
        for tap in range(1, 3 * _GENES, 3):
            nodes.append(GeneNode("sub", tap, tap + 1))
            if operation == "narrow":
                operand = narrowing(2, max(sample_bits - 2, 1))
            else:
                operand = tap + 2 if operation and ARITY[operation] == 2 else 0
            if operation:
                nodes.append(GeneNode(operation, 3 * _GENES + len(nodes), operand))
            genes.append(3 * _GENES + len(nodes))
        # Each feature starts at another gene, so that fewer terms still need every gene.
        kept = np.array([np.roll(np.arange(_GENES) < terms, 4 * n) for n in range(_FEATURES)])
        level = Level(
            nodes=len(nodes),
            weights=((weights | 1) * kept).tolist(),
            biases=(100,) * _FEATURES,
            shifts=(5,) * _FEATURES,
        )
        stage = GpFeatures(
            inputs=port,
            taps=tuple(Place(0, n) for n in range(3 * _GENES)),
            nodes=tuple(nodes),
            genes=(tuple(genes),) * _FEATURES,
            levels=(level,),
            word=Word(bits=max(sample_bits, 8), signed=True),
            weight_bits=8,
            bias_bits=8,
        )
        last = Builder(stage.gives)
        stages = (stage, last.classifier([last.input(0), last.input(1)]))
        design = Design(labels=("a", "b"), positive="a", scaling=scaling, stages=stages)
        return float(profile(design, codes).cycles[:, 0].mean())

    return cycles
