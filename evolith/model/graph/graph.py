"""A graph of operators as a stage. `graph_builder.py` makes lean ones."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.bounds import Form
from evolith.model.graph.component import UserComponent
from evolith.model.graph.operators import OPERATORS, Operator, Span
from evolith.model.port import Integers, Port
from evolith.model.quantity import Quantity, counts_in_words
from evolith.model.stage import TRIALS, Classifier, Stage
from evolith.model.wording import counted

if TYPE_CHECKING:
    from evolith.model.graph_builder import Builder

MAX_NODES = 200_000


class Node(NamedTuple):
    """An operator applied to earlier nodes. Two more kinds have an index as their parameter: an
    `input` that of a word, and a `component` that of one of the graph's components."""

    operator: str
    arguments: tuple[int, ...] = ()
    parameters: tuple[int, ...] = ()


def operator_of(node: Node, components: Sequence[UserComponent]) -> Operator:
    name, _, parameters = node
    if name == "component":
        if len(parameters) != 1 or not 0 <= parameters[0] < len(components):
            raise ValueError(f"a component node must name one of the graph's {len(components)}")
        return components[parameters[0]].operator
    if name not in OPERATORS:
        raise ValueError(f"unknown operator {name!r}; a newer evolith may know it")
    return OPERATORS[name]


def span_of(
    node: Node, earlier: Sequence[Span], port: Port, components: Sequence[UserComponent] = ()
) -> Span:
    """The range of a node's values, given those of the nodes before it."""
    name, arguments, parameters = node
    if name == "input":
        if arguments or len(parameters) != 1 or not 0 <= parameters[0] < len(port.words):
            raise ValueError(f"an input must name one of the {len(port.words)} words")
        return Span(port.words[parameters[0]].low, port.words[parameters[0]].high)
    operator = operator_of(node, components)
    if not all(0 <= argument < len(earlier) for argument in arguments):
        raise ValueError(f"{name}: its arguments must be earlier nodes")
    if name == "register" and not port.is_stream:
        raise ValueError("a register needs a stream of samples")
    try:
        return operator.span([earlier[argument] for argument in arguments], parameters)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


