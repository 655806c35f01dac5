"""The cocotb bench for the fault multiplexer netlist. It serves one request a line, until EOF."""

import json
from pathlib import Path
from typing import Any

import cocotb

from evolith.sim.bench import Bench
from evolith.sim.script import REPLIES, REQUESTS


class FaultBench(Bench):
    async def tick(self) -> None:
        await self.settle()
        await self.edge()

    async def load_faults(self, words: list[list[int]]) -> None:
        for address, word in words:
            self.dut.fault__address.value, self.dut.fault__data.value = address, word
            await self.pulse(self.dut.fault__write)

    async def renew(self, old: list[int], new: list[list[int]]) -> None:
        await self.load_faults([[address, 0] for address in old])
        await self.pulse(self.dut.rst)
        await self.load_faults(new)
        await self.tick()

    async def program(self, writes: list[list[int]]) -> None:
        dut = self.dut
        for address, value in writes:
            dut.config__address.value, dut.config__data.value = address, value
            await self.pulse(dut.config__write)
        dut.config__address.value = dut.config__data.value = 0
        await self.tick()

    async def run(
        self, examples: list[list[str]], beats: list[int], reads: dict[str, int]
    ) -> dict[str, list[str]]:
        """Each port of `reads`, at its clock of every example, in binary."""
        dut, seen = self.dut, {port: list[str]() for port in reads}
        due = [[port for port, at in reads.items() if at == now] for now in range(len(beats))]
        for payloads in examples:
            await self.pulse(dut.fault__restart)
            for beat, ports in zip(beats, due, strict=True):
                dut.i__valid.value = beat >= 0
                if beat >= 0:
                    dut.i__payload.value = int(payloads[beat], 16)
                await self.settle()
                for port in ports:
                    seen[port].append(str(getattr(dut, port).value))
                await self.edge()
        return seen

    async def replay(
        self, payloads: list[str], period: int, delays: dict[str, int]
    ) -> dict[str, list[str]]:
        """One run, with a sample every `period` clocks, and each port at its delay after each."""
        dut, seen = self.dut, {port: list[str]() for port in delays}
        offered = range(0, period * len(payloads), period)
        await self.pulse(dut.fault__restart)
        for now in range(offered[-1] + max(delays.values()) + 1):
            dut.i__valid.value = now in offered
            if now in offered:
                dut.i__payload.value = int(payloads[now // period], 16)
            await self.settle()
            for port, delay in delays.items():
                if now - delay in offered:
                    seen[port].append(str(getattr(dut, port).value))
            await self.edge()
        return seen


@cocotb.test()
async def serve(dut: Any) -> None:
    bench = FaultBench(dut, latency=0, beats=1, ports=())
    dut.o__ready.value = 1
    with Path(REQUESTS).open() as lines, Path(REPLIES).open("w") as answers:
        for line in lines:
            method, arguments = json.loads(line)
            print(json.dumps(await getattr(bench, method)(*arguments)), file=answers, flush=True)
