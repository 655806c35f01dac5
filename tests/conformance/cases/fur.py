import numpy as np

from evolith.model.port import Word
from evolith.model.stages.fur import Fur
from tests.support import design_of


def random_fur(classes, rows, units, inputs, word, seed=0):
    rng = np.random.default_rng(seed)
    low, high = (0, word.low, 0), ((1 << (inputs - 1).bit_length()) - 1, word.high, 1)
    genes = rng.integers(low, high, (classes, rows, units, 3), endpoint=True)
    return Fur(inputs=inputs, word=word, categories=genes.tolist())


CASES = {
    "fur-fixed": design_of(random_fur(5, 4, 2, 5, Word(bits=8))),
    "fur-programmable-signed": design_of(
        random_fur(3, 3, 2, 3, Word(bits=5, signed=True)), form="programmable"
    ),
    "fur-smallest": design_of(
        Fur(inputs=1, word=Word(bits=2), categories=[[[(0, 1, False)]], [[(0, 0, True)]]]),
        form="programmable",
    ),
}
