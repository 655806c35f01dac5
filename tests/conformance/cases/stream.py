from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stream_builder import MachineBuilder
from tests.conformance.cases.fur import random_fur
from tests.conformance.cases.tally import random_tally
from tests.support import design_of


def machine():
    """Decimation, a difference, two leaks, and a count of events that saturates short of a word."""
    b = MachineBuilder(Port(words=(Word(bits=6, signed=True),) * 2))
    x, y, tick = b.input(0), b.input(1), b.once_in(2)
    change = b.apply("abs_diff", x, b.delayed(x, tick), 6)
    busy, level, count = b.state(0, 127), b.state(-256, 255), b.state(-3, 9, start=2)
    b.update(busy, b.apply("leak", busy, change, 2), tick)
    b.update(level, b.apply("leak", level, y, 3))
    b.update(count, b.apply("add", count, b.apply("shift", y, -3)), b.apply("greater", x, y))
    return b.machine([b.apply("shift", busy, -2), level, count], rate_hz=50, settling_samples=24)


def classifier(port):
    b = Builder(port)
    return b.classifier([b.input(0), b.input(1), b.apply("scale", b.input(2), 3)])


def levels():
    """Three unsigned words of one width, as the classifiers of other families take them."""
    b = MachineBuilder(Port(words=(Word(bits=5),) * 2))
    x, y, tick = b.input(0), b.input(1), b.once_in(2)
    change = b.apply("abs_diff", x, b.delayed(x), 6)
    states = [b.state(0, 63) for _ in range(3)]
    for state, value, enable in zip(states, (x, y, change), (None, tick, None), strict=True):
        b.update(state, b.apply("leak", state, value, 1), enable)
    return b.machine([b.apply("shift", state, -1) for state in states], settling_samples=16)


def smoother():
    """As small as a design with a loop can be."""
    b = MachineBuilder(Port(words=(Word(bits=3),)))
    level = b.state(0, 15)
    b.update(level, b.apply("leak", level, b.input(0), 1))
    machine = b.machine([level], settling_samples=8)
    c = Builder(machine.gives)
    return design_of(machine, c.classifier([c.input(0), c.constant(7)]))


CASES = {
    "stream": design_of(machine(), classifier(machine().gives)),
    "stream-tally": design_of(levels(), random_tally(3, Word(bits=5), seed=1)),
    "stream-fur-programmable": design_of(
        levels(), random_fur(3, 3, 2, 3, Word(bits=5)), form="programmable"
    ),
}
