"""From chosen genes to a stage: shared nodes, and integer weights for each level."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from evolith.evo.gp.search import GeneTerm
from evolith.model.graph.operators import Span
from evolith.model.port import Integers, Port, Word
from evolith.model.scaling import Floats
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_memory import SHIFT_BITS, GeneNode, Level, Place
from evolith.model.stages.gp_primitives import ARITY, PRIMITIVES, Arithmetic, narrowing

_WEIGHT = Word(bits=12, signed=True)
_COARSEST = 6  # a weight's trailing zeros, which make its adders narrower
_ROUNDING_SHARE = (
    0.02  # rounding the weights may add this share to the error, or lose it of the fit
)
_ROUNDING_FLOOR = 0.1  # or this many squared steps, about what rounding the feature adds


class Frame(NamedTuple):
    """Where the models run: at each of the `sites`, on so many channels and samples."""

    inputs: Port
    sites: tuple[Place, ...]
    channels: int
    samples: int

    @classmethod
    def whole(cls, inputs: Port) -> Self:
        return cls(inputs, (Place(0, 0),), len(inputs.words), inputs.samples or 1)

    @property
    def feature_word(self) -> Word:
        return Word(bits=max(self.inputs.words[0].bits, 8), signed=True)

    def cut(self, codes: Integers) -> Integers:
        """(Examples × sites) × channels × samples."""
        frames = codes.reshape(len(codes), len(self.inputs.words), -1)
        parts = [frames[:, c : c + self.channels, n : n + self.samples] for c, n in self.sites]
        return np.stack(parts, axis=1).reshape(-1, self.channels, self.samples)


def assembled(
    models: Sequence[Sequence[GeneTerm]], frame: Frame, lower_levels: Sequence[int] = ()
) -> GpFeatures:
    """With no weights yet. It has a level for all its genes, and one for each lower count."""
    most = max(1, *map(len, models))
    leaves = sorted({n for model in models for term in model for n in term.tree if n >= 0}) or [0]
    taps = {leaf: value for value, leaf in enumerate(leaves, 1)}
    nodes: dict[GeneNode, int] = {}
    whole = (0, Arithmetic(frame.inputs.words[0].bits).word.bits)

    def value_of(node: GeneNode) -> int:
        return nodes.setdefault(node, 1 + len(taps) + len(nodes))

    def built(tokens: Iterator[int]) -> int:
        if (token := next(tokens)) >= 0:
            return taps[token]
        name = PRIMITIVES[~token]
        return value_of(GeneNode(name, *(built(tokens) for _ in range(ARITY[name]))))

    def gene(term: GeneTerm) -> int:
        root = built(iter(term.tree))
        if term[1:] == whole:
            return root
        return value_of(GeneNode("narrow", root, narrowing(term.shift, term.bits)))

    # Rank by rank, so that a level with fewer genes needs only the first nodes.
    ranks, levels, zeros = [], [], (0,) * len(models)
    for rank in range(most):
        ranks.append([gene(model[rank]) if rank < len(model) else 0 for model in models])
        if rank + 1 in (*lower_levels, most):
            weights = ((0,) * (rank + 1),) * len(models)
            levels.append(Level(nodes=len(nodes), weights=weights, biases=zeros, shifts=zeros))
    return GpFeatures(
        inputs=frame.inputs,
        sites=frame.sites,
        taps=tuple(Place(*divmod(leaf, frame.samples)) for leaf in leaves),
        nodes=tuple(nodes),
        genes=tuple(zip(*ranks, strict=True)),
        levels=tuple(levels),
        level=len(levels) - 1,
        word=frame.feature_word,
        weight_bits=2,
        bias_bits=2,
    )


def unweighted(models: Sequence[Sequence[GeneTerm]], frame: Frame) -> GpFeatures:
    """For models of one gene, which only has to be moved to the top of the feature's word."""
    stage = assembled(models, frame)
    moves = [stage.word.bits - gene.bits for (gene,) in models]
    level = stage.active.replace(
        weights=[(1 << max(move, 0),) for move in moves], shifts=[max(-move, 0) for move in moves]
    )
    return stage.replace(levels=[level], weight_bits=stage.word.bits)


