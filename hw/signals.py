"""Runs that make a streaming design change its mind, made without any user's data.

White noise saturates every filter, and leaves the class constant. All here is integer arithmetic,
so that an export has the same bytes on every machine.
"""

from collections.abc import Iterator

import numpy as np

from evolith.model.design import Design
from evolith.model.port import Integers, Port
from evolith.model.running import after_reset, follow

_SHORTEST, _LONGEST = 32, 2048  # samples of one signal
_POOL = 256  # signals to choose from
_TOUR_SAMPLES, _FEWEST_STOPS, _MOST_STOPS = 2**14, 12, 64
_HOLD_SIGNALS = 4  # an extreme is held for at most as long as so many


def signal_length(design: Design) -> int:
    return min(max(design.settling_samples, _SHORTEST), _LONGEST)


def signals(port: Port, length: int, rng: np.random.Generator) -> Integers:
    """Signals × samples × channels: levels, triangle waves and noise, of every size and pitch."""
    bits, shape = max(word.bits for word in port.words), (_POOL, 1, len(port.words))
    low, high = port.extremes()

    def octaves(most: int) -> Integers:
        """A signal's channels lie near each other, as a sensor's do, or else anywhere."""
        shared = rng.integers(most, size=(_POOL, 1, 1)) + rng.integers(-1, 2, shape)
        together = rng.random((_POOL, 1, 1)) < 0.75
        return np.where(together, shared.clip(0, most), rng.integers(most, size=shape))

    def sized(samples: int) -> Integers:
        full = rng.integers(-1 << bits - 1, 1 << bits - 1, (_POOL, samples, shape[2]))
        return full >> octaves(bits)

    steps = rng.integers(256, 512, shape) >> octaves(min(length.bit_length(), 9))
    phases = (rng.integers(1024, size=shape) + steps * np.arange(length)[:, None]) % 1024
    size, triangle = sized(1), abs(phases - 512) - 256
    waves = (size >> 8) * triangle + ((size & 255) * triangle >> 8)  # no product overflows
    noise = sized(length) >> rng.integers(bits, size=(_POOL, 1, 1))
    x: Integers = (low + high + 1 >> 1) + sized(1) + waves + noise
    return x.clip(low, high)


def tour(design: Design, rng: np.random.Generator) -> Integers:
    """One run through the signals that change the class most often, visiting each class in turn."""
    pool = signals(design.takes, signal_length(design), rng)
    classes = design.classify(np.concatenate(pool)).reshape(len(pool), -1)
    settled = classes[:, classes.shape[1] // 2 :]
    order = np.argsort(-np.count_nonzero(np.diff(settled), axis=1), kind="stable")
    ends = classes[order, -1]
    turns = np.array([np.count_nonzero(ends[:place] == end) for place, end in enumerate(ends)])
    stops = np.clip(_TOUR_SAMPLES // pool.shape[1], _FEWEST_STOPS, _MOST_STOPS)
    return np.concatenate(pool[order[np.lexsort((ends, turns))[:stops]]])


def saturating(design: Design) -> Integers:
    """The extremes, held and in swings, each until no state gets any further.

    A rest follows each, in which a state that went too far takes too long to come back.
    """
    (low, high), length = design.takes.extremes(), signal_length(design)
    clock = np.arange(_HOLD_SIGNALS * length)[:, None]
    opposed = np.arange(len(low)) % 2
    pieces = []
    for is_high in (clock >= 0, clock < 0, clock & 1, (clock >> 2) + opposed & 1, clock >> 4 & 1):
        x = np.where(is_high, high, low)
        states = follow(design, x, after_reset(design)).states
        furthest = max(*states.argmax(axis=0), *states.argmin(axis=0))
        pieces += [x[: furthest + _SHORTEST], np.tile(low + high + 1 >> 1, (length, 1))]
    return np.concatenate(pieces)


def close_calls(
    design: Design, pool: Integers, pairs: int, rng: np.random.Generator
) -> Iterator[Integers]:
    """Pairs of runs from reset that hardly differ, and yet end in different classes.

    A state that starts slightly wrong, or a sum that is slightly off, changes the end of one.
    Each class gets its turn, however few signals end in it. With only one class there is no pair.
    """
    ends = np.array([design.classify(x)[-1] for x in pool])
    if not np.ptp(ends):
        yield from pool[:pairs]
        return
    classes = rng.permutation(np.unique(ends))
    for end in np.resize(classes, pairs):
        sides = end, rng.choice(classes[classes != end])
        inside, outside = (pool[rng.choice(np.flatnonzero(ends == side))] for side in sides)
        for _ in range(max(word.bits for word in design.takes.words) + inside.size.bit_length()):
            middle = inside + outside + rng.integers(2, size=inside.shape) >> 1
            if design.classify(middle)[-1] == end:
                inside = middle
            else:
                outside = middle
        yield from (inside, outside)
