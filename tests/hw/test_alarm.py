"""An alarm's circuit around each kind of scorer, with its registers written at random."""

import numpy as np
import pytest
from amaranth.sim import Simulator

import evolith
from evolith.flows.energy import size
from evolith.flows.under_test import CircuitUnderTest
from evolith.hw.classifier import TopLevel
from evolith.hw.verilog import emit
from evolith.model.port import Word
from evolith.model.stages.alarm import Alarm
from evolith.model.stages.fur_switched import SwitchedFur
from tests.conformance.cases import alarm
from tests.conformance.cases.boost import random_boost
from tests.conformance.cases.fur import random_fur
from tests.conformance.cases.tally import random_tally
from tests.support import design_of, icarus

WORD = Word(bits=5, signed=True)
SCORERS = {
    "tally": random_tally(2, WORD, seed=1),
    "fur": random_fur(2, 5, 1, 3, WORD),
    "switched": SwitchedFur.holding(random_fur(2, 5, 1, 3, WORD), 6),
    "boost": random_boost(2, 5, 2, 3, WORD),
    "svm": alarm.linear_svm(),
}


def simulated(design, values, x):
    top, classes = TopLevel(design, "top"), []

    async def bench(sim):
        for address, value in enumerate(values):
            sim.set(top.config.address, address)
            sim.set(top.config.data, value)
            sim.set(top.config.write, 1)
            await sim.tick()
            sim.set(top.config.write, 0)
        for number, (beat,) in enumerate(design.takes.to_hex(x)):
            sim.set(top.i.payload, int(beat, 16))
            sim.set(top.i.valid, 1)
            for _ in range(40):
                sim.set(top.o.ready, stalls.random() < 0.6)  # the state must wait for the taker
                signals = top.i.ready, top.o.valid & top.o.ready, top.o.payload
                *_, taken, given, result = await sim.tick().sample(*signals)
                sim.set(top.i.valid, sim.get(top.i.valid) and not taken)
                classes.extend([result] * given)
                if len(classes) > number:
                    break

    stalls, simulator = np.random.default_rng(0), Simulator(top)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return classes


@pytest.mark.parametrize(
    ("variant", "hysteresis"), [("fixed", 2), ("threshold", 0), ("threshold", 2), ("whole", 0)]
)
@pytest.mark.parametrize("name", SCORERS)
def test_the_circuit_decides_as_the_model_does(name, variant, hysteresis):
    stage = alarm.with_register(SCORERS[name], 5, is_folded=variant == "threshold")
    stage = stage.replace(hysteresis=hysteresis << stage.shift)
    design = design_of(stage, form="fixed" if variant == "fixed" else "programmable")
    values = [register.value for register in design.registers()]
    values[-1:] = [value ^ 1 for value in values[-1:]]
    written = design.configured(values) if values else design
    x = design.takes.random(60, np.random.default_rng(1))
    assert len(set(written.classify(x))) == 2
    assert simulated(design, values, x) == written.classify(x).tolist()


@pytest.mark.parametrize("name", ["boost", "fur", "switched"])
def test_an_array_in_an_alarm_keeps_its_protected_voter(name):
    stage = alarm.with_register(SCORERS[name], 5)
    circuit = CircuitUnderTest.of(design_of(stage, form="programmable"))
    plain = CircuitUnderTest.of(design_of(stage.scorer, form="programmable"))
    voter, alone = (each.netlist.within(["voter"]) for each in (circuit, plain))
    assert voter.sum() > 0.8 * alone.sum()
    assert not circuit.exposed[voter].any()


def test_hysteresis_without_any_latency_passes_both_benches(tmp_path):
    design = design_of(Alarm(scorer=SCORERS["tally"], hysteresis=2))
    evolith.export(design, tmp_path)
    assert icarus(tmp_path, "classifier_tb.v", "classifier.v").startswith("PASS")
    check = evolith.verify(design)
    assert (check.first_mismatch, check.proof) == (None, "proved")


def test_hysteresis_adds_one_flip_flop_and_few_gates():
    design = alarm.CASES["alarm-hysteresis"]
    plain = design_of(alarm.MACHINE, design.classifier.replace(hysteresis=0).plain())
    after, before = size(emit(design)), size(emit(plain))
    assert after.flip_flops == before.flip_flops + 1
    assert after.gates <= before.gates + 20


def test_an_svm_with_a_register_keeps_its_sequential_circuit():
    design = alarm.CASES["alarm-svm-register"]
    plain = design_of(design.classifier.plain())
    assert design.latency == plain.latency > 0
    assert size(emit(design)).gates <= size(emit(plain)).gates + 70
    assert size(emit(design.in_form("fixed"))) == size(emit(plain))


def test_hysteresis_holds_the_class_between_its_levels():
    scorer = alarm.level_detector(alarm.MACHINE.gives)
    x = np.array([[0, margin, 0] for margin in (3, 5, 6, 2, 1, 5, 6)])
    for start, expected in enumerate(([0, 0, 1, 1, 0, 0, 1], [1, 1, 1, 1, 0, 0, 1])):
        stage = Alarm(scorer=scorer, threshold=5, hysteresis=4, start=start)
        assert stage.run(x)[:, 0].tolist() == expected
