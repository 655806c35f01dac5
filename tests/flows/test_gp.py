import re
import shutil
from pathlib import Path

import edfio
import numpy as np
import pytest
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_info, threadpool_limits

import evolith
from evolith.cost.gp import features_pj
from evolith.cost.stages import stage_cost
from evolith.data.dataset import Dataset
from evolith.errors import CheckError, InputError
from evolith.evo.bands import Bands
from evolith.evo.gp.energy import Meter
from evolith.evo.gp.information import Information
from evolith.families.examples import Examples
from evolith.families.gp import GpFamily
from evolith.families.retraining import retrained
from evolith.flows.measure import measure_for
from evolith.model.design import Design
from evolith.report import approximation
from evolith.report.wording import percent
from evolith.synth.energy_tables import energy_table

RNG = np.random.default_rng(0)
Y = RNG.integers(0, 2, 240)
X = RNG.normal(size=(240, 1, 32)).cumsum(axis=2) + 1.5 * Y[:, None, None] * np.sin(np.arange(32))
QUICK = {"features": "gp", "model": "svm", "penalty": 1, "population": 40, "generations": 25}


def own(x):
    return np.column_stack(
        [x[:, 0, 2] - x[:, 0, 4], x[:, 0, 8] - x[:, 0, 11], x[:, 0].mean(axis=1)]
    )


@pytest.fixture(scope="module")
def design():
    options = QUICK | {"generations": 200, "kernel": "linear"}
    return evolith.fit(X, Y, components=8, genes=4, levels=[1], **options)


def test_each_level_has_its_own_classifier_which_beats_the_unaware_one(design):
    design = Design.from_json(design.to_json())
    high, low = evolith.score(design, X, Y), evolith.score(evolith.at_level(design, 1), X, Y)
    assert design.form == "programmable"
    assert len(set(design.classifier.members)) == 2
    assert high.feature_quality > low.feature_quality > 0
    assert low.accuracy >= low.unaware.accuracy
    assert min(high.accuracy, high.reference.accuracy) > 0.85
    assert low.reference == high.reference


def test_a_function_and_its_array_give_the_same_design_and_the_papers_quality():
    by_function = evolith.fit(X, Y, reference=own, **QUICK)
    assert by_function == evolith.fit(X, Y, reference=own(X), **QUICK)
    assert evolith.score(by_function, X, Y).feature_quality is None
    held_out = [evolith.score(by_function, X, Y, reference=r) for r in (own, own(X))]
    assert held_out[0] == held_out[1]

    known, new = by_function.stages[0].approximation, X[:100] + 0.01
    features = by_function.features(by_function.scaling.codes(new)) * known.steps + known.offsets
    quality = evolith.score(by_function, new, Y[:100], reference=own).feature_quality
    assert quality == pytest.approx(r2_score(own(new), features))
    assert quality > 0.8


def test_the_equations_compute_the_features():
    design = evolith.fit(X, Y, reference=own, primitives="add,sub", paper=True, **QUICK)
    codes = design.scaling.codes(X)
    names = {"x": codes[:, 0].T}
    lines = design.stages[0].explain(design.quantities()[0], design.labels)
    for line in (line for line in lines if " = " in line):
        python = line.replace(design.columns[0], "x").replace("−", "-").replace("·", "*")
        exec(re.sub(r"^formula (\d+) \(from x, .*?\)", r"f\1", python), names)
    printed = np.column_stack([names[f"f{n}"] for n in range(3)]).clip(-128, 127)
    assert np.abs(printed - design.features(codes)).max() < 1.01


def test_one_set_of_models_serves_every_channel_and_epoch():
    x = RNG.normal(size=(120, 2, 256)) * RNG.uniform(1, 9, (120, 2, 1))
    data = Dataset.from_arrays(x, x[:, 1].std(axis=1) > 5, rate_hz=64)
    design = evolith.fit(data, bands=2, **QUICK)
    stage = design.stages[0]
    assert (stage.models, stage.sites) == (2, ((0, 0), (0, 64), (1, 0), (1, 64)))
    codes = design.scaling.codes(x)
    reference, features = Bands.fit(x, 64, bands=2)(codes), design.features(codes)
    assert all(np.corrcoef(r, f)[0, 1] > 0.6 for r, f in zip(reference.T, features.T, strict=True))


