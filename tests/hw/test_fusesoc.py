import subprocess
import sys
from pathlib import Path

import evolith
from tests.conformance.test_conformance import CASES
from tests.support import require_program


def test_fusesoc_runs_each_bench(tmp_path):
    require_program("iverilog")
    name = "on"  # YAML's word for true
    evolith.export(CASES["gp-datapath"], tmp_path, name=name, axi=True, buffer=True, netlist=True)
    (tmp_path / "fusesoc.conf").write_text(f"[main]\ncache_root = {tmp_path / 'cache'}\n")
    fusesoc = [Path(sys.executable).with_name("fusesoc"), "--config", "fusesoc.conf"]
    for target in ("sim", "sim_netlist", "sim_buffered"):
        run = ["--cores-root", ".", "run", "--target", target, f"evolith:designs:{name}"]
        assert "\nPASS" in subprocess.check_output([*fusesoc, *run], cwd=tmp_path, text=True)
