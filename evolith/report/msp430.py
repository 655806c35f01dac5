"""A decision on the MSP430, in words."""

from typing import TYPE_CHECKING

from evolith.report import wording

if TYPE_CHECKING:
    from evolith.flows.msp430 import Msp430Energy


def headline(result: "Msp430Energy") -> str:
    energy = "" if result.energy_pj is None else f", or {wording.joules(result.energy_pj)},"
    return f"{result.cycles:,.0f} cycles{energy} a decision on an MSP430:"


def lines(result: "Msp430Energy") -> dict[str, str]:
    stages = enumerate(result.stages, 1)
    return {f"stage {n}": f"{each.cycles:,.0f} cycles: {each.stage}" for n, each in stages} | {
        "slowest example": f"{result.most_cycles:,} cycles",
        "code and constants": f"{result.code_bytes:,} bytes",
        "RAM": f"{result.ram_bytes:,} bytes, with the input and the stack",
    }


def conditions(result: "Msp430Energy") -> str:
    energy = (
        "For an energy, give your chip's as --cycle-energy."
        if result.cycle_energy_pj is None
        else f"The energy is the cycles times the {wording.joules(result.cycle_energy_pj)} given."
    )
    return (
        f"Means of {result.examples} examples, each equal to the model; clang {result.clang} -O2 "
        f"in mspdebug {result.mspdebug}'s simulator, with {result.multiplier}. "
        f"Not counted: {'; '.join(result.excluded)}. {energy}"
    )
