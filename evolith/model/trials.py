"""Examples made from a design alone, on which a slightly wrong circuit is likely to show."""

import numpy as np

from evolith.model.design import Design
from evolith.model.port import Integers, Port

VARIED = 256  # examples


def varied(port: Port, rng: np.random.Generator) -> Integers:
    """Noise of every loudness and pitch, since features may put all white noise in one class."""

    def held(x: Integers) -> Integers:
        """Each example's samples, held for its own power of two, or for the whole frame."""
        if not port.samples:
            return x
        hold = 1 << rng.integers(port.samples.bit_length() + 1, size=(VARIED, 1, 1))
        return np.take_along_axis(x, np.arange(port.samples) // hold * hold, axis=2)

    x, centres = held(port.random(VARIED, rng)), port.random(VARIED, rng)
    centres[::2] = port.extremes().sum(axis=0) + 1 >> 1
    quieter = held(rng.integers(max(word.bits for word in port.words), size=x.shape))
    if port.samples:
        centres, quieter[::2] = centres[:, :, :1], quieter[::2, :1, :1]
    return centres + (x - centres >> quieter)


def close_calls(design: Design, pool: Integers, pairs: int, rng: np.random.Generator) -> Integers:
    """Neighbours on either side of a boundary between classes: a sum that is a little too high
    changes the class of one, and a sum that is a little too low that of the other."""
    port, classes = design.takes, design.classify(pool)
    starts = rng.integers(len(pool), size=pairs)
    if len(set(classes.tolist())) == 1:
        return pool[starts]
    ends = [rng.choice(np.flatnonzero(classes != classes[start])) for start in starts]
    inside, outside = pool[starts], pool[ends]
    # Mixing whole codes first finds boundaries at the edges too, where averaging would not look.
    mixes = inside[0].size.bit_length() + 2
    for step in range(mixes + max(word.bits for word in port.words)):
        coins = rng.integers(2, size=inside.shape)
        middle = np.where(coins, inside, outside) if step < mixes else inside + outside + coins >> 1
        same = design.classify(middle) == classes[starts]
        inside[same], outside[~same] = middle[same], middle[~same]
    return np.stack([inside, outside], axis=1).reshape(-1, *port.shape)
