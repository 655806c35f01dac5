"""No design or export spells a training row, or one person's fixed columns."""

import re

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

import evolith
from evolith.evo.cgp.views import Centring
from evolith.evo.dwt_pca import DwtPca
from evolith.evo.sources import sources_of
from evolith.model.port import Port, Word

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=(300, 6)).round(4)
ODD = np.array([3.141, -2.718, 4.669, -3.359, 2.807, -2.902])
SIZES = (np.exp(NORMAL[:, :1]) * [1.7, 31, 0.4, 9, 5, 77] * (1 + NORMAL / 1000)).round(4)
TWO = 1 * (NORMAL[:, 0] > 0)
TABLES = {
    "a class of one": (np.r_[NORMAL, [ODD]], np.r_[TWO, 2]),
    "a class of one row, repeated": (np.r_[NORMAL[:, :3], [ODD[:3]] * 2], np.r_[TWO, 2, 2]),
    "an outlier in every column": (np.r_[NORMAL, [2 * ODD]], np.r_[TWO, 0]),
    "columns that rise together": (SIZES[:101], TWO[:101]),
    "tiny": (SIZES[:7], np.arange(7) % 2),
}
FITS = {
    "fur": {"model": "fur", "rows": 2, "generations": 200},
    "paper": {"model": "fur", "rows": 2, "generations": 200, "paper": True},
    "boost": {"model": "boost", "trees": 6},
    "tally": {"model": "tally", "generations": 10},
    "svm": {"model": "svm"},
}


def spelt(x, numbers):
    """The most columns in which one row's value is among that column's numbers."""
    pairs = zip(x.T, numbers, strict=True)
    found = [np.isclose(column[:, None], own, 1e-5, 0).any(axis=1) for column, own in pairs]
    return np.sum(found, axis=0).max()


def decoded(scaling):
    ends = scaling.word.low, scaling.word.high
    return [[c.missing, *(c.offset + end / c.gain for end in ends)] for c in scaling.columns]


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("table", TABLES)
def test_no_design_or_export_spells_a_row(table, fit, tmp_path):
    x, y = TABLES[table]
    design = evolith.fit(x, y, holdout=0, **FITS[fit])
    assert spelt(x, decoded(design.scaling)) <= x.shape[1] / 2
    evolith.export(design, tmp_path / "rtl")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    text = design.model_dump_json() + "".join(path.read_text() for path in files)
    numbers = list(map(float, set(re.findall(r"-?\d+\.\d+(?:e[-+]?\d+)?", text))))
    assert spelt(x, [numbers] * x.shape[1]) <= x.shape[1] / 2


def test_a_converted_model_spells_no_row():
    x, y = TABLES["an outlier in every column"]
    design = evolith.from_sklearn(LogisticRegression().fit(x, y), x).design
    assert spelt(x, decoded(design.scaling)) <= 3


def test_cgp_centres_whole_numbers_on_no_row():
    x = np.add.outer(3 * np.arange(9), [41, 57, 73, 91])
    view = Centring.of(Port(words=[Word(bits=8)] * 4), x, np.zeros(9, int), table=True)
    lows = np.subtract(view.centres, np.left_shift(1, view.bits) // 2)
    assert not (lows == x).all(axis=1).any()


PATIENTS, VISITS = RNG.normal(size=(60, 9)), np.arange(600) // 10


@pytest.mark.parametrize(("groups", "noise"), [(VISITS, 0), (VISITS, 0.05), (None, 0)])
def test_no_centre_is_one_patient(groups, noise):
    rng = np.random.default_rng(1)
    x = np.c_[PATIENTS[VISITS] + noise * rng.normal(size=(600, 9)), rng.normal(size=600)]
    data = evolith.Dataset.from_arrays(x, PATIENTS[VISITS, 0] > 0, groups)
    design = evolith.fit(data, model="svm", holdout=0, penalty=10)
    stage = design.stages[-1]
    rows = stage.operands(design.scaling.codes(x))
    assert cdist(np.array(stage.vectors)[:, :9], rows[:, :9], "chebyshev").min() > 6


def test_rows_that_agree_by_chance_stay_apart():
    x = np.unique(np.random.default_rng(0).integers(0, 20, (2000, 4)), axis=0)
    assert len(set(sources_of(x.astype(float), None))) == len(x)


def test_no_component_is_one_subjects_beat():
    rng, subjects = np.random.default_rng(0), np.arange(400) // 20
    shapes = rng.normal(size=(20, 1, 64)).cumsum(axis=2) / 8
    shapes[3] = 6 * np.sin(np.arange(64) / 3)
    x = shapes[subjects] + 0.1 * rng.normal(size=(400, 1, 64))

    def likeness(sources):
        return 1 - cdist(
            DwtPca.fit(x, 4, sources).matrix[:, 0], [*shapes[3], *-shapes[3]], "cosine"
        )

    assert likeness(subjects).max() < 0.5 < 0.95 < likeness(None).max()
