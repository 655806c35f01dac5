"""The operator library in C, under the names of `model/graph/operators.py`."""

import re
from collections.abc import Callable, Sequence
from itertools import product

from evolith.boards.c.function import Function
from evolith.boards.c.value import Value, as_value, call, span_of, width
from evolith.model.graph.component import SYMBOLS, UserComponent
from evolith.model.graph.operators import OPERATORS, Span


def apply(f: Function, name: str, arguments: Sequence[Value], parameters: Sequence[int]) -> Value:
    return f.let(expression(f, name, arguments, parameters))


def expression(
    f: Function, name: str, arguments: Sequence[Value], parameters: Sequence[int]
) -> Value:
    span = OPERATORS[name].span([argument.span for argument in arguments], parameters)
    if span.low == span.high:
        return as_value(span.low)
    if name == "register":
        return _register(f, arguments[0], span)
    return _EXPRESSIONS[name](*arguments, *parameters).within(span)


def component_call(f: Function, place: int, component: UserComponent, a: Value, b: Value) -> Value:
    """Of a function that has a line for each gate. The user's name for it stays out of the C."""
    bits, span = component.bits, span_of(component.gives)
    values, result = ["0", "1"], f"int{width(span)}_t"
    for argument, n in product("ab", range(bits)):
        is_inverted = n == bits - 1 and component.argument_coding == "offset"
        values.append(f"({'~' * is_inverted}{argument} >> {n}) & 1")
    for op, first, second in component.gates:
        value = f"g{first} {SYMBOLS[op][-1]} g{second}"
        values.append(f"({value}) ^ 1" if op & 1 else value)
    *lower, top = (f"g{net}" for net in component.outputs)
    top = f"({top} ^ 1)" if component.result_coding == "offset" else top
    weights = [*(1 << n for n in range(len(lower))), span.low or 1 << len(lower)]
    terms = (f"({result}){bit} * {n}" for bit, n in zip([*lower, top], weights, strict=True))
    body = [f"const int g{net} = {values[net]};" for net in sorted(component.nets_read())]
    body = ["(void)a, (void)b;", *body, f"return ({result})({' + '.join(terms)});"]
    name = f.helper(f"component{place}", result, "int a, int b", body)
    return Value.of(f"{name}((int){a.term}, (int){b.term})", span)


def _register(f: Function, a: Value, span: Span) -> Value:
    held = f.buffer(f"held{f.buffer_bytes}", span, 1)[0]
    before = f.let(Value.of(f"t ? {held} : 0", span))
    f.add(f"{held} = {a};")
    return before


def _saturated(value: Value, bits: int) -> Value:
    return value.clipped(-(1 << bits - 1), (1 << bits - 1) - 1)


def _bitwise(name: str, sign: str) -> Callable[[Value, Value], Value]:
    def combined(a: Value, b: Value) -> Value:
        span = OPERATORS[name].span([a.span, b.span], ())
        if name != "xor" and a.span == b.span == (0, 1):  # the second is then often skipped
            looser = r"[?^]|[&|] \d|" + ("&&" if name == "or" else r"\|\|")
            terms = (v.term if re.search(looser, v.code) else v.code for v in (a, b))
            return Value.of(f" {sign * 2} ".join(terms), span)
        # Compilers take a decimal `2 ^ n` for a mistaken power.
        left, right = (b, a) if a.span.low == a.span.high else (a, b)
        return Value.of(f"{left.term} {sign} {right.term}", span, max(a.bits, b.bits))

    return combined


def _sqrt(a: Value) -> Value:
    size = abs(a)
    highest = 1 << (size.span.high.bit_length() - 1 & ~1)
    return call("root", size.span._replace(low=0), size, highest, room=2 * highest)


def log2(a: Value, point: int, fraction: int) -> Value:
    largest = (a.span.bits + abs(point) + fraction + 5) << fraction
    return call("log2", Span(-largest, largest), abs(a), point, fraction)


def _exp2(a: Value, point: int, fraction: int, bits: int) -> Value:
    room = max(2 << bits, 80 << point, max(map(abs, a.span)) + 41)
    return call("exp2", Span(0, (1 << bits) - 1), a, point, fraction, bits, room=room)


_EXPRESSIONS: dict[str, Callable[..., Value]] = {
    "sat_add": lambda a, b, bits: _saturated(a + b, bits),
    "sat_sub": lambda a, b, bits: _saturated(a - b, bits),
    "average": lambda a, b: a + b >> 1,
    "abs_diff": lambda a, b, bits: _saturated(abs(a - b), bits),
    "sat_abs": lambda a, bits: _saturated(abs(a), bits),
    "min": lambda a, b: a.exceeds(b).chooses(b, a),
    "max": lambda a, b: a.exceeds(b).chooses(a, b),
    "half": lambda a: a >> 1,
    "quarter": lambda a: a >> 2,
    "sat_double": lambda a, bits: _saturated(a << 1, bits),
    "and": _bitwise("and", "&"),
    "or": _bitwise("or", "|"),
    "xor": _bitwise("xor", "^"),
    "not": lambda a: as_value(-1) - a,
    "compare": lambda a, b, bits: a.exceeds(b).chooses((1 << bits - 1) - 1, 0),
    "select": lambda a, b: as_value(0).exceeds(a).chooses(b, 0),
    "sat_mul": lambda a, b, bits: _saturated(a * b >> bits - 1, bits),
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "square": lambda a: a * a,
    "sqrt": _sqrt,
    "log2": log2,
    "exp2": _exp2,
    "scale": lambda a, factor: a * factor,
    "shift": lambda a, left: a.shifted(left),
    "clip": lambda a, low, high: a.clipped(low, high),
    "greater": lambda a, b: a.exceeds(b),
    "mux": lambda test, a, b: (test if test.span == (0, 1) else test.exceeds(0)).chooses(a, b),
    "leak": lambda held, added, right: held - held.shifted(-right) + added,
}
