"""A design's score against fault rate, over many faulty chips, before and after each retrains."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from evolith.campaigns import redundancy
from evolith.campaigns.examples import divide
from evolith.campaigns.options import CampaignOptions, default_rates
from evolith.campaigns.results import (
    Campaign,
    Instance,
    Outcome,
    RateResult,
    Redundancy,
)
from evolith.campaigns.validation import Validation
from evolith.data.inputs import Data
from evolith.data.objective import Measure
from evolith.data.unseen import having_seen
from evolith.errors import BudgetError, InputError
from evolith.families.adaptation import (
    Adaptation,
    Trainer,
    TrainerSettings,
    adaptation_of,
)
from evolith.flows.board import has_frame_check, on_board
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.hardening import circuit_under_test
from evolith.flows.measure import measure_for
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.model.netlist.faults import PROTECTED, Faults, draw_faults
from evolith.model.netlist.triplication import COPIES
from evolith.model.port import Integers
from evolith.sim.harness import SimulatedDevice
from evolith.tools.parallel import parallel_map

_CLASSIFIER = "classifier"  # the region


def faults(
    design: Design,
    data: Data,
    *,
    test: Data | None = None,
    form: Form | None = None,
    **options: Any,
) -> Campaign:
    """`options` are the fields of `CampaignOptions`."""
    asked, design = CampaignOptions(**options), design.in_form(form)
    settings = TrainerSettings(asked.budget, asked.c_trainer, asked.seed, asked.jobs)
    adaptation, seed = _adaptation(design, asked), asked.seed
    retrains = bool(adaptation and set(asked.trainers) - {"unaware"})
    tmr = asked.tmr and not (asked.stuck or asked.port)
    third = redundancy.a_third(design) if tmr and not asked.harden else None
    labelled, scored, basis = divide(
        design, data, test, retrains=retrains or bool(third), seed=seed
    )
    estimates = asked.estimate_labels or asked.c_trainer
    taught = labelled._replace(y=labelled.rows_of(design.classify)) if estimates else labelled

    shielded = bool(adaptation and not adaptation.is_on_chip)
    circuit, listed = _under_test(design, data, asked, shielded=shielded)
    # The user can still expose a part of the classifier, or list a fault in it by name.
    if not retrains or (shielded and circuit.exposed[circuit.netlist.within([_CLASSIFIER])].any()):
        adaptation = None
    known, trial = adaptation.trainers(taught, settings) if adaptation else {}, None
    if adaptation and "adaptive" in asked.trainers:
        validation = Validation.of(design, taught, seed)
        trial = _Trial(validation, adaptation.trainers(validation.learned, settings)["adaptive"])
    sound = scored.checked_on(circuit)
    copy = circuit if tmr else None
    if tmr and asked.harden:
        copy = _like(circuit, design).on(asked.simulator)
    if third:
        with suppress(BudgetError):  # if a third is too small to train, the copies are whole
            smaller = redundancy.trained_afresh(
                design, third.replace(seed=seed, jobs=asked.jobs), labelled
            )
            copy = _like(circuit, smaller).on(asked.simulator)

    chosen = {name: trainer for name, trainer in known.items() if name in asked.trainers}
    measure = measure_for(design, scored.y)
    witnessed = having_seen(design, taught.data) if chosen else design
    bench = _Chips(
        circuit, witnessed, copy, adaptation, chosen, taught, trial, scored, measure, listed, seed
    )
    exposed, instances = int(circuit.exposed.sum()), asked.instances
    rates = default_rates(exposed) if asked.rates is None else asked.rates
    if listed:
        rates, instances = [len(listed) / exposed], 1
    chips = [(rate, number) for rate in rates for number in range(instances)]
    done = bench.run(chips, 1 if asked.port else asked.jobs)
    results = [
        RateResult(rate, done[n * instances : (n + 1) * instances]) for n, rate in enumerate(rates)
    ]
    array = None
    if adaptation and "paper" in chosen and done[0].outcomes["paper"].rounds:
        rounds = [float(np.median(result.figures("rounds")["paper"])) for result in results]
        array = adaptation.figures(circuit, rounds, asked.budget, len(taught.y))
    return Campaign(
        conditions=circuit.conditions(),
        basis=basis,
        estimated_labels=estimates and bool(chosen),
        low_memory=asked.budget is not None and "paper" in chosen,
        c_trainer=asked.c_trainer and "paper" in chosen,
        retrained_off_chip=bool(chosen) and shielded,
        has_no_trainer=design.has_state and not design.events and not adaptation_of(design),
        measure=measure.name,
        fault_free=bench.outcome(sound),
        always_one_class=Outcome.trivial(scored.y, measure),
        class_entropy_bits=bench.outcome(scored.y).information_bits,
        rates=results,
        redundancy=_redundancy(circuit, copy) if copy else None,
        array=array,
    )


def _adaptation(design: Design, asked: CampaignOptions) -> Adaptation | None:
    found = None if asked.harden else adaptation_of(design)
    if asked.budget and not (found and found.has_low_memory_trainer):
        option = "--c-trainer" if asked.c_trainer else "--low-memory"
        raise InputError(f"{option}: only programmable boosted trees have that trainer")
    return found if found and (found.is_on_chip or _CLASSIFIER not in asked.expose) else None


def _under_test(
    design: Design, data: Data, asked: CampaignOptions, *, shielded: bool
) -> tuple[CircuitUnderTest, Faults | None]:
    """With the faults that the user listed. If `shielded`, its classifier is protected."""
    usual = (*PROTECTED, _CLASSIFIER) if shielded else PROTECTED
    regions, listed = (asked.protect, asked.expose, usual), None
    checks = not asked.port or has_frame_check(asked.port, design)
    circuit = circuit_under_test(
        design, data, asked.harden, asked.library, *regions, checks_frames=checks
    )
    if asked.stuck:
        sites = circuit.netlist.sites_named(asked.stuck)
        listed = dict(zip(sites, map(bool, asked.stuck.values()), strict=True))
        circuit.exposed[sites] = True
    return on_board(circuit, asked.port) if asked.port else circuit.on(asked.simulator), listed


class _Trial(NamedTuple):
    validation: Validation
    trainer: Trainer  # `adaptive`, on the examples that the validation leaves it


@dataclass(frozen=True)
class _Chips:
    circuit: CircuitUnderTest
    witnessed: Design  # the circuit's, with the record that a retrained one must have
    copy: CircuitUnderTest | None  # one of the three of TMR
    adaptation: Adaptation | None
    trainers: Mapping[str, Trainer]
    taught: CodedExamples
    trial: _Trial | None
    scored: CodedExamples
    measure: Measure
    listed: Faults | None
    seed: int

    def run(self, chips: Sequence[tuple[float, int]], jobs: int) -> list[Instance]:
        """Each has a rate and a number. Its faults at one rate are among those at a higher one."""
        stuck, tripled, seeds = [], [], []
        for rate, number in chips:
            own, copies, training = np.random.default_rng([self.seed, number]).spawn(3)
            stuck.append(self.listed or draw_faults(self.circuit.exposed, rate, own))
            seeds.append(int(training.integers(2**31)))
            if self.copy:
                rngs = copies.spawn(redundancy.COPIES)
                tripled += [draw_faults(self.copy.exposed, rate, rng) for rng in rngs]

        unaware = self._classes(self.circuit, stuck, jobs, "Injecting faults")
        outcomes = [{"unaware": self.outcome(classes)} for classes in unaware]
        if self.trainers:
            outcomes = parallel_map(
                lambda chip: self._retrain(*chip),
                list(zip(stuck, seeds, outcomes, strict=True)),
                jobs=jobs,
                description="Retraining each chip",
                local=self.circuit.is_local,
            )
        redundant: Sequence[Outcome | None] = [None] * len(chips)
        if self.copy:
            classes = self._classes(self.copy, tripled, jobs, "Injecting faults into TMR")
            voted = redundancy.majority(*(np.array(classes[n::3]) for n in range(3)))
            redundant = [self.outcome(classes) for classes in voted]
        name = self.circuit.netlist.name
        names = [{name(site): int(each[site]) for site in sorted(each)} for each in stuck]
        return list(map(Instance, names, outcomes, redundant))

    def _classes(
        self, circuit: CircuitUnderTest, chips: Sequence[Faults], jobs: int, description: str
    ) -> list[Integers]:
        size = circuit.chips_at_once
        found = parallel_map(
            partial(_classes_under, self.scored, circuit),
            [chips[first : first + size] for first in range(0, len(chips), size)],
            jobs=jobs,
            description=description,
            local=circuit.is_local,
        )
        return [classes for batch in found for classes in batch]

    def _retrain(self, stuck: Faults, seed: int, before: dict[str, Outcome]) -> dict[str, Outcome]:
        outcomes = dict(before)
        with self.circuit.device() as device:
            if "paper" in self.trainers:
                device.inject(stuck)
                outcomes["paper"] = self._as_published(device, seed)
            if self.trial:
                device.inject(stuck)
                kept = replace(before["unaware"], kept=True, design=self.circuit.design)
                outcomes["adaptive"] = self._if_better(device, self.trial, seed) or kept
        return outcomes

    @cached_property
    def sound(self) -> Integers:
        """What a chip without faults decides on the examples that are taught."""
        return self.taught.rows_of(self.circuit.design.classify)

    def outcome(self, classes: Integers) -> Outcome:
        return Outcome.of(classes, self.scored.y, self.measure)

    def _as_published(self, device: SimulatedDevice, seed: int) -> Outcome:
        design = self._retrained(device, self.trainers["paper"], seed)
        outcome = self._outcome_of(device, design)
        assert self.adaptation
        rounds = self.adaptation.rounds(self.taught.through(device), design, self.taught)
        return replace(outcome, rounds=rounds)

    def _if_better(self, device: SimulatedDevice, trial: _Trial, seed: int) -> Outcome | None:
        """The trial decides whether to retrain. As in a fit, all the examples are then used."""
        # A chip that shows no fault has nothing to mend: a new configuration could only be lucky.
        if np.array_equal(self.taught.classes_on(device), self.sound):
            return None
        old = trial.validation.merit(lambda examples: examples.classes_on(device))
        best = None
        for trainer in (trial.trainer, self.trainers["adaptive"]):
            design = self._retrained(device, trainer, seed)
            if trial.validation.merit(partial(self._decisions, device, design)) <= old:
                break
            best = design
        return self._outcome_of(device, best) if best else None

    def _outcome_of(self, device: SimulatedDevice, retrained: Design) -> Outcome:
        outcome = self.outcome(self._decisions(device, retrained, self.scored))
        return replace(outcome, design=retrained)

    def _retrained(self, device: SimulatedDevice, trainer: Trainer, seed: int) -> Design:
        stages = (*self.witnessed.stages[:-1], trainer(self.taught.through(device), seed))
        # The only register may have been a threshold around the classifier, which is now gone.
        form = self.witnessed.form if any(stage.registers() for stage in stages) else "fixed"
        return self.witnessed.replace(stages=stages, form=form)

    def _decisions(
        self, device: SimulatedDevice, retrained: Design, examples: CodedExamples
    ) -> Integers:
        assert self.adaptation
        return self.adaptation.decisions(device, retrained, examples)


def _classes_under(
    examples: CodedExamples, circuit: CircuitUnderTest, chips: Sequence[Faults]
) -> list[Integers]:
    return list(examples.classes_under(circuit, chips))


def _like(circuit: CircuitUnderTest, design: Design) -> CircuitUnderTest:
    """A smaller array or the plain circuit, with the regions protected that are so in `circuit`."""
    smaller, netlist = CircuitUnderTest.of(design, circuit.netlist.library), circuit.netlist
    numbers = np.unique(netlist.region[circuit.exposed])
    open_regions = [netlist.regions[n].removesuffix(f".{COPIES[0]}") for n in numbers]
    exposed = np.isin(smaller.netlist.regions, open_regions)[smaller.netlist.region]
    return replace(smaller, exposed=exposed)


def _redundancy(circuit: CircuitUnderTest, copy: CircuitUnderTest) -> Redundancy:
    area = redundancy.COPIES * copy.netlist.nand_equivalents()
    return Redundancy(
        copy=copy.design.summary(),
        area_ratio=area / circuit.netlist.nand_equivalents(),
        flip_flops=redundancy.COPIES * len(copy.netlist.flops),
    )
