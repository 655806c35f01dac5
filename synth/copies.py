"""Synthesis that leaves the three copies of a hardened design apart."""

import re
from collections.abc import Mapping
from typing import Any

from evolith.model.netlist.triplication import COPIES
from evolith.synth import yosys
from evolith.synth.gating import PLAIN_FLOPS

# `PLAIN_FLOPS` adds the reset to each enable. Where both are single nets, the copies share that
# gate as well, so that their flip-flops can stay behind one clock gate.
_JOINING = f"""
{yosys.UNKEEP}; flatten -noscopeinfo; opt_clean
opt_merge c:*convert_ce_over_srst*; opt_clean"""


def copy_modules(verilog: str) -> list[str]:
    return re.findall(rf"(?m)^module (\w+__(?:{'|'.join(COPIES)}))\(", verilog)


def plain_gates(verilog: str, top: str) -> dict[str, Any]:
    """One module after `PLAIN_FLOPS`. Any copies are optimised apart, and only then joined."""
    copies = copy_modules(verilog)
    steps = PLAIN_FLOPS + _JOINING * bool(copies)
    return yosys.synthesize_modules(verilog, top, steps, keep=copies)[top]


def copy_selections(module: Mapping[str, Any]) -> list[str]:
    """For Yosys, the cells of each copy in that module. ABC would merge them if it saw two."""
    marks = (f"\\{copy}." for copy in COPIES)
    return [f"c:*{mark[1:]}*" for mark in marks if any(mark in name for name in module["cells"])]
