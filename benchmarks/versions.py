"""Running and timing today's evolith and the first release, each with caches of its own."""

import compileall
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Timer
from typing import Self

from evolith.tools import programs

RELEASE = "16d2dc7"
_ROOT = Path(__file__).parents[1]
_PACKAGES = ("evolith", "evo", "hw", "sim", "synth", "boards")
# It prints the CPU time and the wall time of the call alone.
_CALL = """import resource, time
from evolith import {names}
def clocks():
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used), time.perf_counter()
start = clocks()
{call}
print(*(after - before for after, before in zip(clocks(), start)))"""


@dataclass(frozen=True)
class Timed:
    cpu_s: float
    wall_s: float
    problem: str = ""
    output: str = ""

    def seconds(self, wall: bool) -> float:
        return self.wall_s if wall else self.cpu_s

    def in_words(self, wall: bool) -> str:
        return self.problem or f"{self.seconds(wall):.3g} s{' of wall time' * wall}"


@dataclass(frozen=True)
class Version:
    source: Path
    folder: Path  # for its cache and its outputs
    inputs: Path
    limit_s: float | None

    @classmethod
    def both(cls, folder: Path, limit_s: float) -> tuple[Self, Self]:
        """Today's, and the release from this repository's history."""
        archive, source, inputs = folder / "release.tar", folder / "source", folder / "inputs"
        subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=_ROOT, check=True)
        shutil.unpack_archive(archive, source)
        inputs.mkdir()
        for package in _PACKAGES:
            for root in (_ROOT, source):
                compileall.compile_dir(root / package, quiet=2)
        today = cls(_ROOT, folder / "today", inputs, limit_s)
        return today, cls(source, folder / "release", inputs, limit_s)

    def time_command(self, command: str, before: str = "") -> Timed:
        """`before` is a command that is not timed, and whose results stay in the cache."""
        return self._warm(["-m", "evolith", *command.split()], before)

    def time_call(self, call: str, before: str = "") -> Timed:
        timed = self._warm(["-c", _CALL.format(names=_functions_in(call), call=call)], before)
        return timed if timed.problem else Timed(*map(float, timed.output.split()[-2:]))

    def value_of(self, call: str) -> float:
        self._afresh()
        done = self._run(["-c", f"from evolith import {_functions_in(call)}; print({call})"])
        if done.problem:
            sys.exit(f"{call} {done.problem}")
        return float(done.output)

    def make(self, command: str, output: str, folder: Path) -> None:
        """Run a command to its end, and move the file that it writes to `folder`."""
        unlimited = replace(self, limit_s=None)
        self._afresh()
        if problem := unlimited._run(["-m", "evolith", *command.split(), "-o", output]).problem:
            sys.exit(f"evolith {command}: {problem}")
        shutil.move(self.folder / "work" / output, folder)

    def _warm(self, arguments: list[str], before: str) -> Timed:
        """A run that compiled anything which later runs share is repeated."""
        for _ in range(2):
            self._afresh()
            if before and (first := self._run(["-m", "evolith", *before.split()])).problem:
                return first
            compiled, timed = self._compiled(), self._run(arguments)
            if timed.problem or self._compiled() == compiled:
                break
        return timed

    def _compiled(self) -> dict[Path, float]:
        kernels = (file for package in _PACKAGES for file in (self.source / package).rglob("*.nbc"))
        runtimes = self.folder.glob("cache/verilator-runtime/*/")
        return {path: path.stat().st_mtime for path in (*kernels, *runtimes)}

    def _afresh(self) -> None:
        for stale in (self.folder / "work", *self.folder.glob("cache/*")):
            if stale.name != "verilator-runtime":
                shutil.rmtree(stale, ignore_errors=True)
        shutil.copytree(self.inputs, self.folder / "work", symlinks=True)

    def _run(self, arguments: list[str]) -> Timed:
        own = {name.upper(): str(programs.require(name).path) for name in programs.OLDEST}
        own |= {"EVOLITH_CACHE": str(self.folder / "cache"), "NUMBA_CACHE_DIR": ""}
        own["PYTHONPATH"] = str(self.source)
        log, start = self.folder / "log", time.perf_counter()
        with log.open("w") as output, programs.process_group() as group:
            child = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=self.folder / "work",
                env=os.environ | own,
                stdout=output,
                stderr=output,
                process_group=group,
            )
            limit = Timer(self.limit_s, os.killpg, [group, signal.SIGKILL])
            limit.daemon = True
            limit.start()
            _, status, usage = os.wait4(child.pid, 0)
            limit.cancel()
        timed = Timed(usage.ru_utime + usage.ru_stime, time.perf_counter() - start)
        last = log.read_text().strip().rpartition("\n")[2]
        if self.limit_s and timed.wall_s >= self.limit_s:
            return replace(timed, problem=f"was unfinished after {self.limit_s:g} s")
        return replace(timed, problem=f"failed ({last})" if status else "", output=last)


def _functions_in(call: str) -> str:
    return ", ".join(set(re.findall(r"(?<![.\w])(\w+)\(", call)))
