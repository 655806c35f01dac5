"""A stage's graph as terms, from the functions that define its operators."""

from collections.abc import Callable, Sequence
from itertools import product

from evolith.model.graph.component import UserComponent
from evolith.model.graph.graph import Graph
from evolith.proof.frames.algebra import Term, Terms, Value, plain
from evolith.proof.frames.matching import Matcher


def graph_outputs(matcher: Matcher, graph: Graph, inputs: Sequence[Value]) -> list[Value]:
    terms, values = matcher.terms, list[Value]()
    # The many inner choices of a table would only crowd out its result.
    read = {used for node in graph.nodes if node.operator != "mux" for used in node.arguments}
    read.update(graph.outputs)
    for number, (name, arguments, parameters) in enumerate(graph.nodes):
        operands = [values[argument] for argument in arguments]
        if name == "input":
            value = inputs[parameters[0]]
        elif not any(isinstance(operand, Term) for operand in operands):
            value = int(graph.operator(number).function(*operands, *parameters))
        elif component := graph.component(number):
            value = _gate_for_gate(matcher, component, operands)
        elif name in _ON_TERMS:
            value = _ON_TERMS[name](terms, *operands, *parameters)
        else:
            value = plain(graph.operator(number).function(*operands, *parameters))
        if isinstance(value, Term) and not value.is_model:
            matcher.narrow(value, *graph.spans[number])
        if number in read:
            value = matcher.matched(value)  # so that the circuit has one of two twins to match
            matcher.offer(value)
        matcher.adopt(value)
        values.append(value)
    return [values[output] for output in graph.outputs]


def _gate_for_gate(matcher: Matcher, component: UserComponent, arguments: Sequence[Value]) -> Value:
    """Once a circuit's bits are matched with the arguments', its gates are these very terms."""
    terms, bits = matcher.terms, list[Value]()
    for argument, place in product(arguments, range(component.bits)):
        bits.append(matcher.matched(terms.field(argument, place, 1)))
        matcher.offer(bits[-1])
    a, b = bits[: component.bits], bits[component.bits :]
    result = component.result_bits(a, b, (0, 1), lambda bit: 1 - bit)
    for bit in result:
        matcher.offer(bit)
    return terms.spelled(result, signed=component.gives.signed)


def _sqrt(terms: Terms, a: Term) -> Value:
    size, root = terms.absolute(a), terms.sum([])
    for place in reversed(range((max(-a.low, a.high).bit_length() + 1) // 2)):
        trial = root + (1 << place)
        root = terms.choice(terms.less(size, trial * trial), root, trial)
    return root


def _log2(terms: Terms, a: Term, point: int, fraction: int) -> Value:
    size, one = terms.absolute(a), 1 << fraction
    exponent = line = terms.sum([])
    for place in range(1, max(-a.low, a.high).bit_length()):
        is_below = terms.less(size, 1 << place)
        exponent = terms.choice(is_below, exponent, place)
        if fraction:
            own = terms.field(size * one, place, fraction)
            line = terms.choice(is_below, line, own)
    bend = terms.minimum(terms.minimum(line, one - line), 5 * one >> 4) >> 2
    return terms.choice(terms.differ(a, 0), (exponent - point) * one + line + bend, 0)


# The model computes the first two in floating point, and the last as a sum of products.
_ON_TERMS: dict[str, Callable[..., Value]] = {
    "sqrt": _sqrt,
    "log2": _log2,
    "mux": lambda terms, test, a, b: terms.choice(terms.less(0, test), a, b),
}
