from benchmarks.fixed import Fixed
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from tests.support import design_of

PORT = Port(words=(Word(bits=6, signed=True),) * 3)


def genes(pipeline):
    builder = Builder(PORT)
    x, y, z = (Fixed.input(builder, index, point=3) for index in range(3))
    features = [
        ((x - y).sqrt(5) + z.times(-0.7, 4)).truncated(7),
        (x * z).truncated(8).log2(3),
        (y.exp2(2, 6) - z.square().clipped(0, 7)).truncated(7),
    ]
    return builder.graph([feature.node for feature in features], pipeline=pipeline)


def grid(port, pipeline):
    builder = Builder(port)
    a, b, c = map(builder.input, range(3))
    d = builder.cgp("abs_diff", a, b, bits=6)
    scores = [builder.cgp("sat_sub", d, c, bits=6), builder.cgp("sat_mul", a, c, bits=6), b]
    return builder.classifier(scores, pipeline=pipeline)


CASES = {
    "graph-logic": design_of(genes(0), grid(genes(0).gives, 0)),
    "graph-pipelined": design_of(genes(2), grid(genes(2).gives, 1)),
}
