"""A state machine equals its operators' own definitions, and its circuit equals it."""

import numpy as np
import pytest

from evolith.flows.energy import size
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.model.graph.operators import OPERATORS
from evolith.model.port import Port, Word
from evolith.model.stream_builder import MachineBuilder
from tests.conformance.cases.stream import CASES
from tests.hw.test_operators import all_operators
from tests.support import icarus

DESIGN = CASES["stream"]
MACHINE = DESIGN.stages[0]
BYTE = Port(words=(Word(bits=8, signed=True),))

BENCH = """
module bench;
  reg clk = 0, rst = 1, valid = 0, ready = 0;
  reg [11:0] samples [0:{last}];
  integer sent = 0, taken = 0, seed = 1;
  wire takes, gives;
  wire [1:0] result;
  classifier dut(.clk(clk), .rst(rst), .i__payload(samples[sent]), .i__valid(valid),
    .i__ready(takes), .o__payload(result), .o__valid(gives), .o__ready(ready));
  initial $readmemh("x.hex", samples);
  always #1 clk = ~clk;
  always @(posedge clk) begin
    rst <= 0; valid <= $random(seed); ready <= $random(seed);
    if (valid && takes) sent <= (sent + 1) % ({last} + 1);
    if (gives && ready) begin $display("%0d", result); taken <= taken + 1; end
    if (gives && ready && taken == {last}) begin rst <= 1; valid <= 0; ready <= 0; sent <= 0; end
    if (taken == 2 * ({last} + 1)) $finish(0);
  end
endmodule
"""


def plainly(machine, x, start=None):
    states = np.array([state.start for state in machine.states] if start is None else start)
    found = []
    for sample in x:
        values, enables = machine.step.run(np.r_[sample, states][None]).reshape(2, -1)
        found.append(states := np.where(enables > 0, values, states))
    return np.array(found)


def samples(count):
    rng = np.random.default_rng(0)
    x = MACHINE.takes.random(count, rng)
    return np.concatenate([x, MACHINE.boundary_inputs(x, rng)])


@pytest.mark.parametrize("bits", [3, 8, 30])
def test_the_interpreter_knows_every_operator(bits):
    graph = all_operators((Word(bits=bits, signed=True),) * 3, range(4))
    assert {node.operator for node in graph.nodes} == {*OPERATORS, "input"} - {"register"}
    builder = MachineBuilder(graph.inputs)
    results = graph.lower(builder, [builder.input(index) for index in range(3)])
    machine = builder.machine([builder.delayed(result) for result in results])
    rng = np.random.default_rng(0)
    x = graph.inputs.random(500, rng)
    x = np.concatenate([x, graph.boundary_inputs(x, rng)])
    assert np.array_equal(machine.run(x), graph.run(x))


def test_a_run_is_its_steps_one_after_another():
    x = samples(100)
    assert np.array_equal(MACHINE.run(x), MACHINE.readout.run(plainly(MACHINE, x)))


def test_a_long_run_can_be_read_anywhere():
    x, at = samples(70_000), np.array([69_000, 3, 32_768, 3])
    assert np.array_equal(MACHINE.read(x, at), MACHINE.run(x)[at])
    assert MACHINE.run(x[:0]).shape == MACHINE.read(x, at[:0]).shape == (0, 3)
    with pytest.raises(ValueError, match="outside the run"):
        MACHINE.read(x[:10], at)
    with pytest.raises(ValueError, match="samples × 2 channels"):
        MACHINE.run(x.T)


def test_any_upset_returns_to_the_declared_ranges():
    x, (low, high, _) = samples(50), np.array(MACHINE.states).T
    for start in MACHINE.readout.inputs.extremes():
        states = MACHINE.states_after(x, start=start)
        assert np.array_equal(states[:50], plainly(MACHINE, x[:50], start))
        assert np.all((low <= states[20:]) & (states[20:] <= high))


def test_a_leak_needs_no_saturation_and_dead_states_go():
    builder = MachineBuilder(BYTE)
    builder.delayed(builder.input(0))
    level = builder.state(-2048, 2047)
    builder.update(level, builder.apply("leak", level, builder.input(0), 4), builder.once_in(4))
    machine = builder.machine([level])
    assert machine.state_bits == 12 + 2
    assert "clip" not in {node.operator for node in machine.step.nodes}
    assert machine.run(np.full((8, 1), 32))[:, 0].tolist() == [0, 0, 0, 32, 32, 32, 32, 62]


def test_unsound_machines_are_refused():
    builder = MachineBuilder(BYTE)
    with pytest.raises(ValueError, match="only through a state"):
        builder.machine([builder.input(0)])
    narrower = [state._replace(high=8) if state.high == 9 else state for state in MACHINE.states]
    with pytest.raises(ValueError, match="can leave its range"):
        MACHINE.replace(states=narrower)


def test_it_survives_saving():
    assert Design.from_json(DESIGN.to_json()) == DESIGN


def test_the_circuit_agrees_through_stalls_and_a_reset(tmp_path):
    x, rtl = samples(300), emit(DESIGN)
    (tmp_path / "classifier.v").write_text(rtl.verilog)
    (tmp_path / "bench.v").write_text(BENCH.format(last=len(x) - 1))
    (tmp_path / "x.hex").write_text("\n".join(beat for (beat,) in DESIGN.takes.to_hex(x)))
    results = list(map(int, icarus(tmp_path, "bench.v", "classifier.v").split()))
    assert results[: 2 * len(x)] == DESIGN.classify(x).tolist() * 2
    assert set(results) == {0, 1, 2}
    assert rtl.latency == 1
    assert size(rtl).flip_flops == MACHINE.state_bits + 1
