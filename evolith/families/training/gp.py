"""`--features gp`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evolith.errors import CheckError, InputError
from evolith.evo.gp.assembly import Frame, assembled, unweighted, weighted
from evolith.evo.gp.energy import GpPrices
from evolith.evo.gp.information import Information
from evolith.evo.gp.search import MOST_EXAMPLES, GpTask, sample, search, search_apart
from evolith.families.examples import Examples, Inputs, Trained
from evolith.families.gp import GpFamily
from evolith.families.training import gp_budget, gp_cycles, gp_reference
from evolith.model.port import Integers
from evolith.model.scaling import Floats, Scaling
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_primitives import PRIMITIVES
from evolith.model.stages.levels import ClassifierBank
from evolith.tools import progress

# Population and generations. An evaluation by information takes some fifty times as long.
_EFFORT = {"rmse": (500, 1000), "information": (100, 300)}
_POOR_ERROR = 0.3


@dataclass(frozen=True, kw_only=True)
class GpInputs(Inputs):
    stage: GpFeatures
    reference: Integers | None  # of the training examples, rounded to the features' units
    programmable: bool

    def training_sets(self, examples: Examples) -> list[Examples]:
        """Error-aware: each level's classifier learns from what the circuit gives at that level.
        One more, for comparison, learns from the reference."""
        stages = map(self.stage.only, range(len(self.stage.levels)))
        aware = [replace(examples, features=Inputs(self.scaling, (stage,))) for stage in stages]
        if self.reference is None:
            return aware
        return [*aware, examples.with_features(self.reference, self.stage.word)]

    def joined(self, classifiers: list[Trained]) -> Trained:
        stage, each = self.stage, classifiers[: len(self.stage.levels)]
        if stage.approximation:
            unaware = classifiers[-1].stages
            stage = stage.replace(approximation=stage.approximation.replace(unaware=unaware))

        def completed(trained: Trained) -> Trained:
            return replace(
                trained,
                stages=(stage, *trained.stages[1:]),
                form="programmable" if self.programmable else trained.form,
                alternatives=tuple(map(completed, trained.alternatives)),
            )

        if len(each) == 1:
            return completed(each[0])
        if any(len(trained.stages) != 2 for trained in each):
            raise InputError("--levels: this model's classifier has several stages")
        bank = ClassifierBank(members=tuple(trained.stages[1] for trained in each))
        return completed(replace(each[-1], stages=(stage, bank), merit=None, alternatives=()))


def train(examples: Examples, options: GpFamily) -> Inputs:
    _check(options)
    scaling, stage, reference = gp_cycles.within_budget(_evolved, examples, options)
    programmable = options.paper or bool(options.levels)
    return GpInputs(scaling, (stage,), stage=stage, reference=reference, programmable=programmable)


def _evolved(examples: Examples, options: GpFamily) -> gp_cycles.Evolved:
    if options.is_plain:
        return _undercutting(examples, options)
    return (_informative if options.fitness == "information" else _approximating)(examples, options)


def _approximating(examples: Examples, options: GpFamily) -> tuple[Scaling, GpFeatures, Integers]:
    scaling, frame, values, approximation = gp_reference.prepare(examples, options)
    codes, targets = scaling.codes(examples.data.x), approximation.unrounded(values)
    pooled = targets.reshape(len(codes) * len(frame.sites), -1)
    rows = sample(len(pooled), options.seed)
    task = _task(frame.cut(codes.astype(np.int16))[rows], pooled[rows], frame, options)
    found = search_apart(task, options.jobs) if options.paper else [search(task)]
    if task.budget_pj and (error := found[0].error) > _POOR_ERROR:
        progress.announce(
            f"Within this budget the features keep {1 - error:.0%} of the reference. "
            "--fitness information, or a reference with fewer features, may classify better."
        )
    models = [model for each in found for model in each.models]
    stage = weighted(assembled(models, frame, options.levels), codes, targets)
    rounded = approximation.rounded(values, stage.word)
    return scaling, stage.replace(approximation=approximation), rounded


def _undercutting(examples: Examples, options: GpFamily) -> gp_cycles.Evolved:
    is_rhythm = gp_reference.usual_name(examples.data) == "bands"

    def evolve(budget_pj: float) -> gp_cycles.Evolved:
        budgeted = options.replace(fitness="information", feature_energy_pj=budget_pj)
        return _informative(examples, budgeted, is_rhythm=is_rhythm)

    return gp_budget.undercutting(evolve, examples, options, options.energy_table())


def _informative(
    examples: Examples, options: GpFamily, *, is_rhythm: bool = False
) -> tuple[Scaling, GpFeatures, None]:
    scaling = gp_reference.signed_inputs(examples, options.input_bits).scaling
    frame, rows = Frame.whole(scaling.gives), sample(len(examples.y), options.seed)
    x, y = frame.cut(scaling.codes(examples.data.x[rows])), examples.y[rows]
    if is_rhythm:
        x, y = _rotated(x, y)
    task = replace(_task(x, y[:, None].astype(float), frame, options), is_rhythm=is_rhythm)
    found = search(task, partial(Information, objective=examples.objective))
    return scaling, unweighted(found.models, frame), None


def _rotated(x: Integers, y: Integers) -> tuple[Integers, Integers]:
    """With copies that start at other samples, so that genes cannot learn where peaks fell."""
    samples = x.shape[2]
    copies = min(MOST_EXAMPLES // len(x), samples)
    turns = [np.roll(x, copy * samples // copies, axis=2) for copy in range(copies)]
    return np.concatenate(turns), np.tile(y, copies)


def _check(options: GpFamily) -> None:
    if options.primitives == ():
        raise InputError(f"--primitives: name at least one of {', '.join(PRIMITIVES)}")
    if unknown := [name for name in options.primitives or () if name not in PRIMITIVES]:
        raise InputError(f"--primitives: {unknown[0]!r} is not one of {', '.join(PRIMITIVES)}")
    if not all(1 <= count <= options.genes for count in options.levels):
        raise InputError(f"--levels: each is a count of genes, from 1 to {options.genes}")
    if options.paper and options.feature_energy_pj:
        raise InputError("--feature-energy: the published search does not weigh energy")
    if options.fitness == "information" and options.reference is not None:
        raise InputError("--reference: fitness by information needs none")
    if options.fitness == "information" and options.levels:
        raise InputError("--levels: with fitness by information a feature has only one gene")
    if options.weighs_cycles and options.paper:
        raise InputError("--paper: the published search does not weigh cycles")
    if options.weighs_cycles and (options.feature_energy_pj or options.feature_cost == "energy"):
        raise InputError("GP weighs either the features' energy or their cycles, not both")


def _task(x: Integers, targets: Floats, frame: Frame, options: GpFamily) -> GpTask:
    sites = len(frame.sites)
    cycles = gp_cycles.prices(options, sites)
    prices = (
        None
        if options.paper or cycles
        else GpPrices.of(options.energy_table(), frame.inputs, sites)
    )
    if prices and options.feature_energy_pj and options.feature_energy_pj <= prices.frame:
        raise CheckError(f"--feature-energy: taking in a frame alone costs {prices.frame:.3g} pJ")
    population, generations = _EFFORT[options.fitness]
    return GpTask(
        x=x,
        targets=targets,
        sample_bits=options.input_bits,
        primitives=[name for name in PRIMITIVES if name in (options.primitives or PRIMITIVES)],
        genes=options.genes,
        depth=options.gene_depth or (4 if options.paper else 8),
        population=options.population or population,
        generations=options.generations or generations,
        prices=cycles or prices,
        budget_pj=options.feature_cycles or options.feature_energy_pj,
        seed=options.seed,
    )
