"""Where windows lie, if nothing says so but the samples that they share."""

import math

import numpy as np

from evolith.data.dataset import Floats

_PROBES = 64  # windows that are searched for an overlap at every shift
_HEAD = 8  # samples by which a window is looked up


def apparent_starts(x: Floats, hop: float | None) -> Floats:
    """In samples. Windows that overlap are pieced together, even if they were shuffled. Others
    keep their order, `hop` apart if that is known."""
    count, length = len(x), x.shape[2] if x.ndim == 3 else 1
    in_order = np.arange(count, dtype=np.float64) * (hop or length)
    head = min(_HEAD, length // 4)
    if head < 2:
        return in_order
    by_head = {w[:, :head].tobytes(): n for n, w in enumerate(x) if np.ptp(w[:, :head], 1).any()}

    def follower(index: int, step: int) -> tuple[int, int] | None:
        """The nearest window that starts inside this one, and by how much later."""
        for shift in range(step, length - head + 1, step):
            other = by_head.get(x[index, :, shift : shift + head].tobytes(), index)
            if other != index and np.array_equal(x[index, :, shift:], x[other, :, :-shift]):
                return other, shift
        return None

    probes = np.unique(np.linspace(0, count - 1, _PROBES).astype(int)).tolist()
    links = {index: link for index in probes if (link := follower(index, 1))}
    if not links:
        return in_order
    shifts = [shift for _, shift in links.values()]
    if np.mean([other == index + 1 for index, (other, _) in links.items()]) >= 0.5:
        return np.arange(count, dtype=np.float64) * (hop or int(np.bincount(shifts).argmax()))
    step = math.gcd(*shifts)
    return _chained([follower(index, step) for index in range(count)], 2 * length)


def _chained(followers: list[tuple[int, int] | None], apart: int) -> Floats:
    """Each chain of windows after the one before."""
    starts, place = np.full(len(followers), np.nan), 0
    followed = {link[0] for link in followers if link}
    for first in sorted(range(len(followers)), key=followed.__contains__):
        link: tuple[int, int] | None = first, apart
        while link and np.isnan(starts[link[0]]):
            place += link[1]
            starts[link[0]], link = place, followers[link[0]]
    return starts
