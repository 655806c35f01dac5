"""Small pieces of logic that several circuits share."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value, ValueLike

from evolith.hw.notes import inner, named
from evolith.model.port import Port, Word


def shape_of(word: Word) -> Shape:
    return Shape(word.bits, word.signed)


def wire(m: Module, value: ValueLike, shape: Shape | None = None, *, name: str) -> Signal:
    """Name a value. Amaranth copies an unnamed expression wherever it is used."""
    signal = Signal(Value.cast(value).shape() if shape is None else shape, name=name)
    m.d.comb += signal.eq(value)
    return signal


def unpack(payload: Value, port: Port, name: str = "") -> list[Value]:
    """The words. With a `name`, the Verilog has a wire for each."""
    words, start = [], 0
    for word in port.words:
        bits = payload[start : start + word.bits]
        words.append(bits.as_signed() if word.signed else bits)
        start += word.bits
    return numbered(words, name)


def pieces(value: Value, count: int, name: str = "") -> list[Value]:
    """Equal slices, the lowest first."""
    bits = len(value) // count
    return numbered([value[number * bits : (number + 1) * bits] for number in range(count)], name)


def numbered(values: Sequence[Value], name: str) -> list[Value]:
    return [named(value, f"{name}{n}") if name else value for n, value in enumerate(values)]


def repack(m: Module, payload: Value, given: Port, taken: Port) -> Value:
    """The payload with each word extended to the width that the receiver takes."""
    if given == taken:
        return payload
    words = zip(unpack(payload, given), taken.words, strict=True)
    widened = [inner(wire(m, value, shape_of(word), name="widened")) for value, word in words]
    return Cat(*widened, payload[given.data_bits :])


def multiplexer(select: Value, choices: Sequence[Value]) -> Value:
    """A tree of two-way multiplexers. A select past the last choice gives zero."""
    if not choices:
        return Const(0)
    if not len(select):
        return choices[0]
    half = 1 << len(select) - 1
    lower = select[:-1]
    return Mux(select[-1], multiplexer(lower, choices[half:]), multiplexer(lower, choices[:half]))


def masked(value: Value, enable: Value) -> Value:
    """Zero unless enabled. Synthesis would take a `Mux` before a register for a reset."""
    bits = value.as_unsigned() & enable.replicate(len(value))
    return bits.as_signed() if value.shape().signed else bits


def any_of(values: Sequence[Value]) -> Value:
    """The bitwise OR, as a tree."""
    if len(values) < 8:
        return reduce(or_, values)
    return any_of(values[: len(values) // 2]) | any_of(values[len(values) // 2 :])


def total(terms: Sequence[Value]) -> Value:
    """A balanced adder tree."""
    if len(terms) < 2:
        return terms[0] if terms else Const(0)
    half = len(terms) // 2
    return total(terms[:half]) + total(terms[half:])


def classes_named(indices: range) -> str:
    return f"class{indices[0]}" + f"to{indices[-1]}" * (len(indices) > 1)


def argmax(m: Module, scores: Sequence[Value]) -> Value:
    """The index of the highest score, by a tournament. The lower index wins a tie."""

    def winner(indices: range) -> tuple[Value, Value]:
        if len(indices) == 1:
            return scores[indices[0]], Const(indices[0])
        half = len(indices) // 2
        (low_score, low), (high_score, high) = winner(indices[:half]), winner(indices[half:])
        lower, upper, both = map(classes_named, (indices[:half], indices[half:], indices))
        beaten = wire(m, high_score > low_score, name=f"{upper}_beats_{lower}")
        best = wire(m, Mux(beaten, high_score, low_score), name=f"{both}_best_score")
        return best, wire(m, Mux(beaten, high, low), name=f"{both}_winner")

    return winner(range(len(scores)))[1]
