"""The energy that GP features get by default: a share of what their reference would take."""

from collections.abc import Callable

from evolith.cost.energy_table import EnergyTable
from evolith.cost.gp import features_pj
from evolith.cost.stages import stage_cost
from evolith.evo.gp.energy import GpPrices
from evolith.families.examples import Examples, Inputs
from evolith.families.gp import GpFamily
from evolith.families.training import gp_reference
from evolith.families.training.gp_cycles import Evolved
from evolith.families.training.references import train_bands, train_dwt_pca
from evolith.model.port import Integers
from evolith.tools import interrupt

_SHARE = 0.24  # of an estimate that leaves out the reference's input register, and so runs low
_FEWEST_FRAMES = 2  # no circuit undercuts a reference that does little more than take in samples
_ESTIMATED = 128  # examples, from which an estimate takes its activities
_SEARCHES = 3
_MARGIN = 0.95  # or the next search would miss again half the time


def undercutting(
    evolve: Callable[[float], Evolved],
    examples: Examples,
    options: GpFamily,
    table: EnergyTable,
) -> Evolved:
    """`evolve` searches within so many pJ by its own quick estimate, which runs low for a large
    datapath. If the table's full estimate is over the budget, it gets less to spend."""
    is_bands = gp_reference.usual_name(examples.data) == "bands"
    reference = (train_bands if is_bands else train_dwt_pca)(examples, options)
    codes = reference.scaling.codes(examples.data.x[:: 1 + len(examples.y) // _ESTIMATED])
    least_pj = _FEWEST_FRAMES * GpPrices.of(table, reference.scaling.gives, sites=1).frame
    aim_pj = budget_pj = max(_SHARE * _dynamic_pj(reference, codes, table), least_pj)
    for _ in range(_SEARCHES):
        found = evolve(aim_pj)
        spent_pj = features_pj(found[1], "fixed", table, codes)
        if spent_pj <= budget_pj or aim_pj == least_pj or interrupt.requested():
            break
        aim_pj = max(_MARGIN * aim_pj * budget_pj / spent_pj, least_pj)
    return found


def _dynamic_pj(reference: Inputs, codes: Integers, table: EnergyTable) -> float:
    cost = stage_cost(reference.stages[0], "fixed", table, codes)
    return cost.energy_pj(codes.shape[2] + 1, 0)
