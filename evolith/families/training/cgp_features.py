"""`--features cgp`: the sums of the best detectors, for any classifier to combine."""

import math
from dataclasses import replace

import numpy as np

from evolith.evo.cgp.views import Centring
from evolith.families.cgp import CgpFeatureFamily
from evolith.families.examples import Examples, Inputs
from evolith.families.training import cgp
from evolith.model.graph_builder import Builder
from evolith.tools import progress

_FEATURE_BITS = 8
_BUDGET_SHARE = 0.7  # the rest is the classifier's


def train(examples: Examples, options: CgpFeatureFamily) -> Inputs:
    """Each class gets the same number of features, so there may be a few more than asked for."""
    inputs = cgp.inputs_of(examples, options)
    each = math.ceil(options.feature_count / examples.scores)
    most_pj = _BUDGET_SHARE * (options.max_energy_pj or np.inf) / each
    campaign = cgp.campaign_of(examples, inputs, options, most_pj)
    restarts = max(campaign.restarts, math.ceil(each / options.budgets))
    if options.restarts not in (None, restarts):
        progress.announce(f"--restarts: raised to {restarts}, since each feature takes a run.")
    campaign = replace(campaign, restarts=restarts)
    rankings = campaign.ranked(campaign.detectors(options.jobs))
    alone = [[detector] for ranking in rankings for detector in ranking[:each]]
    stages = campaign.stages(alone)
    sums = np.column_stack([campaign.sums(members) for members in alone])
    view, builder = Centring.of(stages[-1].gives, sums, examples.y), Builder(stages[-1].gives)
    narrowed = [view.node(builder, n, min(bits, _FEATURE_BITS)) for n, bits in enumerate(view.bits)]
    return Inputs(inputs.scaling, (*stages, builder.graph(narrowed)))
