"""A cocotb bench that writes registers while inputs flow. It only records what it sees."""

import json
import random
from pathlib import Path

import cocotb

from evolith.sim.bench import Bench


@cocotb.test()
async def write_while_streaming(dut):
    script, rng, bench = (
        json.loads(Path("script.json").read_text()),
        random.Random(0),
        Bench(dut, 2, 1, ()),
    )
    inputs, writes = script["inputs"], script["writes"]
    await bench.pulse(dut.rst)
    results, probes = [], []
    sent = written = written_before_edge = 0
    waiting = offering = False
    for _ in range(10 * len(inputs)):
        offering = sent < len(inputs) and (offering or rng.random() < 0.8)
        dut.i__valid.value, dut.i__payload.value = offering, inputs[min(sent, len(inputs) - 1)]
        dut.o__ready.value = ready = rng.random() < 0.7
        dut.config__write.value = writing = written < len(writes) and sent > 12 * (written + 1)
        if writing:
            dut.config__address.value, dut.config__data.value = writes[written]
        await bench.settle()
        if dut.o__valid.value and not waiting:
            results.append((int(dut.o__payload.value), written_before_edge))
        waiting = bool(dut.o__valid.value) and not ready
        probes.append((int(dut.probe.value), written))
        if offering and dut.i__ready.value:
            sent, offering = sent + 1, False
        written_before_edge, written = written, written + writing
        await bench.edge()
        if len(results) == len(inputs) and not dut.o__valid.value:
            break
    Path("seen.json").write_text(json.dumps({"results": results, "probes": probes}))
