import numpy as np
import pytest

import evolith
from evolith.data.dataset import Dataset
from evolith.errors import InputError
from evolith.flows.score import score
from evolith.flows.stage_energy import feature_energy
from tests.conformance.cases.svm import CASES


def tones(count=160):
    """One second at 64 Hz of a noisy tone, either at 4 Hz or at 11 Hz."""
    rng, y = np.random.default_rng(0), np.arange(count) % 2
    phases = 2 * np.pi * np.where(y, 11, 4)[:, None, None] * np.arange(64) / 64
    x = np.sin(phases + rng.uniform(0, 6.3, (count, 1, 1))) + rng.normal(0, 0.3, phases.shape)
    return Dataset.from_arrays(x, y, rate_hz=64)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_on_a_table(cancer_table, kernel):
    design = evolith.fit(cancer_table, model="svm", kernel=kernel)
    assert score(design, cancer_table).accuracy > 0.93


@pytest.mark.parametrize(
    "options",
    [
        {"features": "dwt-pca", "components": 4, "model": "svm", "kernel": "poly"},
        {"features": "bands", "model": "svm", "kernel": "linear", "log_bands": True},
        {"features": "bands", "model": "fur", "generations": 300},
    ],
)
def test_behind_reference_features(options):
    assert score(evolith.fit(tones(), **options), tones()).accuracy > 0.94


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": "bands"}, "not a table"),
        ({"features": "dwt-pca"}, "not a table"),
        ({"kernel": "sigmoid"}, "--kernel"),
        ({"kernel": "linear", "support_vectors": 5}, "applies to --kernel rbf"),
        ({"form": "programmable"}, "programmable form"),
    ],
)
def test_bad_options_name_their_cause(cancer_table, options, cause):
    with pytest.raises(InputError, match=cause):
        evolith.fit(cancer_table, model="svm", **options)


@pytest.mark.parametrize("name", CASES)
def test_the_table_is_near_the_measured_energy_and_the_features_are_a_part_of_it(name):
    design = CASES[name]
    x = design.takes.random(128, np.random.default_rng(0))
    whole = evolith.energy(design, x)
    assert 0.5 < whole.table_energy_pj / whole.energy_pj < 2
    if len(design.stages) == 1:
        with pytest.raises(InputError, match="no feature stage"):
            feature_energy(design, x)
        return
    features = feature_energy(design, x)
    assert design.takes.samples < features.cycles < whole.cycles
    assert 0 < features.power.clock_pj < features.power.dynamic_pj < whole.dynamic_pj
