"""A decision or a training on the MSP430, in words."""

from evolith.flows.msp430 import Msp430Energy, Msp430Training
from evolith.report import wording


def headline(result: Msp430Energy | Msp430Training) -> str:
    energy = "" if result.energy_pj is None else f", or {wording.joules(result.energy_pj)},"
    job = f"a {result.per}" if isinstance(result, Msp430Energy) else "a training"
    return f"{result.cycles:,.0f} cycles{energy} {job} on an MSP430:"


def lines(result: Msp430Energy | Msp430Training) -> dict[str, str]:
    if isinstance(result, Msp430Energy):
        stages = enumerate(result.stages, 1)
        own = {f"stage {n}": f"{each.cycles:,.0f} cycles: {each.stage}" for n, each in stages}
        own[f"slowest {_example(result)}"] = f"{result.most_cycles:,} cycles"
        if result.rate_hz:
            cost = f"{result.cycles * result.rate_hz:,.0f} cycles a second"
            if result.power_nw:
                cost += (
                    f", or {wording.quantity(result.power_nw * 1e-9, 'W')} without sleep current"
                )
            own[f"at {result.rate_hz:g} Hz"] = cost
    else:
        own = {"array": result.summary, "examples taken": f"{result.examples:,}"}
    return own | {
        "code and constants": f"{result.code_bytes:,} bytes",
        "RAM": f"{result.ram_bytes:,} bytes, with the input and the stack",
    }


def _example(result: Msp430Energy) -> str:
    return "sample" if result.per == "sample" else "example"


def conditions(result: Msp430Energy | Msp430Training) -> str:
    if isinstance(result, Msp430Energy):
        basis = f"Means of {result.examples:,} {_example(result)}s, each equal to the model"
        excluded = "; ".join(result.excluded) or "reading the sensor"
    else:
        basis = (
            f"On a recording of one chip with {100 * result.fault_rate:g} % of its nets stuck, "
            f"with all {result.writes:,} register writes equal to the host's"
        )
        excluded = "the link to the array, and waiting for examples"
    energy = (
        "For an energy, give your chip's as --cycle-energy."
        if result.cycle_energy_pj is None
        else f"The energy is the cycles times the {wording.joules(result.cycle_energy_pj)} given."
    )
    return (
        f"{basis}; clang {result.clang} -O2 in mspdebug {result.mspdebug}'s simulator, with "
        f"{result.multiplier}. Not counted: {excluded}. {energy}"
    )
