"""What the cocotb bench is told to do, and what it reports. It judges nothing itself."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from evolith.sim import verilator
from evolith.tools import programs

SCRIPT, OBSERVED = "script.json", "observed.json"
REQUESTS, REPLIES = "requests", "replies"  # the fault bench's pipes


@dataclass(frozen=True, kw_only=True)
class Interruption:
    """Write registers, offer a frame over and over, and reset."""

    writes: list[tuple[int, int]]
    frame: list[str]
    drives: list[tuple[int, bool, bool, bool, bool]]  # clocks, then rst, valid, ready and write
    port: tuple[int, int] | None  # the address and data on the write port meanwhile


@dataclass(frozen=True, kw_only=True)
class Phase:
    """Perhaps reset, write registers, then stream frames of payloads, which are in hex."""

    frames: list[list[str]]
    writes: list[tuple[int, int]] = field(default_factory=list)
    idle: float = 0.0  # the chance that the source pauses before a beat
    stall: float = 0.0  # the chance that the sink is not ready
    jams: bool = False  # the sink is ready only once everything has come to a stop
    restarts: bool = False  # with a plain reset, which begins a streaming design's run
    reset: Interruption | None = None


@dataclass(kw_only=True)
class Observed:
    outputs: list[int] = field(default_factory=list)
    first_latency: int | None = None
    refusals: int = 0  # clocks in which a beat had to wait though the sink was ready
    frame_errors: list[int] = field(default_factory=list)  # the beats sent when each one rose
    violation: str | None = None  # of the stream protocol


def play(
    simulator: Path,
    top: str,
    phases: list[Phase],
    *,
    latency: int,
    beats: int,
    ports: dict[str, int],
) -> list[Observed]:
    """Run the phases on a simulator, after one reset. It stops at the first violation.

    `ports` are the widths that the circuit must have. Only a frame of `beats` gives a result.
    """
    with programs.workspace() as folder:
        script = {"latency": latency, "beats": beats, "ports": ports, "phases": phases}
        (folder / SCRIPT).write_text(json.dumps(script, default=vars))
        verilator.run_bench(simulator, top, "evolith.sim.bench", folder)
        return [Observed(**seen) for seen in json.loads((folder / OBSERVED).read_text())]
