import ast
import inspect
import pickle
import pkgutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.cli.application import application
from evolith.families import FAMILIES
from evolith.families.fur import FurFamily
from evolith.families.gp import GpFamily


def test_an_option_is_checked_and_remembered_as_given():
    options = FurFamily(rows=np.int64(3), units=None, folds="4")
    assert options.given == {"rows": 3, "folds": 4} and options.units == 4
    assert options.replace(rows=None, units=2).given == {"folds": 4, "units": 2}
    assert pickle.loads(pickle.dumps(options)) == options != FurFamily(rows=3)
    assert GpFamily(levels="2, 5").levels == (2, 5)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rows": 0}, "--rows: input should be greater than or equal to 1"),
        ({"rows": 257}, "--rows: input should be less than or equal to 256"),
        ({"rows": 2.5}, "--rows: input should be a valid integer"),
        ({"holdout": 1}, "--holdout: input should be less than 1"),
        ({"max_energy_pj": 0}, "--max-energy: input should be greater than 0"),
        ({"clock_hz": float("nan")}, "--clock: input should be a finite number"),
        ({"folds": 1}, "--folds: give a number from 2"),
        ({"trees": 3}, "--trees: it does not apply"),
    ],
)
def test_a_bad_value_names_its_option(given, message):
    with pytest.raises(evolith.InputError, match=message):
        FurFamily(**given)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_default_passes_its_own_check(family):
    defaults = {name: option.default for name, option in family.declared().items()}
    assert family(**defaults).given == {k: v for k, v in defaults.items() if v is not None}


def test_help_loads_no_heavy_library():
    script = "import sys, evolith.cli; evolith.cli.run(['fit', '--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "--rows" in loaded and not {"numpy", "numba", "amaranth"} & set(loaded)


def test_help_gives_each_meaning_of_a_shared_option(capsys):
    evolith.cli.run(["fit", "--help"])
    words = " ".join(capsys.readouterr().out.split())
    assert "--components Principal components" in words and "Your own from --table" in words


def test_the_version_is_the_changelogs_latest(capsys):
    assert evolith.cli.run(["--version"]) == 0
    name, version = capsys.readouterr().out.split()
    changelog = Path(__file__).parents[2].joinpath("CHANGELOG.md").read_text()
    assert name == "evolith" and changelog.startswith(f"# Changelog\n\n## {version}\n")


def test_every_command_is_a_function():
    other_names = {"data": "fetch_data", "doctor": "diagnose", "level": "at_level"}
    other_names["report"] = "write_report"
    for command in application().registered_commands:
        name = command.callback.__name__
        assert inspect.isfunction(getattr(evolith, other_names.get(name, name))), name


def test_no_package_hides_a_function():
    assert not {each.name for each in pkgutil.iter_modules(evolith.__path__)} & set(evolith.__all__)


def test_one_name_means_one_class():
    root = Path(evolith.__file__).parent
    files = {path.resolve() for folder in root.iterdir() for path in folder.glob("**/*.py")}
    nodes = (node for file in files for node in ast.parse(file.read_text()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 200
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
