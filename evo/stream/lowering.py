"""From integrators and their terms to stages."""

from collections.abc import Mapping, Sequence
from functools import reduce
from heapq import heapify, heappop, heappush
from typing import Protocol

from evolith.evo.stream.forks import Fork
from evolith.evo.stream.formulas import Formula, in_order
from evolith.evo.stream.rounding import LeakySum
from evolith.evo.stream.task import StreamTask
from evolith.model.graph.graph import GraphClassifier
from evolith.model.graph_builder import Builder
from evolith.model.port import Port
from evolith.model.stages.stream import StateMachine
from evolith.model.stages.stream_outline import Outline, OutlineSignal, OutlineSum
from evolith.model.stream_builder import MachineBuilder

_SETTLED = 3  # time constants


def machine_of(
    sums: Sequence[LeakySum], forks: Sequence[Fork], task: StreamTask, decimation: int
) -> StateMachine:
    """It gives each integrator. `forks` may be empty; they only serve to explain it."""
    circuit = SignalCircuit(task.port, decimation)
    place = circuit.build([term for each in sums for term in each.terms])
    outline = Outline(
        decimation=decimation,
        signals=outlined(place),
        sums=[
            OutlineSum(tuple(place[t] for t in each.terms), each.weights, each.leak, *fork)
            for each, fork in zip(sums, forks or [Fork((), ())] * len(sums), strict=True)
        ],
    )
    slowest = max(
        ((_SETTLED << each.leak) + _memory(term) for each in sums for term in each.terms), default=0
    )
    return circuit.builder.machine(
        [circuit.integrator(each) for each in sums],
        rate_hz=task.rate_hz,
        settling_samples=slowest * decimation,
        outline=outline,
    )


class Thresholded(Protocol):
    @property
    def terms(self) -> tuple[Formula, ...]: ...
    @property
    def threshold(self) -> int: ...


def classifier_of(
    sums: Sequence[Thresholded], forks: Sequence[Fork], port: Port, classes: int
) -> GraphClassifier:
    """Two classes score the threshold and the integrator. Of more, the winner scores 1."""
    builder = Builder(port)
    held = [builder.input(n) if each.terms else builder.constant(0) for n, each in enumerate(sums)]
    thresholds = [builder.constant(each.threshold) for each in sums]
    if classes == 2:
        return builder.classifier([thresholds[0], held[0]])
    turns: list[list[int]] = [[] for _ in range(classes)]
    for fork, value, threshold in zip(forks, held, thresholds, strict=True):
        is_above = builder.apply("greater", value, threshold)
        for label in fork.above:
            turns[label].append(is_above)
        for label in fork.below:
            turns[label].append(builder.apply("xor", is_above, builder.constant(1)))
    return builder.classifier(
        [
            reduce(lambda a, b: builder.apply("and", a, b), each) if each else builder.constant(0)
            for each in turns
        ]
    )


def outlined(place: Mapping[Formula, int]) -> list[OutlineSignal]:
    return [
        OutlineSignal(s.function, tuple(place[a] for a in s.arguments), s.parameters, s.step)
        for s in place
    ]


def _memory(signal: Formula) -> int:
    """In ticks."""
    own = 0
    if signal.function in ("lowpass", "highpass"):
        own = _SETTLED << signal.parameters[0]
    elif signal.function in ("delay", "difference", "mean"):
        own = signal.parameters[0]
    return own + max(map(_memory, signal.arguments), default=0)


