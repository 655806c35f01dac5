"""The hand-off to a chip flow: the netlist that `energy` prices, its cells and its constraints."""

import re
from collections.abc import Mapping
from typing import Any

from evolith.cost.energy_table import DEFAULT_CLOCK_HZ
from evolith.errors import CheckError
from evolith.flows.clock import clock_for_layout
from evolith.flows.hardening import Hardened
from evolith.hw.interface import checksum
from evolith.hw.verilog import Rtl, emit
from evolith.model.design import Design
from evolith.proof.netlist import netlist_claim
from evolith.proof.solver import Solver
from evolith.synth.library import Library
from evolith.synth.mapping import map_design
from evolith.synth.netlist_writer import cells_verilog, netlist_verilog
from evolith.synth.sdc import sdc
from evolith.synth.timing import analyse
from evolith.tools import progress


def netlist_files(
    design: Design,
    name: str,
    library: Library,
    clock_hz: float | None,
    hardened: Hardened | None,
    *,
    gating: bool,
) -> dict[str, str]:
    with progress.task("Synthesizing with Yosys"):
        # Under the name that `energy` uses, since Yosys's choices may depend on names.
        rtl = hardened.rtl(emit(design)) if hardened else emit(design)
        mapped = map_design(design, rtl, library, gating=gating)
    path_ns = analyse(mapped).critical_path_ns
    clock_hz = clock_for_layout(path_ns, clock_hz, DEFAULT_CLOCK_HZ)
    if gating and not library.gate_cell:
        progress.announce("The library has no usable clock gate cell, so the netlist is not gated.")
    (ports,) = re.findall(rf"(?m)^module {rtl.name}\((.*)\);", rtl.verilog)
    return {
        f"{name}_netlist.v": netlist_verilog(mapped, name, ports.split(", ")),
        f"{name}_cells.v": cells_verilog(mapped),
        f"{name}.sdc": sdc(mapped, clock_hz, path_ns),
    }


def netlist_proof(rtl: Rtl, files: Mapping[str, str]) -> dict[str, Any]:
    """For the export's description. A netlist that differs from the Verilog is never written."""
    texts = {file: files[file] for file in (f"{rtl.name}_netlist.v", f"{rtl.name}_cells.v")}
    with progress.task("Proving the netlist"):
        claim = netlist_claim(rtl.verilog, "\n".join(texts.values()), rtl.name, Solver())
    if claim.verdict == "refuted":
        raise CheckError("synthesis gave a netlist that differs from the Verilog")
    progress.announce(f"The proof's verdict is {claim.in_words()}.")
    texts[f"{rtl.name}.v"] = rtl.verilog
    return {
        "verdict": claim.verdict,
        "claim": claim.in_words(),
        "sha256": {file: checksum(text.encode()) for file, text in texts.items()},
    }
