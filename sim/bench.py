"""The cocotb bench for any classifier: a source, a sink and a protocol monitor."""

import json
import random
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from evolith.sim.script import OBSERVED, SCRIPT, Interruption, Observed, Phase

_PATIENCE = 1000  # clocks without a transfer, beyond the stated latency


class Bench:
    def __init__(self, dut: Any, latency: int, beats: int, ports: Collection[str]) -> None:
        self.dut, self.latency, self.beats = dut, latency, beats
        self.frame_error = dut.frame_error if "frame_error" in ports else None
        self.has_idle = "idle" in ports
        self.random = random.Random(0)
        self.stops_clock = False  # while the circuit says that it is idle

    async def settle(self) -> None:
        self.dut.clk.value = 0
        await Timer(1, "step")

    async def edge(self) -> None:
        self.dut.clk.value = not (self.stops_clock and self.dut.idle.value)
        await Timer(1, "step")

    async def pulse(self, signal: Any) -> None:
        signal.value = 1
        await self.settle()
        await self.edge()
        signal.value = 0

    async def write(self, address: int, value: int) -> None:
        self.dut.config__address.value = address
        self.dut.config__data.value = value
        await self.pulse(self.dut.config__write)
        self.dut.config__data.value = self.random.getrandbits(len(self.dut.config__data))

    async def interrupt(self, reset: Interruption) -> bool:
        """Whether no result stood at the output after a clock of reset."""
        for address, value in reset.writes:
            await self.write(address, value)
        dut, sent, is_silent, was_reset = self.dut, 0, True, False
        beats = [int(beat, 16) for beat in reset.frame]
        if reset.port:
            dut.config__address.value, dut.config__data.value = reset.port
        for clocks, rst, valid, ready, write in reset.drives:
            dut.rst.value, dut.i__valid.value, dut.o__ready.value = rst, valid, ready
            if reset.port:
                dut.config__write.value = write
            for _ in range(clocks):
                dut.i__payload.value = beats[sent % len(beats)]
                await self.settle()
                sent += valid and bool(dut.i__ready.value)
                # Without any latency, a result may come as soon as the reset has ended.
                is_silent &= not (was_reset and (rst or self.latency) and dut.o__valid.value)
                await self.edge()
                was_reset = rst
        dut.rst.value = dut.i__valid.value = 0
        if reset.port:
            dut.config__write.value = 0
        return is_silent

    async def stream(self, phase: Phase, *, lingers: bool) -> Observed:
        """If it `lingers`, then for long enough that a stray result would show."""
        dut, seen = self.dut, Observed()
        beats = [int(beat, 16) for frame in phase.frames for beat in frame]
        results = sum(len(frame) == self.beats for frame in phase.frames)
        longest_wait = self.latency + self.beats  # a short frame is filled up
        sent = clock = quiet = last_offered_at = 0
        offering, flagged, held = False, False, None
        while True:
            finished = sent == len(beats) and len(seen.outputs) == results
            if finished and (quiet > self.latency or not lingers):
                if lingers and self.stops_clock and not dut.idle.value:
                    seen.violation = "idle stays low after the last result"
                break
            if not offering:
                offering = sent < len(beats) and self.random.random() >= phase.idle
                noise = self.random.getrandbits(len(dut.i__payload))
                dut.i__payload.value = beats[sent] if offering else noise
                dut.i__valid.value = offering
                if offering and sent + 1 == len(phase.frames[0]):
                    last_offered_at = clock
            # A sink that stalls also jams once, to see that `idle` rises meanwhile.
            jams = phase.jams or (lingers and phase.stall > 0 and not seen.outputs)
            if jams:
                willing = quiet > longest_wait and (not self.has_idle or bool(dut.idle.value))
            else:
                willing = self.random.random() >= phase.stall
            dut.o__ready.value = ready = finished or willing
            await self.settle()

            result = int(dut.o__payload.value) if dut.o__valid.value else None
            if held is not None and result != held:
                seen.violation = f"result {len(seen.outputs)} changed while it waited for ready"
            elif result is not None and len(seen.outputs) == results:
                seen.violation = "a result came that no input asked for"
            elif quiet > _PATIENCE + longest_wait:
                seen.violation = f"the circuit hung after {len(seen.outputs)} results"
                if jams and held is not None:
                    seen.violation = "idle stays low while a result waits"
            if seen.violation:
                break

            if self.frame_error is not None and flagged != bool(self.frame_error.value):
                flagged = not flagged
                seen.frame_errors += [sent] * flagged
            held, quiet = None if ready else result, quiet + 1
            if offering and dut.i__ready.value:
                offering, sent, quiet = False, sent + 1, 0
            seen.refusals += offering and ready
            if result is not None and ready:
                if not seen.outputs:
                    seen.first_latency = clock - last_offered_at
                seen.outputs.append(result)
                quiet = 0
            await self.edge()
            clock += 1
        dut.i__valid.value = 0
        return seen


@cocotb.test()
async def follow_script(dut: Any) -> None:
    script = json.loads(Path(SCRIPT).read_text())
    for port, bits in script["ports"].items():
        if not hasattr(dut, port) or len(getattr(dut, port)) != bits:
            raise AssertionError(
                f"the Verilog has no port {port} of {bits} bits, as this design does"
            )
    bench = Bench(dut, script["latency"], script["beats"], script["ports"])
    await bench.pulse(dut.rst)
    observed: list[Observed] = []
    for fields in script["phases"]:
        bench.stops_clock = bench.has_idle and len(observed) % 2 == 1
        reset = fields.pop("reset")
        if reset and not await bench.interrupt(Interruption(**reset)):
            observed.append(Observed(violation="a result came during the reset"))
            break
        phase = Phase(**fields)
        if phase.restarts:
            await bench.pulse(dut.rst)
        for address, value in phase.writes:
            await bench.write(address, value)
        lingers = not reset or fields is script["phases"][-1]
        observed.append(await bench.stream(phase, lingers=lingers))
        if observed[-1].violation:
            break
    Path(OBSERVED).write_text(json.dumps([asdict(seen) for seen in observed]))
