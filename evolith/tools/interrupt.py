"""Ctrl-C during a search: the first winds it up with what it has, and the second abandons it.

The request is a file, so that workers see it too.
"""

import secrets
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from evolith.tools import stopping

Step = TypeVar("Step")

flag: ContextVar[Path | None] = ContextVar("flag", default=None)


def requested() -> bool:
    path = flag.get()
    return path is not None and path.exists()


def cut_short(steps: Iterable[Step], *, least: int) -> Iterator[Step]:
    """All the steps, or after Ctrl-C just the `least` that give something to go on with."""
    for done, step in enumerate(steps, 1):
        yield step
        if done >= least and requested():
            return


@contextmanager
def deferred() -> Iterator[None]:
    """Inside, the first Ctrl-C only sets `requested`, unless the caller handles it already."""
    if not _is_unclaimed():
        yield
        return
    path = Path(tempfile.gettempdir(), f"evolith-{secrets.token_hex(8)}")

    def request(*_: object) -> None:
        signal.signal(signal.SIGINT, before)
        path.touch()
        print("\nWinding up with the best so far. Ctrl-C again abandons it.", file=sys.stderr)

    token, before = flag.set(path), signal.getsignal(signal.SIGINT)
    stopping.ctrl_c_is_deferred.set()
    signal.signal(signal.SIGINT, request)
    try:
        yield
    finally:
        if signal.signal(signal.SIGINT, before) is request:  # none came
            stopping.ctrl_c_is_deferred.clear()
        flag.reset(token)
        path.unlink(missing_ok=True)


@contextmanager
def immediate() -> Iterator[None]:
    """Inside, the first Ctrl-C abandons the work, even where that asks for it to be `deferred`."""
    if not _is_unclaimed():
        yield
        return
    before: Any = signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, partial(before))  # the same, but claimed
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def held() -> Iterator[None]:
    """A signal that comes inside takes effect afterwards."""
    if threading.current_thread() is not threading.main_thread():  # no other is interrupted
        yield
        return
    came: list[int] = []
    before = {n: signal.signal(n, lambda number, _: came.append(number)) for n in stopping.SIGNALS}
    try:
        with stopping.indivisible:
            yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
        for number in came:
            signal.raise_signal(number)


def _is_unclaimed() -> bool:
    """Whether this thread may handle Ctrl-C, and nobody else does."""
    in_main = threading.current_thread() is threading.main_thread()
    defaults = signal.default_int_handler, stopping.unwind
    return in_main and signal.getsignal(signal.SIGINT) in defaults


@contextmanager
def shielded() -> Iterator[None]:
    """A process that a library starts inside does not hear the terminal's Ctrl-C."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
