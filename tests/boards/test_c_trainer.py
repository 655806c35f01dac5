"""The C trainer, on faulty arrays in the gate simulator and then on the MSP430."""

import numpy as np
import pytest

import evolith
from evolith.boards.c import host
from evolith.boards.c.trainer import TrainerSource
from evolith.boards.msp430.replay import replay
from evolith.errors import CheckError, InputError
from evolith.evo.boost.low_memory import Budget, adaboost_in_batches
from evolith.evo.boost.paper import adaboost
from evolith.evo.boost.task import BoostTask, blank_array
from evolith.evo.chip import Chip
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.graph_builder import Builder
from evolith.model.netlist.faults import draw_faults
from evolith.model.port import Port, Word
from evolith.report import msp430 as report
from tests.c_programs import SANITIZED, require_msp430
from tests.support import design_of, require_program

BUDGET = Budget(examples=100, columns=3)


def problem(classes, nodes, word, *, features):
    """Slices across a slope. With `features` a graph stands before the trees."""
    port = Port(words=(word,) * 4)
    codes = port.random(600, np.random.default_rng(0))
    y = np.argsort(np.argsort(2 * codes[:, 0] + codes[:, 2])) * classes // len(codes)
    builder = Builder(port)
    graph = builder.graph([builder.apply("not", builder.input(n)) for n in range(4)])
    x = graph.run(codes) if features else codes
    task = BoostTask(array=blank_array(4, word, classes, 9, nodes, 8), x=x, y=y, seed=0)
    return design_of(*[graph] * features, adaboost(task), form="programmable"), codes


PROBLEMS = {
    "stumps": (2, 1, Word(bits=5), False),
    "three-classes-behind-features": (3, 5, Word(bits=10, signed=True), True),
}


@pytest.fixture(scope="module", params=PROBLEMS.values(), ids=PROBLEMS)
def trained(request):
    require_program("cc")
    *shape, features = request.param
    design, codes = problem(*shape, features=features)
    subject, source = CircuitUnderTest.of(design), TrainerSource(design, BUDGET)
    in_trees = subject.exposed & subject.netlist.within([f"tree{n}" for n in range(9)])
    y = design.classify(codes)
    task = BoostTask(array=design.classifier, x=design.features(codes), y=y, seed=0)
    accuracies = []
    with subject.device() as device:
        for chip in range(6):
            device.inject(draw_faults(in_trees, 0.02, np.random.default_rng(chip)))
            unaware = device.run(codes).classes
            twin = adaboost_in_batches(Chip(device, design), task, codes, BUDGET)
            twin = design.replace(stages=(*design.stages[:-1], twin))
            device.program([register.value for register in twin.registers()])
            python = device.run(codes).classes
            exchange = host.train(source, device, codes, 0, SANITIZED)
            accuracies.append(np.mean([unaware, python, device.run(codes).classes] == y, axis=1))
    return source, exchange, np.mean(accuracies, axis=0)


def test_it_recovers_as_much_as_its_python_twin(trained):
    unaware, python, c = trained[2]
    assert c > unaware + 0.02
    assert c > python - 0.03


def test_it_writes_each_register_of_the_array_once(trained):
    source, exchange, _ = trained
    assert [write.address for write in exchange.writes] == list(
        range(len(source.array.registers()))
    )


def test_the_msp430_makes_the_same_decisions(trained):
    require_msp430()
    source, exchange, _ = trained
    cost = replay(source, exchange)
    assert cost.examples == 200 + 9 * (800 + 200)
    assert cost.cycles > 100 * cost.examples
    assert 100 * 3 < cost.ram_bytes < 3000


def test_another_decision_is_noticed(trained):
    require_msp430()
    source, exchange, _ = trained
    writes = [*exchange.writes[:-1], exchange.writes[-1]._replace(value=1)]
    with pytest.raises(CheckError, match="1 of the trainer's"):
        replay(source, exchange._replace(writes=writes))


def test_a_campaign_and_the_msp430_run_it_from_data():
    require_msp430()
    require_program("cc")
    design, codes = problem(2, 1, Word(bits=5), features=False)
    data = evolith.Dataset.from_arrays(codes, np.array(design.labels)[design.classify(codes)])
    chips = {"rates": [0.03], "instances": 4, "trainers": ["paper"], "tmr": False}
    campaign = evolith.faults(design, data, low_memory=BUDGET, c_trainer=True, **chips)
    accuracies = campaign.rates[0].figures()
    assert campaign.estimated_labels
    assert np.mean(accuracies["paper"]) > np.mean(accuracies["unaware"])
    cost = evolith.msp430_training(design, codes, budget=BUDGET, cycle_energy_pj=2)
    assert (cost.writes, cost.energy_pj) == (len(design.registers()), 2 * cost.cycles)
    assert "a training" in report.headline(cost)
    assert "3 % of its nets" in report.conditions(cost)
    assert report.lines(cost)["examples taken"] == "9,200"


def test_only_a_programmable_array_has_one():
    design, _ = problem(2, 1, Word(bits=5), features=False)
    with pytest.raises(InputError, match="only programmable boosted trees"):
        TrainerSource(design.in_form("fixed"))
