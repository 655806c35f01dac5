"""Each thing that an alarm adds, around each kind of circuit that gives it a margin."""

import numpy as np

from evolith.model.graph_builder import Builder
from evolith.model.port import Word
from evolith.model.stages.alarm import Alarm
from tests.conformance.cases import stream
from tests.conformance.cases.svm import noise, with_svm
from tests.support import design_of


def with_register(scorer, bits, **fields):
    """At the median margin, so that both classes come."""
    margins = scorer.margins(scorer.takes.random(200, np.random.default_rng(0)))
    shift = max(0, Word.holding(-1, int(np.abs(margins).max())).bits - bits)
    return Alarm(
        scorer=scorer,
        threshold=int(np.median(margins)) >> shift,
        shift=shift,
        register_word=Word(bits=bits, signed=True),
        **fields,
    )


def level_detector(port):
    b = Builder(port)
    return b.classifier([b.constant(0), b.input(1)])


def linear_svm():
    return with_svm(noise(Word(bits=6), 3), Word(bits=6), "linear", 2).classifier


MACHINE = stream.machine()
CASES = {
    "alarm-hysteresis": design_of(
        MACHINE, Alarm(scorer=level_detector(MACHINE.gives), threshold=5, hysteresis=24, start=1)
    ),
    "alarm-svm-register": design_of(with_register(linear_svm(), 6), form="programmable"),
}
