"""The low-memory trainer of boosted trees in C. `evo/boost/low_memory.py` is its Python twin."""

import math

import numpy as np

from evolith.boards.c.source import render
from evolith.boards.c.value import bits_of, span_of, storage, width
from evolith.boards.c.writers import function_of
from evolith.errors import InputError
from evolith.evo.boost.low_memory import CANDIDATES, Budget, ranked_columns
from evolith.evo.boost.paper import LARGEST_ALPHA
from evolith.model.design import Design
from evolith.model.graph.operators import Span
from evolith.model.stages.boost import TABLE_WORD_BITS, Boost

_OCTAVE = 256
_GAP_STEP = 16  # of the table that adds logarithms
_MOST_EXAMPLES = 4096  # their weights must sum to under 2^15


def has_trainer(design: Design) -> bool:
    return design.form == "programmable" and isinstance(design.classifier, Boost)


class TrainerSource:
    def __init__(self, design: Design, budget: Budget | None = None) -> None:
        array, budget = design.classifier, budget or Budget()
        if not (has_trainer(design) and isinstance(array, Boost)):
            raise InputError("only programmable boosted trees have a trainer in C")
        if not (1 <= budget.examples <= _MOST_EXAMPLES and budget.columns >= 1):
            raise InputError(f"the C trainer holds 1 to {_MOST_EXAMPLES} examples, and a column")
        self.design, self.array, self.budget = design, array, budget
        self.offline = function_of("offline", array, array.takes, storage(span_of(array.word)))

    @property
    def batch_bytes(self) -> int:
        """The RAM of the examples' values and their order, their weights and their leaves."""
        examples, columns = self.budget.examples, min(self.budget.columns, self.array.inputs)
        entry = bits_of(self.offline.x_type) // 8 + (1 if examples <= 256 else 2)
        return examples * (columns * entry + 5)

    def files(self, name: str = "classifier") -> dict[str, str]:
        array, registers = self.array, len(self.design.registers())
        gaps = np.arange(_GAP_STEP // 2, 9 * _OCTAVE, _GAP_STEP) / _OCTAVE
        values = {
            "name": name,
            "array": array,
            "objective": self.design.training and self.design.training.objective,
            "offline": self.offline,
            "examples": self.budget.examples,
            "candidates": CANDIDATES,
            "measured": self.budget.measured,
            "columns": sorted(ranked_columns(array)[: self.budget.columns]),
            "first_address": registers - len(array.registers()),
            "table_word_bits": min(1 << array.nodes, TABLE_WORD_BITS),
            "address_type": _unsigned(registers.bit_length()),
            "value_type": _unsigned(array.word.bits),
            "sum_type": f"int{width(Span(2 * array.word.low - 1, 2 * array.word.high))}_t",
            "strongest": round(LARGEST_ALPHA / math.log(2) * _OCTAVE),
            "powers": np.rint(2 ** (15 - np.arange(_OCTAVE) / _OCTAVE)).astype(int).tolist(),
            "gap_step": _GAP_STEP,
            "rises": np.rint(np.log2(1 + 2**-gaps) * _OCTAVE).astype(int).tolist(),
        }
        texts = [self.offline.text("static")]
        return {f"{name}_trainer.{end}": render(f"trainer.{end}", texts, **values) for end in "hc"}


def _unsigned(bits: int) -> str:
    return f"uint{next(size for size in (16, 32, 64) if bits <= size)}_t"
