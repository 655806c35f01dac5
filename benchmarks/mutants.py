"""`verify` must fail every mutant of exported Verilog that changes behaviour, and no other."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import evolith
from benchmarks.common import show
from benchmarks.mutation import Behaviour, behaviour, mutants
from evolith.errors import CheckError
from evolith.hw.testbench import port_widths
from evolith.hw.verilog import Rtl, emit
from evolith.model.design import Design
from evolith.proof.prove import prove

SAVED = Path(__file__).parents[1] / "tests" / "fixtures"  # they hold every kind of stage
EACH = 2  # of each kind of mutant, for each design


def designs() -> Iterator[tuple[str, Design]]:
    for path in sorted(SAVED.glob("*.design.json")):
        name, design = path.name.removesuffix(".design.json"), evolith.load(path)
        yield f"{name}, fixed", design.in_form("fixed")
        if any(stage.registers() for stage in design.stages):
            yield f"{name}, programmable", design.in_form("programmable")


def outcome(design: Design, rtl: Rtl, truth: Behaviour) -> str:
    """A refutation that ABC's own comparison confirms needs no simulator, which saves an hour."""
    if truth == "changed" and prove(design, rtl).verdict == "refuted":
        return "failed by a proof"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "classifier.v").write_text(rtl.verilog)
        try:
            check = evolith.verify(design, rtl=folder)
        except CheckError:
            return "failed by the simulator's own assertion"
    if check.passed:
        return f"passed, {check.proof}"
    return (
        "failed by a proof" if check.proof == "refuted" else f"failed by simulation, {check.proof}"
    )


def main() -> None:
    counts, kinds = Counter[tuple[Behaviour, str]](), Counter[str]()
    for seed, (name, design) in enumerate(designs()):
        rtl, ports = emit(design), port_widths(design)
        for mutant in mutants(rtl.verilog, ports, design.takes.is_stream, EACH, seed):
            truth = behaviour(rtl.verilog, mutant.verilog, ports, design.takes.samples)
            found = outcome(design, replace(rtl, verilog=mutant.verilog), truth)
            counts[truth, found] += 1
            kinds[mutant.kind] += 1
            if (truth, found) not in (
                ("changed", "failed by a proof"),
                ("equivalent", "passed, proved"),
            ):
                print(f"  {name}: {truth}, {found}: {mutant.change}", flush=True)
        print(f"  {name}: done, {counts.total()} so far", flush=True)
    print("  kinds:", ", ".join(f"{count} {kind}" for kind, count in kinds.items()))
    for (truth, found), count in sorted(counts.items()):
        print(f"  {truth}, {found}: {count}")

    def total(truth: Behaviour, found: str) -> int:
        return sum(n for key, n in counts.items() if key[0] == truth and key[1].startswith(found))

    show("mutants", counts.total(), least=200)
    show("that change behaviour, and pass", total("changed", "passed"), most=0)
    show("that are equivalent, and fail", total("equivalent", "failed"), most=0)
