import numpy as np

from evolith.model.port import Word
from evolith.model.stages.lut import InputBit, Lut, LutNetwork, VoteCounter
from tests.support import design_of


def random_network(counts, width, word, *, hidden=6, inputs=5, pipeline=0, seed=0):
    """`counts` are each class's voters. Any table may read any earlier net."""
    rng = np.random.default_rng(seed)
    bits = [InputBit(column, "bit", word.bits - 1) for column in range(inputs)]
    for column in range(inputs):
        bits.append(InputBit(column, "bit", int(rng.integers(word.bits))))
        bits.append(InputBit(column, "above", int(rng.integers(word.low, word.high))))
    luts = []
    for net in range(len(bits), len(bits) + hidden + sum(counts)):
        reads = rng.choice(net, width - (net % 5 == 4 and width > 1), replace=False).tolist()
        luts.append(Lut(reads, "".join(rng.permutation(["0", "1"] * 2 ** (len(reads) - 1)))))
    voters = np.split(len(bits) + hidden + rng.permutation(sum(counts)), np.cumsum(counts)[:-1])
    counters = [VoteCounter(own.tolist(), (max(counts) - len(own)) // 2) for own in voters]
    return LutNetwork(
        inputs=inputs, word=word, bits=bits, luts=luts, counters=counters, pipeline=pipeline
    )


CASES = {
    "lut-wide": design_of(random_network([7, 4, 5], 6, Word(bits=8, signed=True))),
    "lut-programmable-pipelined": design_of(
        random_network([2, 3, 1], 3, Word(bits=4), hidden=3, inputs=3, pipeline=2),
        form="programmable",
    ),
}
