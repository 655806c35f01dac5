import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import evolith

QUICK = "--model", "fur", "--generations", 300, "--jobs", 1


def write(name, rows, header=None):
    lines = ([header] if header else []) + [",".join(map(str, row)) for row in rows]
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def separable(labels=("no", "yes"), columns=2, count=90):
    values = np.random.default_rng(0).random((count, columns)).round(3)
    return [[*row, labels[int(row[0] * len(labels) * 0.999)]] for row in values.tolist()]


@pytest.fixture
def fitted(run):
    write("t.csv", separable(), "a,b,kind")
    return run("fit", "t.csv", "-o", "d.json", *QUICK, "--json").json()


def test_help_loads_no_heavy_library():
    code = "import sys, evolith.cli; print({'numpy', 'pydantic', 'amaranth'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("job", ["predict", "score"])
def test_a_small_table_is_decided_without_a_heavy_library(fitted, job):
    code = f"""import sys, evolith.cli
assert not evolith.cli.run(['{job}', 'd.json', 't.csv'])
evolith.{job}(evolith.load('d.json'), 't.csv')
print({{'scipy', 'sklearn', 'numba', 'pandas', 'amaranth', 'rich'}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("\nset()\n")


def test_a_front_is_read_without_the_libraries_that_search():
    code = """import sys, evolith.flows.front, evolith.report.front
print({'scipy', 'sklearn', 'numba'} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_score_finds_the_held_out_part_even_in_a_reordered_file(run, fitted):
    assert (fitted["holdout"]["part"], fitted["holdout"]["examples"]) == ("held-out", 22)
    write("again.csv", [row[::-1] for row in reversed(separable())], "kind,b,a")
    assert run("score", "d.json", "again.csv", "--json").json() == fitted["holdout"]
    write("other.csv", separable(count=40))
    assert run("score", "d.json", "other.csv", "--json").json()["examples"] == 40


def test_score_notices_training_rows_in_a_corrected_file(run, fitted):
    rows = separable()
    rows[0][0] += 0.001
    score = run("score", "d.json", write("corrected.csv", rows), "--json").json()
    assert score["part"] == "partly seen" and score["overlap"] > 0.9
    assert "may flatter" in run("score", "d.json", "corrected.csv").out
    write("new.csv", separable(count=200)[90:])
    assert run("score", "d.json", "new.csv", "--json").json()["part"] == "new"
    assert evolith.score(evolith.load("d.json").replace(training=None), "t.csv").part == "unknown"


def test_the_held_out_rows_play_no_part_in_the_fit(run, fitted):
    from evolith.data.inputs import training_data
    from evolith.data.unseen import training_split

    design, rows = evolith.load("d.json"), separable()
    for index in training_split(design, training_data("t.csv")[0]).test:
        rows[index][:2] = 50 + index, -50  # equal rows would be twins, and so be split otherwise
    other = evolith.fit(write("t.csv", rows, "a,b,kind"), model="fur", generations=300)
    assert (other.scaling, other.stages) == (design.scaling, design.stages)


def test_without_a_held_out_part_score_says_so(run):
    write("t.csv", separable())
    assert (
        run("fit", "t.csv", "-o", "d.json", *QUICK, "--holdout", 0, "--json").json()["holdout"]
        is None
    )
    assert "no held-out part" in run("score", "d.json", "t.csv").out


def test_one_seed_gives_one_file_whatever_the_jobs(run, fitted):
    run("fit", "t.csv", "-o", "two.json", *QUICK, "--jobs", 2)
    run("fit", "t.csv", "-o", "other.json", *QUICK, "--seed", 1)
    first = Path("d.json").read_bytes()
    assert Path("two.json").read_bytes() == first != Path("other.json").read_bytes()


def test_paper_runs_exactly_the_generations_asked_for(run):
    run("fit", write("t.csv", separable()), "-o", "d.json", *QUICK, "--paper")
    design = evolith.load("d.json")
    assert (design.classifier.rows, design.classifier.units, design.form) == (10, 4, "programmable")
    assert design.training.learning.curve[-1].step == 300


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (separable(labels=(2, 5, 9)), []),
        (separable(labels=("ill at ease", "<b>"), columns=1), []),
        ([[row[0], 7.5, 0, row[1] * 1e-315, row[-1]] for row in separable()], []),
        (separable(), ["--rows", 1, "--units", 1]),
        (separable(), ["--input-bits", 12]),
    ],
    ids=["2-5-9", "one column", "constant columns", "one unit", "wide"],
)
def test_unusual_tables_simply_work(run, rows, options):
    assert run("fit", write("t.csv", rows), "-o", "d.json", *QUICK, *options).status == 0
    labels = run("predict", "d.json", "t.csv").out.splitlines()
    assert np.mean([label == str(row[-1]) for label, row in zip(labels, rows, strict=True)]) > 0.9


