"""The `dwt-pca` features in floating point: a wavelet transform, then principal components."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evolith.errors import InputError
from evolith.model.port import Integers
from evolith.model.scaling import FEWEST_EXAMPLES, Floats

LEVELS = 4
DEFAULT_COMPONENTS = 20
MOST_VALUES = 4096  # in a window; memory grows with their square
_MOST_SHARE = 0.5  # of a component's variance, from one window or one subject's mean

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
    def fit(
        cls, windows: NDArray[Any], components: int | None = None, sources: Integers | None = None
    ) -> Self:
        """By default 20 components, or as many as the windows support.

        Components are sums of windows, and a design stores them. So that they hold no window,
        there are five distinct windows to each, and one that would have its own is left out.
        Likewise a subject in `sources` whose mean window would have its own loses that mean.
        """
        _, channels, samples = windows.shape
        if channels * samples > MOST_VALUES:
            raise InputError(
                f"dwt-pca takes up to {MOST_VALUES} values a window, not {channels} channels × "
                f"{samples} samples; use fewer channels, or resample"
            )
        wavelet, first = wavelet_matrix(samples), np.unique(windows, axis=0, return_index=True)[1]
        kept, owners = windows[first].astype(float), first if sources is None else sources[first]
        while True:
            mean = kept.mean(axis=0)
            coefficients = ((kept - mean) @ wavelet).reshape(len(kept), -1)
            axes = _principal_axes(coefficients, components)
            scores = coefficients @ axes.T
            if (alone := _dominant(scores, np.arange(len(kept)))).any():
                kept, owners = kept[~alone], owners[~alone]
            elif (alone := _dominant(scores, owners)).any():
                for owner in np.unique(owners[alone]):
                    own = owners == owner
                    kept[own] += kept[~own].mean(axis=0) - kept[own].mean(axis=0)
            else:
                break
        peaks = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
        axes = axes * np.sign(peaks)[:, None]  # the solver's signs are arbitrary
        return cls(axes.reshape(len(axes), channels, -1) @ wavelet.T, mean)

    def __call__(self, windows: NDArray[Any]) -> Floats:
        return np.tensordot(windows - self.mean, self.matrix, axes=((1, 2), (1, 2)))


def _dominant(scores: Floats, owners: Integers) -> NDArray[np.bool_]:
    """The windows of each owner whose mean supplies most of a component's variance."""
    _, own, sizes = np.unique(owners, return_inverse=True, return_counts=True)
    between = np.transpose([np.bincount(own, column) ** 2 / sizes for column in scores.T])
    dominant: NDArray[np.bool_] = (between > _MOST_SHARE * (scores**2).sum(axis=0)).any(axis=1)[own]
    return dominant


def _principal_axes(centred: Floats, components: int | None) -> Floats:
    variances, axes = np.linalg.eigh(centred.T @ centred)
    rank = int(np.sum(variances > 1e-10 * max(variances[-1], 1e-100)))
    most = min(rank, len(centred) // FEWEST_EXAMPLES)
    components = components or max(1, min(DEFAULT_COMPONENTS, most))
    if components > most:
        raise InputError(
            f"dwt-pca: the training windows give {most} independent components, fewer than the "
            f"{components} asked for; each takes {FEWEST_EXAMPLES} distinct windows"
        )
    return axes.T[::-1][:components]
