"""Circuits without an input register, and with wires for only the bits that they read."""

import json

import numpy as np
import pytest

import evolith
from evolith.data.dataset import Dataset
from evolith.flows.lean import made_lean
from evolith.model.training import Framing
from evolith.report.wording import energy_conditions
from tests.conformance.test_conformance import CASES, every_case, vectors
from tests.support import icarus

FUR = CASES["fur-fixed"]


def rows_for(design):
    x = vectors(design)[:64]
    return Dataset.from_arrays(x, np.resize(design.labels, len(x)))


@every_case
def test_no_bit_that_is_left_out_matters(design):
    x, word = vectors(design), design.scaling.word
    masks = np.zeros(len(design.columns), np.int64)
    for place in made_lean(design, "bits").takes.kept:
        masks[place // word.bits] |= 1 << place % word.bits
    cleared = (x.swapaxes(1, -1) & masks).swapaxes(1, -1)
    assert np.array_equal(design.classify(word.decode(cleared)), design.classify(x))


@pytest.mark.parametrize("name", ["fur-programmable-signed", "cgp", "rbf-svm", "stream-tally"])
def test_the_exported_benches_pass(name, tmp_path):
    design = CASES[name]
    if window := design.takes.samples:
        design = design.replace(framing=Framing(rate_hz=1, window=window, hop=window // 2))
    evolith.export(design, tmp_path, lean="both", buffer=bool(window))
    assert icarus(tmp_path, "classifier_tb.v", "classifier.v").startswith("PASS")
    if window:
        files = "classifier_buffered_tb.v", "classifier_buffered.v", "classifier.v"
        assert icarus(tmp_path, *files).startswith("PASS")


def test_the_description_says_where_each_bit_of_predicts_codes_goes(tmp_path):
    evolith.export(FUR, tmp_path, lean="bits")
    described = json.loads((tmp_path / "classifier_interface.json").read_text())
    bits = {port["name"]: port["bits"] for port in described["ports"]}["i__payload"]
    assert bits < FUR.takes.data_bits
    data, markdown = rows_for(FUR), (tmp_path / "classifier.md").read_text()
    payloads = [0] * len(data)
    for column, input in zip(
        FUR.scaling.codes(data.x).T.tolist(), described["inputs"], strict=True
    ):
        for low, size, at in (each.values() for each in input["slices"]):
            assert f"{at + size - 1}:{at} = code bits {low + size - 1}:{low}" in markdown
            payloads = [
                p | (c >> low) % 2**size << at for p, c in zip(payloads, column, strict=True)
            ]
    assert [int(code, 16) for code in evolith.predict(FUR, data, lean="bits").codes] == payloads


def test_verify_learns_the_choice_from_the_export(run, tmp_path):
    evolith.save(CASES["cgp"], "design.json")
    assert run("export", "design.json", "-o", tmp_path / "rtl", "--lean", "both").status == 0
    check = evolith.verify(CASES["cgp"], rtl=tmp_path / "rtl", effort=0)
    assert check.first_mismatch is None
    assert check.wrong_frames
    assert check.decision_clocks == CASES["cgp"].takes.samples + CASES["cgp"].latency + 2 - 1


def test_energy_prices_the_netlist_that_is_exported(tmp_path):
    whole, lean = (evolith.energy(FUR, rows_for(FUR), lean=each) for each in (None, "both"))
    assert lean.flip_flops == 1 + FUR.classifier.gives.data_bits < whole.flip_flops
    assert lean.clock_pj < whole.clock_pj / 2
    for words in ("--lean both", "flip-flops that hold the inputs"):
        assert words in energy_conditions(lean)
        assert words not in energy_conditions(whole)
    assert 1 / 2 < lean.table_energy_pj / lean.energy_pj < 2
    evolith.export(FUR, tmp_path, lean="both", netlist=True)
    assert (tmp_path / "classifier_netlist.v").read_text().count("dfxtp_1 ") == lean.flip_flops
    files = "classifier_tb.v", "classifier_netlist.v", "classifier_cells.v"
    assert icarus(tmp_path, *files).startswith("PASS")


def test_what_cannot_follow_refuses(tmp_path):
    with pytest.raises(evolith.InputError, match="--fault-muxes"):
        evolith.export(FUR, tmp_path, lean="bits", fault_muxes=True)
    with pytest.raises(evolith.InputError, match="--port"):
        evolith.verify(FUR, lean="bits", port=str(tmp_path / "board"))
    with pytest.raises(evolith.InputError, match="not one of register, bits, both"):
        evolith.export(FUR, tmp_path, lean="all")
