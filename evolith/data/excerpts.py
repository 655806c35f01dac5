"""Stretches of a set's runs, on which to see how busy a streaming circuit is."""

import numpy as np

from evolith.data.dataset import Dataset, Floats
from evolith.data.runs import runs_of


def excerpts(data: Dataset, count: int, length: int, seed: int = 0) -> Floats:
    """`count` × `length` samples × channels, each in order and all spread evenly over the set.

    The runs are laid end to end in a ring, as a chip that is never reset would meet them.
    """
    ring = np.concatenate(runs_of(data).samples)
    starts = np.random.default_rng(seed).integers(len(ring)) + np.arange(count) * len(ring) // count
    chosen: Floats = ring[(starts[:, None] + np.arange(length)) % len(ring)]
    return chosen
