"""Sets of examples as bits, 64 to a word."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import int64
from numba.extending import intrinsic
from numpy.typing import NDArray

Words = NDArray[np.uint64]
ALL = np.uint64(2**64 - 1)


def pack(members: NDArray[np.bool_]) -> Words:
    """Pack the last axis, whose length must be a multiple of 64."""
    return np.ascontiguousarray(np.packbits(members, axis=-1, bitorder="little")).view("<u8")


def _population_count(context: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, words: builder.ctpop(words[0])


# The processor's own instruction; for kernels only.
count_ones: Callable[[Any], int] = cast(Any, intrinsic(_population_count))
