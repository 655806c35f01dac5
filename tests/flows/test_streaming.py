"""From recordings to an always-on circuit, as a user goes."""

from dataclasses import replace

import numpy as np
import pytest

import evolith
from evolith.data.decisions import scores_on

RATE_HZ, WINDOW, HOP = 32, 32, 8
QUICK = {"generations": 2}


def recording(seed, seconds=60):
    """Integers, as a converter gives them: a sway, and in spells a tremor on the first channel."""
    rng, t = np.random.default_rng(seed), np.arange(seconds * RATE_HZ) / RATE_HZ
    shakes = (t + 2 * seed) % 20 > 12
    sway = 300 * np.sin(2 * np.pi * t)
    tremor = shakes * 250 * np.sin(2 * np.pi * 11 * t)
    samples = np.column_stack([sway + tremor, 1000 + sway]) + rng.normal(0, 20, (len(t), 2))
    return np.rint(samples).astype(int), shakes


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for seed in range(4):
        rows = (f"{x},{y},{'tremor' if on else 'calm'}" for (x, y), on in zip(*recording(seed)))  # noqa: B905
        (folder / f"subject{seed}.csv").write_text("\n".join(["x,y,label", *rows]))
    cut = {"rate_hz": RATE_HZ, "window": f"{WINDOW}samples", "hop": f"{HOP}samples"}
    evolith.write_windows(folder, folder / "set.npz", **cut)
    return folder


@pytest.fixture(scope="module")
def data(folder):
    return evolith.data.inputs.training_data(folder / "set.npz").dataset


@pytest.fixture(scope="module")
def design(data):
    return evolith.fit(data, max_gates=250, **QUICK)


def test_a_plain_fit_picks_a_stream_within_its_budget(design, data):
    cost = evolith.energy(design, data)
    assert design.has_state and cost.buffer is None
    assert cost.gates == design.training.confirmed.gates <= 250
    assert evolith.score(design, data).accuracy > 0.9
    assert evolith.Design.from_json(design.to_json()) == design


def test_predict_gives_each_samples_code_and_output(run, design, folder):
    evolith.save(design, "d.json")
    result = run("predict", "d.json", folder / "set.npz", "--json").json()
    bits, labels = design.scaling.word.bits, []
    for seed, each in enumerate(result["runs"]):
        words = np.array([int(code, 16) for code in each["codes"]])[:, None] >> [0, bits]
        assert np.array_equal(words % 2**bits, recording(seed)[0] % 2**bits)  # as recorded
        labels += [design.labels[output] for output in each["outputs"][WINDOW - 1 :: HOP]]
    assert labels == result["labels"]
    assert np.argmax(result["scores"], axis=1).tolist() == result["classes"]


def test_thinned_and_shuffled_windows_get_the_same_scores(design, data):
    rows = np.random.default_rng(0).permutation(len(data))[:100]
    assert np.array_equal(scores_on(design, data.subset(rows)), scores_on(design, data)[rows])


def test_without_runs_each_window_starts_from_reset_and_a_line_says_so(run, design, data):
    rows = np.random.default_rng(0).permutation(len(data))[:20]
    np.savez("bare.npz", X=data.x[rows], y=data.labels[rows])
    evolith.save(design, "d.json")
    result = run("predict", "d.json", "bare.npz", "--json")
    alone = [design.classify(design.scaling.codes(x.T))[-1] for x in data.x[rows]]
    assert result.json()["classes"] == alone and "no continuous runs" in result.err


def test_decisions_before_the_state_has_settled_are_counted(design, data):
    slow = design.stages[0].replace(settling_samples=WINDOW + HOP + 1)
    slower = design.replace(stages=(slow, *design.stages[1:]), training=None)
    assert evolith.score(slower, data).unsettled == 2 * 4  # two windows of each recording


def test_power_and_area_are_budgets(design, data):
    cost = evolith.energy(design, data)
    limits = {"max_power_nw": 0.9 * cost.power_nw, "max_area_um2": 2 * cost.area_um2}
    smaller = evolith.fit(data, features="stream", **limits, **QUICK)
    found = evolith.energy(smaller, data)
    assert smaller.training.confirmed.power_nw == found.power_nw <= limits["max_power_nw"]
    with pytest.raises(evolith.CheckError, match="budget of 5 µm²: the nearest takes"):
        evolith.fit(data, features="stream", max_area_um2=5, **QUICK)


