import numpy as np
import pytest

import evolith
from evolith.data.inputs import load, save
from evolith.search.resize import resize
from tests.conformance.cases.graph import CASES


@pytest.fixture
def command(run, cancer_design, cancer_table):
    save(cancer_design, "old.json")
    return lambda source, *options: run("resize", source, cancer_table, *options)


def test_it_shrinks_and_recovers_without_seeing_the_held_out_part(command, cancer_design):
    options = "--rows", 1, "--scheme", "best", "--generations", 200, "--json"
    done = command("old.json", "-o", "new.json", *options).json()
    new = load("new.json")
    assert new.classifier.rows == 1 and new.training.held_out == cancer_design.training.held_out
    before, at_once, after = (done[when]["accuracy"] for when in ("before", "at_once", "after"))
    assert done["after"]["part"] == "held-out" and after > (before + at_once) / 2 > at_once
    curve = new.training.learning.curve
    assert curve[-1].training > curve[0].training


def test_evolution_goes_on_without_a_flush(cancer_design, cancer_table):
    done = resize(cancer_design, cancer_table, 7, generations=1, paper=True)
    assert done.at_once.confusion == done.before.confusion
    start, end = done.design.training.learning.curve
    assert end.training >= start.training > 0.93


def test_switched_hardware_is_updated_by_the_listed_writes(command):
    command("old.json", "--rows", 4, "--capacity", 6, "--generations", 0, "-o", "built.json")
    done = command(
        "built.json", "--rows", 2, "--generations", 0, "-o", "less.json", "--json"
    ).json()
    assert done["while_running"] and len(done["writes"]) == 1
    options = "--rows", 5, "--generations", 100, "--paper", "--json"
    grown = command("less.json", "-o", "more.json", *options).json()
    values = [register.value for register in load("built.json").registers()]
    for address, value in done["writes"] + grown["writes"]:
        values[address] = value
    assert load("built.json").configured(values).stages == load("more.json").stages
    assert np.sum(load("more.json").classifier.on, axis=1).tolist() == [5, 5]
    assert "the hardware has 6" in command("less.json", "--rows", 7, "-o", "x.json").refusal()


def test_other_data_is_all_trained_on_and_is_said_to_be(cancer_design, cancer_table, tmp_path):
    part = tmp_path / "part.csv"
    part.write_text("".join(cancer_table.read_text().splitlines(keepends=True)[:200]))
    done = resize(cancer_design, part, 2, generations=0)
    assert done.after.part == evolith.score(done.design, part).part == "training"
    header, *lines = cancer_table.read_text().splitlines(keepends=True)
    for seen in lines[:150], lines[200:]:  # by the resizing, and by the fit alone
        part.write_text("".join([header, *seen]))
        assert evolith.score(done.design, part).part == "partly seen"


def test_refusals(command):
    save(next(iter(CASES.values())), "graph.json")
    assert "only a FUR array" in command("graph.json", "--rows", 2, "-o", "x.json").refusal()
    assert "--rows" in command("old.json", "--rows", 0, "-o", "x.json").refusal()
