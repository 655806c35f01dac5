import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evolith
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.model.stages import KINDS
from tests.conformance.cases.fur import CASES

TEXT = CASES["fur-fixed"].to_json()
FIXTURES = sorted(Path(__file__).parents[1].glob("fixtures/*.design.json"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT[:200], "damaged"),
        ("[1]", "not an evolith design"),
        ("[" * 100_000, "damaged"),
        (TEXT.replace('"version": 2', '"version": 3'), "format 3 is newer"),
        (TEXT.replace('"fur"', '"magic"'), "unknown kind of stage 'magic'"),
        (TEXT.replace('"inputs": 5', '"inputs": 6'), "stage 1 takes 6"),
        (TEXT.replace('"class 0", ', ""), "5 classes need"),
        (TEXT.replace('"gain": 1.0', '"gain": NaN', 1), "gain"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        Design.from_json(content)


@given(st.integers(0, len(TEXT)), st.integers(0, 4), st.text('0123456789-[]{}",.e', max_size=3))
def test_any_damage_gives_our_error_or_a_design_that_runs(at, cut, inserted):
    try:
        design = Design.from_json(TEXT[:at] + inserted + TEXT[at + cut :])
    except InputError:
        return
    assert design.classify(design.takes.extremes()).shape == (2,)


def places(node):
    """Each container with each of its keys; of a list, just the ends."""
    if node and isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else sorted({0, len(node) - 1}):
            yield node, key
            yield from places(node[key])


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_any_field_with_a_wild_value_gives_our_error_or_a_design_that_runs(path):
    fields = json.loads(path.read_text())
    for container, key in places({"": fields["stages"], "scaling": fields["scaling"]}):
        original = container[key]
        for container[key] in (-1, 0, 99, 10**9, 10**30, "x", [], None):
            try:
                design = Design.from_json(json.dumps(fields))
            except InputError:
                continue
            assert design.classify(design.takes.extremes()).shape == (2,)
            assert all([design.summary(), *design.explain()])
        container[key] = original


def test_every_kind_of_stage_has_a_saved_design():
    saved = {stage.kind for path in FIXTURES for stage in evolith.load(path).stages}
    assert saved == {stage.model_fields["kind"].default for stage in KINDS}


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_saved_designs_keep_opening_and_deciding_alike(path):
    recorded = json.loads(Path(str(path).replace(".design.", ".decisions.")).read_text())
    predicted = evolith.predict(evolith.load(path), np.array(recorded["x"]))
    assert predicted.labels == recorded["labels"]
    assert [[e.sample, e.label] for e in predicted.events or ()] == recorded.get("events", [])
