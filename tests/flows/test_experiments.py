"""Each paper's experiment at a tiny size, and the statistics of the reports."""

import re

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_curve
from sklearn.model_selection import cross_val_score

import evolith
from evolith.data.split import folds_of
from evolith.errors import InputError
from evolith.report.studies.cgp_front import hypervolume
from evolith.report.studies.fur_grid import Overfitting, clean_choices
from evolith.report.studies.fur_resize import change_at
from evolith.report.studies.gp_ecg import t_tests
from evolith.report.studies.output import as_text
from evolith.studies.gp_ecg import matched
from evolith.studies.inputs import own_file
from tests.c_programs import require_msp430

GENES = {"sets": "mul", "set_genes": 2, "set_depth": 2, "genes": 1, "depths": 2, "repeats": 1}
GENES |= {"population": 4, "generations": 1}


@pytest.fixture(scope="module")
def table(tmp_path_factory, cancer_table):
    path = tmp_path_factory.mktemp("experiments") / "table.csv"
    lines = cancer_table.read_text().splitlines()[:201]
    path.write_text("\n".join(",".join(line.split(",")[-5:]) for line in lines))
    return str(path)


@pytest.fixture(scope="module")
def rhythms(tmp_path_factory):
    path, y = tmp_path_factory.mktemp("experiments") / "rhythms.npz", np.arange(90) % 3 == 0
    x = np.random.default_rng(0).normal(size=(90, 1, 192))
    np.savez(path, X=x + 3 * y[:, None, None] * np.sin(np.arange(192)), y=1 * y, rate=64)
    return str(path)


@pytest.fixture
def study(tmp_path):
    def run(name, **settings):
        done = evolith.study(name, tmp_path, **settings)
        text = as_text(evolith.write_study(done))
        assert text.startswith("Not the full size") and list(tmp_path.glob("*.svg"))
        return done.results, text

    return run


def test_fur_grid_scores_a_peer_as_scikit_learn_does(study, table):
    size = {"rows": 2, "units": (1, 2), "generations": 200, "default_generations": 20, "folds": 2}
    results, text = study("fur-grid", data=table, **size)
    data = own_file(table)
    folds = [(split.train, split.test) for split in folds_of(data, 2, 0)]
    errors = 100 - 100 * cross_val_score(
        LinearDiscriminantAnalysis(), data.x, data.labels, cv=folds
    )
    (line,) = (line for line in text.splitlines() if line.startswith("  LDA"))
    assert line.split()[2:5] == [f"{errors.mean():.2f}", "±", f"{errors.std(ddof=1):.2f}"]
    rises = [row["training"] for row in results.where(units=2, fold=0, protocol="paper")]
    assert len(rises) > 1 and np.all(np.diff(rises) > 0)


def test_fur_resize_gives_every_scheme_the_same_start_and_ours_drops_least(study, table):
    results, _ = study("fur-resize", data=table, gradual_runs=1, radical_runs=1, generations=200)
    assert len({row["training"] for row in results.where(step=0, generation=200)}) == 1
    for sequence in ("gradual", "radical"):
        first = results.where(sequence=sequence, step=1, generation=0)
        after = {row["scheme"]: row["training"] for row in first}
        assert after["joint"] == max(after.values()) > min(after.values())
    sizes = [row["rows"] for row in results.where(scheme="best", generation=0)]
    assert sizes == [*range(10, 0, -1), *range(2, 11), 10, 4, 2, 5, 10]


def test_eacb_shows_what_retraining_wins_back(study, table):
    results, text = study("eacb", data=table, nodes=4, rates=0.05, instances=1)
    found = {row["trainer"]: row["balanced_accuracy"] for row in results}
    assert found["adaptive"] > found["unaware"] and len(found) == 4
    assert "27,493" in text
    assert "always one class" in text and "Flip-flops" in text


def test_cgp_front_keeps_its_budgets_and_its_fixed_width(study, rhythms):
    results, _ = study("cgp-front", data=rhythms, budgets=2, runs=2, generations=600)
    ample = list(results.where(variant="budgeted", budget=1))
    assert len(ample) == 2 and all(row["energy_pj"] <= row["budget_pj"] for row in ample)
    assert len(list(results.where(variant="unconstrained"))) == 4
    fixed = results.where(variant="fixed 8 bits")
    assert {(row["extractor_bits"], row["classifier_bits"]) for row in fixed} == {(8, 8)}


