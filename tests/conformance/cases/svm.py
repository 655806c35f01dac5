import numpy as np

from evolith.evo.svm import Task, train_svm
from evolith.model.port import Port, Word
from tests.support import design_of


def trained_svm(kernel, classes, word, inputs=3, **options):
    """On classes that are slices of a bowl, so that every kernel has something to learn."""
    x = Port(words=(word,) * inputs).random(200, np.random.default_rng(0))
    height = x[:, 0] + (x[:, -1] - x[:, -1].mean()) ** 2 / 2**word.bits
    y = np.argsort(np.argsort(height)) * classes // len(x)
    return train_svm(Task(x=x, y=y, classes=classes, word=word, kernel=kernel, **options))


CASES = {
    "svm-linear": design_of(trained_svm("linear", 3, Word(bits=8), inputs=4, operand_bits=5)),
    "svm-polynomial": design_of(trained_svm("poly", 3, Word(bits=4, signed=True), operand_bits=5)),
    "svm-rbf": design_of(trained_svm("rbf", 2, Word(bits=6), support_vectors=8, operand_bits=4)),
}
