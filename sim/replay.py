"""Long runs through a streaming design's Verilog, with no Python between one clock and the next."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from evolith.hw.testbench import TEMPLATES
from evolith.hw.verilog import Rtl
from evolith.model.port import Integers, Port
from evolith.sim import verilator
from evolith.tools import programs

_SAMPLES, _RESULTS = "samples.bin", "results.txt"
_PATIENCE = 1000  # clocks in which no sample is taken, beyond two decisions
_BLOCK_SAMPLES = 2**16  # whose wires are spelt out at once


class Replay:
    """Builds a simulator once, for any number of calls to `results`.

    `ports` are the widths of the module's. With `stalls`, the source and the sink pause at random.
    """

    def __init__(
        self, takes: Port, ports: Mapping[str, int], rtl: Rtl, *, stalls: bool = False
    ) -> None:
        self.port, self.top = takes, f"{rtl.name}__replay"
        player = TEMPLATES.get_template("replay.v.jinja").render(
            name=rtl.name,
            bits=ports,
            stalls=stalls,
            sample_bytes=-(-self.port.payload_bits // 8),
            patience=_PATIENCE + 2 * rtl.longest_latency,
            samples_file=_SAMPLES,
            results_file=_RESULTS,
        )
        self.simulator = verilator.build(f"{rtl.verilog}\n{player}", self.top)

    def results(self, runs: Sequence[Integers]) -> Integers:
        """Those of all runs end to end, each run from reset. They stop where the circuit hangs."""
        with programs.workspace() as folder:
            self._write(runs, folder / _SAMPLES)
            verilator.run_bench(self.simulator, self.top, "evolith.sim.replay_bench", folder)
            return np.fromfile(folder / _RESULTS, np.int64, sep="\n")

    def _write(self, runs: Sequence[Integers], path: Path) -> None:
        with path.open("wb") as file:
            for run in runs:
                file.write(len(run).to_bytes(4))
                for first in range(0, len(run), _BLOCK_SAMPLES):
                    wires = self.port.to_bits(run[first : first + _BLOCK_SAMPLES])[:, 0]
                    file.write(np.packbits(wires, axis=1, bitorder="little")[:, ::-1].tobytes())
