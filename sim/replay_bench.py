"""The cocotb bench of `replay.py`. The Verilog does the work, and this only gives the clock."""

from typing import Any

import cocotb
from cocotb.clock import Clock


@cocotb.test()
async def replay(dut: Any) -> None:
    Clock(dut.clk, 2, "step", impl="gpi").start(start_high=False)
    await dut.done.rising_edge
