"""Progress on standard error. Silent unless a caller asks for it with `shown`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from threading import Event, Thread
from time import monotonic

_FIRST_LINE_S: float = 10
_FIRST_SIGN_S: float = 30
_visible = ContextVar("visible", default=False)


@contextmanager
def shown(visible: bool = True) -> Iterator[None]:
    token = _visible.set(visible)
    try:
        yield
    finally:
        _visible.reset(token)


def announce(message: str) -> None:
    """Say something that the user must see, whether or not progress is shown."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar, and yield the function that advances it. Tasks inside it stay silent."""
    if not _visible.get():
        yield lambda steps: None
        return
    from rich.console import Console  # only work that is long enough to show pays for it

    console = Console(stderr=True)
    if not console.is_terminal:
        announce(f"{description} ...")
        with shown(False), nullcontext() if total else _signs_of_life(description):
            yield _in_lines(description, total)
        return
    from rich import progress as rich

    name = rich.TextColumn("{task.description:<34}", markup=False)
    columns = name, rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeElapsedColumn()
    left = [rich.TimeRemainingColumn()] if total else []
    with (
        shown(False),
        rich.Progress(*columns, *left, console=console, redirect_stdout=False) as bars,
    ):
        bar = bars.add_task(description, total=total)
        yield lambda steps: bars.advance(bar, steps)
        bars.update(bar, total=1, completed=1)


@contextmanager
def _signs_of_life(description: str) -> Iterator[None]:
    """For a pipe or a log, while a tool works that cannot say how far it is."""
    is_over = Event()

    def tell() -> None:
        spent_s = 0.0
        while not is_over.wait(wait_s := max(_FIRST_SIGN_S, spent_s / 2)):
            spent_s += wait_s
            announce(f"{description}, {timedelta(seconds=round(spent_s))} so far ...")

    Thread(target=tell, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()


def _in_lines(description: str, total: int | None) -> Callable[[int], None]:
    """For a pipe or a log: a line now and then, and fewer the longer the work takes.

    The pace is taken from the first step on, since that one includes compiling and starting up.
    """
    started, done, due_s = monotonic(), 0, _FIRST_LINE_S
    first_steps, first_s = 0, 0.0

    def advance(steps: int) -> None:
        nonlocal done, due_s, first_steps, first_s
        done, spent_s = done + steps, monotonic() - started
        if not first_steps:
            first_steps, first_s, due_s = done, spent_s, max(due_s, spent_s + _FIRST_LINE_S / 2)
        if total and first_steps < done < total and spent_s >= due_s:
            left_s = (spent_s - first_s) * (total - done) / (done - first_steps)
            left = timedelta(seconds=round(left_s))
            announce(f"{description}: {100 * done // total} % done, about {left} left")
            due_s = spent_s + max(_FIRST_LINE_S, spent_s / 4)

    return advance
