"""MSP430 cycles as the cost of a GP search."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar

from pydantic import Field

from evolith.boards.msp430.operator_cycles import operator_cycles
from evolith.boards.msp430.profile import stage_cycles
from evolith.errors import CheckError, InputError
from evolith.evo.gp.cycles import CyclePrices
from evolith.families.examples import Examples
from evolith.families.options import Settings
from evolith.model.scaling import Scaling
from evolith.model.stages.gp import GpFeatures
from evolith.tools import progress

_SEARCHES, _EXAMPLES = 3, 64
_MARGIN = 0.95  # or the next search would miss again half the time


class Options(Settings):
    feature_cost: Literal["energy", "cycles"] | None = None
    feature_cycles: int | None = Field(default=None, ge=1)

    @property
    def weighs_cycles(self) -> bool:
        return self.feature_cost == "cycles" or self.feature_cycles is not None


Own = TypeVar("Own", bound=Options)
Evolved: TypeAlias = tuple[Scaling, GpFeatures, Any]


def within_budget(
    evolve: Callable[[Examples, Own], Evolved], examples: Examples, options: Own
) -> Evolved:
    """The search only estimates. If the chip takes longer, it is repeated with less to spend."""
    if (budget := options.feature_cycles) is None:
        return evolve(examples, options)
    aim, x = budget, examples.data.x[:: 1 + len(examples.y) // _EXAMPLES]
    for _ in range(_SEARCHES):
        scaling, stage, reference = evolve(
            examples, options.model_copy(update={"feature_cycles": aim})
        )
        cycles = stage_cycles(scaling, stage, scaling.codes(x))
        if cycles <= budget:
            return scaling, stage, reference
        progress.announce(f"These features take {cycles:,.0f} cycles, over the {budget:,} allowed.")
        aim = max(1, int(_MARGIN * aim * budget / cycles))
    raise CheckError(f"--feature-cycles: {_SEARCHES} searches found no features within {budget:,}")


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
