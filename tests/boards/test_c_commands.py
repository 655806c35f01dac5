"""`export --c`, `energy --target msp430` and the search by cycles, as a user runs them."""

import re
import subprocess

import numpy as np
import pytest

import evolith
from evolith.boards.msp430 import chip
from evolith.boards.msp430.operator_cycles import operator_cycles
from evolith.boards.msp430.profile import profile
from evolith.errors import CheckError, InputError
from evolith.families.training import gp_cycles
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.stages.cgp import Accumulate
from evolith.model.stages.fur import Fur
from tests.c_programs import STRICT, compiled, require_msp430
from tests.conformance.cases.graph import CASES, genes
from tests.conformance.cases.tally import random_tally
from tests.support import design_of


@pytest.fixture(scope="module")
def saved(cancer_design, tmp_path_factory):
    path = tmp_path_factory.mktemp("c") / "design.json"
    evolith.save(cancer_design, path)
    return path


def test_the_exported_test_passes_and_can_fail(saved, run, tmp_path):
    assert run("export", saved, "-o", ".", "--c", "--name", "tumour").status == 0
    units, source = ("tumour_test.c", "tumour.c"), tmp_path / "tumour.c"
    assert subprocess.check_output(compiled(tmp_path, *units)).startswith(b"PASS")
    source.write_text(source.read_text().replace("] > scores[best]", "] < scores[best]"))
    done = subprocess.run(compiled(tmp_path, *units), capture_output=True)
    assert (done.returncode, done.stdout[:4]) == (1, b"FAIL")


def test_names_stay_text(cancer_design, tmp_path):
    nasty = ("a\n#error line", "b\\", "c??/", "*/ \r#error é\u202e")
    columns = list(cancer_design.scaling.columns)
    columns[:4] = [column.replace(name=name) for column, name in zip(columns, nasty, strict=False)]
    scaling = cancer_design.scaling.replace(columns=columns)
    design = cancer_design.replace(labels=nasty[:2], positive=nasty[0], scaling=scaling, table=None)
    evolith.export(design, tmp_path, c=True)
    program = compiled(tmp_path, "classifier_test.c", "classifier.c")
    assert subprocess.check_output(program).startswith(b"PASS")


def test_the_header_gives_the_stand_ins_that_predict_uses(run, tmp_path):
    rows = [f"{n},{'MMMF'[n % 4]},{n > 10}" for n in range(21)]
    (tmp_path / "t.csv").write_text("\n".join(["age,sex,old", *rows]))
    fit = "fit", "t.csv", "--model", "boost", "--trees", 1, "--paper", "--holdout", 0
    fit += "--keep", "age", "--categorical", "sex"
    assert run(*fit, "--fill-missing", "-o", "d.json").status == 0
    assert run("export", "d.json", "-o", ".", "--c").status == 0
    found = re.findall(r'"(.*)", .* if missing (.*)', (tmp_path / "classifier.h").read_text())
    assert dict(found) == {"age": "10.0", "sex=F": "0.0", "sex=M": "0.0"}


@pytest.mark.parametrize("name", ["a_test", "a_trainer", "stdint", "a;b"])
def test_a_name_that_would_break_a_c_project_is_refused(name, cancer_design, tmp_path):
    with pytest.raises(InputError, match="the name"):
        evolith.export(cancer_design, tmp_path, name=name, c=True)
    assert not any(tmp_path.iterdir())


def test_two_exports_link_into_one_program(tmp_path):
    """Both have the same helpers and stages' names, and each must keep its own."""
    port = CASES["graph-logic"].takes
    designs = {
        "one": CASES["graph-logic"],
        "two": design_of(genes(0), random_tally(3, Word(bits=8, signed=True), seed=0)),
    }
    x, checks = port.random(30, np.random.default_rng(0)), []
    for name, design in designs.items():
        evolith.export(design, tmp_path, name=name, c=True)
        for row, expected in zip(x, design.classify(x), strict=True):
            given = f"({name}_input_t[]){{{', '.join(map(str, row))}}}"
            checks.append(f"{name}_classify({given}) != {expected}")
    (tmp_path / "main.c").write_text(
        f'#include "one.h"\n#include "two.h"\nint main(void) {{ return {" || ".join(checks)}; }}\n'
    )
    assert subprocess.call(compiled(tmp_path, "main.c", "one.c", "two.c")) == 0


def test_a_tree_array_comes_with_its_trainer_at_the_size_asked(cancer_table, run, tmp_path):
    design = evolith.fit(cancer_table, model="boost", trees=3, paper=True)
    evolith.save(design, tmp_path / "d.json")
    outcome = run("export", "d.json", "-o", ".", "--c", "--name", "own", "--trainer-examples", 300)
    assert outcome.status == 0
    assert "#define EXAMPLES 300 " in (tmp_path / "own_trainer.c").read_text()
    assert compiled(tmp_path, "own_trainer.c", flags=[*STRICT, "-c"]).exists()
    require_msp430()
    large = ("--trainer", "--trainer-examples", 4000)
    refusal = run("energy", "d.json", cancer_table, "--target", "msp430", *large).refusal()
    # An example has a value and a 16-bit rank in each of 8 columns, two 16-bit weights and a leaf.
    assert f"{4000 * (8 * 3 + 5):,} of RAM, and the chip has 48,608 and 16,384" in refusal


