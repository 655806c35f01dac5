"""What a graph costs, from the energy table.

Each node is a row of the table, at the activity around it. Glitches travel on from node to node,
so one deep in a graph costs several times what it would behind a register.
"""

from collections.abc import Sequence
from functools import reduce
from math import sqrt
from operator import or_
from statistics import fmean, geometric_mean
from typing import NamedTuple

from evolith.cost.blocks import register_cost, vote_cost
from evolith.cost.cost import Cost, activity, occupancy
from evolith.cost.energy_table import EnergyTable
from evolith.model.graph.bits import bits_needed, low_zeros, shift_of
from evolith.model.graph.component import UserComponent
from evolith.model.graph.graph import Graph, Node
from evolith.model.graph.operators import signed_digits
from evolith.model.port import Integers

# Fitted to the gate-level energy of 150 graphs; docs/energy-tables.md says which.
_OUTPUT_WEIGHT = 0.3  # of a node's own activity, against that of its arguments
_GLITCH_WEIGHT, _HELD_GLITCH_WEIGHT = 1.2, 0.3  # of a glitch into logic, and into a register
_MADE, _MADE_BY_CARRY, _PASSED_BY_CARRY = 5.5, 0.75, 0.5  # glitches, for each settled toggle
_FEW_BITS = 5.9  # logic of this many input bits shrinks to half
_REUSE, _MOST_READS = 0.25, 16  # logic shrinks with this power of the reads of each input bit
_WITH_CONSTANT, _SCALE_ADDER, _EXP2, _SQRT = 0.1, 0.45, 1.45, 1.15  # copies of a row
_LEAKAGE = 0.75  # of a row's, once it has merged with its neighbours
_THRESHOLD = 0.15  # what is left of a vote when all scores but one are constant
MERGED = 0.3  # of a row of shallow logic
_MERGING = dict.fromkeys(  # shallow logic, which merges into its neighbours
    (
        "and",
        "or",
        "xor",
        "not",
        "select",
        "mux",
        "clip",
        "sat_double",
        "sat_abs",
        "min",
        "max",
        "compare",
    ),
    MERGED,
)

_ARRAYS = {"mul", "sat_mul", "square"}
_CARRY_CHAINS = {"add", "sub", "average", "sat_add", "sat_sub"}


class Traffic(NamedTuple):
    """On a node's word, as `cost.py` measures it. The default is that of random values."""

    activity: float = 1.0
    occupancy: float = 1.0


class Signal(NamedTuple):
    """A node's output. Activities are for each of the bits that can change."""

    bits: int
    zeros: int  # below those bits
    settled: float
    occupied: float
    glitches: float
    sources: int  # a set of the input bits that it depends on
    reads: int  # how often they are read on the way, counting every path

    @property
    def busy(self) -> float:
        return self.settled + self.glitches

    @property
    def survives(self) -> float:
        """The share of its logic that synthesis keeps: little, if it mixes a few bits often."""
        sources = max(self.sources.bit_count(), 1)
        return float((sources / max(self.reads, 1)) ** _REUSE * uncollapsed(sources))


def uncollapsed(bits: int) -> float:
    """The share that synthesis keeps of arithmetic on just so many bits."""
    return 1 / (1 + (_FEW_BITS / max(bits, 1)) ** 4)


def node_activities(graph: Graph, x: Integers) -> list[Traffic]:
    """Occupancy is counted only where it matters."""
    factors = {a for node in graph.nodes if node.operator in _ARRAYS for a in node.arguments}
    return [
        Traffic(activity(values, span.bits), occupancy(values, span.bits) if n in factors else 1)
        for n, (values, span) in enumerate(zip(graph.trace(x), graph.spans, strict=True))
    ]


def graph_cost(graph: Graph, table: EnergyTable, activities: Sequence[Traffic] = ()) -> Cost:
    """For one decision. Without the `node_activities` on real data, signals count as random."""
    return _cost_and_outputs(graph, table, activities, votes=False)[0]


def classifier_cost(graph: Graph, table: EnergyTable, activities: Sequence[Traffic]) -> Cost:
    """Of a graph whose outputs are scores, with their arg-max."""
    cost, outputs = _cost_and_outputs(graph, table, activities, votes=True)
    scores = [score for score in outputs if score.bits]
    if not scores:
        return Cost()
    bits, busy = fmean(score.bits for score in scores), fmean(score.busy for score in scores)
    vote = vote_cost(len(outputs), bits, busy, table)
    return cost + vote * (_THRESHOLD if len(scores) == 1 else 1)


