import subprocess
import sys
from pathlib import Path

import pytest

import evolith
from tests.conformance.test_conformance import CASES
from tests.support import require_program


@pytest.mark.parametrize(
    ("case", "options", "target"),
    [
        ("fur-smallest", {"axi": True}, "sim"),
        ("fur-smallest", {"netlist": True}, "sim_netlist"),
        ("gp-datapath", {"buffer": True}, "sim_buffered"),
    ],
)
def test_fusesoc_runs_the_bench(case, options, target, tmp_path):
    require_program("iverilog")
    evolith.export(CASES[case], tmp_path / "core", name="on", **options)  # YAML's word for true
    (tmp_path / "fusesoc.conf").write_text(f"[main]\ncache_root = {tmp_path / 'cache'}\n")
    fusesoc = [Path(sys.executable).with_name("fusesoc"), "--config", "fusesoc.conf"]
    command = [*fusesoc, "--cores-root", "core", "run", "--target", target, "evolith:designs:on"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "\nPASS" in done.stdout
