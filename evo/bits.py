"""Small tools for kernels: words of 64 bits as sets of examples, random draws, and sums."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import int64, njit, void
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Words = NDArray[np.uint64]
ALL = np.uint64(2**64 - 1)
Function = TypeVar("Function")
# For a kernel that may add or multiply in any order, and so several numbers at once.
summing: Callable[[Function], Function] = cast(Any, njit)(
    cache=True, error_model="numpy", fastmath={"reassoc"}
)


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


def _pair_sum(context: Any, sums: Any, place: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        given = zip(cgutils.unpack_tuple(builder, arguments[1]), place, strict=True)
        indices = [context.cast(builder, index, kind, int64) for index, kind in given]
        array = context.make_array(sums)(context, builder, arguments[0])
        start = cgutils.get_item_pointer(
            context, builder, sums, array, [*indices, cgutils.intp_t(0)]
        )
        pair = ir.Constant(ir.VectorType(ir.DoubleType(), 2), ir.Undefined)
        for lane, value in enumerate(arguments[2:]):
            pair = builder.insert_element(pair, value, cgutils.int32_t(lane))
        address = builder.bitcast(start, pair.type.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=8), pair), address, align=8)

    return void(sums, place, first, second), build


# `sums[place] += first, second` in one instruction, which halves the time of a histogram.
add_pair: Callable[..., None] = cast(Any, intrinsic(_pair_sum))
