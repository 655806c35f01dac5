"""Running Yosys. Scripts name only files of our own, so no user's path or text reaches one."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evolith.tools import cache, programs

# The recipe that defines `gates`, so that counts compare between tools and papers.
SIMPLE_GATES = "abc -g AND,NAND,OR,NOR,XOR,XNOR; opt_clean"
# Verilog may ask FPGA tools to keep a module apart.
UNKEEP = "setattr -mod -unset keep_hierarchy; setattr -unset keep_hierarchy"


def version() -> str:
    return programs.require("yosys").version


def synthesize(
    verilog: str, top: str, steps: str, files: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """Flatten and optimise `top`, apply `steps`, and return the module in Yosys's JSON."""
    return synthesize_modules(verilog, top, steps, files)[top]


def count_cells(module: dict[str, Any]) -> tuple[int, int]:
    """Its gates, and its flip-flops."""
    kinds = [cell["type"] for cell in module["cells"].values() if cell["type"] != "$scopeinfo"]
    flip_flops = sum("DFF" in kind for kind in kinds)
    return len(kinds) - flip_flops, flip_flops


def synthesize_modules(
    verilog: str,
    top: str,
    steps: str,
    files: Mapping[str, str] | None = None,
    *,
    keep: Sequence[str] = (),
) -> dict[str, dict[str, Any]]:
    """The same, but the modules `keep` stay apart, and are returned beside `top`."""
    kept = "".join(f"setattr -mod -set keep_hierarchy 1 {name}\n" for name in keep)
    script = f"read_verilog design.v\n{UNKEEP}\n{kept}synth -flatten -top {top}\n{steps}"
    return _run(script, {"design.v": verilog, **(files or {})}, (top, *keep))


def synthesize_for_xilinx(verilog: str, top: str, options: str = "") -> dict[str, Any]:
    """`top` as one module. Parts that keep their hierarchy are mapped apart, and then joined."""
    script = f"""read_verilog design.v
synth_xilinx -flatten -top {top} {options}
{UNKEEP}; flatten
delete =A:blackbox =A:whitebox"""
    return _run(script, {"design.v": verilog}, (top,))[top]


def transform(module: Mapping[str, Any], steps: str, files: Mapping[str, str]) -> dict[str, Any]:
    """Apply `steps` to a module in Yosys's JSON."""
    given = {"design.json": json.dumps({"modules": {"top": module}}), **files}
    # Yosys numbers the names that it makes up from 1 in each run, and fails if one is taken.
    names = "\n".join((*module["cells"], *module["netnames"]))
    taken = max(map(int, re.findall(r"(?m)^\$(?:abc|auto.*)\$(\d+)(?:\$|$)", names)), default=0)
    given["count.il"] = f"autoidx {taken + 1}\n"
    return _run(f"read_rtlil count.il\nread_json design.json\n{steps}", given, ("top",))["top"]


def ports_of(verilog: str, top: str) -> dict[str, tuple[str, int]] | None:
    """The direction and width of each, or None if there is no such module."""
    found = _run("read_verilog -sv -lib design.v", {"design.v": verilog}, (top,))
    if top not in found:
        return None
    ports = found[top]["ports"].items()
    return {name: (port["direction"], len(port["bits"])) for name, port in ports}


def _run(script: str, files: Mapping[str, str], names: Sequence[str]) -> dict[str, dict[str, Any]]:
    yosys = programs.require("yosys")
    inputs = {**files, "script.ys": f"{script}\nwrite_json netlist.json\n"}

    def run(folder: Path) -> None:
        with programs.workspace() as work:
            for name, text in inputs.items():
                (work / name).write_text(text, encoding="utf-8")
            yosys.run("-q", "script.ys", cwd=work)
            written = json.loads((work / "netlist.json").read_bytes())["modules"]
        wanted = {name: module for name, module in written.items() if name in names}
        (folder / "netlist.json").write_text(json.dumps(wanted, separators=(",", ":")))

    entry = cache.entry_path("modules", str(yosys.path), yosys.version, *inputs.values())
    modules: dict[str, Any] = json.loads((cache.ensure(entry, run) / "netlist.json").read_bytes())
    return modules
