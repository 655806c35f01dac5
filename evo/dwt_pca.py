"""The `dwt-pca` features in floating point: a wavelet transform, then principal components."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evolith.errors import InputError
from evolith.model.scaling import Floats

LEVELS = 4
DEFAULT_COMPONENTS = 20
MOST_VALUES = 4096  # in a window; memory grows with their square

# Daubechies' wavelet with four vanishing moments (DB-4).
LOW_PASS = np.array(
    [
        -0.010597401785069032,
        0.0328830116668852,
        0.030841381835560764,
        -0.18703481171909309,
        -0.027983769416859854,
        0.6308807679298589,
        0.7148465705529157,
        0.2303778133088965,
    ]
)
HIGH_PASS = LOW_PASS[::-1] * (-1) ** np.arange(1, len(LOW_PASS) + 1)


def wavelet_matrix(samples: int) -> Floats:
    """Samples × coefficients, periodized, coarsest first and without the finest detail.

    For 200 samples there are 13 + 13 + 25 + 50 coefficients.
    """
    approximation, details = np.eye(samples), []
    for _ in range(LEVELS):
        length = approximation.shape[1]
        even = length + length % 2  # an odd length repeats its last value
        taps = np.arange(0, even, 2)[:, None] + len(LOW_PASS) // 2 - np.arange(len(LOW_PASS))
        under_taps = approximation[:, np.minimum(taps % even, length - 1)]
        approximation = under_taps @ LOW_PASS
        details.append(under_taps @ HIGH_PASS)
    return np.hstack([approximation, *details[:0:-1]])


@dataclass(frozen=True)
class DwtPca:
    """Maps windows (examples × channels × samples) to examples × components.

    Both steps are linear, so they fold into `matrix`: components × channels × samples.
    """

    matrix: Floats
    mean: Floats  # of the training windows

    @classmethod
    def fit(cls, windows: NDArray[Any], components: int | None = None) -> Self:
        """By default 20 components, or as many as the windows vary in."""
        count, channels, samples = windows.shape
        if channels * samples > MOST_VALUES:
            raise InputError(
                f"dwt-pca takes up to {MOST_VALUES} values a window, not {channels} channels × "
                f"{samples} samples; use fewer channels, or resample"
            )
        wavelet, mean = wavelet_matrix(samples), windows.mean(axis=0)
        coefficients = ((windows - mean) @ wavelet).reshape(count, -1)
        variances, axes = np.linalg.eigh(coefficients.T @ coefficients)
        rank = int(np.sum(variances > 1e-10 * max(variances[-1], 1e-100)))
        components = components or max(1, min(DEFAULT_COMPONENTS, rank))
        if components > rank:
            raise InputError(
                f"dwt-pca: the training windows have {rank} independent components, "
                f"fewer than the {components} asked for"
            )
        axes = axes.T[::-1][:components]
        peaks = axes[np.arange(components), np.abs(axes).argmax(axis=1)]
        axes = axes * np.sign(peaks)[:, None]  # the solver's signs are arbitrary
        return cls(axes.reshape(components, channels, -1) @ wavelet.T, mean)

    def __call__(self, windows: NDArray[Any]) -> Floats:
        return np.tensordot(windows - self.mean, self.matrix, axes=((1, 2), (1, 2)))
