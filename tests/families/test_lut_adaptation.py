import numpy as np
import pytest
from sklearn.datasets import load_wine

import evolith
from evolith.campaigns.campaign import faults
from evolith.evo.chip import Chip
from evolith.evo.lut.repair import repaired
from evolith.families.retraining import repeating
from evolith.model.device import DeviceOutputs
from evolith.model.port import Word
from evolith.model.stages.lut import InputBit, Lut, LutNetwork, VoteCounter
from tests.support import design_of

PARITY = design_of(
    LutNetwork(
        inputs=3,
        word=Word(bits=1),
        bits=[InputBit(column, "bit", 0) for column in range(3)],
        luts=[Lut((0, 1), "0110"), Lut((3, 2), "0110")],
        counters=[VoteCounter(()), VoteCounter((4,))],
    ),
    form="programmable",
)


class Miswired:
    """Its hidden table reaches the wrong entries: those with the first address bit inverted."""

    def program(self, configuration):
        network = PARITY.configured(configuration).classifier
        (reads, entries), voter = network.luts
        swapped = "".join(entries[address ^ 1] for address in range(4))
        self.network = network.replace(luts=[Lut(reads, swapped), voter._replace(entries="0110")])

    def run(self, codes):
        network = self.network
        return DeviceOutputs(network.run(codes)[:, 0], network.votes(codes), codes[:, :0])


def test_a_hidden_table_is_refilled_for_the_entries_that_are_really_reached():
    x = np.tile(np.indices((2, 2, 2)).reshape(3, -1).T, (8, 1))
    y, device = x.sum(axis=1) % 2, Miswired()
    network = repaired(Chip(device, PARITY), PARITY.classifier, lambda: (x, y), np.ones(2))
    device.program([register.value for register in network.registers()])
    assert network.luts[0].entries == "1001"
    assert np.array_equal(device.run(x).classes, y)


@pytest.fixture(scope="module")
def wine():
    data = evolith.Dataset.from_arrays(*load_wine(return_X_y=True))
    options = {"tables": 36, "table_inputs": 3, "noise": 0.25, "generations": 12}
    return evolith.fit(data, model="lut", **options).in_form("programmable"), data


def test_faulty_chips_get_better_and_keep_their_wiring(wine):
    design, data = wine
    (result,) = faults(design, data, rates=[0.08], instances=3, tmr=False).rates
    figures = result.figures()
    assert figures.keys() == {"unaware", "adaptive"}
    assert np.mean(figures["adaptive"]) > np.mean(figures["unaware"]) + 0.1
    for chip in result.instances:
        network = chip.outcomes["adaptive"].design.classifier
        assert [lut.reads for lut in network.luts] == [lut.reads for lut in design.classifier.luts]


def test_a_network_too_small_to_divide_is_tripled_whole(wine):
    _, data = wine
    design = evolith.fit(data, model="lut", tables=4, table_inputs=3, noise=0, generations=3)
    assert repeating(design.classifier).table_inputs == 3
    run = faults(design, data, form="programmable", rates=[0], instances=1)
    assert run.redundancy.area_ratio == 3
