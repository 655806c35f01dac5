"""The cocotb bench of `clock_by_clock.py`."""

import json
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from evolith.sim.script import OBSERVED, SCRIPT


@cocotb.test()
async def follow_clocks(dut: Any) -> None:
    script, seen = json.loads(Path(SCRIPT).read_text()), []
    dut.clk.value = 0
    await Timer(1, "ns")  # the Verilog's own initial values come first
    for signal, value in _started(dut, script["start"]).items():
        signal.value = value
    for clock in script["clocks"]:
        dut.clk.value = 0
        for port, value in clock.items():
            dut[port].value = value
        await Timer(5, "ns")
        seen.append({port: int(dut[port].value) for port in script["outputs"]})
        dut.clk.value = not (script["stops_clock"] and dut.idle.value)
        await Timer(5, "ns")
    Path(OBSERVED).write_text(json.dumps(seen))


def _started(dut: Any, bits: dict[str, int]) -> dict[Any, int]:
    """A register has many names, and the simulator need not know them all."""
    values: dict[Any, int] = {}
    for name, bit in bits.items():
        path, _, place = name.removesuffix("]").rpartition("[") if "[" in name else (name, "", "0")
        with suppress(KeyError, TypeError, ValueError):
            signal = reduce(lambda scope, part: scope[part], path.split("."), dut)
            held = values.get(signal, int(signal.value))
            values[signal] = held & ~(1 << int(place)) | bit << int(place)
    return values