def test_a_framed_design_pays_for_its_buffer(data):
    options = {"features": "dwt-pca", "components": 1, "model": "fur", "rows": 1, "generations": 5}
    cost = evolith.energy(evolith.fit(data, **options), data)
    with pytest.raises(evolith.CheckError, match="µm²"):
        evolith.fit(data, max_area_um2=(cost.area_um2 + cost.total_area_um2) / 2, **options)


def test_a_framed_design_wins_where_it_is_clearly_better(tmp_path, monkeypatch):
    """The class is the sign of a faint pattern, which only a filter as long as the window finds."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    y, x = rng.integers(2, size=240), rng.normal(0, 1, (240, 1, 16))
    x += 0.7 * (2 * y - 1)[:, None, None] * rng.permutation([1, -1] * 8)
    arrays = {"window_runs": np.arange(240) // 60, "window_lasts": np.arange(240) % 60 * 16 + 15}
    np.savez("set.npz", X=x, y=y, run_samples=x.reshape(-1, 1), run_lengths=[960] * 4, **arrays)
    design = evolith.fit("set.npz", **QUICK)
    assert not design.has_state
    assert evolith.score(design, "set.npz").accuracy > 0.9


def test_another_family_can_classify_a_streams_features(data):
    design = evolith.fit(data, features="stream", model="boost", trees=2, nodes=1, **QUICK)
    assert design.has_state and design.registers()
    assert evolith.score(design, data).accuracy > 0.9


def test_one_seed_gives_one_design_whatever_the_jobs(data):
    one, two = (evolith.fit(data, features="stream", jobs=jobs, **QUICK) for jobs in (1, 2))
    assert one.to_json() == two.to_json()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "svm"}, "many clocks"),
        ({"form": "programmable"}, "--model fur or boost"),
        ({"paper": True, "model": "fur"}, "no published form"),
    ],
)
def test_what_a_stream_cannot_do_is_refused(data, options, cause):
    with pytest.raises(evolith.InputError, match=cause):
        evolith.fit(data, features="stream", **options)


def test_other_data_is_refused_with_its_cause(design, data, cancer_table):
    with pytest.raises(evolith.InputError, match="not a table"):
        evolith.fit(cancer_table, features="stream")
    with pytest.raises(evolith.InputError, match="takes windows"):
        evolith.predict(design, cancer_table)
    with pytest.raises(evolith.InputError, match="windows of 2 channels"):
        evolith.predict(design, data.x[:, :1])
    with pytest.raises(evolith.InputError, match=r"--max-power.*no sampling rate"):
        evolith.fit(replace(data, rate_hz=None), max_power_nw=5)


def test_on_one_subject_noise_does_not_validate():
    """Overlapping windows share samples, and so would let the search recognise a stretch."""
    merits = []
    for seed in range(3):
        samples = np.random.default_rng(seed).normal(size=(4000, 3))
        x = np.lib.stride_tricks.sliding_window_view(samples, 128, axis=0)[::16]
        timed = {"rate_hz": 50.0, "hop": 16, "times_s": np.arange(len(x)) * 16 / 50}
        noise = replace(evolith.Dataset.from_arrays(x, np.arange(len(x)) >= len(x) // 2), **timed)
        front = evolith.fit(noise, features="stream", holdout=0, **QUICK).training.front
        merits.append(front.points[-1].validation)
    assert np.mean(merits) < 0.7


def test_a_small_budget_is_met_if_a_looser_fit_has_a_design_within_it(design, data):
    least = evolith.energy(evolith.design_at(design, 1), data).area_um2
    tight = evolith.fit(data, features="stream", max_area_um2=1.1 * least, **QUICK)
    assert tight.training.confirmed.area_um2 <= 1.1 * least


def test_a_clock_that_is_given_counts_against_the_power(data):
    with pytest.raises(evolith.CheckError, match="nW"):
        evolith.fit(data, features="stream", max_power_nw=1, clock_hz=32768, **QUICK)


def test_saturation_inside_the_circuit_counts_as_clipping(design, data):
    (read,) = np.nonzero(
        np.ptp(design.stages[0].ranges(), axis=1) < 2**design.scaling.word.bits - 1
    )
    channel, x = read[0], np.zeros((1, 2, 10))
    x[0] = np.mean(design.stages[0].ranges(), axis=1).round()[:, None]
    x[0, channel, :3] = design.stages[0].ranges()[channel][1] + np.arange(3)
    assert evolith.predict(design, x).clipped == 2
