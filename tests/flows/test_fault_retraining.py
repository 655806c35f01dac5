"""What campaigns lead with on imbalanced data, and when a retraining is accepted."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.boards.c import host
from evolith.boards.c.trainer import TrainerSource
from evolith.campaigns import redundancy
from evolith.campaigns.examples import divide
from evolith.campaigns.validation import Validation
from evolith.evo.boost.low_memory import Budget
from evolith.evo.fur import adapt
from evolith.families.adaptation import TrainerSettings, adaptation_of
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.stages.fur_switched import SwitchedFur
from tests.boards.designs import MACHINE, STREAM, examples
from tests.support import require_program


def rare_events(count=800, seed=0):
    """An eighth are events. Their inputs overlap the others', so never to say so is accurate."""
    rng = np.random.default_rng(seed)
    is_event = np.arange(count) % 8 == 0
    x = rng.normal(size=(count, 2)) + np.outer(is_event, [0.9, 0])
    patients = [f"patient{number}" for number in np.arange(count) * 8 // count]
    return evolith.Dataset.from_arrays(x, np.where(is_event, "event", "none"), patients)


DATA = rare_events()
SHAPES = {"boost": {"trees": 3, "nodes": 1}, "fur": {"rows": 3, "units": 2, "generations": 200}}
ONE_CHIP = {"instances": 1, "tmr": False}


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(adapt, "RUNS", 100)


@pytest.fixture(scope="module")
def designs():
    common = {"input_bits": 4, "objective": "balanced"}
    fitted = {name: evolith.fit(DATA, model=name, **common, **own) for name, own in SHAPES.items()}
    return {name: design.in_form("programmable") for name, design in fitted.items()}


@pytest.fixture
def command(run, designs):
    evolith.save(designs["boost"], "design.json")
    np.savez("data.npz", X=DATA.x, y=DATA.labels, groups=DATA.groups)
    return lambda *options: run("faults", "design.json", "data.npz", "--jobs", 1, *options)


def aiming_at(objective, design):
    return design.replace(training=design.training.replace(objective=objective, class_weights=()))


def test_a_dead_chip_scores_the_trivial_figure_and_not_the_best(command, designs):
    dead = ",".join(f"boost0.tree{number}.vote=0" for number in range(3))
    options = "--stuck", dead, "--trainers", "unaware"
    result, score = command(*options, "--json").json(), evolith.score(designs["boost"], DATA)
    assert (result["measure"], result["trivial"]) == ("balanced accuracy", pytest.approx(0.5))
    assert result["fault_free"]["figure"] == pytest.approx(score.balanced_accuracy)
    assert result["fault_free"]["accuracy"] == score.accuracy < 7 / 8
    assert result["rates"][0]["figure"]["unaware"] == pytest.approx([0.5])
    scored = divide(designs["boost"], DATA, None, retrains=False, seed=0)[1]
    assert result["basis"].endswith(f"2 of 8; held out: {', '.join(scored.data.subjects())})")

    text = command(*options, "-o", "out").out
    assert "against 50.0 % for always giving one class" in text
    assert "Balanced accuracy in %" in text
    assert f"and {result['flip_flops']} flip-flops" in text
    page = Path("out/report.html").read_text()
    assert page.index("Balanced accuracy with stuck") < page.index("Accuracy with stuck")


@pytest.mark.parametrize("mode", ["--single", "--upsets"])
def test_faults_are_ranked_by_the_fits_measure(command, mode):
    ranking = command(mode, "-o", "out", "--json").json()
    figures = [harm["figure"] for harm in ranking["ranked"]]
    assert figures == sorted(figures)
    flattered = max(ranking["ranked"], key=lambda harm: harm["accuracy"])
    assert flattered["accuracy"] > ranking["fault_free_accuracy"]
    assert flattered["figure"] < ranking["fault_free_figure"]
    rows = list(csv.DictReader(Path("out/ranking.csv").read_text().splitlines()))
    assert [float(row["figure"]) for row in rows] == pytest.approx(figures)
    assert (rows[0]["measure"], float(rows[0]["trivial"])) == (
        "balanced accuracy",
        pytest.approx(0.5),
    )


@pytest.mark.parametrize(
    ("family", "trainer", "options"),
    [
        ("fur", "paper", {}),
        ("fur", "adaptive", {}),
        ("boost", "paper", {}),
        ("boost", "adaptive", {}),
        ("boost", "paper", {"budget": Budget(100, 2)}),
    ],
)
def test_retraining_follows_the_objective(designs, family, trainer, options):
    design, alarms = designs[family], {}
    taught = CodedExamples.of(design, DATA)
    with CircuitUnderTest.of(design).device() as device:
        for objective in ("accuracy", "balanced"):
            adaptation = adaptation_of(aiming_at(objective, design))
            stage = adaptation.trainers(taught, TrainerSettings(**options))[trainer](device, 0)
            alarms[objective] = np.mean(stage.run(taught.codes) == design.labels.index("event"))
    assert alarms["accuracy"] < 0.1 < 0.2 < alarms["balanced"]


def test_tmrs_copies_and_resizing_follow_the_objective(designs):
    taught, event = CodedExamples.of(designs["fur"], DATA), designs["fur"].labels.index("event")
    for objective, (least, most) in {"accuracy": (0, 0.1), "balanced": (0.2, 0.6)}.items():
        aimed = aiming_at(objective, designs["boost"])
        copy = redundancy.trained_afresh(aimed, redundancy.a_third(aimed), taught)
        aimed = aiming_at(objective, designs["fur"])
        resized = evolith.resize(aimed, rare_events(seed=1), 2, generations=300)
        assert resized.design.training.objective == objective
        assert resized.before.trivial == resized.after.trivial
        for design in (copy, resized.design):
            assert least <= np.mean(design.classify(taught.codes) == event) < most


def test_the_c_trainer_follows_the_objective(designs):
    """Its labels are the design's own, so only a chip that cannot tell them apart shows it."""
    require_program("cc")
    design, weights = designs["boost"], {}
    subject, codes = CircuitUnderTest.of(design), design.scaling.codes(DATA.x)
    decided = design.classify(codes)
    rare = np.bincount(decided).argmin()
    codes = np.concatenate([codes[decided == rare][:40], codes[decided != rare]])
    blind = subject.netlist.sites_named(f"boost0.tree{number}.vote" for number in range(3))
    with subject.device() as device:
        for objective in ("accuracy", None, "balanced"):
            device.inject(dict.fromkeys(blind, True))
            source = TrainerSource(aiming_at(objective, design))
            first = host.train(source, device, codes, 0).design.classifier.trees[0]
            weights[objective] = abs(first.weights[0])
    # A constant tree's weight is half the log odds of the classes, as they are weighed.
    assert weights["accuracy"] > 1.5 * weights[None] > 3 * weights["balanced"]


def test_adaptive_leaves_every_sound_chip_as_it_is(designs):
    rows = designs["fur"]
    switched = rows.replace(stages=[SwitchedFur.holding(rows.classifier, 4)])
    cases = [(design, DATA) for design in (*designs.values(), switched)]
    for design in (MACHINE, STREAM):
        labels = np.resize(design.labels, 60)
        cases.append((design, evolith.Dataset.from_arrays(examples(design, 60), labels)))
    for design, data in cases:
        result = evolith.faults(design, data, rates=[0], trainers=["adaptive"], **ONE_CHIP)
        (chip,) = result.rates[0].instances
        assert chip.outcomes["adaptive"] == replace(result.fault_free, kept=True, design=design)


def test_adaptive_replaces_a_configuration_only_with_one_that_validates_better(designs):
    design = designs["fur"]
    result = evolith.faults(design, DATA, rates=[0.02], instances=12, tmr=False)
    taught = divide(design, DATA, None, retrains=True, seed=0)[0]
    validation, subject = Validation.of(design, taught, 0), CircuitUnderTest.of(design)
    checked = validation.checked
    assert not {*validation.learned.data.subjects()} & {*checked.data.subjects()}
    assert set(result.rates[0].kept()) == {False, True}
    with subject.device() as device:
        for chip in result.rates[0].instances:
            sites, outcome = subject.netlist.sites_named(chip.faults), chip.outcomes["adaptive"]
            device.inject(dict(zip(sites, map(bool, chip.faults.values()), strict=True)))
            old = validation.merit(lambda examples: examples.classes_on(device))
            device.program([register.value for register in outcome.design.registers()])
            new = validation.merit(lambda examples: examples.classes_on(device))
            assert new[0] == pytest.approx(
                validation.measure.score(checked.y, device.run(checked.codes).classes)
            )
            assert new == old if outcome.kept else new > old


def test_a_class_that_one_subject_has_is_still_validated(designs):
    data = replace(DATA, groups=DATA.labels)
    validation = Validation.of(designs["fur"], CodedExamples.of(designs["fur"], data), 0)
    assert set(validation.checked.y) == set(validation.learned.y) == {0, 1}
    assert len(validation.checked.y) + len(validation.learned.y) == len(data)


def test_a_later_score_knows_the_examples_of_the_retraining(designs):
    other = rare_events(seed=1)
    result = evolith.faults(designs["boost"], other, rates=[0], trainers=["paper"], **ONE_CHIP)
    retrained = result.rates[0].instances[0].outcomes["paper"].design
    assert evolith.score(retrained, other).part == "partly seen"


class Untapped:
    def __init__(self, device):
        self.device, self.program = device, device.program

    def run(self, codes):
        outputs = self.device.run(codes)
        return outputs._replace(votes=outputs.votes[:, :0], features=outputs.features[:, :0])


def test_a_device_without_the_taps_is_an_error(designs):
    def trainers(design, budget=None):
        taught = CodedExamples.of(design, DATA)
        return adaptation_of(design).trainers(taught, TrainerSettings(budget))

    trees, rows = designs.values()
    data = evolith.Dataset.from_arrays(examples(MACHINE, 20), np.resize(MACHINE.labels, 20))
    taught = CodedExamples.of(MACHINE, data)
    for design, needy in (
        (trees, [*trainers(trees).values(), trainers(trees, Budget())["paper"]]),
        (rows, [trainers(rows)["adaptive"]]),
        (MACHINE, adaptation_of(MACHINE).trainers(taught, TrainerSettings()).values()),
    ):
        with CircuitUnderTest.of(design).device() as device:
            for trainer in needy:
                with pytest.raises(evolith.InputError, match="the device has no tap"):
                    trainer(Untapped(device), 0)
