"""A design's score against fault rate, over many faulty chips, before and after each retrains."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from evolith.data.inputs import Data
from evolith.data.objective import Measure
from evolith.errors import InputError
from evolith.evo.boost.low_memory import Budget
from evolith.faults import features, redundancy
from evolith.faults.examples import CodedExamples, divide
from evolith.faults.results import (
    ArrayFigures,
    Campaign,
    Instance,
    Outcome,
    RateResult,
    Redundancy,
)
from evolith.faults.trainers import Trainer, can_adapt, trainers_for
from evolith.faults.validation import Validation
from evolith.flows.board import on_board
from evolith.flows.measure import measure_for
from evolith.flows.under_test import CircuitUnderTest, Simulator
from evolith.model.design import Design
from evolith.model.device import Device
from evolith.model.netlist.faults import PROTECTED, Faults, GateLibrary, draw_faults
from evolith.model.port import Integers
from evolith.model.stage import Form
from evolith.model.stages.boost import Boost, Tree
from evolith.tools.parallel import parallel_map

RATES = (0.0, 0.01, 0.02, 0.03, 0.05, 0.1)
TRAINERS = ("unaware", "paper", "adaptive")
_CONVERGED_WITHIN = 0.005  # of the final figure on the training examples


def faults(
    design: Design,
    data: Data,
    *,
    test: Data | None = None,
    rates: Sequence[float] = RATES,
    instances: int = 5,
    stuck: Mapping[str, int] | None = None,
    trainers: Collection[str] = TRAINERS,
    low_memory: Budget | bool = False,
    estimate_labels: bool = False,
    c_trainer: bool = False,
    tmr: bool = True,
    library: GateLibrary = "simple",
    protect: Collection[str] = (),
    expose: Collection[str] = (),
    simulator: Simulator = "gates",
    port: str | None = None,
    form: Form | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> Campaign:
    """`rates` are fractions of the exposed nets. `stuck` instead gives one chip's faults, as a
    level for each net's name. The other options are those of `evolith faults`."""
    low_memory, estimate_labels = low_memory or c_trainer, estimate_labels or c_trainer
    budget = Budget() if low_memory is True else low_memory or None
    _check(rates, instances, stuck or {}, trainers, budget)
    design = design.in_form(form)
    if budget and not (can_adapt(design) and isinstance(design.classifier, Boost)):
        option = "--c-trainer" if c_trainer else "--low-memory"
        raise InputError(f"{option}: only programmable boosted trees have that trainer")
    shields = features.needs_protection(design) and features.REGION not in expose
    usually_protected = (*PROTECTED, features.REGION) if shields else PROTECTED
    retrains = (shields or can_adapt(design)) and bool(set(trainers) - {"unaware"})
    tmr = tmr and not (stuck or port)
    shrinks = tmr and redundancy.can_shrink(design)
    labelled, scored, basis = divide(design, data, test, retrains=retrains or shrinks, seed=seed)
    taught = labelled._replace(y=design.classify(labelled.codes)) if estimate_labels else labelled
    subject, listed = CircuitUnderTest.of(design, library, protect, expose, usually_protected), None
    if stuck:
        sites = subject.netlist.sites_named(stuck)
        listed = dict(zip(sites, map(bool, stuck.values()), strict=True))
        subject.exposed[sites] = True
        rates, instances = [len(sites) / int(subject.exposed.sum())], 1
    subject = on_board(subject, port) if port else subject.on(simulator)
    known: Mapping[str, Trainer] = {}
    trial = None
    if retrains and (can_adapt(design) or features.is_protected(subject)):
        on_chip = partial(trainers_for, budget=budget, in_c=c_trainer, seed=seed, jobs=jobs)
        trainers_of = on_chip if can_adapt(design) else features.trainers_for
        known = trainers_of(design, taught)
        if "adaptive" in trainers:
            validation = Validation.of(design, taught, seed)
            trial = _Trial(validation, trainers_of(design, validation.learned)["adaptive"])
    subject.check(scored.codes)
    copy = subject if tmr else None
    if shrinks:
        copy = _like(subject, redundancy.third_of(design, labelled, seed, jobs)).on(simulator)

    chosen = {name: trainer for name, trainer in known.items() if name in trainers}
    measure = measure_for(design, scored.y)
    witnessed = _having_seen(design, taught) if chosen else design
    plan = _Plan(subject, witnessed, copy, chosen, taught, trial, scored, measure, listed, seed)
    chips = [(rate, number) for rate in rates for number in range(instances)]
    jobs, local = 1 if port else jobs, subject.is_local
    done = parallel_map(plan.run, chips, jobs=jobs, description="Injecting faults", local=local)
    results = [
        RateResult(rate, done[n * instances : (n + 1) * instances]) for n, rate in enumerate(rates)
    ]
    return Campaign(
        conditions=subject.conditions(),
        basis=basis,
        estimated_labels=estimate_labels and bool(chosen),
        low_memory=budget is not None and "paper" in chosen,
        c_trainer=c_trainer and "paper" in chosen,
        retrained_off_chip=bool(chosen) and not can_adapt(design),
        measure=measure.name,
        fault_free=plan.outcome(design.classify(scored.codes)),
        always_one_class=Outcome.trivial(scored.y, measure),
        class_entropy_bits=plan.outcome(scored.y).information_bits,
        rates=results,
        redundancy=_redundancy(subject, copy) if copy else None,
        array=_array_figures(subject, results, budget, len(taught.y)),
    )