def _cost_and_outputs(
    graph: Graph, table: EnergyTable, activities: Sequence[Traffic], *, votes: bool
) -> tuple[Cost, list[Signal]]:
    """`votes` says that only the arg-max of the outputs matters. Its own cost is not included."""
    ranks = graph.ranks()
    reach = list(ranks)  # the last rank at which each node is read
    signals: list[Signal] = []
    total, input_bits = Cost(), 0

    def at(number: int, rank: int) -> Signal:
        if rank == ranks[number]:
            return signals[number]
        reach[number] = max(reach[number], rank)
        return signals[number]._replace(glitches=0.0)

    for number, zeros in enumerate(low_zeros(graph)):
        node, span = graph.nodes[number], graph.spans[number]
        bits = span.bits - zeros if span.low < span.high else 0
        traffic = [n * span.bits / max(bits, 1) for n in activities[number]] if activities else ()
        settled, occupied = traffic or Traffic()
        given = [s for s in (at(a, ranks[number]) for a in node.arguments) if s.bits]
        if not given or node.operator == "register":  # a fresh source, or a constant
            signal = Signal(
                bits, zeros, settled, occupied, 0.0, (1 << bits) - 1 << input_bits, bits
            )
            input_bits += bits
            total += _held(given[0], bits, table) if given else Cost()
        elif shift_of(node) is not None:
            signal = given[0]._replace(bits=bits, zeros=zeros, settled=settled, occupied=occupied)
        else:
            sources = reduce(or_, (s.sources for s in given))
            reads = min(sum(s.reads for s in given), _MOST_READS * sources.bit_count())
            signal = Signal(bits, zeros, settled, occupied, 0.0, sources, reads)
            cost, signal = _logic(node, graph.component(number), given, signal, table)
            total += cost
        signals.append(signal)

    outputs = [at(output, graph.pipeline) for output in graph.outputs]
    if graph.pipeline:
        needed = bits_needed(graph, votes=votes)
        for signal, mask, first, last in zip(signals, needed, ranks, reach, strict=True):
            bits = (mask >> signal.zeros & (1 << signal.bits) - 1).bit_count()
            for rank in range(last - first):
                total += _held(signal._replace(glitches=0.0) if rank else signal, bits, table)
        flags = graph.pipeline * (1 + graph.inputs.is_stream)
        total += register_cost(flags, 0, table)
    return total.used(graph.inputs.samples or 1), outputs


def _held(signal: Signal, bits: int, table: EnergyTable) -> Cost:
    return register_cost(bits, signal.settled + _HELD_GLITCH_WEIGHT * signal.glitches, table)


def _logic(
    node: Node,
    own: UserComponent | None,
    given: Sequence[Signal],
    result: Signal,
    table: EnergyTable,
) -> tuple[Cost, Signal]:
    """The cost of one operator, and its result with the glitches that it makes and passes on."""
    component, size, copies = _stand_in(node, own, given, result.bits)
    kind = own.approximates if own else component
    # Small operands work a smaller array, whose fewer wires carry all the toggles.
    used = geometric_mean(min(s.occupied, 1) for s in given) if kind in _ARRAYS else 1
    built, row = table.row(component, size), table.row(component, round(size * used, 1))
    wires = sum(s.bits for s in given)
    settled = sum(s.settled * s.bits for s in given) / wires
    glitches = sum(s.glitches * s.bits for s in given) / wires
    survives = result.survives
    if len(given) < len(node.arguments):
        copies *= _WITH_CONSTANT
    copies *= _MERGING.get(kind, 1)
    busy = settled + _OUTPUT_WEIGHT * (result.settled - settled) + _GLITCH_WEIGHT * glitches

    deep, carries = row.glitch_pj / (row.dynamic_pj or 1), kind in _CARRY_CHAINS
    made = result.settled * (_MADE * deep + _MADE_BY_CARRY * carries)
    passes = (deep + _PASSED_BY_CARRY * carries) * min(result.settled / (settled or 1), 2)
    cost = Cost(row.dynamic_pj * busy / used, 0, built.leakage_nw * _LEAKAGE, built.area_um2)
    result = result._replace(glitches=survives * (made + passes * glitches))
    return cost * (copies * survives), result


def _stand_in(
    node: Node, own: UserComponent | None, given: Sequence[Signal], bits: int
) -> tuple[str, float, float]:
    """The component that stands for a node, its size, and how many copies of it."""
    name, _, parameters = node
    narrow, wide = min(s.bits for s in given), max(s.bits for s in given)
    match name:
        case _ if own:
            name = own.name
        case "scale":
            digits = signed_digits(parameters[0])
            adders = len(digits) - 1 + 0.5 * all(sign < 0 for sign, _ in digits)
            return "add", bits, max(adders, 0) * _SCALE_ADDER
        case "leak":  # a narrow subtraction, and an addition to the whole word
            return "add", max(bits - parameters[0], 1) / 2 + bits / 2, 2
        case "mul" | "sat_mul":
            return name, sqrt(narrow * wide), 1
        case "exp2":
            return name, (bits + min(wide, parameters[0] + bits.bit_length())) / 2, _EXP2
        case "log2":
            return name, wide / 2 + min(parameters[1], wide), 1
        case "sqrt":
            return name, wide + given[0].zeros / 2, _SQRT
        case "clip" | "mux" | "select":
            return name, bits, 1
        case "add" | "sub":  # where one argument is still zero, the other passes by
            wide = max(s.bits + s.zeros for s in given) - max(s.zeros for s in given)
    return name, (min(narrow, wide) + wide) / 2, 1
