from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stages.cgp import Accumulate, SlidingWindow, Tap
from tests.support import design_of

PORT = Port(words=(Word(bits=5, signed=True),) * 2, samples=9)


def accelerator():
    builder = Builder(PORT)
    x, y = builder.input(0), builder.input(1)
    change = builder.cgp("sat_sub", x, builder.apply("register", x), bits=5)
    extractor = builder.graph([change, builder.cgp("sat_abs", y, y, bits=5)])
    taps = (Tap(0, 0), Tap(1, 1), Tap(0, 3))
    window = SlidingWindow(inputs=extractor.gives, taps=taps, warm_up=3)

    builder = Builder(window.gives)
    a, b, c = map(builder.input, range(3))
    classifier = builder.graph([builder.cgp("max", a, c, bits=5), b])
    sums = Accumulate(inputs=classifier.gives)

    builder = Builder(sums.gives)
    vote = builder.classifier([builder.constant(45), builder.input(0), builder.input(1)])
    return design_of(extractor, window, classifier, sums, vote)


CASES = {"cgp": accelerator()}
