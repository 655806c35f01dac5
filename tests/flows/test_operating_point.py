"""A threshold that is asked for, its register, and hysteresis, as a user goes."""

from dataclasses import replace

import numpy as np
import pytest

import evolith
from evolith.data.dataset import Dataset
from evolith.data.decisions import scores_on
from evolith.data.events import measure_events
from evolith.data.inputs import training_data
from evolith.data.unseen import Novelty
from evolith.errors import InputError
from evolith.evo.hysteresis import held_margins
from evolith.families.examples import Examples, Inputs, Trained
from evolith.families.family import Candidate
from evolith.families.stream import StreamFamily
from evolith.families.svm import SvmFamily
from evolith.families.tally import TallyFamily
from evolith.flows.threshold import AskedShare, held_out_alarms, margins_on
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.scaling import Column, Scaling
from evolith.model.stages.alarm import Alarm
from evolith.model.stream_builder import MachineBuilder
from evolith.model.training import Learning
from evolith.search import hysteresis, race

MODELS = {
    "tally": {"generations": 20},
    "fur": {"rows": 8, "units": 2, "generations": 300},
    "boost": {"trees": 8, "nodes": 1},
    "svm": {"kernel": "linear", "penalty": 1},
}


def people(seed, count=600, lift=0.0):
    """Two classes that overlap, so that the threshold matters."""
    rng = np.random.default_rng(seed)
    y = rng.random(count) < 0.35
    x = rng.normal(size=(count, 3)) + 0.8 * y[:, None] + lift
    return Dataset.from_arrays(x, np.where(y, "ill", "well"), np.arange(count) % 3)


@pytest.fixture(scope="module")
def adjustable():
    return evolith.fit(people(0), model="tally", threshold_register=True, **MODELS["tally"])


@pytest.mark.parametrize(
    ("model", "goal", "positive"),
    [
        ("tally", "sensitivity", "ill"),
        ("fur", "specificity", "ill"),
        ("boost", "sensitivity", "well"),
        ("svm", "specificity", "well"),
    ],
)
def test_new_examples_come_near_what_was_asked(model, goal, positive):
    options = {goal: 0.93, "positive": positive, **MODELS[model]}
    design = evolith.fit(people(0), model=model, holdout=0, **options)
    point = design.training.operating_point
    assert (point.asked, point.share) == (goal, 0.93) and getattr(point, goal) >= 0.93
    found = evolith.score(design, people(1, 4000))
    assert 0.89 < getattr(found, goal) < 0.99
    assert found.balanced_accuracy > 0.6
    assert isinstance(design.classifier, Alarm) == (model == "fur")  # the others have a bias


def test_the_held_out_part_does_not_move_the_threshold():
    data, options = people(0), {"model": "svm", "sensitivity": 0.9, **MODELS["svm"]}
    design = evolith.fit(data, **options)
    x = data.x.copy()
    x[Novelty.of(design, data).held_out.test] += 1
    assert evolith.fit(replace(data, x=x), **options).stages == design.stages


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("shift", [0, 2])
def test_a_level_reaches_the_goal_and_the_next_does_not(positive, shift):
    margins, y = np.tile(np.arange(-50, 49), 2), np.repeat([0, 1], 99)
    level = AskedShare("sensitivity", 0.8).level(margins, y, positive, shift)
    stricter = level + (1 << shift) * (1 if positive else -1)
    found = [np.sum((margins[y == positive] > each) == positive) for each in (level, stricter)]
    assert level % (1 << shift) == 0 and found[0] >= 80 > found[1]


def test_every_point_of_a_race_gets_it(monkeypatch):
    entries = [
        Candidate(SvmFamily(**MODELS["svm"])),
        Candidate(TallyFamily(size=8, generations=20)),
    ]
    monkeypatch.setattr(race, "_candidates", lambda *_: list(entries))  # a short race
    design = evolith.fit(people(0, 1500), specificity=0.9)
    points = [evolith.design_at(design, each["point"]) for each in evolith.front(design)]
    for each in points:
        assert each.training.operating_point.specificity >= 0.9
        assert evolith.score(each, people(1, 2000)).specificity > 0.8
    assert len(points) == 2


