"""The circuit of each operator: `CIRCUITS[name](wires, *arguments, *parameters)`.

The result is exact but may be wider than its range needs. `register` is clocked, so the graph
builds it.
"""

from collections.abc import Callable

from amaranth import Cat, Const, Module, Mux, Shape, Value

from evolith.hw.arithmetic import total, wire
from evolith.hw.notes import inner, named
from evolith.model.graph.component import UserComponent
from evolith.model.graph.operators import Span, signed_digits


class Wires:
    """Names the inner values of one node, so that none is built twice."""

    def __init__(self, m: Module, prefix: str) -> None:
        self.m, self.prefix = m, prefix

    def __call__(self, value: Value, role: str, shape: Shape | None = None) -> Value:
        return inner(wire(self.m, value, shape, name=f"{self.prefix}_{role}"))


def _negative(a: Value) -> Value:
    return a[-1] if a.shape().signed else Const(0)


def _magnitude(w: Wires, a: Value) -> Value:
    if not a.shape().signed:
        return a
    return w((a.as_unsigned() ^ a[-1].replicate(len(a))) + a[-1], "magnitude", Shape(len(a)))


def _clip(w: Wires, a: Value, low: int, high: int) -> Value:
    a, word = w(a, "unclipped"), Span(low, max(low, high)).word
    if (low, high) != (word.low, word.high):
        return Mux((a > high) | (low > high), high, Mux(a < low, low, a))
    # A whole word needs no comparator: the value fits if the bits above it are only its sign.
    kept, negative = word.bits - word.signed, _negative(a)
    sign = negative if word.signed else Const(0)
    above = a[kept:]
    fits = above == sign.replicate(len(above))
    lower = w(a, "low_bits", Shape(kept))
    fits = named(fits if word.signed else fits & ~negative, f"{w.prefix}_fits")
    result = Mux(fits, lower, (~negative).replicate(kept))
    return Cat(result[:kept], sign).as_signed()


def _saturate(w: Wires, a: Value, bits: int) -> Value:
    return _clip(w, a, -(1 << bits - 1), (1 << bits - 1) - 1)


def _sat_abs(w: Wires, a: Value, bits: int) -> Value:
    return _clip(w, _magnitude(w, w(a, "signed")), 0, (1 << bits - 1) - 1)


def _scale(w: Wires, a: Value, factor: int) -> Value:
    digits = signed_digits(factor)
    added, taken = ([a.shift_left(n) for sign, n in digits if sign == s] for s in (1, -1))
    return total(added) - total(taken) if taken else total(added)


def _square(w: Wires, a: Value) -> Value:
    """Half a multiplier: each product of two different bits occurs twice, so it is added once."""
    size = _magnitude(w, a)
    rows = []
    for n, bit in enumerate(size):
        above = size[n + 1 :]
        row = Cat(bit, Const(0), above & bit.replicate(len(above))).shift_left(2 * n)
        rows.append(named(row, f"{w.prefix}_row{n}"))
    return total(rows)


def _sqrt(w: Wires, a: Value) -> Value:
    """One bit of the root for each two of the argument, by trial subtraction."""
    size = _magnitude(w, a)
    root: Value = Const(0, 0)
    rest: Value = Const(0, 0)
    for place in reversed(range(0, len(size), 2)):
        rest = Cat(w(size[place : place + 2], "pair", Shape(2)), rest)
        trial = w(rest - Cat(Const(1, 2), root), f"trial{place // 2}")
        rest = w(Mux(trial[-1], rest, trial), f"rest{place // 2}", Shape(len(root) + 2))
        root = w(Cat(~trial[-1], root), f"down_to{place // 2}")
    return root


def _bend(w: Wires, line: Value) -> Value:
    """The trapezoid that `log2` and `exp2` share."""
    one = 1 << len(line)
    nearer = w(Mux(line[-1], one - line, line), "nearer_end", Shape(len(line)))
    return w(Mux(nearer > 5 * one >> 4, 5 * one >> 4, nearer), "bend")[2:]


