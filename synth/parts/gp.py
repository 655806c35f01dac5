"""The parts of the two GP accelerators."""

from functools import partial

from amaranth import Const, Module, Mux, Value

from evolith.hw.gp_engine import arithmetic_unit
from evolith.hw.position import gray_position
from evolith.model.port import Word
from evolith.model.stages.gp_primitives import NARROWING_BITS, OPERATIONS, Arithmetic
from evolith.synth.parts.part import BIT, TablePart, holding

_BYTE = 8


def _position(bits: int, m: Module, moves: Value) -> Value:
    return gray_position(m, 1 << bits, moves, last=Const(0))


def _unit(bits: int) -> TablePart:
    arithmetic = Arithmetic(bits)
    operation, narrowing = Word.holding(0, len(OPERATIONS) - 1), Word(bits=NARROWING_BITS)
    words = [operation, arithmetic.word, arithmetic.word, narrowing]
    return TablePart(
        "gp_unit", bits, words, lambda m, *values: arithmetic_unit(m, arithmetic, *values)
    )


PARTS = [
    # The datapath's sample counter, and the closed gate between a busy word and an idle unit.
    *(
        TablePart("gp_position", n, [BIT], partial(_position, n), holding({0: 1}))
        for n in (2, 4, 8)
    ),
    TablePart(
        "gp_gate", _BYTE, [BIT, Word(bits=_BYTE)], lambda m, on, x: Mux(on, x, 0), holding({0: 0})
    ),
    # The engine's arithmetic unit for samples of so many bits, with a random operation a clock.
    *(_unit(bits) for bits in (4, 8, 12)),
]
