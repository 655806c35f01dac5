"""Words of 64 bits for kernels: sets of examples, and random draws."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import int64, njit
from numba.extending import intrinsic
from numpy.typing import NDArray

Words = NDArray[np.uint64]
ALL = np.uint64(2**64 - 1)


def pack(members: NDArray[np.bool_]) -> Words:
    """Pack the last axis, whose length must be a multiple of 64."""
    return np.ascontiguousarray(np.packbits(members, axis=-1, bitorder="little")).view("<u8")


@njit(cache=True)
def copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    """A slice assignment is ten times slower, and takes seconds to compile."""
    for index in range(len(source)):
        target[index] = source[index]


@njit(cache=True)
def splitmix(state: Words, draws: Words) -> None:
    """Fill `draws` from SplitMix64 (Steele, Lea and Flood), advancing the one word of `state`."""
    position = state[0]
    for index in range(len(draws)):
        position += np.uint64(0x9E3779B97F4A7C15)
        mixed = (position ^ position >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        draws[index] = mixed ^ mixed >> np.uint64(31)
    state[0] = position


def _population_count(context: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, words: builder.ctpop(words[0])


# The processor's own instruction; for kernels only.
count_ones: Callable[[Any], int] = cast(Any, intrinsic(_population_count))