def _log2(w: Wires, a: Value, point: int, fraction: int) -> Value:
    size, zeros = _magnitude(w, a), list[Value]()
    width = len(size)
    for step in reversed(range((width - 1).bit_length())):  # until the leading one is on top
        zeros.insert(0, w(~size[-(1 << step) :].any(), f"top{1 << step}_zero"))
        size = w(Mux(zeros[0], size.shift_left(1 << step), size), f"normal{step}", Shape(width))
    result = (width - 1 - point - Cat(zeros)).shift_left(fraction)
    if fraction:
        line = w(size.shift_left(fraction).shift_right(width - 1), "fraction", Shape(fraction))
        result = result + line + _bend(w, line)
    return Mux(size[-1], result, 0)


def _exp2(w: Wires, a: Value, point: int, fraction: int, bits: int) -> Value:
    line = w(a.shift_left(4), "fraction", Shape(point + 4))
    mantissa = w(Cat(line, Const(1)) - _bend(w, line), "mantissa", Shape(point + 5))
    exponent = w(a.shift_right(point) + fraction, "exponent")
    shifted = mantissa << w(exponent, "shift", Shape((bits - 1).bit_length()))
    return Mux(exponent < 0, 0, Mux(exponent >= bits, (1 << bits) - 1, shifted[point + 4 :]))


def component_gates(w: Wires, component: UserComponent, a: Value, b: Value) -> Value:
    """Gate for gate, so that it costs what was measured."""
    nets: list[Value] = [Const(0), Const(1)]
    for argument in a, b:
        # Adding 0 costs nothing. It shows the proof of frames the word before it is taken apart.
        *lower, top = w(argument + 0, "argument", Shape(component.bits))
        nets += [*lower, w(~top, "offset_bit") if component.argument_coding == "offset" else top]
    for number, (op, first, second) in enumerate(component.gates):
        x, y = nets[first], nets[second]
        value = (x & y, x | y, x ^ y)[op >> 1]
        nets.append(w(~value if op & 1 else value, f"gate{number}"))
    *lower, top = (nets[net] for net in component.outputs)
    result = Cat(*lower, ~top if component.result_coding == "offset" else top)
    return result.as_signed() if component.gives.signed else result


CIRCUITS: dict[str, Callable[..., Value]] = {
    "constant": lambda w, value: Const(value),
    "sat_add": lambda w, a, b, bits: _saturate(w, a + b, bits),
    "sat_sub": lambda w, a, b, bits: _saturate(w, a - b, bits),
    "average": lambda w, a, b: (a + b).shift_right(1),
    "abs_diff": lambda w, a, b, bits: _sat_abs(w, a - b, bits),
    "sat_abs": _sat_abs,
    "min": lambda w, a, b: Mux(a > b, b, a),
    "max": lambda w, a, b: Mux(a > b, a, b),
    "half": lambda w, a: a.shift_right(1),
    "quarter": lambda w, a: a.shift_right(2),
    "sat_double": lambda w, a, bits: _saturate(w, a.shift_left(1), bits),
    "and": lambda w, a, b: a & b,
    "or": lambda w, a, b: a | b,
    "xor": lambda w, a, b: a ^ b,
    "not": lambda w, a: ~Cat(a, _negative(a)).as_signed(),
    "compare": lambda w, a, b, bits: w(a > b, "holds").replicate(bits - 1),
    "select": lambda w, a, b: Mux(_negative(a), b, 0),
    "sat_mul": lambda w, a, b, bits: _saturate(w, (a * b).shift_right(bits - 1), bits),
    "add": lambda w, a, b: a + b,
    "sub": lambda w, a, b: a - b,
    "mul": lambda w, a, b: a * b,
    "square": _square,
    "sqrt": _sqrt,
    "log2": _log2,
    "exp2": _exp2,
    "scale": _scale,
    "shift": lambda w, a, left: a.shift_left(left),
    "clip": _clip,
    "greater": lambda w, a, b: a > b,
    "mux": lambda w, test, a, b: Mux(test > 0, a, b),
    # The difference is narrow, so only one carry chain runs through the whole word.
    "leak": lambda w, held, added, right: held + w(added - held.shift_right(right), "change"),
}
