"""Progress on standard error. Silent unless a caller asks for it with `shown`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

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
    Console(stderr=True).print(message, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar, and yield the function that advances it. Tasks inside it stay silent."""
    if not _visible.get():
        yield lambda steps: None
        return
    console = Console(stderr=True)
    columns = TextColumn("{task.description:<34}", markup=False), BarColumn(), TaskProgressColumn()
    bars = Progress(*columns, TimeElapsedColumn(), console=console, redirect_stdout=False)
    bar = bars.add_task(description, total=total)
    if not console.is_terminal:
        announce(f"{description} ...")
    with shown(False), bars if console.is_terminal else nullcontext():
        yield lambda steps: bars.advance(bar, steps)
        bars.update(bar, total=1, completed=1)
