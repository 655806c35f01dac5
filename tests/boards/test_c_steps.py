"""A streaming design in C: the state that its caller owns, wild inputs, and a sample's cycles."""

import subprocess

import numpy as np
import pytest

import evolith
from evolith.boards.c.source import CSource
from evolith.errors import InputError
from tests.c_programs import SANITIZED, compiled, require_msp430
from tests.conformance.cases.stream import CASES

DESIGN = CASES["stream"]

# Two sensors take turns, so a state that was kept anywhere but in its struct would show.
_TWO_SENSORS = """
#include <stdio.h>
#include "classifier.h"
int main(void) {
    classifier_input_t x[CLASSIFIER_INPUTS];
    classifier_state_t states[2];
    classifier_reset(&states[0]);
    classifier_reset(&states[1]);
    for (int n = 0; fread(x, sizeof x, 1, stdin); n = !n) putchar(classifier_step(&states[n], x));
    return 0;
}
"""


def test_two_states_follow_long_runs_of_any_values(tmp_path):
    rng = np.random.default_rng(0)
    wild = np.repeat(rng.integers(-128, 128, (1000, 2)), 100, axis=0)
    runs = wild, DESIGN.takes.random(len(wild), rng)
    for name, text in (CSource(DESIGN).files() | {"main.c": _TWO_SENSORS}).items():
        (tmp_path / name).write_text(text)
    program = compiled(tmp_path, "main.c", "classifier.c", flags=[*SANITIZED, "-O2"])
    given = subprocess.check_output(program, input=np.hstack(runs).astype(np.int8).tobytes())
    for number, run in enumerate(runs):
        expected = DESIGN.classify(run.clip(*DESIGN.takes.extremes()))
        assert np.array_equal(list(given[number::2]), expected)


def test_the_exported_test_notices_a_reset_that_clears_nothing(tmp_path):
    evolith.export(DESIGN, tmp_path, name="gait", c=True)
    units, source = ("gait_test.c", "gait.c"), tmp_path / "gait.c"
    assert subprocess.check_output(compiled(tmp_path, *units)).startswith(b"PASS")
    start = "void gait_reset(gait_state_t *state) {"
    source.write_text(source.read_text().replace(start, start + "static int n; if (n++) return;"))
    done = subprocess.run(compiled(tmp_path, *units), capture_output=True)
    assert (done.returncode, done.stdout[:4]) == (1, b"FAIL")


def test_energy_gives_the_cycles_of_a_sample(run, tmp_path):
    require_msp430()
    x = DESIGN.takes.random(120, np.random.default_rng(0)).T[None].repeat(3, axis=0)
    np.savez(tmp_path / "set.npz", X=x, y=DESIGN.labels)
    design = DESIGN.replace(framing={"rate_hz": 50, "window": 120})
    evolith.save(design, tmp_path / "design.json")
    command = "energy", "design.json", "set.npz", "--target", "msp430", "--cycle-energy", "2pJ"
    found = run(*command, "--json").json()
    assert (found["per"], found["examples"]) == ("sample", 120)
    assert 0 < found["cycles"] <= found["most_cycles"]
    assert found["power_nw"] == pytest.approx(found["cycles"] * 2e-3 * 50)
    assert "a sample on an MSP430" in run(*command).out
    with pytest.raises(InputError, match="takes runs"):
        evolith.msp430_training(design, tmp_path / "set.npz")
