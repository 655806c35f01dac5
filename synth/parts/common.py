"""Parts that any family may use: registers, multiplexers and the arg-max."""

from amaranth import Module, Signal, Value

from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable
from evolith.hw.arithmetic import argmax, multiplexer
from evolith.model.graph.operators import CGP_BITS
from evolith.model.port import Word
from evolith.model.stage import Register
from evolith.synth.parts import Part, holding

BIT = Word(bits=1)
_BYTE = Word(bits=8)


def _register(m: Module, enable: Value, data: Value, *, reset: bool = False) -> Value:
    held = Signal(len(data), name="held", reset_less=not reset)
    with m.If(enable):
        m.d.sync += held.eq(data)
    return held


def _setting(m: Module, write: Value, address: Value, data: Value) -> Value:
    return _register(m, write & (address == 0b101101), data, reset=True)


def _selector(inputs: int) -> Part:
    return Part(
        "selector",
        inputs,
        (Word.holding(0, inputs - 1), *[_BYTE] * inputs),
        lambda m, select, *words: multiplexer(select, words),
        holding({0: inputs // 3}),
    )


PARTS = [
    # A register that loads at every clock; and one whose enable toggles while its data stays.
    *(Part("register", n, (BIT, Word(bits=n)), _register, holding({0: 1})) for n in CGP_BITS),
    Part("register_enable", 8, (BIT, _BYTE), _register, holding({1: 0x5A})),
    # A configuration register with its address decoder, at rest.
    *(
        Part("setting", n, (BIT, Word(bits=6), Word(bits=n)), _setting, lambda x: 0 * x)
        for n in (2, 8, 16)
    ),
    # One of so many bytes, chosen by a setting.
    *(_selector(inputs) for inputs in (2, 4, 8, 16, 64)),
    # The arg-max of two scores, and of four.
    *(
        Part(name, n, [Word(bits=n)] * scores, lambda m, *scores: argmax(m, scores))
        for name, scores in (("vote2", 2), ("vote4", 4))
        for n in (1, 2, 4, 8, 16)
    ),
]


def settings_cost(registers: list[Register], table: EnergyTable) -> Cost:
    """The configuration of a programmable stage."""
    return sum((table.cost("setting", register.bits, 0) for register in registers), Cost())


def vote_cost(classes: int, bits: float, activity: float, table: EnergyTable) -> Cost:
    """A tournament's last match only compares. Each of the others also passes its winner on."""
    final = table.cost("vote2", bits, activity)
    if classes == 2:
        return final
    return final * (2 - classes / 2) + table.cost("vote4", bits, activity) * (classes / 2 - 1)
