"""Builds graphs without waste: constants fold, equal nodes are shared and dead ones dropped."""

from collections.abc import Iterable, Sequence

from evolith.errors import InputError
from evolith.model.graph.component import UserComponent
from evolith.model.graph.graph import MAX_NODES, Graph, GraphClassifier, Node, span_of
from evolith.model.graph.operators import OPERATORS, Span
from evolith.model.port import Port

_SAME_GIVES_ZERO = {"sub", "sat_sub", "abs_diff", "xor", "compare", "greater"}
_SAME_GIVES_SAME = {"min", "max", "and", "or", "average"}


class Builder:
    """Makes a `Graph` on the port `inputs`, a node at a time.

    A node is known by its number, and `spans[number]` is the range of its values. `apply` takes
    the name of one of `OPERATORS`, its arguments as nodes, and then its parameters as integers:

        builder = Builder(Port(words=(Word(bits=8, signed=True),) * 2))
        a, b = builder.all_inputs()
        graph = builder.graph([builder.apply("sat_add", a, b, 8)])
    """

    def __init__(self, inputs: Port, *, is_saved: bool = True) -> None:
        """The limit on nodes is for graphs in design files; a stage's lowering may be any size."""
        self.inputs, self.is_saved = inputs, is_saved
        self.nodes: list[Node] = []
        self.spans: list[Span] = []
        self.components: list[UserComponent] = []
        self._known: dict[Node, int] = {}

    def input(self, index: int) -> int:
        return self._add(Node("input", (), (int(index),)))

    def all_inputs(self) -> list[int]:
        return [self.input(index) for index in range(len(self.inputs.words))]

    def constant(self, value: int) -> int:
        return self.apply("constant", value)

    def apply(self, operator: str, *operands: int) -> int:
        definition, numbers = OPERATORS[operator], tuple(map(int, operands))
        arguments, parameters = numbers[: definition.arity], numbers[definition.arity :]
        if definition.commutes:
            arguments = tuple(sorted(arguments))
        return self._add(Node(operator, arguments, parameters))

    def cgp(self, function: str, a: int, b: int, *, bits: int, value: int = 0) -> int:
        """One of `CGP_FUNCTIONS` as a grid holds it: it ignores what it does not need."""
        definition, known = OPERATORS[function], {"bits": bits, "value": value}
        parameters = (known[name] for name in definition.parameters)
        return self.apply(function, *(a, b)[: definition.arity], *parameters)

    def component(self, component: UserComponent, a: int, b: int) -> int:
        if component not in self.components:
            self.components.append(component)
        return self._add(Node("component", (a, b), (self.components.index(component),)))

    def total(self, terms: Sequence[int]) -> int:
        """A balanced adder tree."""
        if len(terms) < 2:
            return terms[0] if terms else self.constant(0)
        half = len(terms) // 2
        return self.apply("add", self.total(terms[:half]), self.total(terms[half:]))

    def weighted(self, terms: Iterable[int], weights: Iterable[int]) -> int:
        """The sum of each term times its constant weight."""
        return self.total([self.apply("scale", *pair) for pair in zip(terms, weights, strict=True)])

    def plus(self, a: int, value: int) -> int:
        return self.apply("add", a, self.constant(value))

    def compared(self, a: int, value: int, greater: bool = True) -> int:
        """1 if `a > value`, and else 0; or the opposite."""
        if greater:
            return self.apply("greater", a, self.constant(value))
        return self.apply("greater", self.constant(value + 1), a)

    def every(self, bits: Iterable[int]) -> int:
        """Of nodes that are 0 or 1, as is `some`."""
        return self._joined("and", [bit for bit in bits if self.spans[bit] != (1, 1)], 1)

    def some(self, bits: Iterable[int]) -> int:
        return self._joined("or", list(bits), 0)

    def bit(self, a: int, place: int) -> int:
        return self.apply("and", self.apply("shift", a, -place), self.constant(1))

    def lookup(self, address: Sequence[int], entries: Sequence[int]) -> int:
        """The constant entry at an address, whose bits go lowest first. Past the end it is 0."""
        if not address or not any(entries):
            return self.constant(entries[0] if entries else 0)
        first, *rest = address
        if_zero, if_one = self.lookup(rest, entries[0::2]), self.lookup(rest, entries[1::2])
        if (self.spans[if_zero], self.spans[if_one]) == ((0, 0), (1, 1)):
            return first
        return self.apply("mux", first, if_one, if_zero)

    def graph(self, outputs: Sequence[int], *, pipeline: int = 0) -> Graph:
        """The nodes that `outputs` depend on. The builder stays usable."""
        live = set(outputs)
        for number in reversed(range(len(self.nodes))):
            if number in live:
                live.update(self.nodes[number].arguments)
        place = {number: index for index, number in enumerate(sorted(live))}
        nodes, used = [], dict[int, int]()
        for name, arguments, parameters in (self.nodes[number] for number in place):
            if name == "component":
                parameters = (used.setdefault(parameters[0], len(used)),)
            nodes.append(Node(name, tuple(place[argument] for argument in arguments), parameters))
        placed = tuple(place[output] for output in outputs)
        make = Graph if self.is_saved else Graph.model_construct
        return make(
            inputs=self.inputs,
            nodes=tuple(nodes),
            outputs=placed,
            pipeline=pipeline,
            components=tuple(self.components[index] for index in used),
        )

    def classifier(self, scores: Sequence[int], *, pipeline: int = 0) -> GraphClassifier:
        return GraphClassifier(graph=self.graph(scores, pipeline=pipeline))

    def _joined(self, operator: str, bits: Sequence[int], empty: int) -> int:
        """A balanced tree that keeps the given order, in which C then tests them."""
        if len(bits) < 2:
            return bits[0] if bits else self.constant(empty)
        halves = bits[: len(bits) // 2], bits[len(bits) // 2 :]
        return self._add(Node(operator, tuple(self._joined(operator, h, empty) for h in halves)))

    def _add(self, node: Node) -> int:
        if node not in self._known:
            span = span_of(node, self.spans, self.inputs, self.components)
            number = self._simpler(node, span) if node.arguments else None
            if number is None:
                number = len(self.nodes)
                if self.is_saved and number == MAX_NODES:
                    raise InputError(f"the graph grows past the limit of {MAX_NODES:,} nodes")
                self.nodes.append(node)
                self.spans.append(span)
            self._known[node] = number
        return self._known[node]

    def _simpler(self, node: Node, span: Span) -> int | None:
        """A cheaper node with the same values, if there is one."""
        if span.low == span.high:
            return self.constant(span.low)
        name, (a, *others), parameters = node
        if name == "component":
            return None
        if others == [a]:
            return self._of_itself(name, a)
        match name, parameters:
            case ("shift", (0,)) | ("scale", (1,)):
                return a
            case "scale", (factor,) if factor > 0 and factor.bit_count() == 1:
                return self.apply("shift", a, factor.bit_length() - 1)
            case "clip", _ if span == self.spans[a]:
                return a
            case "mux", _ if self.spans[a].low > 0 or others[0] == others[1]:
                return others[0]
            case "mux", _ if self.spans[a].high <= 0:
                return others[1]
        return self._of_pair(name, a, others[0]) if len(others) == 1 else None

    def _of_itself(self, name: str, a: int) -> int | None:
        if name in _SAME_GIVES_ZERO:
            return self.constant(0)
        if name in _SAME_GIVES_SAME:
            return a
        if name == "add":
            return self.apply("shift", a, 1)
        return self.apply("square", a) if name == "mul" else None

    def _of_pair(self, name: str, a: int, b: int) -> int | None:
        for kept, other in [(a, b), (b, a)] if OPERATORS[name].commutes else [(a, b)]:
            low, high = self.spans[other]
            if name in {"add", "sub", "or", "xor"} and low == high == 0:
                return kept
            if name == "mul" and low == high:
                return self.apply("scale", kept, low)
            if name == "min" and self.spans[kept].high <= low:
                return kept
            if name == "max" and self.spans[kept].low >= high:
                return kept
        return None
