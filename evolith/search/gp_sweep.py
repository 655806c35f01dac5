"""A GP design with fewer and fewer genes: what each step saves, and what it loses."""

from typing import NamedTuple

from evolith.cost.energy_table import EnergyTable
from evolith.cost.gp import features_pj
from evolith.data.dataset import Dataset
from evolith.evo.gp.assembly import shortened, weighted
from evolith.families.retraining import can_retrain, examples_for, retrained
from evolith.flows.approximation import Comparison, at_level, compare, gp_stage, views
from evolith.flows.measure import measure_for
from evolith.model.design import Design

_GENES = (1, 2, 3, 5, 10, 20)
_ESTIMATED = 128  # examples, from which an estimate takes its activities


class Step(NamedTuple):
    genes: int
    energy_pj: float  # of the features: dynamic, and by the table
    aware: float  # in the measure that the fit optimised
    comparison: Comparison


def sweep(
    design: Design, taught: Dataset | None, scored: Dataset, table: EnergyTable
) -> list[Step]:
    """Its own levels. If it has only one, lower ones are trained on `taught`, where they can be."""
    stage = gp_stage(design)
    assert stage
    designs = [at_level(design, level.genes) for level in stage.levels]
    if len(designs) == 1 and taught and len(design.stages) == 2 and can_retrain(design.classifier):
        designs = [*_lower(design, taught), design]
    codes, truth = design.scaling.codes(scored.x), scored.class_indices(design.labels)
    measure, steps = measure_for(design, truth), []
    for each in designs:
        stage = gp_stage(each)
        assert stage
        energy_pj = features_pj(stage, design.form, table, codes[:_ESTIMATED])
        aware = measure.score(truth, each.classify(codes))
        steps.append(Step(stage.active.genes, energy_pj, aware, compare(each, scored)))
    return steps


def _lower(design: Design, taught: Dataset) -> list[Design]:
    stage, reference = gp_stage(design), views(design, taught).reference
    if stage is None or reference is None:
        return []
    examples = examples_for(design, taught)
    codes, designs = design.scaling.codes(taught.x), []
    for genes in (count for count in _GENES if count < stage.active.genes):
        lower = weighted(shortened(stage, genes), codes, reference)
        classifier = retrained(design.classifier, lower.run(codes), examples, seed=0)
        designs.append(design.replace(stages=(lower, classifier)))
    return designs