class Graph(Stage):
    """Integer operators without loops: what every stage lowers to, and a stage itself.

    A node is known by its place in `nodes`, and reads only earlier ones. `outputs` name the nodes
    that it gives. No width is stored: `spans` works out each node's range from `inputs`, so
    nothing overflows. Make one with a `Builder`.

    On a stream it maps each sample, and a `register` node holds the sample before.
    `pipeline` is the number of ranks of registers that cut the logic. It changes no result.
    `components` are the operators that the user brought.
    """

    kind: Literal["graph"] = "graph"
    inputs: Port
    nodes: tuple[Node, ...] = Field(max_length=MAX_NODES)
    outputs: tuple[int, ...] = Field(min_length=1)
    pipeline: int = Field(default=0, ge=0, le=64)
    components: tuple[UserComponent, ...] = Field(default=(), exclude_if=lambda value: not value)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not all(0 <= output < len(self.spans) for output in self.outputs):
            raise ValueError("an output is not one of the nodes")
        return self

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        spans: list[Span] = []
        for node in self.nodes:
            spans.append(span_of(node, spans, self.inputs, self.components))
        return tuple(spans)

    def operator(self, number: int) -> Operator:
        """Of a node that is no input."""
        return operator_of(self.nodes[number], self.components)

    def component(self, number: int) -> UserComponent | None:
        name, _, parameters = self.nodes[number]
        return self.components[parameters[0]] if name == "component" else None

    @property
    def takes(self) -> Port:
        return self.inputs

    @property
    def gives(self) -> Port:
        words = tuple(self.spans[output].word for output in self.outputs)
        return Port(words=words, samples=self.inputs.samples)

    @property
    def operations(self) -> int:
        return sum(bool(node.arguments) for node in self.nodes)

    @property
    def is_clocked(self) -> bool:
        return self.pipeline > 0 or any(node.operator == "register" for node in self.nodes)

    def latency(self, form: Form) -> int:
        return self.pipeline

    def lower(self, builder: "Builder", inputs: Sequence[int]) -> list[int]:
        samples = self.inputs.samples or 1
        copies: list[Sequence[int]] = []  # of each node, one for each sample
        for name, arguments, parameters in self.nodes:
            if name == "input":
                copies.append(inputs[parameters[0] * samples : (parameters[0] + 1) * samples])
            elif name == "register":
                copies.append([builder.constant(0), *copies[arguments[0]][:-1]])
            elif name == "component":
                pairs = zip(*(copies[a] for a in arguments), strict=True)
                copies.append(
                    [builder.component(self.components[parameters[0]], *p) for p in pairs]
                )
            else:
                operands = ([copies[a][t] for a in arguments] for t in range(samples))
                copies.append([builder.apply(name, *each, *parameters) for each in operands])
        return [copy for output in self.outputs for copy in copies[output]]

    def lowered(self) -> "Graph":
        return super().lowered() if self.inputs.is_stream else self

    def thresholds(self) -> list[tuple[int, int]]:
        """Each input that is compared with a constant, and the value above which that changes."""
        found = set()
        for node in self.nodes:
            if node.operator == "greater":
                match [self.nodes[argument] for argument in node.arguments]:
                    case [("input", _, (index,)), ("constant", _, (value,))]:
                        found.add((index, value))
                    case [("constant", _, (value,)), ("input", _, (index,))]:
                        found.add((index, value - 1))
        return sorted(found)

    def trace(self, x: Integers) -> Iterator[Integers]:
        """Each node's values in turn. Only those that are still needed are kept."""
        last_use = {used: n for n, node in enumerate(self.nodes) for used in node.arguments}
        kept: dict[int, Integers] = {}
        for number, (name, arguments, parameters) in enumerate(self.nodes):
            if name == "input":
                values = np.ascontiguousarray(x[:, parameters[0]], np.int64)
            else:
                result = self.operator(number).function(*(kept[a] for a in arguments), *parameters)
                values = np.broadcast_to(result, x[:, 0].shape)
            for argument in set(arguments):
                if last_use[argument] == number:
                    del kept[argument]
            if number in last_use:
                kept[number] = values
            yield values

    def run(self, x: Integers) -> Integers:
        wanted = set(self.outputs)
        found = {number: values for number, values in enumerate(self.trace(x)) if number in wanted}
        return np.stack([found[output] for output in self.outputs], axis=1)

    def ranks(self) -> list[int]:
        """For each node, how many ranks of pipeline registers lie before it."""
        ends: list[int] = []
        middles: list[int] = []
        for number, (_, arguments, _) in enumerate(self.nodes):
            start = max((ends[argument] for argument in arguments), default=0)
            ends.append(start + (self.operator(number).depth if arguments else 0))
            # Wiring stays with the node that it comes from.
            wiring = max((middles[argument] for argument in arguments), default=0)
            middles.append(start + ends[-1] if ends[-1] > start else wiring)
        return [middle * (self.pipeline + 1) // (2 * max(ends) + 1) for middle in middles]

    def summary(self) -> str:
        ranks = f", pipelined {self.pipeline} deep" if self.pipeline else ""
        own = sum(node.operator == "component" for node in self.nodes)
        yours = f", {own} of them your own" if own else ""
        return counted(self.operations, "integer operation") + yours + ranks

    def equations(self, inputs: Sequence[Quantity], results: Sequence[str]) -> list[str]:
        lines, names = list[str](), list[str]()
        for number, (name, arguments, parameters) in enumerate(self.nodes):
            if not arguments:
                names.append(inputs[parameters[0]].name if name == "input" else str(parameters[0]))
                continue
            settings = dict(zip(self.operator(number).parameters, parameters, strict=True))
            if component := self.component(number):
                name, settings = component.name, {"bits": component.bits}
            terms = [*(names[a] for a in arguments), *(f"{k}={v}" for k, v in settings.items())]
            names.append(f"n{len(lines)}")
            lines.append(f"{names[-1]} = {name}({', '.join(terms)})")
        lines += [f"{r} = {names[n]}" for r, n in zip(results, self.outputs, strict=True)]
        own = dict.fromkeys(component.summary() for component in self.components)
        return [*counts_in_words(self._read(inputs, self.outputs)), *lines, *own]

    def _read(self, inputs: Sequence[Quantity], results: Sequence[int]) -> list[Quantity]:
        """The inputs on which those nodes depend."""
        needed = set(results)
        for number in reversed(range(len(self.nodes))):
            needed.update(self.nodes[number].arguments if number in needed else ())
        nodes = (self.nodes[number] for number in sorted(needed))
        return [inputs[node.parameters[0]] for node in nodes if node.operator == "input"]

    def measures(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[Quantity]:
        noun = "feature" if any(each.made_from for each in inputs) else "signal"
        return [
            Quantity.feature(f"{noun} {number}", self._read(inputs, [node]))
            for number, node in enumerate(self.outputs)
        ]

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        return self.equations(inputs, [each.name for each in self.measures(inputs, labels)])


class GraphClassifier(Classifier):
    """A graph on a vector whose outputs are the scores of the classes."""

    kind: Literal["graph_classifier"] = "graph_classifier"
    graph: Graph

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.graph.inputs.is_stream or len(self.graph.outputs) < 2:
            raise ValueError("a classifier's graph takes a vector and gives two or more scores")
        return self

    @property
    def takes(self) -> Port:
        return self.graph.inputs

    @property
    def classes(self) -> int:
        return len(self.graph.outputs)

    def latency(self, form: Form) -> int:
        return self.graph.pipeline

    def lower(self, builder: "Builder", inputs: Sequence[int]) -> list[int]:
        return self.graph.lower(builder, inputs)

    def lowered(self) -> Graph:
        return self.graph

    def raised(self, by: int) -> Self | None:
        """If one of the scores is a constant."""
        for place, sign in enumerate((1, -1)):
            low, high = self.graph.spans[self.graph.outputs[place]]
            if low == high:
                from evolith.model.graph_builder import Builder  # which imports this module

                builder = Builder(self.takes)
                scores = self.lower(builder, builder.all_inputs())
                scores[place] = builder.constant(low + sign * by)
                return self.replace(graph=builder.graph(scores, pipeline=self.graph.pipeline))
        return None

    def summary(self) -> str:
        work = self.graph.summary() if self.graph.operations else "a comparison"
        return f"{work}, {self.classes} classes"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        lines = self.graph.equations(inputs, [f"score of {label}" for label in labels])
        return [*lines, f"the highest score wins; ties go in the order {', '.join(labels)}"]

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """The graph's own, and the closest calls among many."""
        close = self.closest_calls(np.concatenate([typical, self.takes.random(16 * TRIALS, rng)]))
        return np.concatenate([self.graph.boundary_inputs(typical, rng), close])