class _Trial(NamedTuple):
    validation: Validation
    trainer: Trainer  # `adaptive`, on the examples that the validation leaves it


@dataclass(frozen=True)
class _Plan:
    subject: CircuitUnderTest
    witnessed: Design  # the subject's, with the record that a retrained one must have
    copy: CircuitUnderTest | None  # one of the three of TMR
    trainers: Mapping[str, Trainer]
    taught: CodedExamples
    trial: _Trial | None
    scored: CodedExamples
    measure: Measure
    listed: Faults | None
    seed: int

    def run(self, chip: tuple[float, int]) -> Instance:
        """An instance's faults at one rate are among its faults at any higher one."""
        rate, number = chip
        own, tripled, training = np.random.default_rng([self.seed, number]).spawn(3)
        stuck = self.listed or draw_faults(self.subject.exposed, rate, own)
        codes, seed = self.scored.codes, int(training.integers(2**31))
        with self.subject.device() as device:
            device.inject(stuck)
            unaware = self.outcome(device.run(codes).classes)
            outcomes = {"unaware": unaware}
            if "paper" in self.trainers:
                outcomes["paper"] = self._as_published(device, seed)
            if self.trial:
                device.inject(stuck)
                kept = replace(unaware, kept=True, design=self.subject.design)
                outcomes["adaptive"] = self._if_better(device, self.trial, seed) or kept
        redundant = None
        if self.copy:
            with self.copy.device() as device:
                classes = redundancy.majority(device, self.copy.exposed, rate, codes, tripled)
            redundant = self.outcome(classes)
        names = {self.subject.netlist.name(site): int(stuck[site]) for site in sorted(stuck)}
        return Instance(names, outcomes, redundant)

    @cached_property
    def sound(self) -> Integers:
        """What a chip without faults decides on the examples that are taught."""
        return self.subject.design.classify(self.taught.codes)

    def outcome(self, classes: Integers) -> Outcome:
        return Outcome.of(classes, self.scored.y, self.measure)

    def _as_published(self, device: Device, seed: int) -> Outcome:
        design = self._retrained(device, self.trainers["paper"], seed)
        outcome = self._outcome_of(device, design)
        if can_adapt(design) and isinstance(design.classifier, Boost):
            return replace(outcome, rounds=_rounds_to_converge(device, design, self.taught))
        return outcome

    def _if_better(self, device: Device, trial: _Trial, seed: int) -> Outcome | None:
        """The trial decides whether to retrain. As in a fit, all the examples are then used."""
        # A chip that shows no fault has nothing to mend: a new configuration could only be lucky.
        if np.array_equal(device.run(self.taught.codes).classes, self.sound):
            return None
        old = trial.validation.merit(lambda codes: device.run(codes).classes)
        best = None
        for trainer in (trial.trainer, self.trainers["adaptive"]):
            design = self._retrained(device, trainer, seed)
            if trial.validation.merit(partial(_decisions, device, design)) <= old:
                break
            best = design
        return self._outcome_of(device, best) if best else None

    def _outcome_of(self, device: Device, retrained: Design) -> Outcome:
        outcome = self.outcome(_decisions(device, retrained, self.scored.codes))
        return replace(outcome, design=retrained)

    def _retrained(self, device: Device, trainer: Trainer, seed: int) -> Design:
        stage = trainer(device, seed)
        return self.witnessed.replace(stages=(*self.witnessed.stages[:-1], stage))


