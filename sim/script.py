"""What the cocotb bench is told to do, and what it reports. It judges nothing itself."""

import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from evolith.sim import verilator

SCRIPT, OBSERVED = "script.json", "observed.json"
REQUESTS, REPLIES = "requests", "replies"  # the fault bench's pipes


@dataclass(frozen=True, kw_only=True)
class Phase:
    """Write registers, perhaps reset, then stream frames of payloads, which are in hex."""

    frames: list[list[str]]
    writes: list[tuple[int, int]] = field(default_factory=list)
    idle: float = 0.0  # the chance that the source pauses before a beat
    stall: float = 0.0  # the chance that the sink is not ready
    reset_after: int | None = None  # clocks, during which `lost` is offered over and over
    lost: list[str] = field(default_factory=list)
    blocked: bool = False  # the sink is not ready until the reset, at which the source gives up


@dataclass(kw_only=True)
class Observed:
    outputs: list[int] = field(default_factory=list)
    first_latency: int | None = None
    violation: str | None = None  # of the stream protocol


def play(
    simulator: Path, top: str, phases: list[Phase], *, latency: int, ports: dict[str, int]
) -> list[Observed]:
    """Run the phases on a simulator, after one reset. It stops at the first violation.

    `ports` are the widths that the circuit must have.
    """
    with tempfile.TemporaryDirectory(prefix="evolith-") as name:
        folder = Path(name)
        script = {"latency": latency, "ports": ports, "phases": list(map(vars, phases))}
        (folder / SCRIPT).write_text(json.dumps(script))
        verilator.run_bench(simulator, top, "evolith.sim.bench", folder)
        return [Observed(**seen) for seen in json.loads((folder / OBSERVED).read_text())]
