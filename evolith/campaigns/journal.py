"""A ranking's finished batches are kept in the cache, so the same call goes on where it stopped."""

import pickle
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any, TypeVar

import joblib
from filelock import FileLock

from evolith.tools import cache, interrupt, progress
from evolith.tools.files import replacing
from evolith.tools.parallel import parallel_map

Batch = TypeVar("Batch")
Found = TypeVar("Found")


class RankingInterrupted(KeyboardInterrupt):
    """Ctrl-C ended a ranking of faults. `ranking` holds those that were tried."""

    def __init__(self, ranking: Any) -> None:
        super().__init__("the ranking was interrupted; the same call goes on where it stopped")
        self.ranking = ranking


def resumable_map(
    trials: Callable[[Batch], list[Found]],
    batches: Sequence[Batch],
    *,
    identity: object,
    jobs: int,
    local: bool = False,
) -> tuple[list[Found], bool]:
    """What the batches' trials find, in order, and whether Ctrl-C left any batch out.

    `identity` is all that `trials` depends on besides its batch: arrays, numbers and text.
    """
    key = joblib.hash(identity), pickle.dumps(batches)  # joblib is slow on long lists
    folder = cache.entry_path("rankings", version("evolith"), *key)
    folder.parent.mkdir(parents=True, exist_ok=True)
    done: dict[int, list[Found]] = {}

    def attempt(numbered: tuple[int, Batch]) -> tuple[int, list[Found] | None]:
        number, batch = numbered
        return number, None if interrupt.requested() else trials(batch)

    def keep(result: tuple[int, list[Found] | None]) -> None:
        number, found = result
        if found is not None:
            done[number] = found
            with replacing(folder / f"{number}.batch") as scratch:
                scratch.write_bytes(pickle.dumps(found))

    with FileLock(folder.with_suffix(".lock")), interrupt.deferred():
        for path in folder.glob("[0-9]*.batch"):
            with suppress(pickle.UnpicklingError, EOFError):  # a damaged one is tried again
                done[int(path.stem)] = pickle.loads(path.read_bytes())
        if done:
            progress.announce(f"Resuming: {len(done):,} of {len(batches):,} batches are done.")
        left = [each for each in enumerate(batches) if each[0] not in done]
        parallel_map(
            attempt, left, jobs=jobs, description="Trying each fault", local=local, keep=keep
        )
        is_cut_short = len(done) < len(batches)
        if is_cut_short and not done:
            raise KeyboardInterrupt
        if not is_cut_short:
            shutil.rmtree(folder, ignore_errors=True)
    return [each for number in sorted(done) for each in done[number]], is_cut_short
