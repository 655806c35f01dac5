"""Finding and running Verilator and Yosys."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import cache as memoize
from pathlib import Path
from threading import Event
from typing import TypeVar

from evolith.errors import TimeLimitError, ToolError
from evolith.tools import install
from evolith.tools.files import is_plain

Result = TypeVar("Result")

# cocotb 2.1 needs this Verilator, and does not check.
OLDEST = {"verilator": "5.036", "yosys": "0.50"}
_group: ContextVar[int | None] = ContextVar("group", default=None)
_is_over: ContextVar[Event | None] = ContextVar("is_over", default=None)


@dataclass(frozen=True)
class Program:
    name: str
    path: Path
    version: str
    origin: str

    @property
    def environment(self) -> dict[str, str]:
        return _environment(self.path, self.origin)

    def run(self, *arguments: str | Path, cwd: Path) -> str:
        return run([self.path, *arguments], cwd=cwd, environment=self.environment)


def require(name: str) -> Program:
    """The program to use, installing the pinned build if there is no other."""
    if program := locate(name):
        return program
    if not install.downloads_allowed():
        raise ToolError(
            f"{name} {OLDEST[name]} or later is not on PATH and EVOLITH_OFFLINE forbids "
            f"installing it; set {name.upper()} to its path"
        )
    return _probe(name, install.install() / "bin" / name, "cache")


def locate(name: str) -> Program | None:
    """The one that the environment names, else a new enough one on PATH, else the cached one."""
    variable = name.upper()
    if named := os.environ.get(variable):
        path = shutil.which(named)
        if path is None:
            raise ToolError(f"{variable} names {named}, which is not a program")
        return _probe(name, Path(path).absolute(), variable)
    if path := shutil.which(name):
        try:
            return _probe(name, Path(path).absolute(), "PATH")
        except ToolError:
            pass  # too old or broken: the pinned build takes over
    if install.is_installed():
        return _probe(name, install.prefix() / "bin" / name, "cache")
    return None


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path,
    environment: Mapping[str, str],
    limit_s: float | None = None,
) -> str:
    """Run a command to its end and return all that it printed."""
    name = Path(command[0]).name
    try:
        with nullcontext(_group.get()) if _group.get() else process_group() as group:
            done = subprocess.run(
                command,
                cwd=cwd,
                env={**environment, "TMPDIR": _plain_temporary_folder()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                process_group=group,
                timeout=limit_s,
            )
    except subprocess.TimeoutExpired as error:
        raise TimeLimitError(f"{name} took more than {limit_s:.0f} s") from error
    except OSError as error:
        raise ToolError(f"cannot run {name}: {error.strerror}") from error
    if done.returncode:
        lines = done.stdout.strip().splitlines() or [f"exit status {done.returncode}"]
        cause = next((line for line in lines if re.search(r"(?i)\berror\b", line)), lines[-1])
        raise ToolError(f"{name} failed: {cause.strip()}")
    return done.stdout


@contextmanager
def process_group() -> Iterator[int]:
    """A group in which no process outlives the block, even if we are killed.

    Its leader waits for our end of a pipe to close, and then kills them all.
    """
    leader = ["/bin/sh", "-c", "trap '' TERM; read _; kill -KILL 0"]
    with subprocess.Popen(leader, stdin=subprocess.PIPE, process_group=0) as guard:
        yield guard.pid


@contextmanager
def beside(work: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Do `work` in a thread during the block. If that is abandoned, its programs are killed."""
    with ThreadPoolExecutor(1) as thread, process_group() as group:
        context, is_over = copy_context(), Event()
        context.run(_group.set, group)
        context.run(_is_over.set, is_over)
        result = thread.submit(context.run, work)
        try:
            yield result
            wait([result])
        finally:
            is_over.set()


def is_abandoned() -> bool:
    """For work `beside` a block that computes for long in Python, which nothing else can stop."""
    return (is_over := _is_over.get()) is not None and is_over.is_set()


@contextmanager
def workspace() -> Iterator[Path]:
    """An empty folder with a plain path, to run a tool in."""
    with tempfile.TemporaryDirectory(prefix="evolith-", dir=_plain_temporary_folder()) as folder:
        yield Path(folder)


def _plain_temporary_folder() -> str:
    folder = os.path.realpath(tempfile.gettempdir())
    return folder if is_plain(folder) else "/tmp"


@memoize
def _probe(name: str, path: Path, origin: str) -> Program:
    banner = run([path, "--version"], cwd=path.parent, environment=_environment(path, origin))
    found = re.search(rf"(?i){name} (\d+\.\d+)", banner)
    if not found:
        raise ToolError(f"{path} ({origin}) is not {name}")
    if _numbers(found[1]) < _numbers(OLDEST[name]):
        raise ToolError(f"{path} ({origin}) is {name} {found[1]}; {OLDEST[name]} is the oldest")
    return Program(name, path, found[1], origin)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _environment(program: Path, origin: str) -> dict[str, str]:
    # A conda prefix brings its compiler, and a Python that must not shadow the running one.
    folders = [Path(sys.executable).parent, program.parent, os.environ.get("PATH", os.defpath)]
    # These belong to the caller's own Verilator, cocotb or make, and would redirect ours.
    foreign: tuple[str, ...] = ("COCOTB_", "GPI_", "PYGPI_", "MAKEFLAGS", "MFLAGS")
    if origin == "cache":
        foreign += ("VERILATOR_",)
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(foreign)}
    return inherited | {"PATH": os.pathsep.join(map(str, folders))}
