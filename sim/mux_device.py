"""The fault multiplexer netlist, under cocotb on Verilator, as a device."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from evolith.errors import ToolError
from evolith.hw.fault_muxes import TAPS, FaultMuxes
from evolith.model.device import DeviceOutputs
from evolith.model.netlist.faults import Faults, Flags
from evolith.model.port import Integers
from evolith.sim import verilator
from evolith.sim.harness import Harness, SimulatedDevice
from evolith.sim.script import REPLIES, REQUESTS
from evolith.tools import programs

TOP = "classifier_faults"


def build(muxes: FaultMuxes) -> Path:
    return verilator.build(muxes.verilog(TOP), TOP)


class MuxDevice(SimulatedDevice):
    """Made by `mux_device`."""

    def __init__(
        self,
        harness: Harness,
        muxes: FaultMuxes,
        requests: IO[str],
        replies: IO[str],
        bench: Future[None],
    ) -> None:
        super().__init__(harness)
        self._muxes, self._requests, self._replies, self._bench = muxes, requests, replies, bench
        self._words: dict[int, int] = {}
        self._renew({})

    def run(self, codes: Integers) -> DeviceOutputs:
        if self.harness.design.has_state:
            return self._replayed(codes)
        schedule, taps = self.harness.schedule, self.harness.netlist.taps
        last = len(schedule.beats) - 1
        clocks = dict(zip(TAPS, (last - 1, schedule.features_at), strict=True))
        reads = {"o__valid": last, "o__payload": last}
        reads |= {f"tap__{tap}": clock for tap, clock in clocks.items() if tap in taps}
        packed = np.packbits(self.harness.payloads(codes), axis=2, bitorder="little")[:, :, ::-1]
        examples = [[beat.tobytes().hex() for beat in frame] for frame in packed]
        return self._outputs(self._ask("run", examples, schedule.beats, reads), len(codes))

    def _replayed(self, run: Integers) -> DeviceOutputs:
        pace, taps = self.harness.pace, self.harness.netlist.taps
        delays = dict.fromkeys(("o__valid", "o__payload"), pace.latency)
        delays |= {f"tap__{tap}": pace.taps_at for tap in TAPS if tap in taps}
        payloads = [beat for (beat,) in self.harness.design.takes.to_hex(run)]
        return self._outputs(self._ask("replay", payloads, pace.period, delays), len(run))

    def _outputs(self, seen: dict[str, list[str]], rows: int) -> DeviceOutputs:
        def wires(port: str) -> Flags:
            digits = np.frombuffer("".join(seen.get(port, ())).encode(), np.uint8)
            highest_first: Flags = digits.reshape(rows, -1) == ord("1")
            return highest_first[:, ::-1]

        return self.harness.outputs(
            *map(wires, ("o__valid", "o__payload", "tap__votes", "tap__features"))
        )

    def _renew(self, faults: Faults) -> None:
        old, self._words = list(self._words), self._muxes.words(faults)
        self._ask("renew", old, list(self._words.items()))

    def _write(self, writes: list[tuple[int, int]]) -> None:
        self._ask("program", writes)

    def _ask(self, method: str, *arguments: Any) -> Any:
        print(json.dumps([method, arguments]), file=self._requests, flush=True)
        if not (reply := self._replies.readline()):
            self._bench.result()
            raise ToolError("the Verilator simulation ended early")
        return json.loads(reply)


@contextmanager
def mux_device(harness: Harness, muxes: FaultMuxes, simulator: Path) -> Iterator[MuxDevice]:
    """`simulator` is the build of `muxes`. It runs until the context ends."""
    with ExitStack() as stack:
        folder = stack.enter_context(programs.workspace())
        their_requests, requests = _named_pipe(folder / REQUESTS)
        replies, their_replies = _named_pipe(folder / REPLIES)

        def serve() -> None:
            try:
                verilator.run_bench(simulator, TOP, "evolith.sim.fault_bench", folder)
            finally:  # so that a waiting request ends too
                os.close(their_requests)
                os.close(their_replies)

        bench = stack.enter_context(programs.beside(serve))
        reader = stack.enter_context(os.fdopen(replies))
        yield MuxDevice(
            harness, muxes, stack.enter_context(os.fdopen(requests, "w")), reader, bench
        )
    bench.result()


def _named_pipe(path: Path) -> tuple[int, int]:
    """Its reading and its writing end, opened without waiting for another process."""
    os.mkfifo(path)
    reading = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(reading, True)
    return reading, os.open(path, os.O_WRONLY)
