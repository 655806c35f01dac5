"""The energy that GP features get by default: a share of what their reference would take."""

from evolith.evo.gp.energy import Prices
from evolith.flows import gp_reference
from evolith.flows.features import bands, dwt_pca
from evolith.flows.training import Examples
from evolith.model.energy_table import EnergyTable
from evolith.synth.parts import all_parts, estimate

_SHARE = 0.24  # of an estimate that runs low, as it leaves out the input register
_FEWEST_FRAMES = 2  # no circuit undercuts a reference that does little more than take in samples
_ESTIMATED = 128  # examples, from which an estimate takes its activities


def default_pj(examples: Examples, options: gp_reference.Options, table: EnergyTable) -> float:
    is_bands = gp_reference.usual_name(examples.data) == "bands"
    reference = (bands.train if is_bands else dwt_pca.train)(examples, options)
    codes = reference.scaling.codes(examples.data.x[:: 1 + len(examples.y) // _ESTIMATED])
    all_parts()
    cost = estimate(reference.stages[0], "fixed", table, codes)
    assert cost
    reference_pj = cost.energy_pj(examples.data.samples + 1, 0)
    frame_pj = Prices.of(table, reference.scaling.gives, sites=1).frame
    return max(_SHARE * reference_pj, _FEWEST_FRAMES * frame_pj)