def test_cycles_by_stage_and_an_energy_only_if_given(saved, cancer_table, run):
    require_msp430()
    command = ("energy", saved, cancer_table, "--target", "msp430")
    bare = run(*command, "--json").json()
    assert bare["energy_pj"] is None
    assert 20 < bare["cycles"] == bare["stages"][0]["cycles"] <= bare["most_cycles"] < 500
    assert 30 < bare["ram_bytes"] < 100 < bare["code_bytes"] < 1000
    priced = run(*command, "--cycle-energy", "0.1nJ", "--json").json()
    assert priced["energy_pj"] == pytest.approx(100 * bare["cycles"])
    assert "hardware multiplier" in run(*command).out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--target", "msp430", "--clock", "1MHz"), "--clock does not apply"),
        (("--target", "msp430", "--cycle-energy", "0pJ"), "above 0"),
        (("--target", "msp430", "--trainer"), "only programmable boosted trees"),
        (("--target", "msp430", "--trainer-columns", "3"), "only with --trainer"),
        (("--cycle-energy", "5pJ"), "needs --target msp430"),
    ],
)
def test_options_that_do_not_apply_are_refused(saved, cancer_table, run, options, cause):
    assert cause in run("energy", saved, cancer_table, *options).refusal()


def test_missing_tools_are_named_and_the_export_needs_none(saved, cancer_table, run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    install = "sudo apt install clang lld mspdebug"
    assert install in run("energy", saved, cancer_table, "--target", "msp430").refusal()
    found = {finding.name: finding for finding in evolith.diagnose()}["msp430"]
    assert (found.usable, found.optional, install in found.detail) == (False, True, True)
    assert run("export", saved, "-o", "out", "--c").status == 0


def test_a_window_too_large_is_refused_with_its_sizes():
    require_msp430()
    sums = Accumulate(inputs=Port(words=(Word(bits=12),) * 2, samples=4090))
    last = Builder(sums.gives)
    design = design_of(sums, last.classifier([last.input(0), last.input(1)]))
    with pytest.raises(InputError, match=r"16,\d{3} of RAM, and the chip has 48,608 and 16,384"):
        profile(design, design.takes.random(1, np.random.default_rng(0)))


def test_a_chip_that_differs_from_the_model_is_noticed(cancer_design, cancer_table, monkeypatch):
    require_msp430()
    scores = Fur.scores
    monkeypatch.setattr(Fur, "scores", lambda self, x: -scores(self, x))
    with pytest.raises(CheckError, match="differs from the model"):
        evolith.msp430_energy(cancer_design, cancer_table)


def test_the_clock_counts_what_instructions_take():
    """A fetch for each word of an instruction, and a cycle for each access to memory."""
    require_msp430()
    takes = {"mov r12, r13": 1, "mov #77, r13": 2, "mov @r1, r13": 2, "mov 2(r1), r13": 3}
    takes |= {"add r12, &0x300": 4, "add 2(r1), &0x300": 6}
    lines = [f".type at{n}, @function\\nat{n}: {text}\\n" for n, text in enumerate([*takes, "nop"])]
    main = f'int main(void) {{ __asm__ volatile("{"".join(lines)}" ::: "r13"); return 0; }}'
    with chip.built({"main.c": main}) as program:
        clock, _ = program.simulate(
            [f"at{n}" for n in range(len(lines))], ["reset", *["run"] * len(lines)]
        )
    assert np.diff(clock).tolist() == list(takes.values())


def test_operators_cost_what_their_instructions_suggest():
    require_msp430()
    cycles = operator_cycles(8)
    assert 3 < cycles["add"] < cycles["mul"] < 40 < cycles["log"]
    assert all(3 < each < 250 for each in cycles.values())


WALKS = np.random.default_rng(0).normal(size=(200, 1, 32)).cumsum(axis=2)
FALLS = WALKS[:, 0, 5] > WALKS[:, 0, 20]
SEARCH = {"features": "gp", "model": "svm", "kernel": "linear", "penalty": 1, "components": 8}
SEARCH |= {"population": 60, "generations": 60}


def test_a_budget_holds_even_if_the_estimate_is_too_low(monkeypatch):
    require_msp430()
    cheap = {name: cycles / 3 for name, cycles in operator_cycles(8).items()}
    monkeypatch.setattr(gp_cycles, "operator_cycles", lambda bits: cheap)
    design = evolith.fit(WALKS, FALLS, feature_cycles=400, **SEARCH)
    assert evolith.msp430_energy(design, WALKS).feature_cycles < 1.02 * 400


def test_a_search_keeps_within_its_budget_of_cycles():
    require_msp430()
    for budget in (400, 1200):
        design = evolith.fit(WALKS, FALLS, feature_cycles=budget, **SEARCH)
        cycles = evolith.msp430_energy(design, WALKS).feature_cycles
        assert 0.5 * budget < cycles < 1.02 * budget
    with pytest.raises(CheckError, match=r"the cheapest take .* cycles"):
        evolith.fit(WALKS, FALLS, feature_cycles=10, **SEARCH)
    with pytest.raises(InputError, match="not both"):
        evolith.fit(WALKS, FALLS, feature_cycles=400, feature_energy_pj=1e3, **SEARCH)
