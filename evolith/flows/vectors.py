"""Test vectors that a design makes for itself, without any user's rows."""

import numpy as np

from evolith.hw.signals import saturating, tour
from evolith.model.design import Design
from evolith.model.port import Integers

_BEATS = 4096
_FEWEST, _MOST = 16, 512


def random_vectors(design: Design, rng: np.random.Generator) -> Integers:
    count = int(np.clip(_BEATS // (design.takes.samples or 1), _FEWEST, _MOST))
    return design.takes.random(count, rng)


def boundary_vectors(design: Design, typical: Integers, rng: np.random.Generator) -> Integers:
    """All-minimum, all-maximum, and the first stage's own hard cases."""
    low, high = extremes = design.takes.extremes()
    return np.concatenate(
        [extremes, design.stages[0].boundary_inputs(typical, rng).clip(low, high)]
    )


def bench_vectors(design: Design, rng: np.random.Generator) -> Integers:
    """What an export's benches hold. For a streaming design they are one run."""
    typical = random_vectors(design, rng)
    vectors = [boundary_vectors(design, typical, rng), typical]
    if design.has_state:
        vectors = [tour(design, rng), saturating(design), *vectors]
    return np.concatenate(vectors)
