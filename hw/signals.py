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


def pool_for(design: Design, rng: np.random.Generator) -> Integers:
    """The `signals` to try on a design. If it finds events, most carry pulses."""
    pool = signals(design.takes, signal_length(design), rng)
    if design.events:
        low, high = np.transpose(design.stages[0].ranges())
        middle, plain = low + high + 1 >> 1, len(pool) // 4
        quiet = (pool[plain:] - pool[plain:, :1]) >> rng.integers(4, 12, (len(pool) - plain, 1, 1))
        pulses = _pulses(pool[plain:].shape, _interval(design), rng) * (high - low) >> 9
        pool[plain:] = (middle + quiet + pulses).clip(*design.takes.extremes())
    return pool


def _interval(design: Design) -> int:
    """Between events, roughly."""
    assert design.events
    hop = design.framing and design.framing.hop
    return int(np.clip(hop or 4 * design.events.delay_samples, _SHORTEST // 4, _LONGEST // 4))


def _pulses(shape: tuple[int, ...], interval: int, rng: np.random.Generator) -> Integers:
    """Trains of triangles within ±256, each with a later wave. A train has a usual pulse, and one
    in three is of another shape, and comes early or late."""
    trains, clock = np.zeros(shape, np.int64), np.arange(shape[1])[:, None]
    for train in trains:
        kinds, lobes = 4, 2
        heights = rng.integers(-256, 257, (kinds, lobes, shape[2])) >> rng.integers(3)
        widths = 1 + (rng.integers(interval // 8, interval // 4 + 1, (kinds, lobes)) >> [2, 0])
        lags = rng.integers(interval // 3 + 1, size=(kinds, lobes)) * [0, 1]
        at = 0
        while at < len(train):
            kind = int(rng.integers(kinds)) if rng.integers(3) == 0 else 0
            at += int(rng.integers(interval // 2, 3 * interval // 2)) if kind else interval
            for lobe, (height, width, lag) in enumerate(
                zip(heights[kind], widths[kind], lags[kind], strict=True)
            ):
                train += (height >> lobe) * (width - abs(clock - at - lag)).clip(0) // width
    return trains


def _ends(design: Design, outputs: Integers) -> Integers:
    """What each signal ends in, from its row of outputs: the last class, or the last event's."""
    if not design.events:
        return outputs[:, -1]
    ends: Integers = outputs[np.arange(len(outputs)), -1 - (outputs[:, ::-1] > 0).argmax(axis=1)]
    return ends


def tour(design: Design, rng: np.random.Generator) -> Integers:
    """One run through the signals that change the class most often, visiting each class in turn."""
    pool = pool_for(design, rng)
    classes = design.classify(np.concatenate(pool)).reshape(len(pool), -1)
    settled = classes[:, classes.shape[1] // 2 :]
    order = np.argsort(-np.count_nonzero(np.diff(settled), axis=1), kind="stable")
    ends = _ends(design, classes)[order]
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
    ends = _ends(design, np.array([design.classify(x) for x in pool]))
    if not np.ptp(ends):
        yield from pool[:pairs]
        return
    classes = rng.permutation(np.unique(ends))
    for end in np.resize(classes, pairs):
        sides = end, rng.choice(classes[classes != end])
        inside, outside = (pool[rng.choice(np.flatnonzero(ends == side))] for side in sides)
        for _ in range(max(word.bits for word in design.takes.words) + inside.size.bit_length()):
            middle = inside + outside + rng.integers(2, size=inside.shape) >> 1
            if _ends(design, design.classify(middle)[None]) == end:
                inside = middle
            else:
                outside = middle
        yield from (inside, outside)
