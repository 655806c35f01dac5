"""A design's score against fault rate, over many faulty chips, before and after each retrains."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from evolith.campaigns import redundancy
from evolith.campaigns.examples import divide
from evolith.campaigns.options import CampaignOptions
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
from evolith.errors import InputError
from evolith.families.adaptation import (
    Adaptation,
    CodedExamples,
    Trainer,
    TrainerSettings,
    adaptation_of,
)
from evolith.flows.board import on_board
from evolith.flows.measure import measure_for
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.model.device import Device
from evolith.model.netlist.faults import PROTECTED, Faults, draw_faults
from evolith.model.port import Integers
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
    third = redundancy.a_third(design) if tmr else None
    labelled, scored, basis = divide(
        design, data, test, retrains=retrains or bool(third), seed=seed
    )
    estimates = asked.estimate_labels or asked.c_trainer
    taught = labelled._replace(y=design.classify(labelled.codes)) if estimates else labelled

    shielded = bool(adaptation and not adaptation.is_on_chip)
    circuit, listed = _under_test(design, asked, shielded=shielded)
    # The user can still expose a part of the classifier, or list a fault in it by name.
    if not retrains or (shielded and circuit.exposed[circuit.netlist.within([_CLASSIFIER])].any()):
        adaptation = None
    known, trial = adaptation.trainers(taught, settings) if adaptation else {}, None
    if adaptation and "adaptive" in asked.trainers:
        validation = Validation.of(design, taught, seed)
        trial = _Trial(validation, adaptation.trainers(validation.learned, settings)["adaptive"])
    circuit.check(scored.codes)
    copy = circuit if tmr else None
    if third:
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
    rates, instances = asked.rates, asked.instances
    if listed:
        rates, instances = [len(listed) / int(circuit.exposed.sum())], 1
    chips = [(rate, number) for rate in rates for number in range(instances)]
    jobs, local = 1 if asked.port else asked.jobs, circuit.is_local
    done = parallel_map(bench.run, chips, jobs=jobs, description="Injecting faults", local=local)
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
        measure=measure.name,
        fault_free=bench.outcome(design.classify(scored.codes)),
        always_one_class=Outcome.trivial(scored.y, measure),
        class_entropy_bits=bench.outcome(scored.y).information_bits,
        rates=results,
        redundancy=_redundancy(circuit, copy) if copy else None,
        array=array,
    )


def _adaptation(design: Design, asked: CampaignOptions) -> Adaptation | None:
    found = adaptation_of(design)
    if asked.budget and not (found and found.has_low_memory_trainer):
        option = "--c-trainer" if asked.c_trainer else "--low-memory"
        raise InputError(f"{option}: only programmable boosted trees have that trainer")
    return found if found and (found.is_on_chip or _CLASSIFIER not in asked.expose) else None


def _under_test(
    design: Design, asked: CampaignOptions, *, shielded: bool
) -> tuple[CircuitUnderTest, Faults | None]:
    """With the faults that the user listed. If `shielded`, its classifier is protected."""
    usual = (*PROTECTED, _CLASSIFIER) if shielded else PROTECTED
    circuit, listed = (
        CircuitUnderTest.of(design, asked.library, asked.protect, asked.expose, usual),
        None,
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

    def run(self, chip: tuple[float, int]) -> Instance:
        """An instance's faults at one rate are among its faults at any higher one."""
        rate, number = chip
        own, tripled, training = np.random.default_rng([self.seed, number]).spawn(3)
        stuck = self.listed or draw_faults(self.circuit.exposed, rate, own)
        codes, seed = self.scored.codes, int(training.integers(2**31))
        with self.circuit.device() as device:
            device.inject(stuck)
            unaware = self.outcome(device.run(codes).classes)
            outcomes = {"unaware": unaware}
            if "paper" in self.trainers:
                outcomes["paper"] = self._as_published(device, seed)
            if self.trial:
                device.inject(stuck)
                kept = replace(unaware, kept=True, design=self.circuit.design)
                outcomes["adaptive"] = self._if_better(device, self.trial, seed) or kept
        redundant = None
        if self.copy:
            with self.copy.device() as device:
                classes = redundancy.majority(device, self.copy.exposed, rate, codes, tripled)
            redundant = self.outcome(classes)
        names = {self.circuit.netlist.name(site): int(stuck[site]) for site in sorted(stuck)}
        return Instance(names, outcomes, redundant)

    @cached_property
    def sound(self) -> Integers:
        """What a chip without faults decides on the examples that are taught."""
        return self.circuit.design.classify(self.taught.codes)

    def outcome(self, classes: Integers) -> Outcome:
        return Outcome.of(classes, self.scored.y, self.measure)

    def _as_published(self, device: Device, seed: int) -> Outcome:
        design = self._retrained(device, self.trainers["paper"], seed)
        outcome = self._outcome_of(device, design)
        assert self.adaptation
        return replace(outcome, rounds=self.adaptation.rounds(device, design, self.taught))

    def _if_better(self, device: Device, trial: _Trial, seed: int) -> Outcome | None:
        """The trial decides whether to retrain. As in a fit, all the examples are then used."""
        # A chip that shows no fault has nothing to mend: a new configuration could only be lucky.
        if np.array_equal(device.run(self.taught.codes).classes, self.sound):
            return None
        old = trial.validation.merit(lambda codes: device.run(codes).classes)
        best = None
        for trainer in (trial.trainer, self.trainers["adaptive"]):
            design = self._retrained(device, trainer, seed)
            if trial.validation.merit(partial(self._decisions, device, design)) <= old:
                break
            best = design
        return self._outcome_of(device, best) if best else None

    def _outcome_of(self, device: Device, retrained: Design) -> Outcome:
        outcome = self.outcome(self._decisions(device, retrained, self.scored.codes))
        return replace(outcome, design=retrained)

    def _retrained(self, device: Device, trainer: Trainer, seed: int) -> Design:
        stage = trainer(device, seed)
        return self.witnessed.replace(stages=(*self.witnessed.stages[:-1], stage))

    def _decisions(self, device: Device, retrained: Design, codes: Integers) -> Integers:
        assert self.adaptation
        return self.adaptation.decisions(device, retrained, codes)


def _like(circuit: CircuitUnderTest, design: Design) -> CircuitUnderTest:
    """A smaller array, with the regions protected that are so in `circuit`."""
    smaller, netlist = CircuitUnderTest.of(design, circuit.netlist.library), circuit.netlist
    open_regions = [netlist.regions[n] for n in np.unique(netlist.region[circuit.exposed])]
    exposed = np.isin(smaller.netlist.regions, open_regions)[smaller.netlist.region]
    return replace(smaller, exposed=exposed)


def _redundancy(circuit: CircuitUnderTest, copy: CircuitUnderTest) -> Redundancy:
    area = redundancy.COPIES * copy.netlist.nand_equivalents()
    return Redundancy(
        copy=copy.design.summary(),
        area_ratio=area / circuit.netlist.nand_equivalents(),
        flip_flops=redundancy.COPIES * len(copy.netlist.flops),
    )
