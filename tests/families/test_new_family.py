import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.neighbors import NearestCentroid

from evolith.families import FAMILIES
from evolith.model.stages import KINDS
from evolith.search.estimators import estimator_for
from tests.support import icarus

X, Y = load_iris(return_X_y=True)
TOY = Path(__file__).with_name("toy.py")


def toy(*arguments):
    done = subprocess.run([sys.executable, TOY, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def test_five_places_give_a_family_every_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("iris.csv", np.column_stack([X, Y]), "%g", ",")
    assert "--model nearest. The class with the nearest mean:\n  --grid" in toy("fit", "--help")
    fitted = toy("fit", "iris.csv", "-o", "d.json", "--grid", "4", "--jobs", "1", "--json")
    assert fitted["summary"].startswith("the nearest of 3") and fitted["holdout"]["accuracy"] > 0.85

    toy("export", "d.json", "-o", "rtl", "--c")
    assert icarus(tmp_path / "rtl", "classifier_tb.v", "classifier.v").startswith("PASS")
    checked = toy("verify", "d.json", "iris.csv", "--json")
    assert checked["vectors"] > 150 and checked["mismatches"] == 0
    cost = toy("energy", "d.json", "iris.csv", "--json")
    assert 1 / 4 < cost["table_energy_pj"] / cost["energy_pj"] < 4
    campaign = toy("faults", "d.json", "iris.csv", "--rates", "0,20%", "--jobs", "1", "--json")
    sound, broken = (np.mean(rate["unaware"]) for rate in campaign["rates"])
    assert sound == pytest.approx(fitted["holdout"]["accuracy"]) and broken < 0.6


def test_its_estimator_and_its_place_in_the_race_are_derived():
    families, kinds = list(FAMILIES), list(KINDS)
    try:
        from tests.families.toy import NearestFamily

        model = estimator_for(NearestFamily)(grid=2).fit(X, Y)
        codes = model.design_.scaling.codes(X)
        theirs = NearestCentroid().fit(codes, Y).centroids_
        assert np.abs(model.design_.classifier.centres - theirs).max() <= 1
        FAMILIES[:] = [NearestFamily]
        from evolith import fit

        assert fit(X, Y).classifier.kind == "nearest"
    finally:
        FAMILIES[:], KINDS[:] = families, kinds
