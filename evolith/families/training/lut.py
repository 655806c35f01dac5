"""`--model lut`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evolith.cost.lut_size import network_size
from evolith.data.comparison import leads
from evolith.errors import InputError
from evolith.evo.lut.augment import Blur
from evolith.evo.lut.search import Backfitting, LutTask
from evolith.families.examples import Examples, Inputs, Trained, unlabelled
from evolith.families.lut import LutFamily
from evolith.families.training.lut_size import NetworkPlan, planned, share_taken
from evolith.model.port import Integers, Word
from evolith.model.scaling import Column, Scaling, are_codes
from evolith.model.stages.fur import MAX_INPUTS
from evolith.model.stages.lut import MAX_CLASSES, LutNetwork
from evolith.model.training import Checkpoint, Learning
from evolith.tools import interrupt, progress

_SWEEPS, _PILOT_SWEEPS = 150, 24
_EXAMPLES_BY_TABLES = (100, 600, 1200), (120_000, 200_000, 280_000)  # at most, in the last sweep
_PILOT_TABLES, _PILOT_EXAMPLES = 160, 20_000
_NOISES = (0.25, 0.5, 0.1, 0.02)  # the first stays unless another is better
_WARP_BY_TABLES = (100, 280, 600, 1200), (0.7, 1.0, 1.15, 1.3)
_FEW_PIXELS = 256  # warps alone vary such an image too little
_VALIDATED = 3000  # examples, over as many splits as that takes
_CHECKPOINTS, _CHECKED_ROWS = 10, 4096
_PILOTS = 3
_SYNTHESES = 6
_FULL = 0.97  # of a budget; to fill it further is not worth another synthesis


def train(examples: Examples, options: LutFamily) -> Trained:
    _check(examples, options)
    plan, inputs = planned(examples, options), _inputs(examples, options)
    if len(inputs.gives.words) > MAX_INPUTS:
        raise InputError(f"{examples.data.source}: a network takes up to {MAX_INPUTS:,} inputs")
    job = _NetworkJob(examples, options, inputs, inputs.run(examples.data))
    is_sized = options.has_budget and not examples.features
    if is_sized and not job.is_counted(plan):
        plan = job.calibrated(plan)
    search = Backfitting(job.task(plan, job.noise(plan)))
    curve = job.trained(search)
    network = job.within_budget(search, plan) if is_sized else search.network()
    learning = Learning(
        method="discrete backfitting",
        step="sweep",
        measure=examples.measure.name,
        curve=tuple(curve),
        stopped_at=curve[-1].step,
    )
    stages = (*inputs.stages, network.replace(pipeline=options.pipeline))
    return Trained(scaling=inputs.scaling, stages=stages, form="fixed", learning=learning)


def _check(examples: Examples, options: LutFamily) -> None:
    source, x = examples.data.source, examples.data.x
    if options.paper:
        raise InputError("--paper: this network's training is our own, and has no published form")
    if examples.classes > MAX_CLASSES:
        raise InputError(f"{source}: a network has up to {MAX_CLASSES} classes")
    if options.image:
        height, width = options.image
        if examples.features or x.ndim != 2:
            raise InputError("--image: it needs a table of pixels, and no --features")
        if height * width != x.shape[1]:
            raise InputError(
                f"--image: {height}x{width} is {height * width:,} pixels, "
                f"but {source} has {x.shape[1]:,} columns"
            )


def _inputs(examples: Examples, options: LutFamily) -> Inputs:
    """Pixels share one scale, since a warp mixes them."""
    x, word = examples.data.x, examples.narrow_word(options)
    if not options.image:
        return examples.vectors(word) if word else examples.compared(options)
    word = word or Word(bits=options.input_bits)
    low, high = (0, word.high) if are_codes(x, word) else (np.nanmin(x), np.nanmax(x))
    gain = word.high / (float(high) - float(low) or 1)
    pixel = partial(Column, offset=float(low), gain=gain, missing=float(low))
    return Inputs(Scaling(columns=tuple(pixel(name=n) for n in examples.data.columns), word=word))


@dataclass(frozen=True)
class _NetworkJob:
    """One fit. `x` is what the classifier is given for each of the examples."""

    examples: Examples
    options: LutFamily
    inputs: Inputs
    x: Integers

    def task(self, plan: NetworkPlan, noise: float) -> LutTask:
        options, y, word = self.options, self.examples.y, self.inputs.word
        weights = np.array(self.examples.measure.weights)
        most = np.interp(plan.tables, *_EXAMPLES_BY_TABLES)
        return LutTask(
            x=self.x,
            y=y,
            weights=weights / weights[y].mean(),
            word=word,
            # A larger network can learn more variety, and needs it so as not to learn by heart.
            blur=Blur(noise, options.image, float(np.interp(plan.tables, *_WARP_BY_TABLES))),
            width=plan.width,
            voters=plan.voters,
            room=plan.room,
            price=partial(plan.price, word),
            sweeps=options.generations or _SWEEPS,
            examples=int(np.clip((40 if options.image else 8) * len(y), _PILOT_EXAMPLES, most)),
            seed=options.seed,
            threads=options.jobs,
        )

    def trained(self, search: Backfitting) -> list[Checkpoint]:
        rows, sweeps = slice(None, None, 1 + len(self.x) // _CHECKED_ROWS), search.task.sweeps

        def checkpoint(step: int) -> Checkpoint:
            decided = search.network().scores(self.x[rows]).argmax(axis=1)
            score = self.examples.measure.score(self.examples.y[rows], decided)
            return Checkpoint(step=step, training=score)

        curve = {}
        with progress.task("Training look-up tables", sweeps) as advance:
            for done in interrupt.cut_short(search.sweeps(), least=min(sweeps, 5)):
                advance(1)
                if done % -(-sweeps // _CHECKPOINTS) == 0:
                    curve[done] = checkpoint(done)
            search.settle()
        return list((curve | {done: checkpoint(done)}).values())

    def noise(self, plan: NetworkPlan) -> float:
        """Sharp rules want little and scattered classes much, so small networks try each."""
        options, examples = self.options, self.examples
        if options.noise is not None or (options.image and self.x.shape[1] > _FEW_PIXELS):
            return options.noise or 0.0
        count = int(np.clip(5 * _VALIDATED // len(examples.y), 1, 3))
        splits = examples.tuning_splits(count, options.seed)
        if not splits or interrupt.requested():
            return _NOISES[0]
        small = plan.of_tables(min(plan.tables, max(_PILOT_TABLES, 4 * plan.classes)))
        rows = np.concatenate([split.test for split in splits])
        weights, right = np.take(examples.measure.weights, examples.y[rows]), {}
        with progress.task("Choosing the noise", len(_NOISES)) as advance:
            for noise in interrupt.cut_short(_NOISES, least=1):
                task, decided = self.task(small, noise), []
                for split in splits:
                    network = _pilot(replace(task, x=task.x[split.train], y=task.y[split.train]))
                    decided.append(network.scores(task.x[split.test]).argmax(axis=1))
                right[noise] = 1.0 * (np.concatenate(decided) == examples.y[rows])
                advance(1)
        best = max(right, key=lambda noise: np.average(right[noise], weights=weights))
        return best if leads(right[best] - right[_NOISES[0]], weights, 1) else _NOISES[0]

    def is_counted(self, plan: NetworkPlan) -> bool:
        """Whether the plan's own count of its budget is near enough to train by."""
        is_plain = len(self.options.limits) == 1 and self.options.gates_to_aim_for
        return bool(is_plain) and not plan.is_programmable

    def calibrated(self, plan: NetworkPlan) -> NetworkPlan:
        """Scaled by what synthesis makes of quickly trained networks."""
        with progress.task("Sizing the network by synthesis", _PILOTS) as advance:
            for _ in interrupt.cut_short(range(_PILOTS), least=1):
                share = self.share(_pilot(self.task(plan, _NOISES[0])))
                before, plan = plan, plan.within(plan.cost / max(share, 0.2), self.options.tables)
                if 0.8 < plan.cost / before.cost < 1.25:
                    break
                advance(1)
        return plan

    def within_budget(self, search: Backfitting, plan: NetworkPlan) -> LutNetwork:
        """Each synthesis corrects the room. If none fits, the caller's own check says so."""
        best = None
        with progress.task("Fitting the budget by synthesis", _SYNTHESES) as advance:
            for tried in range(_SYNTHESES):
                share = self.share(network := search.network())
                if share <= 1:
                    best = network
                    if share >= _FULL or tried > 1 or interrupt.requested():
                        break
                elif best:
                    break
                advance(1)
                # A network that is only a wire takes nothing.
                spare = plan.cost * (1 / (share or 0.5) - 1) / plan.table_cost
                room = search.room + (0.8 * spare if share <= 1 else (1 + tried) * spare - 1)
                if self.options.tables:
                    room = min(room, self.options.tables - plan.voting_tables)
                if room < 0 and plan.voters > 1:
                    plan = plan.within(plan.cost / share, self.options.tables)
                    self.trained(search := Backfitting(self.task(plan, search.task.blur.noise)))
                elif not search.resize(max(room, 0)):
                    break
        return best or network

    def share(self, network: LutNetwork) -> float:
        """Of the budget. Wide tables are LUTs, so synthesis is spared unless they seem to fit."""
        options = self.options
        if options.max_luts and network.width > 4 and options.form != "programmable":
            share = network_size(network, "luts") / options.max_luts
            if share > 1 or (share < _FULL and len(options.limits) == 1):
                return share
        design = unlabelled(self.inputs.scaling, (network.replace(pipeline=options.pipeline),))
        return share_taken(design.in_form(options.form or "fixed"), self.examples, options)


def _pilot(task: LutTask) -> LutNetwork:
    search = Backfitting(replace(task, sweeps=_PILOT_SWEEPS, examples=_PILOT_EXAMPLES))
    for _ in interrupt.cut_short(search.sweeps(), least=1):
        pass
    search.settle()
    return search.network()