def test_predict_takes_columns_in_any_order_with_or_without_labels(run, fitted):
    expected = run("predict", "d.json", "t.csv").out
    rows = separable()
    for table in (
        write("1.csv", [[b, a] for a, b, _ in rows], "b,a"),
        write("2.csv", [["?", b, "note", a] for a, b, _ in rows], "kind,B,extra,a"),
        write("3.csv", [row[:2] for row in rows]),
    ):
        assert run("predict", "d.json", table).out == expected


def test_far_values_clip_and_are_reported(run, fitted):
    outcome = run("predict", "d.json", write("far.csv", [[10, -10], [0.5, 0.5]]), "--json")
    assert (outcome.json()["clipped"], outcome.json()["codes"][0]) == (2, "00ff")
    assert "2 values" in outcome.err


def test_awkward_names_stay_text(run):
    header = "<script>,input,int,1x,a-b,a_b,*/ $x$,kind"
    write("t.csv", separable(("<i>", "*/"), columns=7), header)
    run("fit", "t.csv", "-o", "d.json", *QUICK)
    assert run("report", "d.json", "t.csv", "--no-hardware").status == 0
    page = Path("report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page and "<i>" not in page
    assert run("export", "d.json", "-o", "rtl").status == 0
    assert "<script>" not in Path("rtl/classifier.md").read_text()
    assert run("verify", "d.json", "t.csv", "--rtl", "rtl", "--json").json()["mismatches"] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit absent.csv -o x.json", "absent.csv: No such file"),
        ("fit one.csv -o x.json", "one.csv: only one class"),
        ("fit t.csv -o t.csv", "it is an input"),
        ("fit t.csv -o one.csv/x.json", "one.csv is not a writable folder"),
        ("fit t.csv -o x.json --label nope", "no column 'nope'"),
        ("fit t.csv -o x.json --positive maybe", "--positive: the label 'maybe'"),
        ("fit t.csv -o x.json --holdout 1", "--holdout"),
        ("fit t.csv -o x.json --model fur --rows 0", "--rows"),
        ("fit t.csv -o x.json --model magic", "--model"),
        ("fit t.csv", "--output"),
        ("predict d.json wide.csv", "5 columns, but the design takes 2"),
        ("predict d.json renamed.csv", "column 'b' is missing"),
        ("predict t.csv t.csv", "t.csv: not a design file"),
        ("score d.json strange.csv", "the label 'maybe' is not one of"),
        ("energy d.json t.csv --clock 12", "such as 50Hz or 12MHz"),
        ("energy d.json t.csv --liberty t.csv", "not a Liberty file"),
        ("verify d.json --rtl absent", "classifier.v: No such file"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(run, fitted, arguments, cause):
    write("one.csv", separable(labels=["same"]))
    write("wide.csv", separable(columns=4))
    write("renamed.csv", separable(), "a,c,kind")
    write("strange.csv", separable(labels=["yes", "maybe"]))
    assert cause in run(*arguments.split()).refusal()
    assert not Path("x.json").exists()


@pytest.mark.parametrize(
    ("train", "test", "accuracy"),
    [
        ("pima/pima-indians-diabetes.data.csv", "pima/pima-indians-diabetes.data.csv", 0.7),
        ("ann-thyroid/ann-train.data", "ann-thyroid/ann-test.data", 0.975),
    ],
)
def test_real_files_go_from_fit_to_verify_to_energy(run, real_data, train, test, accuracy):
    train, test = real_data / train, real_data / test
    assert run("fit", train, "-o", "d.json", "--model", "fur", "--generations", 4000).status == 0
    assert run("score", "d.json", test, "--json").json()["accuracy"] > accuracy
    check = run("verify", "d.json", test, "--json").json()
    assert check["mismatches"] == 0
    assert check["vectors_by_kind"]["data"] == len(test.read_text().splitlines())
    assert run("energy", "d.json", test, "--json").json()["energy_pj"] > 0
