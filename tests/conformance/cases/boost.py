import numpy as np

from evolith.model.port import Word
from evolith.model.stages.boost import Boost, Tree
from tests.support import design_of


def random_boost(classes, trees, nodes, inputs, word, weight_bits=5, seed=0):
    rng = np.random.default_rng(seed)

    def drawn(word, count):
        return tuple(rng.integers(word.low, word.high, count, endpoint=True).tolist())

    weight, select = Word(bits=weight_bits, signed=True), Word.holding(0, inputs - 1)
    members = [
        Tree(
            drawn(word, inputs),
            drawn(select, nodes),
            "".join(rng.permutation(["0", "1"] * 2 ** (nodes - 1))),
            drawn(weight, classes - 1),
        )
        for _ in range(trees)
    ]
    biases = drawn(Word(bits=2, signed=True), classes - 1)
    return Boost(inputs=inputs, word=word, weight_bits=weight_bits, trees=members, biases=biases)


CASES = {
    "boost-fixed": design_of(random_boost(4, 6, 3, 5, Word(bits=8))),
    "boost-programmable-signed": design_of(
        random_boost(3, 4, 5, 3, Word(bits=5, signed=True), weight_bits=3, seed=2),
        form="programmable",
    ),
}