def test_a_tally_leaves_room_in_its_budget_for_the_register():
    options = {"max_gates": 80, "threshold_register": True, **MODELS["tally"]}
    design = evolith.fit(people(0), model="tally", **options)
    assert design.registers() and design.training.confirmed.gates <= 80


def test_each_level_of_gp_features_gets_its_own():
    rng, y = np.random.default_rng(0), np.arange(240) % 2
    x = rng.normal(size=(240, 1, 32)).cumsum(axis=2) + y[:, None, None] * np.sin(np.arange(32))
    gp = {"features": "gp", "genes": 4, "levels": [1], "components": 8, "population": 20}
    options = {"model": "svm", "generations": 10, "holdout": 0, **MODELS["svm"], **gp}
    design = evolith.fit(x, y, sensitivity=0.97, **options)
    counts = [level.genes for level in design.stages[0].levels]
    assert len(counts) == 2
    for genes in counts:
        assert evolith.score(evolith.at_level(design, genes), x, y).sensitivity >= 0.95


def test_a_fit_that_does_not_ask_saves_nothing_about_it(cancer_design):
    assert "operating_point" not in cancer_design.to_json()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sensitivity", "90"], "a bare 90 is ambiguous"),
        (["--sensitivity", "high"], "not a share, such as 90%"),
        (["--specificity", "120%"], "outside 0 to 100 %"),
        (["--specificity", "0"], "greater than 0"),
        (["--sensitivity", "0.9", "--specificity", "90%"], "cannot set both"),
        (["--threshold-register", "--form", "fixed"], "the fixed form has no registers"),
    ],
)
def test_a_bad_request_is_refused(run, cancer_table, options, cause):
    assert cause in run("fit", cancer_table, "-o", "d.json", *options).refusal()


@pytest.mark.parametrize("option", [{"sensitivity": 0.9}, {"threshold_register": True}])
def test_three_classes_have_no_threshold(option):
    with pytest.raises(InputError, match="between two classes, but there are 3"):
        evolith.fit(people(0).x, np.arange(600) % 3, **option)


def test_the_register_is_the_only_one_and_changes_no_decision(adjustable):
    plain, new = evolith.fit(people(0), model="tally", **MODELS["tally"]), people(1)
    assert [register.name for register in adjustable.registers()] == ["threshold"]
    assert evolith.predict(adjustable, new).labels == evolith.predict(plain, new).labels
    assert not adjustable.in_form("fixed").registers()


def test_trees_stay_fixed_behind_the_register():
    design = evolith.fit(people(0), model="boost", threshold_register=True, **MODELS["boost"])
    assert [register.name for register in design.registers()] == ["threshold"]


def test_a_wearers_threshold_is_one_write(run, adjustable):
    wearer = people(2, lift=-0.7)
    evolith.save(adjustable, "d.json")
    np.savez("wearer.npz", X=wearer.x, y=wearer.required_labels())
    told = run(
        "threshold", "d.json", "wearer.npz", "--sensitivity", "90%", "-o", "w.json", "--json"
    )
    (write,) = told.json()["writes"]
    own = evolith.load("w.json")
    assert write["address"] == 0 and adjustable.configured([write["value"]]).stages == own.stages
    assert evolith.score(own, wearer).part == "partly seen"
    later = people(3, 2000, lift=-0.7)
    assert evolith.score(adjustable, later).sensitivity < 0.6
    assert 0.85 < evolith.score(own, later).sensitivity < 0.97


def test_a_specificity_needs_no_event_but_a_sensitivity_does(adjustable):
    data = people(2)
    well = data.subset(np.flatnonzero(data.required_labels() == "well"))
    result = evolith.threshold(adjustable.in_form("fixed"), well, specificity=0.99)
    assert result.writes is None and result.operating_point.sensitivity is None
    assert evolith.score(result.design, well).specificity >= 0.99
    with pytest.raises(InputError, match="needs examples of 'ill'"):
        evolith.threshold(adjustable, well, sensitivity=0.9)


@pytest.mark.parametrize("start", [0, 1])
def test_held_margins_decide_as_an_alarm_does_at_every_level(start):
    builder = Builder(Port(words=(Word(bits=5, signed=True),)))
    scorer = builder.classifier([builder.constant(0), builder.input(0)])
    x = scorer.takes.random(200, np.random.default_rng(0))
    held = held_margins(x[:, 0].copy(), 8, start)
    for level in range(-18, 26):
        alarm = Alarm(scorer=scorer, threshold=level, hysteresis=8, start=start)
        assert np.array_equal(alarm.run(x)[:, 0], held > level)


