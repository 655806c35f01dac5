"""A ranked net names something that the user can find in a file."""

import csv
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np

import evolith
from evolith.hw.gate_verilog import GateVerilog
from evolith.model.netlist.names import fed_signals
from evolith.synth.regions import fault_netlist
from tests.conformance.cases import stream
from tests.support import icarus, require_program

DESIGN = stream.smoother()


def test_every_ranked_net_is_in_both_files(run, cancer_table, cancer_design):
    evolith.save(cancer_design, "d.json")
    said = run("faults", "d.json", cancer_table, "--single", "--jobs=1", "-o", "out").out
    assert "out/gates.v" in said
    evolith.export(cancer_design, "rtl", fault_muxes=True)
    gates, muxes = Path("out/gates.v").read_text(), Path("rtl/classifier_faults.v").read_text()
    rows = list(csv.DictReader(Path("out/ranking.csv").read_text().splitlines()))
    for row in rows:
        assert f"wire \\{row['net']} =" in gates and f"// {row['net']} is " in muxes
        assert bool(row["feeds"]) == bool(re.search(r"\.n\d+$", row["net"]))
        assert row["feeds"] in gates
    assert any(row["feeds"] for row in rows)


def test_the_gates_pass_the_exported_bench(tmp_path):
    evolith.export(DESIGN, tmp_path)
    netlist = fault_netlist(DESIGN, has_idle=True)
    (tmp_path / "gates.v").write_text(GateVerilog(netlist, "classifier").text())
    assert "PASS" in icarus(tmp_path, "classifier_tb.v", "gates.v")


def test_the_index_leads_to_the_wire_of_a_net(tmp_path):
    evolith.export(DESIGN, tmp_path, fault_muxes=True)
    text = (tmp_path / "classifier_faults.v").read_text()
    (wire,) = re.findall(r"\.o__valid is (.*)", text)
    (tmp_path / "fault.v").write_text(
        f"module fault; initial force classifier_tb.dut.{wire} = 0; endmodule"
    )
    bench = (
        (tmp_path / "classifier_tb.v").read_text().replace("  classifier ", "  classifier_faults ")
    )
    (tmp_path / "bench.v").write_text(re.sub(r"RESTS = 1", "RESTS = 0", bench))
    assert "PASS" in icarus(tmp_path, "bench.v", "classifier_faults.v")
    assert "FAIL" in icarus(tmp_path, "bench.v", "classifier_faults.v", "fault.v")


def test_a_numbered_net_feeds_its_nearest_named_reader():
    netlist = fault_netlist(DESIGN)
    feeds, driver = fed_signals(netlist), {out: n for n, out in enumerate(netlist.gates[:, 1])}
    assert feeds[driver[netlist.outputs["o__valid"][0]]] is None
    for site, fed in enumerate(feeds):
        readers = np.flatnonzero((netlist.gates[:, 2:] == netlist.gates[site, 1]).any(axis=1))
        named = [netlist.name(reader) for reader in readers if not feeds[reader]]
        if fed and netlist.gates[site, 1] not in netlist.flops[:, :3]:
            assert fed in (named or [feeds[reader] for reader in readers])
    assert any(feeds)


def test_any_name_stays_text(tmp_path):
    require_program("iverilog")
    netlist = fault_netlist(DESIGN)
    odd = ("a b", "a_b", "`define x", "x\nendmodule", 'é"/*', "//", "a\\", "a\\")
    text = GateVerilog(replace(netlist, names=odd + netlist.names[len(odd) :]), "module").text()
    assert all(name.replace("\n", " ") in text for name in odd)
    (tmp_path / "gates.v").write_text(text)
    subprocess.run(["iverilog", "-g2005", "-o", "out", "gates.v"], cwd=tmp_path, check=True)
