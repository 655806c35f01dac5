"""MSP430 cycles as the cost of a GP search."""

from typing import Literal

from pydantic import Field

from evolith.boards.msp430.operator_cycles import operator_cycles
from evolith.errors import InputError
from evolith.evo.gp.cycles import CyclePrices
from evolith.flows.settings import Settings
from evolith.tools import progress


class Options(Settings):
    feature_cost: Literal["energy", "cycles"] | None = None
    feature_cycles: int | None = Field(default=None, ge=1)

    @property
    def weighs_cycles(self) -> bool:
        return self.feature_cost == "cycles" or self.feature_cycles is not None


def check(options: Options, feature_energy_pj: float | None) -> None:
    if options.weighs_cycles and options.paper:
        raise InputError("--paper: the published search does not weigh cycles")
    if options.weighs_cycles and (feature_energy_pj or options.feature_cost == "energy"):
        raise InputError("GP weighs either the features' energy or their cycles, not both")


def prices(options: Options, sites: int) -> CyclePrices | None:
    if not options.weighs_cycles:
        return None
    with progress.task("Measuring the operators on the MSP430"):
        return CyclePrices(operator_cycles(options.input_bits), sites)