class SignalCircuit:
    """Formulas as nodes of a state machine, whose states move where `tick` is 1."""

    def __init__(self, port: Port, decimation: int) -> None:
        self.builder = MachineBuilder(port)
        self.tick = self.builder.once_in(decimation)
        self.nodes: dict[Formula, int] = {}
        self._lines: dict[Formula, list[int]] = {}
        self._lowpasses: dict[tuple[Formula, int], int] = {}

    def build(self, terms: list[Formula]) -> dict[Formula, int]:
        """Gives them and all before them their `nodes`, and numbers them in that order."""
        for each in in_order(terms):
            if each.function == "channel":
                self.nodes[each] = self.builder.input(each.parameters[0])
            elif each not in self.nodes:
                self.nodes[each] = self._built(each)
        return {signal: number for number, signal in enumerate(self.nodes)}

    def integrator(self, each: LeakySum) -> int:
        builder = self.builder
        if not each.terms:
            return builder.constant(0)
        total = self.total(each.terms, each.weights)
        state = builder.state(0, (1 << each.most.bit_length() + each.leak) - 1, each.start)
        builder.update(state, builder.apply("leak", state, total, each.leak), self.tick)
        return state

    def total(self, terms: Sequence[Formula], weights: Sequence[int]) -> int:
        """As `TickSignals.total` has it."""
        builder, addends = self.builder, []
        for term, weight in zip(terms, weights, strict=True):
            node = self._unsigned(term, inverted=weight < 0)
            places = [n for n in range(weight.bit_length()) if abs(weight) >> n & 1]
            addends += [builder.apply("shift", node, place) for place in places]
        heap = [(builder.spans[node].high, node) for node in addends]
        heapify(heap)
        while len(heap) > 1:  # the smallest first, which keeps the adders narrow
            node = builder.apply("add", heappop(heap)[1], heappop(heap)[1])
            heappush(heap, (builder.spans[node].high, node))
        return heap[0][1] if heap else builder.constant(0)

    def _unsigned(self, term: Formula, *, inverted: bool) -> int:
        """Counted from the bottom of its word, or from the top. Both only invert bits."""
        builder, ones = self.builder, (1 << term.bits) - 1
        node = self.nodes[term]
        if term.floor:
            node = builder.apply("and", node, builder.constant(ones))
        return builder.apply("xor", node, builder.constant(-term.floor ^ ones * inverted))

    def _built(self, signal: Formula) -> int:
        function, arguments, parameters, low, high, step = signal
        apply, constant, source = self.builder.apply, self.builder.constant, arguments[0]
        a, b = self.nodes[source], self.nodes[arguments[-1]]
        match function:
            case "scaled":
                coarse = apply("shift", a, source.step - step)
                return apply(
                    "clip", apply("sub", coarse, constant(parameters[2] >> step)), low, high
                )
            case "delay":
                return self._delayed(source, parameters[0])
            case "difference":
                return apply("sub", a, self._delayed(source, parameters[0]))
            case "mean":
                return apply("average", a, self._delayed(source, parameters[0]))
            case "lowpass":
                return self._lowpass(source, parameters[0])
            case "highpass":
                return apply("sub", a, self._lowpass(source, parameters[0]))
            case "magnitude" | "positive" | "negative":
                a = apply("shift", a, source.step - step)
                if function == "magnitude":  # the one's complement needs no carry
                    a = apply("xor", a, apply("shift", a, -source.bits))
                return apply("clip", apply("not", a) if function == "negative" else a, 0, high)
            case "above":
                return apply("greater", a, constant((parameters[0] >> source.step) - 1))
            case "flip":
                return apply(
                    "xor",
                    b,
                    apply("mux", a, constant(low + high), constant(0))
                    if high - low > 1 or low
                    else a,
                )
            case "gate":
                return apply("mux", a, b, constant(0))
        return apply(
            function,
            apply("shift", a, source.step - step),
            apply("shift", b, arguments[1].step - step),
        )

    def _delayed(self, source: Formula, ticks: int) -> int:
        line = self._lines.setdefault(source, [self.nodes[source]])
        while len(line) <= ticks:
            line.append(self.builder.state(source.floor, source.floor + (1 << source.bits) - 1))
            self.builder.update(line[-1], line[-2], self.tick)
        return line[ticks]

    def _lowpass(self, source: Formula, leak: int) -> int:
        if (source, leak) not in self._lowpasses:
            builder, low = self.builder, source.floor << leak
            state = builder.state(low, low + (1 << source.bits + leak) - 1)
            builder.update(state, builder.apply("leak", state, self.nodes[source], leak), self.tick)
            self._lowpasses[source, leak] = builder.apply("shift", state, -leak)
        return self._lowpasses[source, leak]
