"""cocotbext-axi's drivers on the AXI wrapper. The script says what to do, and what to expect."""

import json
import random
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, ReadOnly
from cocotb.utils import get_sim_steps
from cocotbext import axi


def pauses(seed):
    rng = random.Random(seed)
    while True:
        yield rng.random() < 0.3


async def reset(dut):
    """It comes between two edges, and every VALID must be low throughout."""
    await FallingEdge(dut.aclk)
    dut.aresetn.value = 0
    for moment in (ReadOnly(), ClockCycles(dut.aclk, 1), ClockCycles(dut.aclk, 1)):
        await moment
        assert not any(
            pin.value for pin in (dut.m_axis_tvalid, dut.s_axil_bvalid, dut.s_axil_rvalid)
        )
    dut.aresetn.value = 1


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def follow_the_script(dut):
    Clock(dut.aclk, 2, "ns").start()
    timing = dut.aclk, dut.aresetn, False
    source = axi.AxiStreamSource(axi.AxiStreamBus.from_prefix(dut, "s_axis"), *timing)
    sink = axi.AxiStreamSink(axi.AxiStreamBus.from_prefix(dut, "m_axis"), *timing)
    lite = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(dut, "s_axil"), *timing)
    writer, reader = lite.write_if, lite.read_if
    channels = writer.aw_channel, writer.w_channel, writer.b_channel, reader.r_channel
    for seed, channel in enumerate((source, sink, reader.ar_channel, *channels)):
        channel.set_pause_generator(pauses(seed))
    await reset(dut)

    for action, given, expected in json.loads(Path("script.json").read_text()):
        seen = None
        if action == "reset":
            await reset(dut)
        elif action == "stream":
            for packet in given:
                await source.send(bytes.fromhex(packet))
            seen = [int.from_bytes((await sink.recv()).tdata, "little") for _ in given]
        elif action == "race":  # with no pauses: the clocks between the first result and the last
            for channel in (source, sink):
                channel.clear_pause_generator()
                channel.pause = False
            for packet in given:
                await source.send(bytes.fromhex(packet))
            times = [(await sink.recv()).sim_time_end for _ in given]
            seen = (times[-1] - times[0]) // get_sim_steps(2, "ns")
        elif action == "abandon":  # a write and a read whose answers wait
            for channel in (writer.b_channel, reader.r_channel):
                channel.clear_pause_generator()
                channel.pause = True
            lite.init_write(0, bytes(4))
            lite.init_read(0, 4)
            await ClockCycles(dut.aclk, 30)
            seen = [int(dut.s_axil_bvalid.value), int(dut.s_axil_rvalid.value)]
        elif action == "send":  # a packet that must give no result
            await source.send(bytes.fromhex(given))
        elif action == "offer":  # with the sink stalled, until "take"
            sink.clear_pause_generator()
            sink.pause = True
            await ClockCycles(dut.aclk, 2)
            await source.send(bytes.fromhex(given))
            await ClockCycles(dut.aclk, 30)
            seen = int(dut.m_axis_tdata.value) if dut.m_axis_tvalid.value else None
        elif action == "take":
            sink.set_pause_generator(pauses(0))
            seen = int.from_bytes((await sink.recv()).tdata, "little")
        elif action == "write":  # all at once, so that one may start before another is answered
            writes = [cocotb.start_soon(lite.write(at, bytes.fromhex(data))) for at, data in given]
            seen = [(await write).resp.name for write in writes]
        elif action == "read":
            reads = [cocotb.start_soon(lite.read(at, 4)) for at in given]
            replies = [await read for read in reads]
            seen = [[reply.resp.name, int.from_bytes(reply.data, "little")] for reply in replies]
        assert seen == expected, f"{action} gave {seen}, not {expected}"
    await ClockCycles(dut.aclk, 100)
    assert sink.empty(), "a result too many"
