"""What the multiply-accumulate stages share in C: dot products, and narrowing."""

from evolith.boards.c.function import Array, Function
from evolith.boards.c.value import Value, call, span_of, width
from evolith.model.graph.operators import Span
from evolith.model.stages.fixed_point import Narrowing


def dot(a: Array, b: Array, count: object, largest: int) -> Value:
    """`largest` bounds the magnitude of every partial sum."""
    span = Span(-largest, largest)
    bits = max(32, width(span))
    name = f"dot_{bits}_{a.c_type[:-2]}_{b.c_type[:-2]}"
    return Value.of(f"{name}({a.name}, {b.name}, {count})", span, bits)


def narrowed(f: Function, narrowing: Narrowing, value: Value, index: str) -> Value:
    value -= f.table("offsets", narrowing.offsets)[index]
    word = span_of(narrowing.word)
    if len(set(narrowing.shifts)) == 1 and narrowing.shifts[0] >= 0:
        return (value >> narrowing.shifts[0]).clipped(*word)
    shifts = [min(shift, width(value.span) - 1) for shift in narrowing.shifts]
    shift = f.table("shifts", shifts)[index]
    return call("narrow", word, value, shift, *word, room=2 * word.high + 2)
