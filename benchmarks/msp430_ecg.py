"""GP features against the reference's on MIT-BIH, in MSP430 cycles; and each operator's cycles."""

import os
import re

import evolith
from benchmarks import signals
from benchmarks.common import show
from benchmarks.gp_ecg import fitted
from benchmarks.reference_features import ecg_reference
from evolith.boards.c.source import CSource
from evolith.boards.c.value import dtype_of
from evolith.boards.msp430 import chip
from evolith.boards.msp430.operator_cycles import operator_cycles
from evolith.data.dataset import Dataset
from evolith.model.design import Design
from evolith.tools import programs

BUDGET_SHARE = 0.099  # of the reference's cycles: a tenth, less a margin for other examples


def surplus_cycles(design: Design, data: Dataset, steps: int) -> int:
    """What mspdebug 0.22 charges one example's features for constants that the chip generates
    for nothing. They are counted by stepping through the instructions."""
    source = CSource(design)
    sources = source.files() | {"decisions.c": chip.own_text("decisions.c")}
    with chip.built(sources, "-DEVOLITH_STAGE=__attribute__((noinline))") as program:
        codes = design.scaling.codes(data.x[:1]).astype(dtype_of(source.functions[0].x_type))
        codes.tofile(program.folder / "codes")
        start = ["simio add hwmult m", "load program.elf", "sym import program.elf"]
        script = [*start, "load_raw codes input", *["step"] * steps]
        (program.folder / "script").write_text("\n".join(script) + "\n")
        command = ["mspdebug", "-n", "sim", "read script"]
        printed = programs.run(command, cwd=program.folder, environment=os.environ)
    surplus = 0
    for place, low, high in re.findall(r"R15: \w+\) *\n(\S+):\n +\w+: (\w\w) (\w\w)", printed):
        if place == source.functions[-1].name:
            return surplus
        word = int(high + low, 16)
        register = word >> 8 & 15 if word >= 0x4000 else word & 15 if word < 0x2000 else 0
        surplus += {(3, 1): 2, (3, 2): 1, (3, 3): 1, (2, 2): 1, (2, 3): 1}.get(
            (register, word >> 4 & 3), 0
        )
    raise RuntimeError("the steps did not reach the classifier")


def measured(what: str, design: Design, test: Dataset, least: float | None = None):
    """The features' cycles, and the accuracy in per cent."""
    cost, score = evolith.msp430_energy(design, test), evolith.score(design, test)
    print(f"  {what}: {design.summary()}")
    show(f"{what}, accuracy", 100 * score.accuracy, "%", least=least)
    show(f"{what}, sensitivity", 100 * score.sensitivity, "%")
    print(
        f"  {what}: {cost.feature_cycles:,.0f} cycles for the features, {cost.cycles:,.0f} in all"
    )
    print(f"  {what}: {cost.code_bytes:,} bytes of code, {cost.ram_bytes:,} of RAM")
    if cost.mspdebug == "0.22":
        surplus = surplus_cycles(design, test, 100 + round(0.7 * cost.feature_cycles))
        show(f"{what}, the simulator's surplus", 100 * surplus / cost.feature_cycles, "%")
    return cost.feature_cycles, 100 * score.accuracy


def main() -> None:
    for name, cycles in operator_cycles(8).items():
        show(name, cycles, "cycles")
    train, test = signals.mitbih()
    reference, accuracy = measured("dwt-pca", ecg_reference(train), test)
    budget = round(BUDGET_SHARE * reference)
    searches = {
        "by information": {"fitness": "information", "genes": 20, "feature_cost": "cycles"},
        f"by RMSE, within {budget:,}": {"feature_cycles": budget, "generations": 300},
    }
    for what, options in searches.items():
        cycles, _ = measured(what, fitted(train, **options), test, accuracy - 2)
        show(f"{what}, the saving", reference / cycles, "times", least=10)
