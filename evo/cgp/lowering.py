"""From grids to stages. Inactive nodes and the registers past the deepest tap are left out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from evolith.evo.cgp.functions import LIBRARY, FunctionSet
from evolith.evo.cgp.grid import LOAD, Genes, compiled, width
from evolith.evo.cgp.kernel import CLASSIFIER, EXTRACTOR
from evolith.evo.cgp.views import Centring
from evolith.model.graph_builder import Builder
from evolith.model.stage import Stage
from evolith.model.stages.cgp import Accumulate, SlidingWindow, Tap


@dataclass(frozen=True)
class WeightedPair:
    """A pair of grids, whose output counts `weight` times."""

    pair: Genes
    view: Centring
    weight: int = 1
    functions: FunctionSet = LIBRARY


def lowered(sums: Sequence[Sequence[WeightedPair]], window: int, warm_up: int) -> tuple[Stage, ...]:
    """Stages that give a word for each sum of terms. On a table they are one graph."""
    terms = [term for group in sums for term in group]
    builder = Builder(terms[0].view.port)
    if not window:
        outputs = [_viewing(builder, term, CLASSIFIER) for term in terms]
        return (builder.graph(_summed(builder, sums, outputs)),)

    # The window is as narrow as the narrower grid: bits are dropped before it, and added after.
    signals = []
    for term in terms:
        excess = max(width(term.pair[EXTRACTOR]) - width(term.pair[CLASSIFIER]), 0)
        signal = _viewing(builder, term, EXTRACTOR)
        signals.append(builder.apply("shift", signal, -excess))
    extractor = builder.graph(signals)

    def classifier(taps: Sequence[Tap]) -> tuple[SlidingWindow, Builder, list[int]]:
        registers = SlidingWindow(inputs=extractor.gives, taps=tuple(taps), warm_up=warm_up)
        builder, outputs = Builder(registers.gives), []

        def read(word: int, delay: int, bits: int) -> int:
            if Tap(word, delay) not in taps:  # it is read only by nodes that simplify away
                return builder.constant(0)
            lacking = max(bits - width(terms[word].pair[EXTRACTOR]), 0)
            return builder.apply("shift", builder.input(taps.index(Tap(word, delay))), lacking)

        for word, term in enumerate(terms):
            outputs.append(_grid(builder, term, CLASSIFIER, window, partial(read, word)))
        return registers, builder, _summed(builder, sums, outputs)

    every = [Tap(word, delay) for word in range(len(terms)) for delay in range(window)]
    _, builder, outputs = classifier(every)
    live = sorted(n.parameters[0] for n in builder.graph(outputs).nodes if n.operator == "input")
    registers, builder, outputs = classifier([every[index] for index in live or [0]])
    graph = builder.graph(outputs)
    return extractor, registers, graph, Accumulate(inputs=graph.gives)


def _viewing(builder: Builder, term: WeightedPair, part: int) -> int:
    return _grid(builder, term, part, len(term.view.bits), partial(term.view.node, builder))


def _grid(
    builder: Builder, term: WeightedPair, part: int, inputs: int, read: Callable[[int, int], int]
) -> int:
    """`read(input, bits)` gives the node of an input."""
    nodes, bits = list[int](), width(term.pair[part])
    for function, first, second, value in compiled(term.pair[part], inputs).tolist():
        if function == LOAD:
            nodes.append(read(value, bits))
        else:
            a, b = (nodes[first], nodes[second]) if nodes else (0, 0)
            nodes.append(term.functions.node(builder, function, a, b, bits, value))
    return nodes[-1]


def _summed(
    builder: Builder, sums: Sequence[Sequence[WeightedPair]], outputs: Sequence[int]
) -> list[int]:
    remaining = iter(outputs)
    return [
        builder.total([_weighted(builder, next(remaining), term.weight) for term in group])
        for group in sums
    ]


def _weighted(builder: Builder, node: int, weight: int) -> int:
    """Inverting needs no adder. That it is off by one only moves the threshold."""
    return builder.apply("scale", builder.apply("not", node) if weight < 0 else node, abs(weight))
