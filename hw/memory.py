"""Memories, under one model: they are synthesized to standard cells with everything else.

A ROM is logic. A RAM is flip-flops, whose clock synthesis gates word by word.
"""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Shape, Signal, Value

from evolith.hw.arithmetic import any_of, masked, shape_of, wire
from evolith.model.port import Word

_BANK_BITS = 3
BANK_WORDS = 1 << _BANK_BITS  # share the gates that keep a busy bus away from them


def rom(m: Module, address: Value, rows: Sequence[Sequence[int]], *, name: str) -> list[Signal]:
    """The row at `address`, without a clock; zeros past the last.

    Each column is as narrow as its own values allow.
    """
    columns = [
        Signal(shape_of(Word.holding(min(column), max(column))), name=f"{name}{number}")
        for number, column in enumerate(zip(*rows, strict=True))
    ]
    line = Signal(sum(map(len, columns)), name=f"{name}_row")
    with m.Switch(address):
        for index, row in enumerate(rows[: 1 << len(address)]):
            with m.Case(index):
                cells = zip(row, columns, strict=True)
                bits = Cat(Const(value, column.shape()) for value, column in cells)
                m.d.comb += line.eq(bits)
    m.d.comb += Cat(columns).eq(line)
    return columns


def ram(
    m: Module, shape: Shape, depth: int, *, address: Value, data: Value, write: Value, name: str
) -> list[Signal]:
    """Words behind one write port. Read them directly, or through `word_at`.

    Reset leaves them as they are, so write each before reading it.
    """
    words = [Signal(shape, name=f"{name}{index}", reset_less=True) for index in range(depth)]
    for bank, start in enumerate(range(0, depth, BANK_WORDS)):
        chosen = wire(m, write & (address[_BANK_BITS:] == bank), name=f"{name}_bank{bank}_write")
        # A flip-flop takes energy when its input moves, even without a clock.
        local = (
            wire(m, masked(data, chosen), name=f"{name}_bank{bank}_data")
            if depth > BANK_WORDS
            else data
        )
        for index, word in enumerate(words[start : start + BANK_WORDS]):
            with m.If(chosen & (address[:_BANK_BITS] == index)):
                m.d.sync += word.eq(local)
    return words


def word_at(m: Module, address: Value, words: Sequence[Value], *, name: str) -> Signal:
    """One of the words, all of one shape; zero past the last.

    A new address stirs only the old word and the new. In a `multiplexer` it stirs half of all.
    """
    chosen = [wire(m, address == n, name=f"{name}_select{n}") for n in range(len(words))]
    return wire(m, any_of(list(map(masked, words, chosen))), words[0].shape(), name=name)
