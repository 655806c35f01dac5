"""`evolith build`, by the real Yosys and nextpnr."""

import os
import re
from pathlib import Path

import pytest

import evolith
from evolith.boards.catalogue import BOARDS, ICE40, Board
from evolith.model.port import Word
from tests.boards.designs import ROWS
from tests.conformance.cases.fur import random_fur
from tests.support import design_of

ICE40_PREAMBLE, ECP5_PREAMBLE = bytes.fromhex("7eaa997e"), bytes.fromhex("ffffbdb3")


@pytest.fixture
def build(run):
    def build(board, *options, design=ROWS):
        evolith.save(design, "design.json")
        return run("build", "design.json", "--board", board, *options)

    return build


@pytest.fixture
def failure(build, monkeypatch):
    """The error on a board that is added as the docs say, in a folder with an older bitstream."""

    def failure(platform, design):
        monkeypatch.setitem(BOARDS, "added", Board(f"amaranth_boards.{platform}", ICE40, "iceprog"))
        Path("out").mkdir()
        Path("out/classifier.bin").write_bytes(ICE40_PREAMBLE)
        outcome = build("added", "-o", "out", design=design)
        left = {path.name: path.read_bytes() for path in Path("out").iterdir()}
        assert left == {"classifier.bin.earlier": ICE40_PREAMBLE}
        assert (outcome.status, outcome.out) == (1, "")
        return outcome.err.splitlines()[-1]

    return failure


def test_the_icebreakers_loader_gets_a_bitstream(build, tmp_path, monkeypatch):
    (tmp_path / "iceprog").write_text('#!/bin/sh\ncp "$1" loaded\n')
    (tmp_path / "iceprog").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    built = build("icebreaker", "-o", "an odd; name", "--program", "--json").json()
    bitstream = Path(built["bitstream"]).read_bytes()
    assert ICE40_PREAMBLE in bitstream[:200]
    assert Path("loaded").read_bytes() == bitstream
    assert built["fmax_mhz"] > built["clock_mhz"] == 12
    assert built["registers"] > sum(register.bits for register in ROWS.registers())
    assert 0 < built["luts"] <= built["usage"]["logic cells"][0]
    assert built["memories"] == built["usage"]["block memories"][0] > 0


def test_the_ulx3s_gets_a_bitstream(build):
    built = build("ulx3s-12f", "-o", "out", "--form", "fixed", "--json").json()
    assert ECP5_PREAMBLE in Path(built["bitstream"]).read_bytes()[:200]
    assert built["fmax_mhz"] > built["clock_mhz"] == 25
    assert built["luts"] == pytest.approx(built["usage"]["LUTs"][0], rel=0.15)
    assert built["registers"] == built["usage"]["registers"][0]


def test_the_xilinx_estimate_counts_every_register(build):
    estimate = build("xc7", "--json").json()
    streams = ROWS.takes.payload_bits + 1 + 1 + 1  # an input, a class, and whether each is valid
    assert estimate["registers"] == streams + sum(register.bits for register in ROWS.registers())
    assert estimate["luts"] > 0
    assert estimate["bitstream"] is None


def test_a_design_that_does_not_fit_leaves_no_bitstream(failure):
    wide = design_of(random_fur(2, 6, 4, 2, Word(bits=12)), form="programmable")
    message = failure("icestick.ICEStickPlatform", wide)
    needed = re.search(r"does not fit: it needs ([\d,]+) logic cells, of 1,280", message)
    assert int(needed[1].replace(",", "")) > 1280
    assert "--form fixed" in message


def test_a_design_that_misses_timing_leaves_no_bitstream(failure):
    message = failure("blackice_ii.BlackIceIIPlatform", ROWS)
    reached = re.search(
        r"misses timing: it reaches ([\d.]+) MHz, and the clock is 100 MHz", message
    )
    assert 10 < float(reached[1]) < 100
    assert "--input-bits" in message


def test_what_cannot_work_is_refused_before_the_build(build, monkeypatch):
    assert "not one of icebreaker" in build("arty", "-o", "out").refusal()
    assert "name a folder" in build("icebreaker").refusal()
    assert "name a folder" in build("icebreaker", "-o", "design.json").refusal()
    assert "not a bitstream" in build("xc7", "--program").refusal()
    assert "exposed nets" in build("icebreaker", "-o", "out", "--fault-nets", 10**6).refusal()
    monkeypatch.setenv("PATH", "")
    assert "needs iceprog" in build("icebreaker", "-o", "out", "--program").refusal()
    assert not Path("out").exists()
