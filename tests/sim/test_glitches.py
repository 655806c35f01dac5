import numpy as np
import pytest

from evolith.model.netlist.gates import Netlist, Op
from evolith.sim import activity
from evolith.sim.gates import GateSimulator, pack_lanes
from evolith.sim.glitches import TimedSimulator
from tests.support import icarus

INPUTS, NETS = range(2, 10), 70


def random_circuit(rng):
    gates = [
        (rng.integers(6), net, *rng.integers(max(2, net - 12), net, 2)) for net in range(10, NETS)
    ]
    inputs = {"x": np.array(INPUTS)}
    flops = np.zeros((0, 2), np.int32)
    netlist = Netlist(
        nets=NETS, gates=np.array(gates, np.int32), flops=flops, inputs=inputs, outputs={}
    )
    return netlist, rng.integers(1000, 9000, NETS)


def test_toggle_counts_equal_those_of_icarus_with_gate_delays(tmp_path):
    rng = np.random.default_rng(0)
    netlist, delays = random_circuit(rng)
    vectors = rng.integers(2, size=(65, len(INPUTS)), dtype=np.uint8)
    simulator, states = GateSimulator(netlist), []
    for lanes in (vectors[:-1], vectors[1:]):
        simulator.drive("x", pack_lanes(lanes))
        simulator.settle()
        states.append(simulator.values[:, 0].copy())
    ours = TimedSimulator(netlist.gates, delays).toggles(*states)[2:]

    lines = ["module top; reg [7:0] x; reg counting = 0;"]
    for net in range(2, NETS):
        lines.append(
            f"wire n{net}; integer t{net} = 0; always @(n{net}) t{net} = t{net} + counting;"
        )
    lines += [f"assign n{net} = x[{net - 2}];" for net in INPUTS]
    lines += [
        f"{Op(op).name.lower()} #{delays[y]} (n{y}, n{a}, n{b});" for op, y, a, b in netlist.gates
    ]
    steps = [f"x = {vector @ (1 << np.arange(8))}; #1000000 counting = 1;" for vector in vectors]
    shown = [f'$display("%0d", t{net});' for net in range(2, NETS)]
    (tmp_path / "top.v").write_text(
        "\n".join([*lines, "initial begin", *steps, *shown, "end endmodule\n"])
    )
    assert ours.tolist() == list(map(int, icarus(tmp_path, "top.v").split()))
    assert ours.sum() > 1.1 * np.bitwise_count(states[0] ^ states[1]).sum()


def test_sampling_cycles_finds_the_few_that_do_the_work(monkeypatch):
    rng = np.random.default_rng(0)
    netlist, delays = random_circuit(rng)
    x = np.repeat(rng.integers(2, size=(64 * 8, 8), dtype=np.uint8), 100, axis=0)
    x[rng.random(len(x)) < 0.01, 0] ^= 1  # a little activity in most cycles, much in every 100th

    def glitches():
        timed, settled = (
            activity.vector_activity(netlist, {"x": x}, warm_up=1, delays=d) for d in (delays, None)
        )
        return (timed.toggles - settled.toggles).sum()

    sampled = glitches()
    monkeypatch.setattr(activity, "TIMED_CYCLES", 10**6)
    assert sampled == pytest.approx(glitches(), rel=0.05)


def test_remembered_glitches_are_those_of_the_same_cycles_and_delays(monkeypatch):
    rng = np.random.default_rng(1)
    netlist, delays = random_circuit(rng)
    one, other = rng.integers(2, size=(2, 256, len(INPUTS)), dtype=np.uint8)

    def toggles():
        cases = (one, delays), (other, delays), (one, delays[::-1].copy()), (one, delays)
        return [
            activity.vector_activity(netlist, {"x": x}, warm_up=1, delays=own).toggles.tolist()
            for x, own in cases
        ]

    counted = toggles()
    monkeypatch.setattr(activity, "_WORTH_CACHING", 0)
    assert toggles() == counted
    assert counted[1] != counted[0] != counted[2]