def shortened(stage: GpFeatures, count: int) -> GpFeatures:
    """With only the first `count` genes of each model, whose weights then need fitting again."""
    genes = [model[:count] for model in stage.genes]
    nodes = max(int(np.max(genes)) - len(stage.taps), 0)
    level = stage.active.replace(nodes=nodes, weights=[row[:count] for row in stage.active.weights])
    return stage.replace(genes=genes, levels=[level], level=0)


def _gene_values(stage: GpFeatures, codes: Integers) -> dict[int, Integers]:
    """What each gene gives, by its value's index, for every site of every example."""
    needed = {value for genes in stage.genes for value in genes}
    batches = np.array_split(codes, 1 + len(codes) * len(stage.sites) // 2**14)
    parts = [{v: a for v, a in stage.values(batch).items() if v in needed} for batch in batches]
    return {value: np.concatenate([part[value] for part in parts]).ravel() for value in needed}


def weighted(stage: GpFeatures, codes: Integers, targets: Floats) -> GpFeatures:
    """With the weights that best give `targets`: examples × features, in the features' units."""
    values = _gene_values(stage, codes)
    levels = []
    for level in stage.levels:
        fits = [
            _fitted(np.column_stack([values[value] for value in genes[: level.genes]]), target)
            for genes, target in zip(stage.genes, targets.reshape(-1, stage.models).T, strict=True)
        ]
        weights, biases, shifts = zip(*fits, strict=True)
        levels.append(level.replace(weights=weights, biases=biases, shifts=shifts))
    return stage.replace(
        levels=levels,
        weight_bits=_signed_bits(np.concatenate([level.weights for level in levels], axis=None)),
        bias_bits=_signed_bits(np.array([level.biases for level in levels])),
    )


def _signed_bits(values: Integers) -> int:
    return Span(min(int(values.min()), -2), int(values.max())).bits


def _fitted(genes: Integers, target: Floats) -> tuple[list[int], int, int]:
    """Weights, bias and shift, with the fewest bits that lose next to nothing."""
    centred = genes - genes.mean(axis=0)
    gram, wanted = centred.T @ centred / len(genes), centred.T @ target / len(genes)
    exact = np.linalg.lstsq(gram, wanted)[0]
    explained = exact @ wanted
    allowed = _ROUNDING_SHARE * min(explained, target.var() - explained) + _ROUNDING_FLOOR
    tried = []
    for point in range(-_COARSEST, 1 << SHIFT_BITS):
        shift, zeros = max(point, 0), max(-point, 0)
        weights = _rounded(gram, wanted * 2.0**point, _WEIGHT.high >> zeros) << zeros
        slip = weights / 2**shift - exact
        tried.append((slip @ gram @ slip, shift, weights))
        if tried[-1][0] <= allowed:
            break
    _, shift, weights = min(tried, key=lambda trial: trial[:2])
    half = (2**shift - 1) / 2  # the shift rounds down
    bias = target.mean() * 2**shift - genes.mean(axis=0) @ weights + half
    return weights.tolist(), round(bias), shift


def _rounded(gram: Floats, wanted: Floats, largest: int) -> Integers:
    """One weight at a time, the widest gene first; those left make up for each rounding."""
    weights, left = np.zeros(len(gram), np.int64), np.argsort(-np.diag(gram), kind="stable")
    while len(left):
        best = np.linalg.lstsq(gram[np.ix_(left, left)], (wanted - gram @ weights)[left])[0]
        weights[left[0]] = np.clip(np.rint(best[0]), -largest, largest)
        left = left[1:]
    return weights
