"""Running Yosys. Scripts name only files of our own, so no user's path or text reaches one."""

import json
import pickle
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evolith.tools import cache, programs

# Verilog may ask FPGA tools to keep a module apart.
UNKEEP = "setattr -mod -unset keep_hierarchy; setattr -unset keep_hierarchy"


# The script of Yosys's `abc`. There its sweeps give up on a pair of nets only after a million
# conflicts, which on a sum of products takes many minutes.
_USUAL_SCRIPT = (
    "strash; &get -n; &fraig -x -C {conflicts}; &put; scorr; dc2; dretime; strash; &get -n; "
    "&dch -f -C {conflicts}; &nf; &put"
)
_CONFLICTS, _CONFLICTS_IF_LARGE = 1000, 10
_LARGE = 20_000  # cells


def abc(options: str = "", script: str = _USUAL_SCRIPT, cells: str = "*") -> str:
    """Yosys's `abc` on a selection of `cells`, with a limit on `{conflicts}` in its script."""
    # Yosys has no `if`. So many cells are taken away, and a module that keeps one is large.
    steps = [f"select -set large t:* t:* %R{_LARGE} %d %m"]
    for modules, conflicts in (("@large", _CONFLICTS_IF_LARGE), ("@large %n", _CONFLICTS)):
        inline = script.format(conflicts=conflicts).replace("; ", ";").replace(" ", ",")
        steps.append(f"abc {options} -script +{inline} {modules} {cells} %i")
    return "; ".join(steps)


# The recipe that defines `gates`, so that counts compare between tools and papers.
SIMPLE_GATES = f"{abc('-g AND,NAND,OR,NOR,XOR,XNOR')}; opt_clean"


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
    synth = f"synth -flatten -top {top} -noabc -run :check; {abc()}; opt -fast"
    script = f"read_verilog design.v\n{UNKEEP}\n{kept}{synth}\n{steps}"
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
        (folder / "modules").write_bytes(pickle.dumps(wanted))  # it loads faster than JSON

    entry = cache.entry_path("netlists", str(yosys.path), yosys.version, *inputs.values())
    modules: dict[str, Any] = pickle.loads((cache.ensure(entry, run) / "modules").read_bytes())
    return modules
