import json
from itertools import pairwise

import numpy as np

from evolith.hw.verilog import emit
from evolith.model.port import Word
from evolith.model.stages.fur import Fur
from evolith.model.stages.fur_switched import SwitchedFur
from evolith.sim import verilator
from evolith.sim.activity import stream_activity
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_to_library
from tests.conformance.cases.fur import random_fur
from tests.support import design_of

WORD, CAPACITY = Word(bits=4), 4
WRAPPER = """
module probed(input clk, rst, i__valid, o__ready, config__write, input [7:0] i__payload,
    input [4:0] config__address, input [7:0] config__data, output i__ready, o__valid, o__payload,
    output idle, output [71:0] probe);
  classifier c(.*);
  assign probe = {%s};
endmodule
"""


def live_fur(rows, seed):
    """Each row has a unit on each of two inputs, and fires for some of their values."""
    rng = np.random.default_rng(seed)
    units = [(n % 2, rng.integers(3, 12), rng.integers(2)) for n in range(4 * rows)]
    return Fur(inputs=2, word=WORD, categories=np.reshape(units, (2, rows, 2, 3)).tolist())


def test_the_genotype_stays_the_papers():
    for classes, inputs, bits in ((2, 8, 960), (3, 21, 1680)):
        fur = random_fur(classes, 10, 4, inputs, Word(bits=8))
        *genotype, switches = SwitchedFur.holding(fur, 10).registers()
        assert genotype == fur.registers() and sum(r.bits for r in genotype) == bits
        assert switches.bits == classes * 10


def test_rewriting_a_row_that_is_on_needs_a_pause():
    old = SwitchedFur.holding(live_fur(3, 0), CAPACITY)
    new = old.loaded(live_fur(3, 1))
    assert not old.writes_to(new)[1]
    x = old.takes.random(200, np.random.default_rng(0))
    assert np.array_equal(new.scores(x), live_fur(3, 1).scores(x))


def test_rows_switch_and_are_rewritten_while_inputs_flow(tmp_path):
    full = live_fur(4, 0)
    arrays = [full, full.replace(categories=[full.categories[0][:2], full.categories[1][2:]])]
    arrays += [live_fur(2, 1), live_fur(1, 2), live_fur(3, 4)]
    stages, writes = [SwitchedFur.holding(full, CAPACITY)], []
    in_force = [0]  # after each number of writes, the array that must decide
    for number, array in enumerate(arrays[1:]):
        stages.append(stages[-1].loaded(array))
        own, while_running = stages[-2].writes_to(stages[-1])
        assert while_running
        writes += own
        in_force += [number] * (len(own) - 1) + [number + 1]
    x = full.takes.random(12 * len(writes) + 60, np.random.default_rng(0))
    script = {"inputs": (x @ [1, 16]).tolist(), "writes": writes}
    (tmp_path / "script.json").write_text(json.dumps(script))
    rows = [f"c.switched_fur0.row{n}" for n in reversed(range(8))]
    verilog = emit(design_of(stages[0], form="programmable")).verilog
    verilog += WRAPPER % ", ".join(f"{row}.fires, {row}.x" for row in rows)
    simulator = verilator.build(verilog, "probed")
    verilator.run_bench(simulator, "probed", "tests.hw.switching_bench", tmp_path)
    seen = json.loads((tmp_path / "seen.json").read_text())

    classes, written = np.array(seen["results"]).T
    deciding = np.array(in_force)[written]
    decisions = np.array([array.run(x)[:, 0] for array in arrays])
    assert classes.tolist() == decisions[deciding, np.arange(len(x))].tolist()
    for new in range(1, len(arrays)):  # the check can tell each array from the one before
        assert np.any((decisions[new] != decisions[new - 1])[deciding == new])

    toggled = np.zeros((len(arrays), 8), bool)
    for (before, then), (after, now) in pairwise(seen["probes"]):
        if then == now:
            toggled[in_force[now]] |= [bool((before ^ after) >> 9 * n & 511) for n in range(8)]
    assert toggled.tolist() == [np.ravel(stage.on).tolist() for stage in stages]


def test_rows_that_are_off_stay_still_after_synthesis():
    def toggling_nets(rows):
        stage = SwitchedFur(array=live_fur(4, 0), on=[[n < rows for n in range(4)]] * 2)
        design = design_of(stage, form="programmable")
        rtl, x = emit(design), stage.takes.random(256, np.random.default_rng(0))
        netlist = map_to_library(rtl.verilog, rtl.name, read_liberty()).netlist
        frames, classes = design.takes.to_bits(x), design.classify(x)
        found = stream_activity(netlist, frames, classes, latency=rtl.latency)
        return np.count_nonzero(found.toggles)

    off, on = toggling_nets(0), toggling_nets(4)
    assert off < on / 6  # the input register, its buffers and the handshake remain
