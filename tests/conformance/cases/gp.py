from evolith.model.port import Port, Word
from evolith.model.stages.fixed_point import Narrowing
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_memory import Level
from evolith.model.stages.gp_primitives import narrowing
from evolith.model.stages.levels import ClassifierBank
from evolith.model.stages.svm import LinearSvm
from tests.conformance.cases.boost import random_boost
from tests.support import design_of

WORD = Word(bits=6, signed=True)

# Every primitive, on two channels and two overlapping epochs.
FEATURES = GpFeatures(
    inputs=Port(words=(Word(bits=5, signed=True),) * 2, samples=7),
    sites=[(0, 0), (1, 2)],
    taps=[(0, 0), (0, 1), (0, 4)],
    nodes=[
        ("sub", 1, 3),
        ("sqrt", 4),
        ("mul", 2, 4),
        ("narrow", 6, narrowing(1, 4)),
        ("exp", 2),
        ("log", 8),
        ("square", 3),
        ("add", 9, 10),
    ],
    genes=[(5, 11), (7, 2)],
    levels=[
        Level(nodes=4, weights=[(7,), (-5,)], biases=(-20, 3), shifts=(0, 1)),
        Level(nodes=8, weights=[(6, -1), (-7, 3)], biases=(9, -2), shifts=(1, 2)),
    ],
    level=1,
    word=WORD,
    weight_bits=4,
    bias_bits=6,
)


def machine(*weights):
    operands = Narrowing(word=WORD, offsets=(0,) * 4, shifts=(0,) * 4)
    return LinearSvm(word=WORD, operands=operands, biases=(1,), weights=[weights])


BANK = ClassifierBank(members=[machine(1, 2, -1, 1), machine(-2, 1, 2, 3)])
# Each has a voter, with its own weights folded in.
TREES = ClassifierBank(members=[random_boost(2, 2, 2, 4, WORD, seed=seed) for seed in (0, 1)])

CASES = {
    "gp-datapath": design_of(FEATURES, TREES),
    "gp-engine": design_of(FEATURES, BANK, form="programmable"),
}
