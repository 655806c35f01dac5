"""Blurred copies of examples, which no threshold can fit by luck."""

import numpy as np

from evolith.model.port import Integers, Word


def jittered(
    x: Integers, word: Word, deviations: float, most: int, rng: np.random.Generator
) -> tuple[Integers, int]:
    """As many whole copies of `x` as make up to `most` examples, end to end, and their count."""
    copies = max(1, most // len(x))
    noise = rng.normal(0, deviations * x.std(axis=0), (copies, *x.shape))
    return np.concatenate(x + np.rint(noise).astype(np.int64)).clip(word.low, word.high), copies
