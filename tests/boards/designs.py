"""The few circuits that these tests share, since each costs a Verilator build."""

from functools import cache

import numpy as np

from evolith.boards.image import Image
from evolith.flows.board import image_with_muxes
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stages.boost import Boost
from evolith.model.stages.fur_switched import SwitchedFur
from evolith.model.stream_builder import MachineBuilder
from tests.boards.virtual import simulator_of
from tests.conformance.cases.boost import random_boost
from tests.conformance.cases.cgp import accelerator
from tests.conformance.cases.fur import random_fur
from tests.conformance.cases.svm import noise, with_svm
from tests.support import design_of

ROWS = design_of(random_fur(2, 3, 2, 3, Word(bits=5)), form="programmable")


def _trees_behind_a_stream():
    features = accelerator().stages[:-1]
    word = max(features[-1].gives.words, key=lambda word: word.bits)
    array: Boost = random_boost(2, 3, 2, 2, word, weight_bits=3)
    typical = features[0].takes.random(64, np.random.default_rng(0))
    for stage in features:
        typical = stage.run(typical)
    quantiles = np.quantile(typical, [0.3, 0.5, 0.7], axis=0).astype(int).tolist()
    trees = [t._replace(thresholds=q) for t, q in zip(array.trees, quantiles, strict=True)]
    return design_of(*features, array.replace(trees=trees), form="programmable")


STREAM = _trees_behind_a_stream()
SWITCHED = design_of(SwitchedFur.holding(ROWS.classifier, 4), form="programmable")
FAULT_NETS = 200


def _svm_behind_a_graph():
    builder = Builder(Port(words=(Word(bits=3),) * 2))
    graph = builder.graph([builder.apply("not", builder.input(n)) for n in range(2)])
    return with_svm(noise(Word(bits=3), 2), Word(bits=3), "linear", 2, graph)


MACHINE = _svm_behind_a_graph()


def always_on(seed):
    """A programmable array behind a state machine. Its sums never forget a sample, so one that
    is lost or repeated shows in all that follows."""
    builder = MachineBuilder(Port(words=(Word(bits=5),) * 2))
    sums = [builder.state(0, 31, start) for start in (3, 0, 0)]
    for state, added in zip(sums, (*builder.all_inputs()[:2], builder.constant(1)), strict=True):
        total = builder.apply("add", state, added)
        builder.update(state, builder.apply("and", total, builder.constant(31)))
    array = random_fur(2, 3, 2, 3, Word(bits=5), seed=seed)
    return design_of(builder.machine(sums), array, form="programmable")


ALWAYS_ON = always_on(0)


@cache
def always_on_board():
    return simulator_of(Image(ALWAYS_ON))


@cache
def rows_board():
    return simulator_of(Image(ROWS))


@cache
def faulty_image():
    return image_with_muxes(STREAM, "simple", FAULT_NETS, seed=3)


@cache
def faulty_board():
    return simulator_of(faulty_image())


def examples(design, count):
    return design.takes.random(count, np.random.default_rng(1))
