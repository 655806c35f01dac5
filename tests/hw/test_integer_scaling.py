"""The integer constants of an export, in C and in Verilog, against the model's own scaling."""

import json
import subprocess

import numpy as np
import pytest

import evolith
from evolith.hw.scaling import scaling_files
from evolith.model.integer_scaling import INPUT, integer_scaling
from evolith.model.port import Word
from evolith.model.scaling import Column, Scaling
from tests.c_programs import SANITIZED
from tests.support import icarus, require_program

USUAL = [(0, 1), (0.3, 1), (6.98, 12.07), (-0.004, 9e4), (-3e7, 2e-6), (1e-20, 3e21), (5e30, 1e-29)]
FAR_FROM_ZERO = [(1.7e9, 2.55), (1e30, 255)]  # 32 bits do not resolve their codes


def inputs_of(values, fraction_bits):
    return np.clip(np.floor(np.ldexp(values, fraction_bits) + 0.5), INPUT.low, INPUT.high)


@pytest.mark.parametrize("word", [Word(bits=8), Word(bits=16, signed=True)], ids=str)
def test_c_and_verilog_stay_within_the_stated_error(word, tmp_path):
    require_program("gcc")
    columns = [Column(name="x", offset=offset, gain=gain) for offset, gain in USUAL + FAR_FROM_ZERO]
    scaling = Scaling(columns=columns, word=word)
    constants = [integer_scaling(column, word) for column in columns]
    offsets, gains = np.array(USUAL + FAR_FROM_ZERO).T
    exact = np.random.default_rng(0).uniform(word.low - 3, word.high + 3, (300, len(columns)))
    exact[:2] = [[-1e15], [1e15]]  # which saturate the input
    values = exact / gains + offsets
    given = inputs_of(values, [each.fraction_bits for each in constants]).astype(int)

    for name, text in scaling_files(scaling, "mine").items():
        (tmp_path / name).write_text(text)
    calls = [f"mine_code({n}, {value})" for row in given for n, value in enumerate(row)]
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "mine_scaling.h"\n'
        f"int32_t x[] = {{ {', '.join(map(str, given.ravel()))} }};\n"
        f"int main(void) {{ for (int n = 0; n < {given.size}; n++)\n"
        '    printf("%ld\\n", (long)mine_code(n % MINE_COLUMNS, x[n])); }\n'
    )
    subprocess.run(["gcc", *SANITIZED, "main.c", "-o", "main"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "main"]).split()
    codes = np.array(printed, int).reshape(given.shape)
    displays = "".join(f'$display("%0d", {call});\n' for call in calls)
    (tmp_path / "top.v").write_text(
        f'module top;\n`include "mine_scaling.vh"\ninitial begin {displays} end endmodule\n'
    )
    assert [
        word.decode(int(n)) for n in icarus(tmp_path, "top.v").split()
    ] == codes.ravel().tolist()

    errors = np.array([each.error_codes for each in constants])
    assert errors[: len(USUAL)].max() <= 0.004
    lowest, highest = (scaling.codes(values + sign * errors / gains) for sign in (-1, 1))
    usual = slice(len(USUAL))
    assert ((lowest <= codes) & (codes <= highest))[:, usual].all()
    assert (np.abs(codes - scaling.codes(values)) <= np.ceil(errors)).all()


def test_the_description_is_enough_to_scale_in_integers(cancer_design, cancer_table, tmp_path):
    evolith.export(cancer_design, tmp_path)
    inputs = json.loads((tmp_path / "classifier_interface.json").read_text())["inputs"]
    x = np.loadtxt(cancer_table, delimiter=",", skiprows=1, usecols=range(30))
    bits, multiplier, offset, shift = (
        np.array([each["fixed_point"][key] for each in inputs])
        for key in ("fraction_bits", "multiplier", "offset", "shift")
    )
    codes = np.clip(inputs_of(x, bits).astype(int) * multiplier + offset >> shift, 0, 255)
    off = np.abs(codes - cancer_design.scaling.codes(x))
    assert off.max() <= 1
    assert off.mean() < 0.002
    assert f"| {multiplier[0]} | {offset[0]} |" in (tmp_path / "classifier.md").read_text()
