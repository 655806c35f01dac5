"""MSP430 cycles as the cost of a GP search."""

from collections.abc import Callable
from typing import Any, TypeAlias

from evolith.boards.msp430.operator_cycles import operator_cycles
from evolith.boards.msp430.profile import stage_cycles
from evolith.errors import CheckError
from evolith.evo.gp.cycles import CyclePrices
from evolith.families.examples import Examples
from evolith.families.gp import GpFamily
from evolith.model.scaling import Scaling
from evolith.model.stages.gp import GpFeatures
from evolith.tools import progress

_SEARCHES, _EXAMPLES = 3, 64
_MARGIN = 0.95  # or the next search would miss again half the time


Evolved: TypeAlias = tuple[Scaling, GpFeatures, Any]


def within_budget(
    evolve: Callable[[Examples, GpFamily], Evolved], examples: Examples, options: GpFamily
) -> Evolved:
    """The search only estimates. If the chip takes longer, it is repeated with less to spend."""
    if (budget := options.feature_cycles) is None:
        return evolve(examples, options)
    aim, x = budget, examples.data.x[:: 1 + len(examples.y) // _EXAMPLES]
    for _ in range(_SEARCHES):
        scaling, stage, reference = evolve(examples, options.replace(feature_cycles=aim))
        cycles = stage_cycles(scaling, stage, scaling.codes(x))
        if cycles <= budget:
            return scaling, stage, reference
        progress.announce(f"These features take {cycles:,.0f} cycles, over the {budget:,} allowed.")
        aim = max(1, int(_MARGIN * aim * budget / cycles))
    raise CheckError(f"--feature-cycles: {_SEARCHES} searches found no features within {budget:,}")


def prices(options: GpFamily, sites: int) -> CyclePrices | None:
    if not options.weighs_cycles:
        return None
    with progress.task("Measuring the operators on the MSP430"):
        return CyclePrices(operator_cycles(options.input_bits), sites)
