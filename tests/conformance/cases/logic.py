import numpy as np

from evolith.model.port import Word
from evolith.model.stages.logic import Logic
from tests.support import design_of


def random_logic(classes, word, gates, seed, inputs=3):
    rng, first = np.random.default_rng(seed), 2 + inputs * word.bits
    nets = range(first, first + gates)
    drawn = [(net % 6, *rng.integers(net, size=2).tolist()) for net in nets]
    outputs = [net for net in nets if net % 6 >= 4][-(classes - 1).bit_length() :]
    return Logic(inputs=inputs, word=word, class_count=classes, gates=drawn, outputs=outputs)


CASES = {"logic-signed": design_of(random_logic(11, Word(bits=4, signed=True), 40, seed=0))}
