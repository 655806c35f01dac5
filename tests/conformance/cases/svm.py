"""Each kernel, and the reference features in front of two of them."""

import numpy as np

from evolith.evo.bands import Bands
from evolith.evo.biquads import quantised_bands
from evolith.evo.dwt_pca import DwtPca
from evolith.evo.projection import quantised_projection
from evolith.evo.svm import Task, train_svm
from evolith.model.port import Port, Word
from tests.support import design_of


def with_svm(x, word, kernel, classes, *stages, **options):
    """The classes are slices of a bowl, so that every kernel has something to learn."""
    for stage in stages:
        x, word = stage.run(x), stage.gives.words[0]
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    y = np.argsort(np.argsort(z.sum(axis=1) + z[:, -1] ** 2 / 2)) * classes // len(x)
    task = Task(x=x, y=y, classes=classes, word=word, kernel=kernel, operand_bits=4, **options)
    return design_of(*stages, train_svm(task))


def noise(word, channels, samples=None):
    return Port(words=(word,) * channels, samples=samples).random(200, np.random.default_rng(0))


def bands_case():
    word = Word(bits=4, signed=True)
    x = noise(word, 1, 37)  # the last sample is left over by decimation
    bands = Bands.fit(x, 128, bands=2, band_hz=9, epoch_seconds=0.2, epoch_hop=0.09)
    return with_svm(x, word, "linear", 3, quantised_bands(bands, x, word, 0.9))


def projection_case():
    word = Word(bits=4, signed=True)
    x = noise(word, 2, 8)
    return with_svm(x, word, "poly", 3, quantised_projection(DwtPca.fit(x, 2).matrix, x, word, 0.9))


CASES = {
    "bands-linear-svm": bands_case(),
    "projection-polynomial-svm": projection_case(),
    "rbf-svm": with_svm(noise(Word(bits=6), 3), Word(bits=6), "rbf", 2, support_vectors=8),
}
