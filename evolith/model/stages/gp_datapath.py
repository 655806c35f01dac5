"""A GP model as two graphs: one that runs while the frame streams in, and one after it."""

from typing import NamedTuple

from evolith.model.graph.graph import Graph
from evolith.model.graph.schedule import Schedule
from evolith.model.graph_builder import Builder
from evolith.model.port import Port
from evolith.model.stages.fixed_point import lower_shifted
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_memory import Place
from evolith.model.stages.gp_primitives import ARITY, chained

Sum = list[tuple[int, int]]  # signs and nodes


class Datapath(NamedTuple):
    places: list[Place]  # of the schedule's inputs
    schedule: Schedule
    closing: Graph  # from the schedule's outputs to the stage's


def datapath_of(stage: GpFeatures) -> Datapath:
    """It holds either the genes or each feature's running sum: whichever takes fewer bits."""
    both = (_lowered(stage, accumulate) for accumulate in (False, True))
    return min(both, key=lambda datapath: datapath.schedule.flip_flops)


class _Timed:
    """Builds the streaming graph. Sums stay open, so as to be added in the order of arrival."""

    def __init__(self, stage: GpFeatures, places: list[Place]) -> None:
        self.stage, self.places = stage, places
        self.builder = Builder(Port(words=stage.inputs.words[:1] * len(places)))
        self._times: list[int] = []

    def time(self, node: int) -> int:
        for operator, arguments, parameters in self.builder.nodes[len(self._times) : node + 1]:
            own = self.places[parameters[0]].sample if operator == "input" else -1
            self._times.append(max([own, *(self._times[argument] for argument in arguments)]))
        return self._times[node]

    def closed(self, terms: Sum) -> int:
        ordered = sorted(terms, key=lambda term: self.time(term[1]))
        sign, total = ordered[0] if ordered else (1, self.builder.constant(0))
        for other_sign, node in ordered[1:]:
            if other_sign == sign:
                total = self.builder.apply("add", total, node)
            else:
                operands = (total, node) if sign > 0 else (node, total)
                sign, total = 1, self.builder.apply("sub", *operands)
        return total if sign > 0 else self.builder.apply("scale", total, -1)

    def values(self, inputs: list[int]) -> list[Sum]:
        """Every value of one site, whose taps are these inputs."""
        stage, builder = self.stage, self.builder
        arithmetic = stage.arithmetic
        values: list[Sum] = [[], *([(1, builder.input(index))] for index in inputs)]
        for operation, a, b in stage.nodes[: stage.active.nodes]:
            sums = [values[n] if n < len(values) else [] for n in (a, b)[: ARITY[operation]]]
            steps = arithmetic.steps(operation, b)
            if operation in ("add", "sub"):
                flip = 1 if operation == "add" else -1
                terms = sums[0] + [(flip * sign, node) for sign, node in sums[1]]
                if self._cannot_saturate(terms):
                    values.append(terms)
                    continue
                sums, steps = [terms], steps[1:]
            node = chained(builder, steps, *map(self.closed, sums))
            values.append([(1, node)] if any(builder.spans[node]) else [])
        return values

    def _cannot_saturate(self, terms: Sum) -> bool:
        word, spans = self.stage.arithmetic.word, self.builder.spans
        ends = [sorted(sign * end for end in spans[node]) for sign, node in terms]
        return word.low <= sum(low for low, _ in ends) and sum(h for _, h in ends) <= word.high


def _lowered(stage: GpFeatures, accumulate: bool) -> Datapath:
    level, taps = stage.active, len(stage.taps)
    shifted = [Place(s.channel + c, s.sample + n) for s in stage.sites for c, n in stage.taps]
    index = {place: number for number, place in enumerate(dict.fromkeys(shifted))}
    timed = _Timed(stage, list(index))
    early = timed.builder
    sums: list[list[tuple[int, int]]] = []  # for each feature: weights, and the nodes to hold
    for start in range(0, len(shifted), taps):
        values = timed.values([index[place] for place in shifted[start : start + taps]])
        for model in range(stage.models):
            terms = [(weight, timed.closed(values[value])) for value, weight in stage.terms(model)]
            if accumulate:
                products = [(w // abs(w), early.apply("scale", n, abs(w))) for w, n in terms]
                terms = [(1, timed.closed(products))]
            sums.append(terms)

    held = list(dict.fromkeys(node for terms in sums for _, node in terms)) or [early.constant(0)]
    streaming = early.graph(held)
    late = Builder(streaming.gives)
    inputs = {node: late.input(number) for number, node in enumerate(held)}
    outputs = []
    for feature, terms in enumerate(sums):
        model = feature % stage.models
        added, taken = (
            [late.apply("scale", inputs[node], abs(w)) for w, node in terms if w * sign > 0]
            for sign in (1, -1)
        )
        total = late.total([late.constant(level.biases[model]), *added])
        total = late.apply("sub", total, late.total(taken))
        outputs.append(lower_shifted(late, total, level.shifts[model], stage.word))
    outputs += [late.constant(stage.level)] * (len(stage.levels) > 1)
    arrivals = [place.sample for place in index]
    schedule = Schedule.of(streaming, arrivals, stage.inputs.samples or 1)
    return Datapath(list(index), schedule, late.graph(outputs))
