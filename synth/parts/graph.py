"""Every operator at the widths that CGP and GP use, and the estimate of a graph."""

from statistics import fmean

from amaranth import Module, Value

from evolith.cost import graph as graph_cost
from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable
from evolith.hw.arithmetic import shape_of, wire
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.graph.bits import input_masks
from evolith.model.graph.graph import Graph, GraphClassifier
from evolith.model.graph.operators import CGP_BITS, CGP_FUNCTIONS, OPERATORS, Span
from evolith.model.port import Integers, Word
from evolith.model.stage import Form
from evolith.synth.parts import Part, bits_read, estimate
from evolith.synth.parts.common import vote_cost

_THRESHOLD = 0.15  # what is left of a vote when all scores but one are constant
_SOME = (3, 4, 6, 8, 12, 16)
_WIDTHS = dict.fromkeys(CGP_FUNCTIONS, tuple(CGP_BITS)) | {
    "add": (*CGP_BITS, 16, 24, 32),
    "sub": (*CGP_BITS, 16, 24, 32),
    "mul": (*CGP_BITS, 16),
    "square": _SOME,
    "sqrt": (*_SOME, 24),
    "log2": (*_SOME, 24),
    "exp2": _SOME,
    "scale": _SOME,
    "clip": (4, 8, 16),
    "greater": (4, 8, 16),
    "mux": (4, 8, 16),
}


def _part(name: str, bits: int) -> Part:
    operator, word = OPERATORS[name], Word(bits=bits, signed=True)
    words = {"clip": [Word(bits=bits + 2, signed=True)], "mux": [Word(bits=1), word, word]}
    inputs = words.get(name, [word] * operator.arity)
    typical = {
        "bits": bits,
        "value": word.high // 3,
        "factor": 0b1010011,  # 64 + 16 + 4 - 1
        "point": max(bits - bits.bit_length(), 0),  # so that `exp2` sweeps its whole range
        "fraction": bits // 2,
        "low": word.low,
        "high": word.high,
    }
    parameters = [typical[parameter] for parameter in operator.parameters]
    span = operator.span([Span(word.low, word.high) for word in inputs], parameters)

    def circuit(m: Module, *values: Value) -> Value:
        exact = CIRCUITS[name](Wires(m, name), *values[: operator.arity], *parameters)
        return wire(m, exact, shape_of(span.word), name="result")

    return Part(name, bits, inputs or [word], circuit)


PARTS = [_part(name, bits) for name, widths in _WIDTHS.items() for bits in widths]


@estimate.register
def _graph(stage: Graph, form: Form, table: EnergyTable, x: Integers) -> Cost:
    return graph_cost.graph_cost(stage, table, graph_cost.node_activities(stage, x))


@estimate.register
def _classifier(stage: GraphClassifier, form: Form, table: EnergyTable, x: Integers) -> Cost:
    activities = graph_cost.node_activities(stage.graph, x)
    cost, outputs = graph_cost.cost_and_outputs(stage.graph, table, activities, votes=True)
    scores = [score for score in outputs if score.bits]
    if not scores:
        return Cost()
    bits, busy = fmean(score.bits for score in scores), fmean(score.busy for score in scores)
    vote = vote_cost(stage.classes, bits, busy, table)
    return cost + vote * (_THRESHOLD if len(scores) == 1 else 1)


bits_read.register(Graph, lambda stage, form: input_masks(stage, votes=False))
bits_read.register(GraphClassifier, lambda stage, form: input_masks(stage.graph, votes=True))
