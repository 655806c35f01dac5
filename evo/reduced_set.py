"""Fitting a kernel machine into a budget of support vectors."""

import numpy as np

from evolith.model.port import Integers
from evolith.model.scaling import Floats

# Without it, near-equal vectors get large weights that cancel, and so need many bits.
_RIDGE = 0.02


def most_useful(columns: Integers, targets: Floats, count: int) -> list[int]:
    """Up to `count` columns, each the one that most lowers the least-squares error of `targets`."""
    rest = columns - columns.mean(axis=0)
    gram, overlaps = rest.T @ rest, rest.T @ targets
    left = gram.diagonal().copy()  # what the chosen columns leave of each one's squared length
    floor = 1e-4 * left.mean() + 1e-9
    factors = np.zeros((len(gram), count))
    chosen: list[int] = []
    for step in range(count):
        gains = (overlaps**2).sum(axis=1) / (left + floor)
        gains[chosen] = -1
        best = int(gains.argmax())
        length = np.sqrt(left[best] + floor)
        factors[:, step] = factor = (gram[best] - factors @ factors[best]) / length
        overlaps -= np.outer(factor, overlaps[best] / length)
        left = np.maximum(left - factor**2, 0)
        chosen.append(best)
    return sorted(chosen)


def whitening(kernel: Floats) -> Floats:
    """The map of similarities under which a linear SVM's margin is the kernel machine's."""
    values, vectors = np.linalg.eigh(kernel)
    basis: Floats = vectors / np.sqrt(np.maximum(values, 0) + _RIDGE)
    return basis