def test_gp_eeg_has_one_baseline_whatever_the_genes(study, rhythms):
    results, text = study("gp-eeg", data=rhythms, **GENES)
    published = r"– \(91.67\) +– \(21.54\) +– \(4.27\)"  # Table 4, unaware
    assert re.search(rf"1 × 2 +[\d.]+ +[\d.]+ +{published}", text)
    baselines = list(results.where(classifier="baseline"))
    assert all(row["weighted_accuracy"] == 1 > row["trivial"] >= 0.5 for row in baselines)
    assert [(row["sensitivity"], row["specificity"]) for row in baselines] == [(1, 1)] * 2
    two, one = (row["features_pj"] for row in results.where(classifier="aware"))
    assert two > one > 0


def test_gp_ecg_compares_each_record_at_its_baselines_sensitivity(study, real_data):
    results, text = study("gp-ecg", records=("106", "119"), cycles=False, **GENES | {"sets": ()})
    accuracy = np.mean([row["accuracy"] for row in results.where(classifier="unaware")])
    assert f"{100 * accuracy:.2f} (68.17***)" in text
    for record in ("106", "119"):
        baseline, *others = (row["sensitivity"] for row in results.where(data=record))
        assert min(others) >= baseline > 0.5


def test_gp_ecg_sets_the_genes_cycles_beside_the_references(study, real_data):
    require_msp430()
    results, text = study("gp-ecg", records="106", **GENES | {"sets": ()})
    published, reference, searched = (r["feature_cycles"] for r in results if "feature_cycles" in r)
    assert reference > 9 * 20 * 200  # two writes to the multiplier for each product
    assert 100 < min(published, searched) <= max(published, searched) < reference / 10
    assert f"{reference:,.0f}" in text


def test_a_study_refuses_the_wrong_kind_of_data(tmp_path, table, rhythms):
    for name, data, cause in ("gp-eeg", table, "takes windows"), ("eacb", rhythms, "takes a table"):
        with pytest.raises(InputError, match=cause):
            evolith.study(name, tmp_path, data=data)


def test_a_matched_threshold_is_the_first_point_of_the_roc_curve_that_finds_enough():
    rng = np.random.default_rng(0)
    is_positive = np.arange(200) < 50
    margins = rng.integers(0, 30, 200) + 8 * is_positive
    false, true, _ = roc_curve(is_positive, margins, drop_intermediate=False)
    for detected in range(51):
        alarms = matched(margins, is_positive, detected)
        point = np.flatnonzero(np.rint(50 * true) >= detected)[0]
        assert alarms[is_positive].mean() == true[point]
        assert alarms[~is_positive].mean() == false[point]


def test_only_a_paired_test_sees_a_small_steady_loss():
    # With one degree of freedom p is 2 atan(1/t) / π, and with two it is 1 - t / √(2 + t²).
    assert t_tests([0.69, 0.87], [0.7, 0.9]) == {"p, paired": "0.3", "unpaired": "0.9"}
    assert set(t_tests([0.7], [0.9]).values()) == {"–"}


def test_a_hypervolume_by_hand():
    # Of three decades, the second is dominated to half the height, and the third to 0.8 of it.
    runs = np.array([(100, 0.9), (1, 0.4), (10, 0.75), (500, 0.8), (10, 0.6)])
    assert hypervolume(runs, 1, 1000) == pytest.approx((0.5 + 0.8) / 3)


def test_the_papers_protocol_peeks_and_the_clean_one_does_not():
    logs = [(0, 0.6, 0.9, 0.5), (0, 0.7, 0.5, 0.8), (0, 0.9, 0.6, 0.6)]
    logs += [(1, 0.5, 0.5, 0.4), (1, 0.8, 0.7, 0.7)]
    names = "fold", "training", "validation", "test"
    rows = [dict(zip(names, log, strict=True), model="FUR") for log in logs]
    found = Overfitting.of(rows)
    assert found.levels[found.tipping_point] == 0.7 and found.best.tolist() == [0.8, 0.7]
    assert clean_choices(rows) == {"FUR": [0.5, 0.7]}


def test_a_drop_and_its_recovery_by_hand():
    def step(*tests):
        return {10 * n: {"training": 2 * test, "test": test} for n, test in enumerate(tests)}

    curve = [step(0.1, 0.4), step(0.3, 0.38, 0.395, 0.45), step(0.2, 0.3)]
    assert change_at(curve, 1) == pytest.approx((0.2, 0.1, 20))
    assert change_at(curve, 2).recovery == np.inf
