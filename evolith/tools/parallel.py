"""The one way to run independent work: joblib on this machine, or Dask inside `cluster`."""

import logging
import multiprocessing.resource_tracker
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from warnings import catch_warnings, filterwarnings

from joblib import Parallel, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import get_active_backend

from evolith.errors import InputError, ToolError
from evolith.tools import interrupt, progress
from evolith.tools.extras import require
from evolith.tools.quiet import quiet

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_S = 10
_client: ContextVar[Any] = ContextVar("client", default=None)
_one_at_a_time = threading.Lock()


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int,
    description: str,
    local: bool = False,
    keep: Callable[[Result], None] = lambda _: None,
) -> list[Result]:
    """Results in the order of `items`. Each item must carry its own seed.

    Work that is `local` needs this machine's files or devices, so no cluster gets it. `keep` is
    called here with each result as it comes.
    """
    results, client = {}, _client.get()
    if client and local:
        progress.announce(f"{description} needs this machine's files, so it stays here.")
    with progress.task(description, len(items)) as advance, _using(None if local else client):
        for number, result in as_finished(function, enumerate(items), jobs=min(jobs, len(items))):
            results[number] = result
            keep(result)
            advance(1)
    return [results[number] for number in range(len(items))]


def as_finished(
    function: Callable[[Item], Result], numbered: Iterable[tuple[int, Item]], *, jobs: int
) -> Iterator[tuple[int, Result]]:
    """Each item's number and result, as it ends. Only a few items are drawn ahead.

    Workers are processes of our own, whatever backend the caller has set for joblib.
    """
    if client := _client.get():
        yield from _on_cluster(client, function, iter(numbered))
        return
    flag = interrupt.flag.get()
    if jobs <= 1 or _in_a_worker():
        yield from (_numbered(function, *each, flag) for each in numbered)
        return
    workers = Parallel(
        n_jobs=jobs,
        backend="loky",
        prefer=None,
        require=None,
        return_as="generator_unordered",
        batch_size=1,
        initializer=_serve,
        initargs=(os.getpid(),),
    )
    multiprocessing.resource_tracker.ensure_running()  # starting it later would lift the shield
    try:
        with interrupt.shielded():  # or a worker that is still starting would print a traceback
            results = workers(delayed(_numbered)(function, *each, flag) for each in numbered)
        yield from results
    except TerminatedWorkerError as error:
        if interrupt.requested():  # it came while a worker was starting
            raise KeyboardInterrupt from error
        raise ToolError("a worker was killed; if memory ran out, use fewer --jobs") from error


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside, independent work goes to the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    if not address.strip():  # as from a shell variable that is not set
        raise InputError("--cluster: the address is empty")
    distributed = require("distributed", "cluster", "dask[distributed]")
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster: no Dask scheduler answers at {address} ({error})") from error
    with _silenced("distributed.client"), closing(client), _using(client):
        try:
            _check_version(client.run_on_scheduler(partial(version, "evolith")), "the scheduler")
        except PackageNotFoundError as error:
            raise ToolError("--cluster: the scheduler needs evolith installed too") from error
        if not client.nthreads():
            progress.announce(f"Waiting for a worker to join {address} ...")
        yield


@contextmanager
def _using(client: Any) -> Iterator[None]:
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)


@contextmanager
def _silenced(name: str) -> Iterator[None]:
    """Dask logs a traceback for a failure that we report in a line."""
    logger, errors_out = logging.getLogger(name), lambda record: record.levelno < logging.ERROR
    logger.addFilter(errors_out)
    try:
        yield
    finally:
        logger.removeFilter(errors_out)


def _check_version(found: str, where: str) -> None:
    """Another release could give other results, and nothing else would show it."""
    if found != (own := version("evolith")):
        raise ToolError(f"--cluster: {where} has evolith {found}, and this is {own}")


def _in_a_worker() -> bool:
    """The caller's own workers fill the cores already, and some may not have children."""
    backend, _ = get_active_backend(prefer=None, require=None)
    return bool(backend.nesting_level) or multiprocessing.current_process().daemon


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends with it, even if that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@quiet()
def _numbered(
    function: Callable[[Item], Result], number: int, item: Item, flag: Path | None = None
) -> tuple[int, Result]:
    interrupt.flag.set(flag)
    return number, function(item)


class _Call:
    """Opaque to Dask, which would otherwise look into the item's lists and tuples."""

    def __init__(self, function: Callable[[Any], Any], number: int, item: Any) -> None:
        self.arguments = function, number, item

    def __call__(self) -> tuple[str, tuple[int, Any]]:
        with _one_at_a_time:  # a run's limit on BLAS threads holds for its whole process
            return version("evolith"), _numbered(*self.arguments)


def _on_cluster(
    client: Any, function: Callable[[Item], Result], numbered: Iterator[tuple[int, Item]]
) -> Iterator[tuple[int, Result]]:
    """Each task carries its data, so the scheduler can repeat it when a worker is lost."""
    distributed = require("distributed", "cluster")
    pending = distributed.as_completed(loop=client.loop)
    try:
        while True:
            room = 2 * max(len(client.nthreads()), 2) - pending.count()
            with catch_warnings():
                filterwarnings("ignore", "Sending large graph")
                for each in islice(numbered, max(room, 0)):
                    pending.add(client.submit(_Call(function, *each), pure=False))
            if pending.is_empty():
                return
            found, result = next(pending).result()
            _check_version(found, "a worker")
            yield result
    except distributed.KilledWorker as error:
        raise ToolError("one task killed several workers; they may need more memory") from error
    except (CancelledError, distributed.comm.CommClosedError) as error:
        raise ToolError("the connection to the Dask scheduler was lost") from error
