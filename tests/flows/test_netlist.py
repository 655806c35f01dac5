"""`export --netlist`, in Icarus and OpenSTA."""

import re
import subprocess
from dataclasses import replace

import pytest

import evolith
from evolith.errors import BudgetError, InputError
from evolith.hw.testbench import port_widths
from evolith.hw.verilog import emit
from evolith.synth.liberty import DEFAULT_LIBERTY, read_liberty
from evolith.synth.mapping import from_yosys, map_design
from evolith.synth.netlist_writer import cells_verilog, netlist_verilog
from evolith.synth.sdc import sdc
from evolith.synth.unknowns import hidden_levels
from tests.conformance.test_conformance import CASES
from tests.support import icarus, require_program

FILES = "classifier_tb.v", "classifier_netlist.v", "classifier_cells.v"


@pytest.fixture(scope="module")
def programmable(tmp_path_factory):
    """Its configuration is behind a parent gate."""
    folder = tmp_path_factory.mktemp("netlist")
    evolith.export(CASES["fur-switched"], folder, netlist=True)
    return folder


def test_the_bench_passes_through_chains_of_gates(programmable):
    text = (programmable / FILES[1]).read_text()
    assert set(re.findall(r"\.GCLK\((\w+)", text)) & set(re.findall(r"dlclk.*\.CLK\((\w+)", text))
    assert "initial" not in text + (programmable / FILES[2]).read_text()
    assert icarus(programmable, *FILES).startswith("PASS")


def test_a_streaming_bench_passes_too(tmp_path):
    """tests/hw/test_fusesoc.py runs a framed one."""
    evolith.export(CASES["events-bare"], tmp_path, netlist=True)
    assert icarus(tmp_path, *FILES).startswith("PASS")


@pytest.mark.parametrize("enable", ["1'b1", "rst"])
def test_the_bench_fails_a_broken_enable(programmable, tmp_path, enable):
    text = (programmable / FILES[1]).read_text()
    (tmp_path / "broken.v").write_text(re.sub(r"\.GATE\([^)]*\)", f".GATE({enable})", text))
    assert "FAIL" in icarus(tmp_path, programmable / FILES[0], "broken.v", programmable / FILES[2])


@pytest.mark.parametrize("gating", [True, False])
def test_it_is_the_netlist_that_energy_prices(tmp_path, gating):
    design = CASES["fur-smallest"]
    evolith.export(design, tmp_path, name="other", netlist=True, gating=gating)
    cells = re.findall(r"(\w+) _u\d+ ", (tmp_path / "other_netlist.v").read_text())
    area_um2 = sum(read_liberty().cells[cell].area_um2 for cell in cells)
    priced = evolith.energy(design, design.takes.extremes(), gating=gating, glitches=False)
    assert area_um2 == pytest.approx(priced.area_um2)
    assert ("dlclkp_1" in cells) == gating


def test_the_ports_keep_their_order(programmable):
    texts = ((programmable / file).read_text() for file in ("classifier.v", FILES[1]))
    assert len({re.search(r"module classifier ?(\(.*\));", text)[1] for text in texts}) == 1


def test_flip_flops_keep_the_names_of_their_registers(programmable):
    verilog = (programmable / "classifier.v").read_text()
    registers = set(re.findall(r"reg (?:\[\S+\] )?\\?(\S+)", verilog))
    outputs = re.findall(r"\.Q\(\\?(?:\S+\.)?([\w$]+)", (programmable / FILES[1]).read_text())
    assert len(outputs) > 20
    assert set(outputs) - registers == {"o__payload", "o__valid"}  # a port's net has its name


