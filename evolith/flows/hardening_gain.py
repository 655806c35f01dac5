"""What hardening gained: a campaign of every single stuck net, and the proof that nothing else
changed. An export's description holds both."""

from typing import Any

from evolith.data.dataset import Dataset
from evolith.data.unseen import Novelty
from evolith.errors import CheckError
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.hardening import Hardened, lost_decisions, ranking_examples
from evolith.hw.interface import checksum
from evolith.hw.verilog import Rtl
from evolith.model.netlist.faults import MAJORITY, FaultNetlist
from evolith.model.netlist.gates import Op
from evolith.proof.hardened import hardened_claim
from evolith.proof.solver import Solver
from evolith.tools import progress

_GATES_A_VOTER = 4


def hardening_description(hardened: Hardened, plain: Rtl, data: Dataset | None) -> dict[str, Any]:
    """Verilog that differs from the plain one is never written."""
    with progress.task("Proving the hardened Verilog"):
        claim = hardened_claim(hardened.design, plain, hardened.rtl(plain).verilog, Solver())
    if claim.verdict == "refuted":
        raise CheckError("hardening gave a circuit that differs from the plain one")
    graph, chosen = hardened.plain, hardened.chosen
    return {
        "triplicated_gates": int((chosen & (graph.netlist.gates[:, 0] != Op.BUF)).sum()),
        "triplicated_flip_flops": int((chosen & graph.is_flop).sum()),
        "voters": int(hardened.netlist.within([MAJORITY]).sum()) // _GATES_A_VOTER,
        **gain(hardened, data),
        "verdict": claim.verdict,
        "claim": claim.in_words(),
        "plain_sha256": checksum(plain.verilog.encode()),
    }


def gain(hardened: Hardened, data: Dataset | None) -> dict[str, Any]:
    """`lost` counts the decisions that change, summed over both faults of every net."""
    design, full = hardened.design, hardened.in_full()
    examples, basis = _scored(hardened, data)

    def figures(name: str, netlist: FaultNetlist, area_um2: float) -> dict[str, Any]:
        lost = lost_decisions(design, netlist, examples, f"Breaking the {name} circuit").sum(axis=1)
        return {
            "area_um2": round(area_um2, 1),
            "area_ratio": area_um2 / hardened.plain_um2,
            "gates": netlist.gate_count(),
            "flip_flops": len(netlist.flops),
            "lost": {
                "voters_exposed": int(lost[netlist.exposed(expose=[MAJORITY])].sum()),
                "voters_protected": int(lost[netlist.exposed(protect=[MAJORITY])].sum()),
                "all_nets_exposed": int(lost.sum()),
            },
        }

    with progress.task("Synthesizing the fully triplicated circuit"):
        full_um2 = full.area_um2
    circuits = {
        "plain": figures("plain", hardened.plain.netlist, hardened.plain_um2),
        "hardened": figures("hardened", hardened.netlist, hardened.area_um2),
        "full": figures("fully triplicated", full.netlist, full_um2),
    }
    before = circuits["plain"]["lost"]
    for each in circuits.values():
        each["removed"] = {key: 1 - n / max(before[key], 1) for key, n in each["lost"].items()}
    return {"basis": basis, "decisions": len(examples.y), "circuits": circuits}


def _scored(hardened: Hardened, data: Dataset | None) -> tuple[CodedExamples, str]:
    design = hardened.design
    if data is not None and (novelty := Novelty.of(design, data)).held_out:
        basis = "held-out examples; the nets were ranked on the training part"
        return CodedExamples.of(design, novelty.for_scoring), basis
    source = "vectors that the design made for itself" if data is None else "examples"
    return ranking_examples(design, data), f"{source}, on which the nets were also ranked"
