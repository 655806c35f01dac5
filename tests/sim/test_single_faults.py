"""Single stuck nets against a plain simulation, and against the devices on whole designs."""

from types import SimpleNamespace

import numpy as np
import pytest

from evolith.model.netlist.gates import Op
from evolith.sim.faulty import lane_bits
from evolith.sim.gate_device import GateDevice
from evolith.sim.gates import LANES, pack_lanes
from evolith.sim.single_faults import SingleFaultSimulator, Workload
from evolith.sim.stream_device import StreamGateDevice
from evolith.sim.stuck_chips import StuckChips
from tests.sim import test_devices, test_stream_devices

INPUTS, CONTROLS = 8, 4
OPERATIONS = {Op.AND: np.bitwise_and, Op.OR: np.bitwise_or, Op.XOR: np.bitwise_xor}


def random_netlist(gates, flops, rng):
    """Inputs follow the constants, and then come the states, each with its buffer."""
    first = 2 + INPUTS + flops
    rows = [(Op.BUF, first + n, 2 + INPUTS + n, 2 + INPUTS + n) for n in range(flops)]
    usable = [*range(2, 2 + INPUTS), *range(first, first + flops)]
    for out in range(first + flops, first + flops + gates):
        op, a, b = rng.integers(8), rng.choice(usable[-6:]), rng.choice(usable)
        rows.append((op, out, a, a if op >= Op.BUF else b))
        usable.append(out)

    def control(usual):
        return rng.choice([usual, rng.choice(usable[:CONTROLS]), rng.choice(usable)])

    pins = [
        (rng.choice(usable), control(1), control(0), rng.integers(2), 2 + INPUTS + n)
        for n in range(flops)
    ]
    flop_rows = np.array(pins, np.int32).reshape(-1, 5)
    return SimpleNamespace(nets=usable[-1] + 1, gates=np.array(rows, np.int32), flops=flop_rows)


def plainly(netlist, bits, work, faults):
    """Faults × readings × watched nets, from bits that are lanes × clocks × inputs."""
    values = np.zeros((netlist.nets, len(faults), len(bits)), bool)
    values[1], values[netlist.flops[:, 4]] = True, work.state[:, None, None]
    seen = []
    for now in range(bits.shape[1]):
        values[work.driven] = bits[:, now].T[:, None]
        for site, (op, out, a, b) in enumerate(netlist.gates.tolist()):
            values[out] = OPERATIONS.get(op & ~1, np.bitwise_and)(values[a], values[b]) ^ op % 2
            for level in (False, True):
                values[out, faults[site, level]] = level
        seen += [values[work.watched]] * (now in work.reads)
        data, enable, reset, level, state = values[netlist.flops.T]
        values[netlist.flops[:, 4]] = np.where(reset, level, np.where(enable, data, state))
    return np.concatenate(seen, axis=2).transpose(1, 2, 0)


@pytest.mark.parametrize(
    ("gates", "flops", "lanes", "clocks"),
    [(500, 30, 1, 90), (60, 10, 3, 40), (60, 20, 64, 20), (900, 60, 70, 9), (40, 0, 2200, 1),
     (30, 6, 2100, 6)],
)  # fmt: skip
def test_every_fault_of_a_random_circuit_gives_what_a_plain_simulation_does(
    gates, flops, lanes, clocks
):
    rng = np.random.default_rng(gates + lanes)
    netlist = random_netlist(gates, flops, rng)
    bits = rng.integers(2, size=(lanes + -lanes % LANES, clocks, INPUTS), dtype=np.uint8)
    bits[:lanes, :, :CONTROLS] = bits[0, :, :CONTROLS]  # the same in every lane, as control is
    work = Workload(
        driven=np.arange(2, 2 + INPUTS, dtype=np.int32),
        values=pack_lanes(bits),
        lanes=lanes,
        state=rng.random(flops) < 0.5,
        watched=rng.integers(2 + INPUTS, netlist.nets, 9, dtype=np.int32),
        reads=np.unique(rng.integers(clocks // 4, clocks, clocks)),
    )
    simulator, sites = SingleFaultSimulator(netlist, work), range(len(netlist.gates))
    groups = simulator.equivalent_faults(sites)
    faults = [(site, level) for site in sites for level in (False, True)]
    assert sorted(fault for group in groups for fault in group) == faults
    assert len(groups) < len(faults)
    numbers = {fault: number for number, fault in enumerate([*faults, "sound"])}
    expected = plainly(netlist, bits[:lanes], work, numbers)
    assert np.array_equal(lane_bits(simulator.sound, simulator.readings), expected[-1])
    assert len({each.tobytes() for each in expected}) > 10
    for group, wrong in zip(groups, simulator.differences([g[0] for g in groups]), strict=True):
        found = lane_bits(wrong ^ simulator.sound, LANES * wrong.shape[1])
        assert not found[simulator.readings :].any()
        for fault in group:
            assert np.array_equal(found[: simulator.readings], expected[numbers[fault]]), fault


def tried(harness, examples):
    """Each fault outside the write port, with its classes."""
    chips, netlist = StuckChips(harness, examples), harness.netlist
    return [
        (fault, classes)
        for groups in chips.batches(range(netlist.write_gates, len(netlist.gates)))
        for faults, classes in chips.classes(groups)
        for fault in faults
    ]


@pytest.mark.parametrize("examples", [20, 70])
@pytest.mark.parametrize("name", [*test_devices.STATEFUL_OR_NOT, "bands-linear-svm", "boost-fixed"])
def test_a_design_gives_the_classes_of_its_device(name, examples):
    harness = test_devices.harness_of(name)
    codes = harness.design.takes.random(examples, np.random.default_rng(0))
    device, found = GateDevice(harness), tried(harness, codes)
    for fault, classes in found[:: len(found) // 200 + 1]:
        device.inject(dict([fault]))
        assert np.array_equal(classes, device.run(codes).classes), fault
    assert len({classes.tobytes() for _, classes in found}) > 5


@pytest.mark.parametrize("name", test_stream_devices.CASES)
def test_a_streaming_design_gives_the_classes_of_its_device(name):
    harness, rng = test_stream_devices.harness_of(name), np.random.default_rng(0)
    runs = test_stream_devices.runs_for(harness.design, [90, 1, 22, 22, 30, *[9] * 65], rng)
    found = tried(harness, runs)[::3]
    expected = StreamGateDevice(harness).classes_under([dict([fault]) for fault, _ in found], runs)
    assert np.array_equal([classes for _, classes in found], list(expected))
    assert len({classes.tobytes() for _, classes in found}) > 5
