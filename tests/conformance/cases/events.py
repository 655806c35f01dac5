"""A bare detector, and one before a programmable classifier."""

from evolith.model.port import Port, Word
from evolith.model.stages.events import EventClassifier
from evolith.model.stream_builder import MachineBuilder
from tests.conformance.cases.fur import random_fur
from tests.support import design_of


def detector(features):
    """It fires four samples after a high value, with the sums of three samples."""
    b = MachineBuilder(Port(words=(Word(bits=5),) * 2))
    timer, zero = b.state(0, 7, start=7), b.constant(0)
    starts = b.every([b.compared(b.input(0), 27), b.compared(timer, 5)])
    b.update(timer, b.apply("mux", starts, zero, b.plus(timer, 1)))
    sums = [b.state(0, 127) for _ in range(features)]
    for channel, total in enumerate(sums):
        added = b.apply("mux", starts, zero, b.apply("add", total, b.input(channel)))
        b.update(total, added, b.some([starts, b.compared(timer, 2, greater=False)]))
    fired = b.every([b.compared(timer, 3), b.compared(timer, 4, greater=False)])
    return b.machine([fired, *(b.apply("shift", total, -2) for total in sums)])


CASES = {
    "events-bare": design_of(detector(0), EventClassifier(delay_samples=4)),
    "events-fur-programmable": design_of(
        detector(2),
        EventClassifier(scorer=random_fur(3, 3, 2, 2, Word(bits=5), seed=1), delay_samples=4),
        form="programmable",
    ),
}