def slacks_ns(folder, liberty):
    """For setup and for hold, by OpenSTA, which must have nothing to complain of."""
    require_program("sta")
    (folder / "check.tcl").write_text(
        f"read_liberty {liberty}; read_verilog classifier_netlist.v; link_design classifier\n"
        "read_sdc classifier.sdc; check_setup; report_checks -path_delay min_max -digits 3\n"
    )
    command = ["sta", "-no_splash", "-exit", "check.tcl"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    assert not re.search("Error|Warning", done.stdout + done.stderr), done.stdout
    return list(map(float, re.findall(r"(\S+) +slack", done.stdout)))


def test_opensta_meets_the_constraints(programmable):
    assert "-period 10 " in (programmable / "classifier.sdc").read_text()
    assert 0 <= min(slacks := slacks_ns(programmable, DEFAULT_LIBERTY)) <= max(slacks) < 10


def test_a_library_without_a_gate_cell_and_a_clock_of_ones_own(osu018, tmp_path, capsys):
    evolith.export(CASES["fur-smallest"], tmp_path, netlist=True, liberty=osu018, clock_hz=250e6)
    assert "no usable clock gate cell" in capsys.readouterr().err
    assert icarus(tmp_path, *FILES).startswith("PASS")
    assert 0 <= min(slacks := slacks_ns(tmp_path, osu018)) <= max(slacks) < 4


def test_constraints_are_in_the_librarys_unit_of_time(tmp_path):
    text = re.sub(r'time_unit : "?1ns"?', 'time_unit : "100ps"', DEFAULT_LIBERTY.read_text())
    (tmp_path / "fast.lib").write_text(text)
    mapped = from_yosys(
        {"ports": {}, "netnames": {}, "cells": {}}, read_liberty(tmp_path / "fast.lib")
    )
    assert "-period 200000000 " in sdc(mapped, 50, 1)


def test_a_librarys_names_stay_names(tmp_path):
    design = CASES["fur-smallest"]
    evolith.export(design, tmp_path)
    mapped = map_design(design, emit(design), read_liberty())
    ports = list(port_widths(design))
    used = sorted({each.cell.name for each in mapped.instances})
    odd = dict(zip(used, ["nand", "1x", "a;endmodule", "buf-2", "$finish"], strict=False))

    def renamed(names):
        instances = [
            replace(each, cell=replace(each.cell, name=names.get(each.cell.name, each.cell.name)))
            for each in mapped.instances
        ]
        return replace(mapped, instances=instances, library=replace(mapped.library, name="a\nb"))

    (tmp_path / FILES[1]).write_text(netlist_verilog(renamed(odd), "classifier", ports))
    (tmp_path / FILES[2]).write_text(cells_verilog(renamed(odd)))
    assert icarus(tmp_path, *FILES).startswith("PASS")
    with pytest.raises(InputError, match="cannot be written in Verilog"):
        netlist_verilog(renamed({used[0]: "a b"}), "classifier", ports)


def test_only_a_level_that_holds_in_every_state_is_forced():
    """Nets 3 to 14 are unknown. `q | !q` is always 1, and an AND of them all is nearly always 0."""
    cells = {"not": ("inv_1", {"A": 3, "Y": 20}), "or": ("nand2_1", {"A": 3, "B": 20, "Y": 21})}
    for net in range(4, 15):
        before = 3 if net == 4 else 100 + net - 1
        cells[f"nand{net}"] = "nand2_1", {"A": before, "B": net, "Y": 50 + net}
        cells[f"and{net}"] = "inv_1", {"A": 50 + net, "Y": 100 + net}
    module = {
        "ports": {"rst": {"direction": "input", "bits": [2]}},
        "netnames": {"all": {"bits": [114], "hide_name": 1}},
        "cells": {
            name: {"type": kind, "connections": {pin: [net] for pin, net in pins.items()}}
            for name, (kind, pins) in cells.items()
        },
    }
    assert hidden_levels(from_yosys(module, read_liberty()).netlist, [2, 3, 21, 114]) == {21: True}


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"netlist": True, "clock_hz": 5e9}, BudgetError, "misses a clock .* critical path"),
        ({"netlist": True, "clock_hz": 0}, InputError, "above 0 Hz"),
        ({"netlist": True, "liberty": "nowhere.lib"}, InputError, "nowhere.lib"),
        ({"liberty": DEFAULT_LIBERTY}, InputError, "--liberty applies only with --netlist"),
        ({"clock_hz": 1e6}, InputError, "--clock applies only"),
        ({"gating": False}, InputError, "--no-gating applies only with --netlist"),
        ({"author": "me"}, InputError, "--author applies only"),
    ],
)
def test_what_cannot_be_exported_is_refused(options, error, cause, tmp_path):
    with pytest.raises(error, match=cause):
        evolith.export(CASES["fur-smallest"], tmp_path, **options)
    assert not list(tmp_path.iterdir())
