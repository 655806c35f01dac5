"""Training examples in the shape that the FUR kernels read."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evolith.evo.bits import Words, pack
from evolith.model.port import Integers, Word
from evolith.model.stages.fur import Fur

# Classes × rows × units × these three fields. A constant is a rung of its column's ladder.
Genes = NDArray[np.int32]
SELECT, RUNG, GREATER = range(3)
MAX_RUNGS = 256


@dataclass(frozen=True)
class Ladders:
    """For each column, the constants that a unit may use. The last is the word's maximum.

    Up to 8 bits that is every value. Wider inputs get quantiles, so memory stays the same.
    """

    word: Word
    constants: Integers  # columns × rungs

    @classmethod
    def of(cls, x: Integers, word: Word, start: Fur | None = None) -> Self:
        """The constants of `start` get rungs of their own, so that it can evolve on."""
        if 1 << word.bits <= MAX_RUNGS:
            return cls(word, np.tile(np.arange(word.low, word.high + 1), (x.shape[1], 1)))
        units = np.array(start.categories if start else (), np.int64).reshape(-1, 3)
        ladders = []
        for column, values in enumerate(np.sort(x, axis=0).T):
            used = units[np.minimum(units[:, SELECT], x.shape[1] - 1) == column, RUNG]
            own = np.unique(used[used < word.high])[: MAX_RUNGS - 1]
            free = MAX_RUNGS - len(own)
            quantiles = values[np.arange(free - 1) * (len(x) - 1) // max(free - 1, 1)]
            ladders.append(np.sort([*own, *quantiles, word.high]))
        return cls(word, np.array(ladders))

    def rungs(self, x: Integers) -> NDArray[np.uint8]:
        """Columns × examples: a value exceeds a constant just when its rung exceeds that one's."""
        if 1 << self.word.bits <= MAX_RUNGS:
            return (x.T - self.word.low).astype(np.uint8, order="C")
        pairs = zip(self.constants, x.T, strict=True)
        return np.array([np.searchsorted(ladder, column) for ladder, column in pairs], np.uint8)

    def genes(self, fur: Fur) -> Genes:
        """The inverse of `stage`."""
        fields = np.array(fur.categories, np.int64)
        for unit in fields.reshape(-1, 3):
            ladder = self.constants[min(unit[SELECT], fur.inputs - 1)]
            unit[RUNG] = np.searchsorted(ladder, unit[RUNG], "right") - 1
        return fields.astype(np.int32)

    def stage(self, genes: Genes) -> Fur:
        inputs = len(self.constants)
        fields = genes.astype(np.int64)
        ladder = np.minimum(genes[..., SELECT], inputs - 1)
        fields[..., RUNG] = self.constants[ladder, genes[..., RUNG]]
        return Fur(inputs=inputs, word=self.word, categories=fields.tolist())


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Examples sorted by class, each class padded to whole words."""

    rungs: NDArray[np.uint8]  # columns × slots
    above: Words  # columns + 1 × rungs × words; the extra column is a select past the last input
    real: Words  # the slots that hold an example
    first_word: Integers  # of each class, and the end
    sizes: Integers  # examples of each class

    @classmethod
    def of(cls, x: Integers, y: Integers, classes: int, ladders: Ladders) -> Self:
        sizes = np.bincount(y, minlength=classes)
        first_word = np.concatenate([[0], np.cumsum(-(-sizes // 64))])
        slots = np.concatenate([64 * first_word[c] + np.arange(sizes[c]) for c in range(classes)])
        real = np.zeros(64 * first_word[-1], bool)
        real[slots] = True
        rungs = np.zeros((x.shape[1], len(real)), np.uint8)
        rungs[:, slots] = ladders.rungs(x)[:, np.argsort(y, kind="stable")]

        steps = np.arange(ladders.constants.shape[1], dtype=np.uint8)[:, None]
        above = np.empty((len(rungs) + 1, len(steps), len(real) // 64), np.uint64)
        for column, values in enumerate(rungs):
            above[column] = pack(values > steps)
        above[-1] = pack(real & (ladders.constants[-1, :, None] < 0))
        return cls(rungs=rungs, above=above, real=pack(real), first_word=first_word, sizes=sizes)
