"""FUR's unit, row and counter. Its vote is the common one."""

from amaranth import Cat

from evolith.hw.arithmetic import total
from evolith.hw.fur import programmable_unit
from evolith.model.port import Word
from evolith.synth.parts.part import BIT, TablePart, holding

_WIDTHS = (2, 4, 6, 8, 12, 16)
_SIZES = (2, 3, 4, 8, 16, 32)


def _units(bits: int) -> list[TablePart]:
    word, constant = Word(bits=bits), 0x9A5A >> 16 - bits & ~1
    return [
        TablePart("fur_unit_fixed", bits, [word], lambda m, x: x > constant),
        TablePart(
            "fur_unit_programmable",
            bits,
            [word, Word(bits=bits + 1)],
            lambda m, x, setting: programmable_unit(m, [x], setting, word),
            holding({1: constant}),
        ),
    ]


PARTS = [
    *(part for bits in _WIDTHS for part in _units(bits)),
    *(TablePart("fur_row", n, [BIT] * n, lambda m, *units: Cat(units).all()) for n in _SIZES[:-1]),
    *(TablePart("fur_counter", n, [BIT] * n, lambda m, *rows: total(rows)) for n in _SIZES),
]