def _decisions(device: Device, retrained: Design, codes: Integers) -> Integers:
    """An array that can adapt is left holding the new configuration."""
    if not can_adapt(retrained):
        return features.decisions(retrained.classifier, device.run(codes))
    device.program([register.value for register in retrained.registers()])
    return device.run(codes).classes


def _rounds_to_converge(device: Device, design: Design, taught: CodedExamples) -> int:
    """The device holds the design's trees."""
    array, measure = design.classifier, measure_for(design, taught.y)
    assert isinstance(array, Boost)
    votes = device.run(taught.codes).tap("votes").T
    sums, biases = accumulate(map(Tree.scores, array.trees, votes)), np.array([0, *array.biases])
    curve = [measure.score(taught.y, (each + biases).argmax(axis=1)) for each in sums]
    short = np.flatnonzero(np.array(curve) < curve[-1] - _CONVERGED_WITHIN)
    return int(short.max(initial=-1)) + 2


def _having_seen(design: Design, taught: CodedExamples) -> Design:
    """So that no later score takes the examples of a retraining for new ones."""
    if not (training := design.training):
        return design
    added = taught.data.witnesses(np.arange(len(taught.y)))
    witnesses = tuple(dict.fromkeys([*training.witnesses, *added]))
    return design.replace(training=training.replace(witnesses=witnesses))


def _check(
    rates: Sequence[float],
    instances: int,
    stuck: Mapping[str, int],
    trainers: Collection[str],
    budget: Budget | None,
) -> None:
    for rate in rates:
        if not 0 <= rate <= 1:
            raise InputError(f"the rate {rate:g} is no fraction from 0 to 1; 3 % is 0.03")
    if not len(rates) or instances < 1:
        raise InputError("a campaign needs at least one rate and one instance")
    for net, level in stuck.items():
        if level not in (0, 1):
            raise InputError(f"the net {net!r} can be stuck at 0 or 1, not at {level!r}")
    for trainer in trainers:
        if trainer not in TRAINERS:
            raise InputError(f"--trainers: {trainer!r} is not one of {', '.join(TRAINERS)}")
    if budget and min(budget) < 1:
        raise InputError("the low-memory trainer needs at least one example and one column")


def _like(subject: CircuitUnderTest, design: Design) -> CircuitUnderTest:
    """A smaller array, with the regions protected that are so in `subject`."""
    smaller, netlist = CircuitUnderTest.of(design, subject.netlist.library), subject.netlist
    open_regions = [netlist.regions[n] for n in np.unique(netlist.region[subject.exposed])]
    exposed = np.isin(smaller.netlist.regions, open_regions)[smaller.netlist.region]
    return replace(smaller, exposed=exposed)


def _redundancy(subject: CircuitUnderTest, copy: CircuitUnderTest) -> Redundancy:
    area = redundancy.COPIES * copy.netlist.nand_equivalents()
    return Redundancy(
        copy=copy.design.summary(),
        area_ratio=area / subject.netlist.nand_equivalents(),
        flip_flops=redundancy.COPIES * len(copy.netlist.flops),
    )


def _array_figures(
    subject: CircuitUnderTest, results: Sequence[RateResult], budget: Budget | None, examples: int
) -> ArrayFigures | None:
    stage, netlist = subject.design.classifier, subject.netlist
    if not (can_adapt(subject.design) and isinstance(stage, Boost)):
        return None
    if "paper" not in results[0].figures():
        return None
    return ArrayFigures(
        rounds_to_converge=[float(np.median(r.figures("rounds")["paper"])) for r in results],
        nand_per_tree=netlist.nand_equivalents(netlist.within(["tree0"])),
        flip_flops_per_tree=int(netlist.within(["tree0"])[netlist.flop_sites].sum()),
        nand_total=netlist.nand_equivalents(),
        may_be_faulty=netlist.nand_equivalents(subject.exposed) / netlist.nand_equivalents(),
        trainer_memory_bytes=(budget or Budget(examples, stage.inputs)).bytes_for(stage),
    )
