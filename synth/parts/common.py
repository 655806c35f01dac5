"""Parts that any family may use: registers, multiplexers and the arg-max."""

from amaranth import Module, Signal, Value

from evolith.hw.arithmetic import argmax, multiplexer
from evolith.model.graph.operators import CGP_BITS
from evolith.model.port import Word
from evolith.synth.parts.part import BIT, TablePart, holding

_BYTE = Word(bits=8)


def _register(m: Module, enable: Value, data: Value, *, reset: bool = False) -> Value:
    held = Signal(len(data), name="held", reset_less=not reset)
    with m.If(enable):
        m.d.sync += held.eq(data)
    return held


def _setting(m: Module, write: Value, address: Value, data: Value) -> Value:
    return _register(m, write & (address == 0b101101), data, reset=True)


def _selector(inputs: int) -> TablePart:
    return TablePart(
        "selector",
        inputs,
        (Word.holding(0, inputs - 1), *[_BYTE] * inputs),
        lambda m, select, *words: multiplexer(select, words),
        holding({0: inputs // 3}),
    )


PARTS = [
    # A register that loads at every clock, one whose enable toggles while its data stays, and
    # one at rest.
    *(TablePart("register", n, (BIT, Word(bits=n)), _register, holding({0: 1})) for n in CGP_BITS),
    TablePart("register_enable", 8, (BIT, _BYTE), _register, holding({1: 0x5A})),
    TablePart("register_idle", 8, (BIT, _BYTE), _register, holding({0: 0, 1: 0x5A})),
    # A configuration register with its address decoder, at rest.
    *(
        TablePart("setting", n, (BIT, Word(bits=6), Word(bits=n)), _setting, lambda x: 0 * x)
        for n in (2, 8, 16)
    ),
    # One of so many bytes, chosen by a setting.
    *(_selector(inputs) for inputs in (2, 4, 8, 16, 64)),
    # The arg-max of two scores, and of four.
    *(
        TablePart(name, n, [Word(bits=n)] * scores, lambda m, *scores: argmax(m, scores))
        for name, scores in (("vote2", 2), ("vote4", 4))
        for n in (1, 2, 4, 8, 16)
    ),
]