@pytest.fixture(scope="module")
def spells(tmp_path_factory):
    """A faint tremor in long spells, so that a plain threshold chatters."""
    rng, t = np.random.default_rng(0), np.arange(6400)
    shakes = [(t + 300 * subject) % 1600 > 1000 for subject in range(4)]
    runs = [np.rint(rng.normal(0, 40 + 20 * on))[:, None] for on in shakes]
    run, last = np.array([(run, at) for run in range(4) for at in range(15, len(t), 8)]).T
    path = tmp_path_factory.mktemp("spells") / "set.npz"
    np.savez(
        path,
        X=[runs[n][at - 15 : at + 1].T for n, at in zip(run, last, strict=True)],
        y=np.where(np.array(shakes)[run, last], "alarm", "calm"),
        groups=run,
        rate=32,
        times=(last - 15) / 32,
        recordings=run.astype(str),
        run_samples=np.concatenate(runs),
        run_lengths=[len(t)] * 4,
        window_runs=run,
        window_lasts=last,
    )
    return training_data(path).dataset


@pytest.fixture(scope="module")
def detectors(spells):
    """The search would smooth the chatter away, so a restless circuit stands in for its result."""
    word = Word(bits=10, signed=True)
    b = MachineBuilder(Port(words=(word,)))
    level = b.state(0, 8191)
    b.update(level, b.apply("leak", level, b.apply("sat_abs", b.input(0), 9), 5))
    machine = b.machine([level])
    scaling = Scaling(columns=[Column(name=spells.columns[0])], word=word)

    def finished(family, examples):
        levels = Inputs(scaling, (machine,)).run(examples.data)
        middle = np.mean([levels[examples.y == label].mean() for label in (0, 1)])
        b = Builder(machine.gives)
        classifier = b.classifier([b.input(0), b.constant(int(middle))])
        return Trained(
            scaling=scaling,
            stages=(machine, classifier),
            form="fixed",
            learning=Learning(method="none", curve=(), stopped_at=0),
            validation_scores=classifier.scores(levels),
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(StreamFamily, "finished", finished)
        return [evolith.fit(spells, features="stream", hysteresis=on) for on in (False, True)]


def test_hysteresis_cuts_the_real_circuits_false_alarms(spells, detectors):
    plain, holding = detectors
    assert not isinstance(plain.classifier, Alarm) and holding.classifier.hysteresis
    before, after = (evolith.score(design, spells) for design in detectors)
    assert after.events.false_alarms < before.events.false_alarms
    assert after.events.detected == before.events.detected and after.auc > before.auc - 0.002
    told = [count.false_alarms_per_hour for count in held_out_alarms(holding, spells)]
    assert told == [each.events.false_alarms_per_hour for each in (before, after)]
    assert "false alarms an hour" in evolith.explain(holding)[-1]


def test_a_trial_on_the_circuits_own_margins_counts_as_the_circuit_does(spells, detectors):
    plain, _ = detectors
    y, margins = spells.class_indices(plain.labels), margins_on(plain, spells)
    examples = Examples(data=spells, y=y, classes=2, positive=0)
    start = hysteresis.AlarmSetting(0, 0, (margins > 0).astype(int))
    setting, trial = hysteresis.chosen(plain, examples, start, margins, None, 0)
    alarm = Alarm(
        scorer=plain.classifier, threshold=setting.level, hysteresis=setting.width, start=1
    )
    decided = scores_on(plain.replace(stages=(plain.stages[0], alarm)), spells).argmax(axis=1)
    assert np.array_equal(decided, setting.decided)
    found = measure_events(spells, decided == 0, "alarm")
    assert found.false_alarms_per_hour == trial.after.false_alarms_per_hour


def test_a_wearers_threshold_allows_for_the_hysteresis(spells, detectors):
    wearer = spells.subset(np.flatnonzero(spells.subject_indices() == 0))
    result = evolith.threshold(detectors[1], wearer, sensitivity=0.7)
    assert result.design.classifier.hysteresis == detectors[1].classifier.hysteresis
    assert 0.7 <= evolith.score(result.design, wearer).sensitivity < 0.8
