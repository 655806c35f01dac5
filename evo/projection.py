"""A matrix in integers, with no more bits than each of its features needs."""

import numpy as np

from evolith.evo.quality import feature_quality
from evolith.model.port import Integers, Word
from evolith.model.scaling import Floats
from evolith.model.stages.fixed_point import MOST_BITS, Narrowing
from evolith.model.stages.projection import Projection

_MOST_EXAMPLES = 4096
_DAMPING = 1e-4


def quantised_projection(
    matrix: Floats, windows: Integers, word: Word, quality: float
) -> Projection:
    """`matrix` is features × channels × samples. Each feature keeps `quality` on `windows`."""
    x = windows[:: -(-len(windows) // _MOST_EXAMPLES)].reshape(-1, matrix[0].size)
    rows = matrix.reshape(len(matrix), -1)
    exact, carry = x @ rows.T, _carry(x)
    weights = np.zeros(rows.shape, np.int64)
    lacking = np.ones(len(rows), bool)
    for bits in range(2, MOST_BITS + 1):
        weights[lacking] = _rounded(rows[lacking], 2 ** (bits - 1) - 1, carry)
        # A quarter of the allowed error is left for narrowing the sums.
        lacking = 1 - feature_quality(exact, x @ weights.T.astype(float)) > (1 - quality) * 3 / 4
        if not lacking.any():
            break
    sums = x @ weights.T
    offsets = np.rint(sums.mean(axis=0)).astype(np.int64)
    outputs = Narrowing.covering(sums - offsets, Word(bits=8, signed=True))
    return Projection(
        word=word,
        channels=matrix.shape[1],
        samples=matrix.shape[2],
        weights=weights.reshape(matrix.shape).tolist(),
        outputs=outputs.replace(offsets=offsets.tolist()),
    )


def _carry(x: Integers) -> Floats:
    """Row n says how later weights best make up for an error in weight n."""
    centred = x - x.mean(axis=0)
    gram = centred.T @ centred
    gram += (_DAMPING * gram.diagonal().mean() or 1) * np.eye(len(gram))
    upper = np.linalg.cholesky(np.linalg.inv(gram)).T
    carry: Floats = upper / upper.diagonal()[:, None]
    return carry


def _rounded(rows: Floats, peak: int, carry: Floats) -> Integers:
    """Neighbouring samples are alike, so passing each rounding error on saves bits."""
    rest = rows * (peak / np.abs(rows).max(axis=1, keepdims=True))
    rounded = np.zeros(rows.shape, np.int64)
    for n in range(rows.shape[1]):
        rounded[:, n] = np.rint(rest[:, n]).clip(-peak, peak)
        rest -= np.outer(rest[:, n] - rounded[:, n], carry[n])
    return rounded
