"""Given inputs, one clock after another, through the simulator, with a waveform of every signal."""

import json
from collections.abc import Mapping, Sequence

from evolith.sim import verilator
from evolith.sim.script import OBSERVED, SCRIPT
from evolith.tools import programs


def play_clocks(
    verilog: str,
    top: str,
    clocks: Sequence[Mapping[str, int]],
    outputs: Sequence[str],
    *,
    start: Mapping[str, int],
    stops_clock: bool,
) -> tuple[list[dict[str, int]], bytes]:
    """The `outputs` before each rising edge, and the VCD file. A clock takes 10 ns.

    `start` sets bits of registers first, by names such as `stage0.count[2]`. With `stops_clock`,
    there is no edge while `idle` is high.
    """
    simulator = verilator.build(verilog, top, traces=True)
    script = {"clocks": clocks, "outputs": outputs, "start": start, "stops_clock": stops_clock}
    with programs.workspace() as folder:
        (folder / SCRIPT).write_text(json.dumps(script, default=dict))
        verilator.run_bench(simulator, top, "evolith.sim.clock_by_clock_bench", folder, "--trace")
        return json.loads((folder / OBSERVED).read_text()), (folder / "dump.vcd").read_bytes()
