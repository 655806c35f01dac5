"""Memories, under one model: they are synthesized to standard cells with everything else.

A ROM is logic. A RAM is flip-flops, each of which takes clock energy in every cycle.
"""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Shape, Signal, Value

from evolith.hw.arithmetic import shape_of
from evolith.model.port import Word


def rom(m: Module, address: Value, rows: Sequence[Sequence[int]], *, name: str) -> list[Signal]:
    """The row at `address`, without a clock; zeros past the last.

    Each column is as narrow as its own values allow.
    """
    columns = [
        Signal(shape_of(Word.holding(min(column), max(column))), name=f"{name}{number}")
        for number, column in enumerate(zip(*rows, strict=True))
    ]
    line = Signal(sum(map(len, columns)), name=name)
    with m.Switch(address):
        for index, row in enumerate(rows[: 1 << len(address)]):
            with m.Case(index):
                cells = zip(row, columns, strict=True)
                bits = Cat(Const(value, column.shape()) for value, column in cells)
                m.d.comb += line.eq(Const.cast(bits))
    m.d.comb += Cat(columns).eq(line)
    return columns


def ram(
    m: Module, shape: Shape, depth: int, *, address: Value, data: Value, write: Value, name: str
) -> list[Signal]:
    """Words behind one write port. Read them directly, or through `multiplexer`.

    Reset leaves them as they are, so write each before reading it.
    """
    words = [Signal(shape, name=f"{name}{index}", reset_less=True) for index in range(depth)]
    for index, word in enumerate(words):
        with m.If(write & (address == index)):
            m.d.sync += word.eq(data)
    return words
