import numpy as np
import pytest
from sklearn.decomposition import PCA

from evolith.errors import InputError
from evolith.evo.bands import Bands
from evolith.evo.biquads import quantised_bands
from evolith.evo.dwt_pca import DwtPca, wavelet_matrix
from evolith.evo.projection import quantised_projection
from evolith.evo.quality import feature_quality
from evolith.model.port import Word

BYTE = Word(bits=8, signed=True)


def wandering(count, channels, samples, seed=0):
    """Smooth noise whose loudness varies between windows."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(count, channels, samples)) * rng.uniform(0.5, 3, (count, 1, 1))
    return np.rint(steps.cumsum(axis=2)).astype(np.int64).clip(BYTE.low, BYTE.high)


@pytest.mark.parametrize("samples", [200, 131])
def test_dwt_pca_equals_pywavelets_then_scikit_learn(samples):
    pywt = pytest.importorskip("pywt")
    x = wandering(150, 1, samples)
    coefficients = np.hstack(pywt.wavedec(x[:, 0], "db4", "periodization", level=4)[:-1])
    assert np.allclose(x[:, 0] @ wavelet_matrix(samples), coefficients)
    theirs = PCA(20, svd_solver="full").fit_transform(coefficients)
    assert np.allclose(np.abs(DwtPca.fit(x)(x)), np.abs(theirs), atol=1e-6)


def test_a_beat_has_the_papers_101_coefficients():
    assert wavelet_matrix(200).shape == (200, 101)


def test_components_that_the_windows_lack_are_refused():
    x = np.random.default_rng(0).normal(size=(29, 1, 64))
    assert len(DwtPca.fit(x.repeat(3, axis=0)).matrix) == 5
    with pytest.raises(InputError, match="5 independent components, fewer than the 9"):
        DwtPca.fit(x, 9)


@pytest.mark.parametrize(("count", "artefacts"), [(12, 0), (21, 0), (400, 1), (400, 2)])
def test_the_components_hold_no_window_of_a_small_set_and_no_artefact(count, artefacts):
    x = np.random.default_rng(0).normal(size=(count, 1, 200))
    x[:artefacts] *= 30
    reference, wavelet = DwtPca.fit(x), wavelet_matrix(200)
    whole = (((x - reference.mean) @ wavelet) ** 2).sum(axis=(1, 2))
    assert ((reference(x) ** 2).sum(axis=1) / whole).max() < 0.75


def test_windows_too_large_for_pca_are_refused():
    with pytest.raises(InputError, match="not 18 channels × 768 samples"):
        DwtPca.fit(np.zeros((2, 18, 768)))


def test_a_projection_keeps_its_quality_on_new_windows_and_spends_bits_only_for_it():
    x, unseen = wandering(600, 2, 48), wandering(300, 2, 48, seed=1)
    reference = DwtPca.fit(x, 6)
    rough, fine = (quantised_projection(reference.matrix, x, BYTE, q) for q in (0.95, 0.999))
    assert feature_quality(reference(unseen), rough.run(unseen)).min() > 0.94
    assert feature_quality(reference(unseen), fine.run(unseen)).min() > 0.998
    assert sum(rough.weight_bits) < sum(fine.weight_bits)


def test_the_papers_bands():
    x = np.zeros((2, 18, 5 * 256))
    bands = Bands.fit(x, 256)
    assert (bands.decimation, bands.epoch_length, bands.settling) == (4, 192, 64)
    assert bands.split(x).shape == (2, 18, 3, 768)
    assert bands(x).shape == (2, 432)


def test_the_boosting_papers_bands():
    x = np.zeros((1, 2, 6 * 256))
    assert Bands.fit(x, 256, bands=7, epoch_seconds=2, epoch_hop=2)(x).shape == (1, 42)


@pytest.mark.parametrize("rate_hz", [50, 64, 100, 173.61, 256, 360, 1000])
def test_a_tone_lands_in_its_own_band_at_any_rate(rate_hz):
    seconds = np.arange(round(5 * rate_hz)) / rate_hz
    tones = 100 + np.sin(2 * np.pi * (3 * np.arange(8)[:, None, None] + 1.4) * seconds)
    bands = Bands.fit(tones, rate_hz)
    sums = bands(tones).reshape(8, 3, 8)
    assert np.array_equal(sums.argmax(axis=2).T, [range(8)] * 3)
    mean_magnitude = sums[1, :, 1] / (bands.epoch_length - bands.settling)
    assert mean_magnitude == pytest.approx(2 / np.pi, rel=0.05)


@pytest.mark.parametrize(
    ("rate_hz", "options", "cause"),
    [
        (None, {}, "needs the sampling rate"),
        (40, {"bands": 8}, "above 48 Hz, not 40 Hz"),
        (64, {"epoch_seconds": 9}, "window's 2 s, not 9 s"),
        (64, {"epoch_seconds": 0.001}, "an epoch must last"),
    ],
)
def test_impossible_bands_are_refused(rate_hz, options, cause):
    with pytest.raises(InputError, match=cause):
        Bands.fit(np.zeros((1, 1, 128)), rate_hz, **options)


@pytest.mark.parametrize("logarithm", [False, True])
def test_integer_biquads_keep_their_quality_on_new_windows(logarithm):
    x, unseen = wandering(100, 2, 512), wandering(100, 2, 512, seed=1)
    bands = Bands.fit(x, 128, bands=4, logarithm=logarithm)
    rough, fine = (quantised_bands(bands, x, BYTE, quality) for quality in (0.9, 0.99))
    assert feature_quality(bands(unseen), fine.run(unseen)).mean() > 0.985
    assert sum(b.bits for b in rough.biquads) < sum(b.bits for b in fine.biquads)


def test_flat_windows_give_a_stage_all_the_same():
    x = np.zeros((4, 1, 64), np.int64)
    assert not quantised_bands(Bands.fit(x, 64), x, BYTE, 0.99).run(x).any()
