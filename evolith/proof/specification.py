"""A graph as plain Verilog. It follows the operators' definitions, and knows nothing of `hw`."""

from collections.abc import Callable, Sequence

from evolith.model.graph.graph import Graph
from evolith.model.port import Word
from evolith.proof.terms import Integer, PlainModule, total


def graph_verilog(graph: Graph, name: str, *, decides: bool = False) -> str:
    """A module without a clock, from `x` to `y`, for a graph on a vector.

    `y` has the graph's outputs, or if it `decides`, the index of the highest.
    """
    module = PlainModule(name)
    outputs = evaluate(graph, module.input("x", graph.takes.data_bits).words(graph.takes))
    if decides:
        module.output("y", [winner(outputs)], [Word.holding(0, len(outputs) - 1)])
    else:
        module.output("y", outputs, graph.gives.words)
    return module.verilog()


def evaluate(graph: Graph, inputs: Sequence[Integer]) -> list[Integer]:
    values: list[Integer] = []
    for number, (operator, arguments, parameters) in enumerate(graph.nodes):
        given = [values[a] for a in arguments]
        if component := graph.component(number):
            values.append(component.exact(*given))
        else:
            values.append(node_value(operator, given, parameters, inputs))
    return [values[output] for output in graph.outputs]


def node_value(
    operator: str,
    arguments: Sequence[Integer],
    parameters: Sequence[int],
    inputs: Sequence[Integer],
) -> Integer:
    if operator == "input":
        return inputs[parameters[0]]
    if operator == "constant":
        return inputs[0].module.constant(*parameters)
    return DEFINITIONS[operator](*arguments, *parameters)


def winner(scores: Sequence[Integer]) -> Integer:
    """The index of the highest score. The lower index wins a tie."""

    def best(first: int, count: int) -> tuple[Integer, Integer]:
        if count == 1:
            return scores[first], scores[first].module.constant(first)
        half = count // 2
        (score, index), (other, later) = best(first, half), best(first + half, count - half)
        is_beaten = other > score
        return is_beaten.choose(other, score), is_beaten.choose(later, index)

    return best(0, len(scores))[1]


def _top(bits: int) -> int:
    return (1 << bits - 1) - 1


def _saturated(a: Integer, bits: int) -> Integer:
    return a.at_least(~_top(bits)).at_most(_top(bits))


def _sqrt(a: Integer) -> Integer:
    """Long-hand: each pair of digits gives one of the root."""
    size = abs(a)
    root = rest = a.module.constant(0)
    for place in reversed(range(0, size.bits, 2)):
        rest = (rest << 2) + size.field(place, 2)
        trial = rest - ((root << 2) + 1)
        fits = trial > -1
        root = (root << 1) + fits
        rest = fits.choose(trial, rest).within(0, 2 * root.high)
    return root


def _bend(line: Integer, one: int) -> Integer:
    return line.at_most(-line + one).at_most(5 * one >> 4) >> 2


def _log2(a: Integer, point: int, fraction: int) -> Integer:
    size, one = abs(a).at_least(1), 1 << fraction
    exponent = total([size > (1 << place) - 1 for place in range(size.bits)]) - 1
    line = (size << fraction >> exponent) & one - 1
    return a.choose(((exponent - point) << fraction) + line + _bend(line, one), 0)


def _exp2(a: Integer, point: int, fraction: int, bits: int) -> Integer:
    one, line = 16 << point, (a & (1 << point) - 1) << 4
    places = ((a >> point) + fraction + 1).at_least(0).at_most(bits + 1)
    return ((line + one - _bend(line, one)) << places >> point + 5).at_most((1 << bits) - 1)


DEFINITIONS: dict[str, Callable[..., Integer]] = {
    "sat_add": lambda a, b, bits: _saturated(a + b, bits),
    "sat_sub": lambda a, b, bits: _saturated(a - b, bits),
    "average": lambda a, b: a + b >> 1,
    "abs_diff": lambda a, b, bits: abs(a - b).at_most(_top(bits)),
    "sat_abs": lambda a, bits: abs(a).at_most(_top(bits)),
    "min": Integer.at_most,
    "max": Integer.at_least,
    "half": lambda a: a >> 1,
    "quarter": lambda a: a >> 2,
    "sat_double": lambda a, bits: _saturated(a << 1, bits),
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "not": lambda a: -a - 1,
    "compare": lambda a, b, bits: (a > b).choose(_top(bits), 0),
    "select": lambda a, b: (a < 0).choose(b, 0),
    "sat_mul": lambda a, b, bits: _saturated(a * b >> bits - 1, bits),
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "square": lambda a: abs(a) * abs(a),
    "sqrt": _sqrt,
    "log2": _log2,
    "exp2": _exp2,
    "scale": lambda a, factor: a * factor,
    "shift": lambda a, left: a << max(left, 0) >> max(-left, 0),
    "clip": lambda a, low, high: a.at_least(low).at_most(high),
    "greater": lambda a, b: a > b,
    "mux": lambda test, a, b: (test > 0).choose(a, b),
    "leak": lambda held, added, right: held - (held >> right) + added,
}
