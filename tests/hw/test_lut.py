"""What the conformance cases leave out: the count of LUTs, pipelines, alarms and other stages."""

from collections import Counter

import numpy as np
import pytest

import evolith
from evolith.cost.lut_size import network_size
from evolith.flows.energy import size
from evolith.hw.verilog import emit
from evolith.model.port import Word
from evolith.model.stages.alarm import Alarm
from evolith.synth import yosys
from tests.c_programs import check_on_host
from tests.conformance.cases.alarm import with_register
from tests.conformance.cases.lut import random_network
from tests.support import design_of, icarus

WORD = Word(bits=5)


def pair(width, pipeline=0):
    return random_network([2, 3], width, WORD, hidden=2, pipeline=pipeline)


VARIANTS = {
    "wide-pipelined": design_of(random_network([3, 4, 2], 5, WORD, hidden=2, pipeline=3)),
    "more-ranks-than-layers": design_of(random_network([1, 1], 5, WORD, hidden=0, pipeline=9)),
    "narrow-pipelined": design_of(random_network([3, 0, 4], 3, WORD, pipeline=2)),
    "hysteresis": design_of(Alarm(scorer=pair(5, pipeline=1), hysteresis=2)),
    "folded-behind-a-register": design_of(
        with_register(pair(4), 4, is_folded=True), form="programmable"
    ),
    "programmable-behind-a-register": design_of(with_register(pair(3), 4), form="programmable"),
}


@pytest.mark.parametrize("design", VARIANTS.values(), ids=VARIANTS)
def test_icarus_agrees(design, tmp_path):
    assert len(set(design.classify(design.takes.random(99, np.random.default_rng(0))))) > 1
    evolith.export(design, tmp_path)
    assert icarus(tmp_path, "classifier_tb.v", "classifier.v").startswith("PASS")


def test_xilinx_takes_the_predicted_luts_and_no_other_logic():
    design = design_of(random_network([7, 2, 3], 6, Word(bits=8), hidden=1, inputs=12))
    module = yosys.synthesize_for_xilinx(emit(design).verilog, "classifier_core")
    kinds = Counter(cell["type"].rstrip("123456") for cell in module["cells"].values())
    assert kinds.keys() <= {"LUT", "INV", "IBUF", "OBUF", "$scopeinfo"}
    assert kinds["LUT"] + kinds["INV"] == network_size(design.classifier, "luts")


@pytest.mark.parametrize("width", [3, 6])
def test_the_gates_of_every_layer_are_counted_and_predicted(width):
    network = random_network([5, 5, 5], width, WORD, inputs=12)
    assert size(emit(design_of(network))).gates == pytest.approx(
        network_size(network, "gates"), rel=0.2
    )


@pytest.mark.parametrize("word", [Word(bits=1), Word(bits=20, signed=True)], ids=str)
def test_the_c_reads_the_bits_of_any_word(word, tmp_path):
    design = design_of(random_network([3, 4], 4, word))
    check_on_host(design, design.takes.random(300, np.random.default_rng(0)), tmp_path)
