"""Changing the number of rows of a trained array: the paper's three schemes, and ours."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from evolith.model.port import Integers
from evolith.model.stages.fur import Fur, Row, Unit
from evolith.model.stages.fur_switched import silent_row

Scheme = Literal["random", "best", "worst", "joint"]
SCHEMES: tuple[Scheme, ...] = get_args(Scheme)
Fired = NDArray[np.bool_]  # examples × classes × rows

_RESTARTS = 16
_WEIGHT_STEPS = 64  # weights are integers, so that every machine breaks ties alike


def penalties(fired: Fired, y: Integers) -> Integers:
    """Classes × rows. A row that errs is charged the number of rows of its class that err too.

    It errs by firing for another class, or by staying silent for its own.
    """
    wrong = fired != (y[:, None] == np.arange(fired.shape[1]))[:, :, None]
    counters: Integers = np.einsum("ecr,ec->cr", wrong, wrong.sum(axis=2))
    return counters


def resized(
    fur: Fur,
    rows: int,
    scheme: Scheme,
    x: Integers,
    y: Integers,
    rng: np.random.Generator,
    weights: NDArray[np.float64] | None = None,
) -> Fur:
    """`fur` with `rows` rows a class. Those that stay keep their order, and new ones follow.

    `weights` say how much an example of each class counts for the joint scheme.
    """
    fired = fur.fired(x)
    counters = penalties(fired, y)
    if rows >= fur.rows:
        return fur.replace(
            categories=[
                [*own, *(_new_row(fur, own, scheme, counter, rng) for _ in range(rows - fur.rows))]
                for own, counter in zip(fur.categories, counters, strict=True)
            ]
        )
    rank = {"random": rng.random(counters.shape), "best": -counters}.get(scheme, counters)
    kept = np.argsort(rank, axis=1, kind="stable")[:, :rows]
    if scheme == "joint":
        shares = np.ones(fur.classes) if weights is None else weights / weights.min()
        steps = np.rint(_WEIGHT_STEPS * shares[y]).astype(np.int64)
        others = [rng.random(counters.shape).argsort(axis=1)[:, :rows] for _ in range(_RESTARTS)]
        climbed = (_swapped(start, fired, y, steps) for start in (kept, *others))
        _, kept = max(climbed, key=lambda found: found[0])
    return fur.replace(
        categories=[
            [own[row] for row in sorted(chosen)]
            for own, chosen in zip(fur.categories, kept, strict=True)
        ]
    )


def _new_row(
    fur: Fur, own: tuple[Row, ...], scheme: Scheme, counters: Integers, rng: np.random.Generator
) -> Row:
    if scheme == "joint":
        return silent_row(fur)
    if scheme == "random":
        lows, highs = (0, fur.word.low, 0), ((1 << fur.select_bits) - 1, fur.word.high, 1)
        return tuple(map(Unit._make, rng.integers(lows, np.add(highs, 1), (fur.units, 3)).tolist()))
    return own[counters.argmin() if scheme == "best" else counters.argmax()]


def _swapped(
    start: Integers, fired: Fired, y: Integers, weights: Integers
) -> tuple[tuple[int, int], Integers]:
    """Swap kept rows for dropped ones while the vote gains. Gives the merit, and the rows."""
    kept = start.copy()
    votes = np.take_along_axis(fired, kept[None], axis=2).sum(axis=2)
    improved = True
    while improved:
        improved = False
        for category, slot in np.ndindex(*kept.shape):
            own, held = fired[:, category], kept[category, slot]
            votes[:, category] -= own[:, held]
            without = _merits(votes, y)
            votes[:, category] += 1
            change = (_merits(votes, y) - without) * weights
            (moved,) = np.nonzero(change.any(axis=0))
            right, lead = change[:, moved] @ own[moved]
            free = np.setdiff1d(np.arange(len(right)), kept[category]).tolist()
            best = max([held, *free], key=lambda row: (right[row], lead[row]))
            votes[:, category] += own[:, best].astype(np.int64) - 1
            kept[category, slot], improved = best, improved or best != held
    right, lead = _merits(votes, y) @ weights
    return (int(right), int(lead)), kept


def _merits(votes: Integers, y: Integers) -> Integers:
    """For each example: whether it is decided right, and its class's lead, up to two votes."""
    examples, rivals = np.arange(len(y)), votes.copy()
    rivals[examples, y] = -1
    lead = votes[examples, y] - rivals.max(axis=1)
    return np.stack([votes.argmax(axis=1) == y, lead.clip(-2, 2)])
