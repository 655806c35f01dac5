"""The user's cache: folders that are built once and shared between runs."""

import hashlib
import os
import pickle
import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from platformdirs import user_cache_path

from evolith.tools.files import encoded

Result = TypeVar("Result")

_SEAL = ".seal"


def cache_root() -> Path:
    return Path(os.environ.get("EVOLITH_CACHE") or user_cache_path("evolith")).resolve()


def entry_path(kind: str, *key: str | bytes) -> Path:
    digest = hashlib.sha256()
    for part in key:
        digest.update(hashlib.sha256(encoded(part)).digest())
    return cache_root() / kind / digest.hexdigest()[:20]


def is_complete(entry: Path, needs: Sequence[str] = ()) -> bool:
    """`needs` are files below the top level, which the seal does not cover."""
    seal = entry / _SEAL
    is_there = all((entry / name).is_file() for name in (_SEAL, *needs))
    return is_there and seal.read_bytes() == _checksum(entry)


def ensure(entry: Path, build: Callable[[Path], object], needs: Sequence[str] = ()) -> Path:
    """Return `entry`, first calling `build` on an empty folder if it is missing or damaged.

    The folder gets its name only when complete, and a concurrent run waits for it.
    """
    if is_complete(entry, needs):
        return entry
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if not is_complete(entry, needs):
            staging = entry.with_suffix(".partial")
            for stale in (staging, entry):
                shutil.rmtree(stale, ignore_errors=True)
            staging.mkdir()
            try:
                build(staging)
                (staging / _SEAL).write_bytes(_checksum(staging))
                staging.rename(entry)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    return entry


def remembered(kind: str, key: Iterable[str | bytes], work: Callable[[], Result]) -> Result:
    """What `work` returned for this key before, unless evolith's code has changed since."""
    entry = entry_path(kind, _code_digest(), *key)
    ensure(entry, lambda folder: (folder / "result").write_bytes(pickle.dumps(work())))
    result: Result = pickle.loads((entry / "result").read_bytes())
    return result


@cache
def _code_digest() -> bytes:
    """With the version of NumPy, which need not read another's arrays."""
    import numpy as np

    digest = hashlib.sha256(np.__version__.encode())
    for folder, inner, files in os.walk(Path(__file__).parents[1], followlinks=True):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for name in sorted(files):
            digest.update(Path(folder, name).read_bytes())
    return digest.digest()


def _checksum(folder: Path) -> bytes:
    """Covers the top level only, so that checking an installed toolchain stays instant."""
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.name != _SEAL:
            digest.update(path.name.encode() + (path.read_bytes() if path.is_file() else b""))
    return digest.hexdigest().encode()
