"""Whether a column's values look like those of a counter, a clock or a marker."""

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Floats
from evolith.data.recordings.channel_roles import is_quantity
from evolith.data.recordings.sample_columns import Columns

FEWEST_ROWS = 20  # by which to judge them
_MOST_CODES = 64


def counts_rows(values: Floats) -> bool:
    """It may start again, as a byte does after 255, and skip the samples that were lost."""
    if len(values) < FEWEST_ROWS or np.mean(values[1:] > values[:-1]) < 0.9:
        return False
    return bool(np.mean(np.diff(values) == 1) >= 0.9)


def only_rises(values: Floats) -> bool:
    if len(values) < FEWEST_ROWS or np.mean(values[1:] < values[:-1]) > 1e-3:
        return False
    return bool(np.mean(values[1:] > values[:-1]) > 0.5)


def doubt(name: str, columns: Columns, same_keys: NDArray[np.bool_]) -> str:
    values = columns.values[name]
    changes = values[1:] != values[:-1]
    if not np.any(changes & same_keys) or np.isnan(np.fmax.reduce(values)):
        return "never changes by itself"
    count, rises = np.count_nonzero(changes), np.count_nonzero(values[1:] > values[:-1])
    if count >= FEWEST_ROWS and rises > 0.9 * count:  # packets or ticks, which may wrap around
        # Those are whole numbers. Without a header, a sawtooth may be each take's own time.
        is_sawtooth = columns.named and count - rises > 1 and np.any(values % 1 > 0)
        return "" if is_sawtooth or is_quantity(name) else "looks like a counter"
    if count > len(values) / 10 or len(values) < FEWEST_ROWS:
        return ""
    # A few codes, each held for long. A heart rate is held too, but does not count from 0 or 1.
    held = values[np.append(True, changes)]
    codes = np.unique(held)
    if count >= FEWEST_ROWS and len(codes) > 3 and np.all(abs(np.diff(held)) == 1):
        return ""  # a coarse wave, which passes through every level where codes would jump
    are_codes = (
        len(codes) <= _MOST_CODES and np.all(codes == np.rint(codes)) and -1 <= codes[0] <= 1
    )
    return "looks like a marker" if are_codes else ""
