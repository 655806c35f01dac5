"""Accuracy against fault rate, over many faulty chips, before and after each retrains."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evolith.errors import InputError
from evolith.evo.boost.low_memory import Budget
from evolith.evo.boost.task import accuracy_by_round
from evolith.flows.board import on_board
from evolith.flows.faults import features, redundancy
from evolith.flows.faults.results import (
    ArrayFigures,
    Campaign,
    Instance,
    Outcome,
    RateResult,
    Redundancy,
)
from evolith.flows.faults.subject import Examples, Simulator, Subject, divide
from evolith.flows.faults.trainers import Trainer, can_adapt, trainers_for
from evolith.flows.inputs import Data
from evolith.model.boost import Boost
from evolith.model.design import Design
from evolith.model.device import Device
from evolith.model.faults import PROTECTED, Faults, GateLibrary, draw_faults
from evolith.model.stage import Form
from evolith.tools.parallel import parallel_map

RATES = (0.0, 0.01, 0.02, 0.03, 0.05, 0.1)
TRAINERS = ("unaware", "paper", "adaptive")
_CONVERGED_WITHIN = 0.005  # of the final training accuracy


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
    subject, listed = Subject.of(design, library, protect, expose, usually_protected), None
    if stuck:
        sites = subject.netlist.sites_named(stuck)
        listed = dict(zip(sites, map(bool, stuck.values()), strict=True))
        subject.exposed[sites] = True
        rates, instances = [len(sites) / int(subject.exposed.sum())], 1
    subject = on_board(subject, port) if port else subject.on(simulator)
    known: Mapping[str, Trainer] = {}
    if retrains and can_adapt(design):
        known = trainers_for(design, taught, budget=budget, in_c=c_trainer, seed=seed, jobs=jobs)
    elif retrains and features.is_protected(subject):
        known = features.trainers_for(design, taught)
    subject.check(scored.codes)
    copy = subject if tmr else None
    if shrinks:
        copy = _like(subject, redundancy.third_of(design, labelled, seed, jobs)).on(simulator)

    chosen = {name: trainer for name, trainer in known.items() if name in trainers}
    plan = _Plan(subject, copy, chosen, taught, scored, listed, seed)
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
        fault_free=Outcome.of(design.classify(scored.codes), scored.y),
        class_entropy_bits=Outcome.of(scored.y, scored.y).information_bits,
        rates=results,
        redundancy=_redundancy(subject, copy) if copy else None,
        array=_array_figures(subject, results, budget, len(taught.y)),
    )


@dataclass(frozen=True)
class _Plan:
    subject: Subject
    copy: Subject | None  # one of the three of TMR
    trainers: Mapping[str, Trainer]
    taught: Examples
    scored: Examples
    listed: Faults | None
    seed: int

    def run(self, chip: tuple[float, int]) -> Instance:
        """An instance's faults at one rate are among its faults at any higher one."""
        rate, number = chip
        own, tripled, training = np.random.default_rng([self.seed, number]).spawn(3)
        stuck = self.listed or draw_faults(self.subject.exposed, rate, own)
        codes, y, seed = self.scored.codes, self.scored.y, int(training.integers(2**31))
        with self.subject.device() as device:
            device.inject(stuck)
            outcomes = {"unaware": Outcome.of(device.run(codes).classes, y)}
            for name, trainer in self.trainers.items():
                device.inject(stuck)
                outcomes[name] = self._retrained(device, name, trainer, seed)
        redundant = None
        if self.copy:
            with self.copy.device() as device:
                classes = redundancy.majority(device, self.copy.exposed, rate, codes, tripled)
            redundant = Outcome.of(classes, y)
        names = {self.subject.netlist.name(site): int(stuck[site]) for site in sorted(stuck)}
        return Instance(names, outcomes, redundant)

    def _retrained(self, device: Device, name: str, trainer: Trainer, seed: int) -> Outcome:
        stage, rounds = trainer(device, seed), None
        design = self.subject.design.replace(stages=(*self.subject.design.stages[:-1], stage))
        if not can_adapt(design):
            classes = features.decisions(stage, device.run(self.scored.codes))
            return replace(Outcome.of(classes, self.scored.y), design=design)
        device.program([register.value for register in design.registers()])
        if name == "paper" and isinstance(stage, Boost):
            curve = accuracy_by_round(stage, device.run(self.taught.codes).votes, self.taught.y)
            short = np.flatnonzero(np.array(curve) < curve[-1] - _CONVERGED_WITHIN)
            rounds = int(short.max(initial=-1)) + 2
        outcome = Outcome.of(device.run(self.scored.codes).classes, self.scored.y)
        return replace(outcome, rounds=rounds, design=design)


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


def _like(subject: Subject, design: Design) -> Subject:
    """A smaller array, with the regions protected that are so in `subject`."""
    smaller, netlist = Subject.of(design, subject.netlist.library), subject.netlist
    open_regions = [netlist.regions[n] for n in np.unique(netlist.region[subject.exposed])]
    exposed = np.isin(smaller.netlist.regions, open_regions)[smaller.netlist.region]
    return replace(smaller, exposed=exposed)


def _redundancy(subject: Subject, copy: Subject) -> Redundancy:
    area = redundancy.COPIES * copy.netlist.nand_equivalents()
    return Redundancy(
        copy=copy.design.summary(), area_ratio=area / subject.netlist.nand_equivalents()
    )


def _array_figures(
    subject: Subject, results: Sequence[RateResult], budget: Budget | None, examples: int
) -> ArrayFigures | None:
    stage, netlist = subject.design.classifier, subject.netlist
    if not (can_adapt(subject.design) and isinstance(stage, Boost)):
        return None
    if "paper" not in results[0].figures():
        return None
    return ArrayFigures(
        rounds_to_converge=[float(np.median(r.figures("rounds")["paper"])) for r in results],
        nand_per_tree=netlist.nand_equivalents(netlist.within(["tree0"])),
        nand_total=netlist.nand_equivalents(),
        may_be_faulty=netlist.nand_equivalents(subject.exposed) / netlist.nand_equivalents(),
        trainer_memory_bytes=(budget or Budget(examples, stage.inputs)).bytes_for(stage),
    )
