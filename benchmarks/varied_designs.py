"""Seeded designs of the kinds that the searches make, on given data, for judging estimates."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.random import Generator

from benchmarks.fixed import Fixed
from evolith.data.dataset import Floats
from evolith.model.design import Design
from evolith.model.graph.operators import CGP_FUNCTIONS
from evolith.model.graph_builder import Builder
from evolith.model.port import Word
from evolith.model.scaling import Column, Scaling

_PRIMITIVES = ("add", "sub", "mul", "square", "sqrt", "log2", "exp2")


def _grid(builder: Builder, rng: Generator) -> int:
    """A CGP grid of 4 × 8, wired at random."""
    word, count = builder.inputs.words[0], len(builder.inputs.words)
    nodes = [builder.input(index) for index in rng.choice(count, 8)]
    back = rng.choice([4, 8, 40])
    for _ in range(8):
        before = nodes[-back:]
        for _ in range(4):
            value = rng.integers(word.low, word.high)
            function = rng.choice(CGP_FUNCTIONS)
            nodes.append(builder.cgp(function, *rng.choice(before, 2), bits=word.bits, value=value))
    return nodes[-1]


def _genes(builder: Builder, rng: Generator) -> int:
    """A weighted sum of GP trees over some of the primitives."""
    bits, primitives = builder.inputs.words[0].bits, rng.choice(_PRIMITIVES, rng.integers(1, 6))
    kept = int(rng.integers(6, 13))

    def tree(depth: int) -> Fixed:
        if depth == 1:
            return Fixed.input(builder, rng.integers(len(builder.inputs.words)), bits - 2)
        a, b = tree(depth - 1), tree(rng.integers(1, depth))
        results = {
            "add": lambda: a + b,
            "sub": lambda: a - b,
            "mul": lambda: a * b,
            "square": a.square,
            "sqrt": lambda: a.sqrt(kept - 2),
            "log2": lambda: a.log2(kept - 4),
            "exp2": lambda: a.exp2(kept - 4, kept),
        }
        return results[rng.choice(primitives)]().truncated(kept)

    genes = [tree(rng.integers(1, 5)) for _ in range(rng.integers(1, 6))]
    return builder.total([g.times(rng.normal(), 4).truncated(kept + 2).node for g in genes])


def _linear(builder: Builder, rng: Generator) -> int:
    """A sparse sum with small weights."""
    count = len(builder.inputs.words)
    chosen = rng.choice(count, rng.integers(2, min(count, 10) + 1), replace=False)
    weights = rng.choice([-11, -7, -4, -3, -2, -1, 1, 1, 2, 3, 5, 13], len(chosen))
    return builder.total(
        [builder.apply("scale", builder.input(i), w) for i, w in zip(chosen, weights, strict=True)]
    )


def graphs(tables: Mapping[str, Floats], count: int, seed: int) -> Iterator[tuple[Design, Floats]]:
    """Each compares a random expression with its median; a fifth are pipelined.

    One that nearly always gives the same class is drawn again, since no search would keep it.
    """
    rng, made = np.random.default_rng(seed), 0
    while made < count:
        x = list(tables.values())[made % len(tables)]
        word = Word(bits=int(rng.integers(3, 13)), signed=True)
        low, high = np.percentile(x, [1, 99], axis=0)
        gains = (word.high - word.low) / np.where(high > low, high - low, 1)
        columns = [
            Column(name=f"x{n}", offset=offset, gain=gain)
            for n, (offset, gain) in enumerate(zip(low - word.low / gains, gains, strict=True))
        ]
        scaling = Scaling(columns=columns, word=word)
        builder, codes = Builder(scaling.gives), scaling.codes(x)
        score = (_grid, _genes, _grid, _genes, _linear)[made % 5](builder, rng)
        median = builder.constant(np.median(builder.graph([score]).run(codes)))
        pipeline = int(rng.integers(1, 4)) if rng.random() < 0.2 else 0
        stage = builder.classifier([median, score], pipeline=pipeline)
        if stage.graph.operations > 1 and stage.run(codes).mean() > 0.1:
            made += 1
            yield Design(labels=("0", "1"), positive="1", scaling=scaling, stages=[stage]), x