@pytest.mark.parametrize(
    "model",
    [
        {"model": "fur", "rows": 3},
        {"model": "boost", "trees": 6},
        {"model": "cgp", "budgets": 2, "restarts": 1},
    ],
    ids=lambda options: options["model"],
)
def test_other_classifiers_work_behind_the_features(model):
    design = evolith.fit(X, Y, reference=own, **QUICK | {"penalty": None} | model)
    score = evolith.score(design, X, Y)
    assert min(score.accuracy, score.unaware.accuracy) > 0.75


def rhythms(count, seed):
    """A 10 Hz rhythm at any phase, in half of the windows, under noise of any loudness."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 2
    tone = np.sin(np.arange(128) + rng.uniform(0, 7, (count, 1, 1)))
    noise = rng.normal(size=(count, 1, 128)) * rng.uniform(0.5, 1, (count, 1, 1))
    return Dataset.from_arrays(noise + 2 * y[:, None, None] * tone, y, rate_hz=64)


def waveforms(count, seed):
    rng, y = np.random.default_rng(seed), np.arange(count) % 2
    bump = 4 * np.exp(-(((np.arange(64) - 20) / 3) ** 2))
    drift = rng.normal(size=(count, 1, 64)).cumsum(axis=2) / 3
    return Dataset.from_arrays(drift + y[:, None, None] * bump, y)


@pytest.mark.parametrize(("make", "reference"), [(rhythms, "bands"), (waveforms, "dwt-pca")])
def test_plain_features_match_their_reference_on_a_quarter_of_its_energy(make, reference):
    train, test, svm = make(200, 0), make(400, 1), {"model": "svm", "penalty": 10, "holdout": 0}
    designs = (
        evolith.fit(train, features="gp", generations=80, **svm),
        evolith.fit(train, features=reference, **svm),
    )
    ours, theirs = (evolith.score(design, test).accuracy for design in designs)
    assert ours >= theirs - 0.015
    ours, theirs = (evolith.feature_energy(design, test).power.dynamic_pj for design in designs)
    assert ours <= theirs / 4


def test_plain_features_keep_their_budget_even_if_the_search_underprices_them(monkeypatch):
    priced, data = Meter.energies_pj, rhythms(60, 0)
    monkeypatch.setattr(Meter, "energies_pj", lambda *given: 0.6 * priced(*given))
    design = evolith.fit(data, **QUICK | {"population": 30, "generations": 15})
    reference = evolith.fit(data, features="bands", model="svm", penalty=1)
    codes, table = design.scaling.codes(data.x), energy_table()
    theirs = stage_cost(reference.stages[0], "fixed", table, codes).energy_pj(data.samples + 1, 0)
    assert features_pj(design.stages[0], "fixed", table, codes) <= theirs / 4


@pytest.mark.parametrize(
    "option",
    [{"genes": 2}, {"fitness": "rmse"}, {"feature_energy_pj": 900}, {"form": "programmable"}],
    ids=str,
)
def test_an_option_that_shapes_the_features_has_them_approximate_the_reference(option):
    options = QUICK | {"model": "fur", "penalty": None, "generations": 2, "rows": 1} | option
    assert evolith.fit(X[:80], Y[:80], **options).stages[0].approximation


def test_information_weighs_the_classes_as_the_objective_says():
    y, x = 1 * (np.arange(1000) < 200), RNG.normal(size=(1000, 2))
    x[:60, 0] += 9  # marks a part of the rare class for certain
    x[:200, 1] += 1.2  # hints at all of it
    stages = {}
    for objective in ("accuracy", "balanced"):
        data = Dataset.from_arrays(x, y)
        examples = Examples(data=data, y=y, classes=2, positive=1, objective=objective)
        options = GpFamily(fitness="information", genes=2, population=20, generations=10)
        stages[objective] = options.train(examples).stages
    assert stages["accuracy"] != stages["balanced"]


def test_information_needs_no_reference_even_on_a_table(cancer_table):
    design = evolith.fit(cancer_table, fitness="information", genes=3, **QUICK)
    score = evolith.score(design, cancer_table)
    assert score.accuracy > 0.9
    assert score.feature_quality is score.unaware is None


def test_the_commands(run, design):
    np.savez("set.npz", X=X, y=Y)
    quick = "--features gp --model svm --penalty 1 --population 20 --generations 3 --genes 2"
    assert "feature quality" in run("fit", "set.npz", "-o", "new.json", *quick.split()).out
    evolith.save(design, "high.json")
    assert run("level", "high.json", "--genes", 1, "-o", "low.json").status == 0
    low, high = (run("score", f"{n}.json", "set.npz", "--json").json() for n in ("low", "high"))
    assert low["feature_quality"] < high["feature_quality"]
    assert run("explain", "low.json").out.splitlines() == evolith.load("low.json").explain()
    assert "only of 1, " in run("level", "high.json", "--genes", 9, "-o", "no.json").err


def test_the_report_has_the_papers_pictures(tmp_path):
    design, data = evolith.fit(X, Y, components=4, genes=3, **QUICK), Dataset.from_arrays(X, Y)
    score = evolith.write_report(design, data, tmp_path / "page.html", hardware=False).score
    page = (tmp_path / "page.html").read_text()
    for picture in ("quality against energy", "Accuracy against energy", "The GP features"):
        assert re.search(f'<img[^>]* alt="[^"]*{picture}', page)
    section = page.split("Genes, energy and accuracy")[-1].split("</table>")[0]
    rows = [re.findall("<t[dh][^>]*>(.*?)</t", row) for row in section.split("<tr")[2:]]
    assert [row[0] for row in rows] == ["1", "2", "3"]
    figures = score.feature_quality, score.accuracy, score.unaware.accuracy
    assert rows[-1][2:] == list(map(percent, figures))


def test_the_report_scores_rare_events_as_the_fit_did():
    rare = np.flatnonzero((Y == 0) | (np.arange(len(Y)) < 40))
    data = Dataset.from_arrays(X[rare], Y[rare])
    design = evolith.fit(data, components=1, genes=1, holdout=0, **QUICK)
    measure, decided = measure_for(design, Y[rare]), evolith.predict(design, data).classes
    text, *_, picture, grid = approximation.sections(design, None, data)[0].blocks
    assert picture.description == "Weighted accuracy against energy"
    assert f"always giving one class scores {percent(2 / 3)}" in text
    assert grid.rows[-1][3] == percent(measure.score(Y[rare], np.array(decided)))


@pytest.fixture(scope="module")
def small():
    options = {"reference": own, "genes": 2, "input_bits": 5, "operand_bits": 4}
    return evolith.fit(X, Y, kernel="linear", **QUICK | options)


def test_a_protected_classifier_retrains_on_faulty_features(small):
    data = Dataset.from_arrays(X, Y)
    result = evolith.faults(small, data, rates=[0, 0.003], instances=5, tmr=False)
    sound, broken = (rate.figures() for rate in result.rates)
    assert result.retrained_off_chip
    assert "classifier" in result.conditions.protected
    assert set(sound["unaware"]) == {evolith.score(small, data).accuracy}
    assert np.mean(broken["adaptive"]) > np.mean(broken["unaware"]) + 0.05

    # A chip that is listed by name is mended to the same figure.
    again = evolith.faults(small, data, stuck=result.rates[1].instances[0].faults)
    assert again.rates[0].figures()["adaptive"] == broken["adaptive"][:1]


def test_a_classifier_with_faults_of_its_own_does_not_retrain(small):
    data = Dataset.from_arrays(X, Y)
    exposed = evolith.faults(small, data, rates=[0.05], instances=1, expose=["classifier"])
    chip = exposed.rates[0].instances[0]
    assert any(net.startswith("linear_svm") for net in chip.faults)
    for result in (exposed, evolith.faults(small, data, stuck=chip.faults)):
        assert (list(result.rates[0].figures()), result.retrained_off_chip) == (["unaware"], False)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_retraining_keeps_the_shape_even_if_every_feature_is_stuck(kernel):
    data, budget = (
        Dataset.from_arrays(X[:, 0, :3], Y),
        {"support_vectors": 4} if kernel == "rbf" else {},
    )
    design = evolith.fit(data, model="svm", kernel=kernel, penalty=1, **budget)
    examples = Examples(data=data, y=Y, classes=2, positive=1)
    codes = design.scaling.codes(data.x)
    again, stuck = (retrained(design.classifier, x, examples, 0) for x in (codes, 0 * codes + 7))
    assert again.summary() == design.classifier.summary()
    assert (stuck.kind, stuck.takes) == (again.kind, again.takes)


def test_a_chb_mit_download_goes_from_windows_to_events(run, real_data):
    """The excerpts fill two files at the summary's own times. It tests the path, not a result."""
    folder, source = Path("chb01"), real_data / "chbmit"
    folder.mkdir()
    shutil.copyfile(source / "chb01/chb01-summary.txt", folder / "chb01-summary.txt")
    calm, seizure = (
        edfio.read_edf(source / f"excerpts/chb01_03_{name}.edf").signals[8:10]
        for name in ("NonSeizure", "Seizure")
    )
    for name, start_s, seconds in (("chb01_03", 2995, 41), ("chb01_04", 1466, 28)):
        signals = [
            edfio.EdfSignal(
                np.r_[np.resize(a.data, 256 * start_s), b.data[: 256 * seconds], a.data],
                256,
                label=a.label,
            )
            for a, b in zip(calm, seizure, strict=True)
        ]
        edfio.Edf(signals).write(folder / f"{name}.edf")
    cut = "--window", "5s", "--hop", "1s"
    for name, thin in (("chb01_03", ["--thin", "background=20"]), ("chb01_04", [])):
        assert run("windows", folder / f"{name}.edf", *cut, *thin, "-o", f"{name}.npz").status == 0
    search = "--features gp --primitives sqrt,sub --population 40 --generations 20 --penalty 1"
    fitted = run("fit", "chb01_03.npz", *search.split(), "--holdout", 0, "-o", "eeg.json", "--json")
    assert fitted.json()["summary"].startswith(f"{2 * 3 * 8} evolved formulas")
    score = run("score", "eeg.json", "chb01_04.npz", "--json").json()
    assert (score["events"]["events"], score["events"]["detected"]) == (1, 1)
    assert score["specificity"] > 0.9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"primitives": "add,tan"}, "'tan' is not one of"),
        ({"reference": "fft"}, "'fft' is not one of"),
        ({"reference": "bands"}, "sampling rate"),
        ({"bands": 3}, "--bands applies to --reference bands"),
        ({"reference": np.zeros((7, 2))}, "a row for each of 240"),
        ({"reference": np.full(240, np.nan)}, "not a usable number"),
        ({"reference": lambda x: "words"}, "numbers only"),
        ({"levels": "2,11"}, "from 1 to 10"),
        ({"levels": "few"}, "--levels"),
        ({"fitness": "information", "reference": own}, "needs none"),
        ({"paper": True, "feature_energy_pj": 900}, "does not weigh energy"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        evolith.fit(X, Y, **QUICK | options)


def test_a_budget_below_the_frames_own_cost_fails_at_once():
    with pytest.raises(CheckError, match="frame alone"):
        evolith.fit(X, Y, feature_energy_pj=1, **QUICK)


def test_a_budget_that_starves_the_features_is_pointed_out(capsys):
    noise = np.random.default_rng(1).normal(size=(len(X), 2))
    for reference, warned in ((own, False), (noise, True)):
        evolith.fit(X, Y, reference=reference, feature_energy_pj=1000, **QUICK)
        assert ("--fitness information" in capsys.readouterr().err) == warned


def test_a_search_runs_on_one_blas_thread_and_gives_the_others_back(monkeypatch):
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen, errors = set(), Information.errors

    def watched(*arguments):
        seen.update(blas_threads())
        return errors(*arguments)

    monkeypatch.setattr(Information, "errors", watched)
    with threadpool_limits(2):
        evolith.fit(X, Y, fitness="information", **QUICK | {"generations": 2})
        assert (seen, blas_threads()) == ({1}, {2})
