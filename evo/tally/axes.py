"""The scale on which a teacher sees each input, and on which it draws points near the examples."""

import numpy as np

from evolith.model.port import Integers, Word
from evolith.model.scaling import Floats

_CROWDED = (
    32  # the whole span, over that of the narrower of the two middle quarters of the examples
)


class Axes:
    """Codes as they are, but a heavy-tailed input by its ranks. On a linear scale its tail would
    set the size of every step, and a step would cross all the codes where most examples lie."""

    def __init__(self, x: Integers, word: Word) -> None:
        self.word = word
        self.ranked: dict[int, tuple[Integers, Floats]] = {}
        for index, column in enumerate(x.T):
            codes, counts = np.unique(column, return_counts=True)
            middles = (np.cumsum(counts) - counts / 2) / len(column)
            low, middle, high = np.interp([0.25, 0.5, 0.75], middles, codes)
            if len(codes) > 16 and np.ptp(codes) > _CROWDED * min(middle - low, high - middle):
                self.ranked[index] = codes, middles * (word.high - word.low)

    def places(self, codes: Integers) -> Floats:
        places = codes.astype(np.float64)
        for index, (known, ranks) in self.ranked.items():
            places[:, index] = np.interp(codes[:, index], known, ranks)
        return places

    def codes(self, places: Floats) -> Integers:
        codes = places.copy()
        for index, (known, ranks) in self.ranked.items():
            codes[:, index] = np.interp(places[:, index], ranks, known)
        rounded: Integers = np.rint(codes).clip(self.word.low, self.word.high).astype(np.int64)
        return rounded
