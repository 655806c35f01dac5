"""One fault at a time, ranked by harm: every stuck net, or an upset in every flip-flop."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import mean
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from evolith.campaigns.examples import divide
from evolith.campaigns.journal import RankingInterrupted, resumable_map
from evolith.campaigns.recovery import Recovery, strike_samples
from evolith.campaigns.results import Outcome
from evolith.data.inputs import Data
from evolith.errors import InputError
from evolith.flows.board import has_frame_check, on_board
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.hardening import circuit_under_test
from evolith.flows.measure import measure_for
from evolith.flows.stuck_nets import chunks_of, stuck_chunks, stuck_classes
from evolith.flows.under_test import CircuitUnderTest, FaultConditions, Simulator
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.model.netlist.faults import FaultNetlist, GateLibrary
from evolith.model.netlist.names import fed_signals
from evolith.model.port import Integers
from evolith.sim.gate_device import GateDevice, Upset
from evolith.sim.gates import LANES
from evolith.sim.lockstep import WORDS
from evolith.sim.stream_device import StreamGateDevice
from evolith.sim.workload import StuckNet


@dataclass(frozen=True, kw_only=True)
class Harm:
    net: str
    fault: str
    changed: float  # the share of decisions that differ from the sound circuit's
    accuracy: float
    figure: float  # by the measure that the fit optimised
    feeds: str | None  # if the net has only a number: the nearest named signal that it drives


@dataclass(frozen=True, kw_only=True)
class Ranking:
    kind: Literal["stuck nets", "upsets"]
    conditions: FaultConditions
    basis: str
    measure: str  # the name of what each figure is
    trivial: float  # the figure of a circuit that always gives one class
    fault_free_figure: float
    fault_free_accuracy: float
    harmless: int  # faults that change no decision
    ranked: list[Harm]  # all, from the lowest figure up
    interrupted: bool  # by Ctrl-C, so that some faults are missing
    netlist: FaultNetlist = field(compare=False, repr=False)  # whose nets are named


@dataclass(frozen=True, kw_only=True)
class StateHarm(Recovery, Harm):
    """Of a streaming design's flip-flop. A `Harm`'s figures are means over the trials."""


@dataclass(frozen=True, kw_only=True)
class StateRanking(Ranking):
    """A streaming design's upsets, from the most decisions changed down."""

    rate_hz: float | None  # of the samples


class _Effect(NamedTuple):
    faults: list[tuple[int, str]]  # each site, and what befalls it
    classes: Integers  # trials × examples
    recovery: Integers | None = None  # of an upset in a streaming design: trials × runs


_Chunk = TypeVar("_Chunk")  # of faults, for one process


def single_faults(
    design: Design,
    data: Data,
    *,
    test: Data | None = None,
    library: GateLibrary = "simple",
    protect: Collection[str] = (),
    expose: Collection[str] = (),
    harden: bool | float = False,
    simulator: Simulator = "gates",
    port: str | None = None,
    form: Form | None = None,
    jobs: int = 1,
) -> Ranking:
    """Every exposed net stuck at 0, and at 1, with no retraining. With `harden`, the circuit is
    the one that `export` hardens on the same data."""
    design = design.in_form(form)
    _, scored, basis = divide(design, data, test, retrains=False, seed=0)
    checks = not port or has_frame_check(port, design)
    circuit = circuit_under_test(
        design, data, harden, library, protect, expose, checks_frames=checks
    )
    circuit = on_board(circuit, port) if port else circuit.on(simulator)
    trials, chunks = partial(_stuck_nets, circuit, scored), stuck_chunks(circuit, scored)
    return _rank("stuck nets", circuit, trials, chunks, scored, basis, 1 if port else jobs)


def upsets(
    design: Design,
    data: Data,
    *,
    test: Data | None = None,
    library: GateLibrary = "simple",
    protect: Collection[str] = (),
    harden: bool | float = False,
    form: Form | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> Ranking:
    """Every flip-flop outside `protect`, flipped once. A configuration bit flips before the
    examples and stays so; any other flips at a random clock of each example.

    A streaming design's examples are its runs, and its `StateRanking` also says for how long each
    upset stays in the state.
    """
    design = design.in_form(form)
    _, scored, basis = divide(design, data, test, retrains=False, seed=seed)
    circuit = circuit_under_test(design, data, harden, library, protect, usually_protected=())
    flops = np.flatnonzero(circuit.exposed[circuit.netlist.flop_sites])
    if not len(flops):
        raise InputError("every flip-flop is protected, so there is none to upset")
    if not scored.runs:
        trials = partial(_flipped_flops, circuit, scored.codes, seed)
        return _rank("upsets", circuit, trials, chunks_of(flops), scored, basis, jobs, seed)
    samples = strike_samples(scored.runs.runs, scored.data.samples, seed)
    trials = partial(_flipped_in_runs, circuit, scored, samples)
    held = flops < circuit.netlist.configuration_flops
    # One lane of each word stays sound. A state's trials fill the words beside it.
    chunks = chunks_of(flops[held], (LANES - 1) * WORDS) + chunks_of(flops[~held], LANES - 1)
    return _rank("upsets", circuit, trials, chunks, scored, basis, jobs, seed)


def _stuck_nets(
    circuit: CircuitUnderTest, examples: CodedExamples, groups: Sequence[list[StuckNet]]
) -> Iterator[_Effect]:
    for faults, classes in stuck_classes(circuit, examples, groups):
        yield _Effect([(site, f"stuck at {level:d}") for site, level in faults], classes[None])


def _flipped_in_runs(
    circuit: CircuitUnderTest, scored: CodedExamples, samples: Integers, flops: Sequence[int]
) -> Iterator[_Effect]:
    """The flip-flops are all of the configuration, which needs only one trial, or none is."""
    netlist = circuit.netlist
    trials = samples[:1] if flops[0] < netlist.configuration_flops else samples
    assert scored.runs
    found = StreamGateDevice(circuit.harness).upset(flops, trials, scored.runs)
    for flop, (outputs, recovery) in zip(flops, found, strict=True):
        classes = np.array([scored.picked(trial) for trial in outputs])
        yield _Effect([(netlist.flop_sites[flop], "flipped")], classes, recovery)


def _flipped_flops(
    circuit: CircuitUnderTest, codes: Integers, seed: int, flops: Sequence[int]
) -> Iterator[_Effect]:
    device, netlist, schedule = (
        GateDevice(circuit.harness),
        circuit.netlist,
        circuit.harness.schedule,
    )
    for flop in flops:
        if flop < netlist.configuration_flops:
            device.flip_configuration(flop)
            classes = device.run(codes).classes
            device.flip_configuration(flop)
        else:
            rng = np.random.default_rng([seed, flop])
            clocks = rng.integers(schedule.starts, len(schedule.beats), len(codes))
            classes = device.run(codes, Upset(flop, clocks)).classes
        yield _Effect([(netlist.flop_sites[flop], "flipped")], classes[None])


def _rank(
    kind: Literal["stuck nets", "upsets"],
    circuit: CircuitUnderTest,
    trials: Callable[[_Chunk], Iterator[_Effect]],
    chunks: Sequence[_Chunk],
    scored: CodedExamples,
    basis: str,
    jobs: int,
    seed: int = 0,
) -> Ranking:
    sound, measure = scored.checked_on(circuit), measure_for(circuit.design, scored.y)
    feeds = fed_signals(circuit.netlist)

    def harms_from(effect: _Effect) -> list[Harm]:
        classes = effect.classes
        changed = int(np.count_nonzero(classes != sound)) / classes.size
        accuracy = int(np.count_nonzero(classes == scored.y)) / classes.size
        figure = mean(measure.score(scored.y, trial) for trial in classes)
        harms = [
            Harm(
                net=circuit.netlist.name(site),
                fault=fault,
                changed=changed,
                accuracy=accuracy,
                figure=figure,
                feeds=feeds[site],
            )
            for site, fault in effect.faults
        ]
        if effect.recovery is None or not scored.runs:
            return harms
        run = scored.beats.run if scored.beats else scored.runs.runs.run
        recovery = Recovery.of(classes != sound, run, effect.recovery)
        return [StateHarm(**vars(harm), **vars(recovery)) for harm in harms]

    def harms_of(chunk: _Chunk) -> list[Harm]:
        return [harm for effect in trials(chunk) for harm in harms_from(effect)]

    conditions, netlist = circuit.conditions(), circuit.netlist
    names = "\n".join(netlist.names)
    tested = circuit.design.to_json(), netlist.gates, netlist.flops, names, conditions
    identity = kind, seed, tested, scored.data.fingerprint(), scored.runs, scored.codes, scored.y
    harms, is_cut_short = resumable_map(
        harms_of, chunks, identity=identity, jobs=jobs, local=circuit.is_local
    )
    ranking = Ranking(
        kind=kind,
        conditions=conditions,
        basis=basis,
        measure=measure.name,
        trivial=Outcome.trivial(scored.y, measure).figure,
        fault_free_figure=measure.score(scored.y, sound),
        fault_free_accuracy=float(np.mean(sound == scored.y)),
        harmless=sum(not harm.changed for harm in harms),
        ranked=sorted(harms, key=lambda harm: (harm.figure, -harm.changed, harm.net, harm.fault)),
        interrupted=is_cut_short,
        netlist=netlist,
    )
    if kind == "upsets" and scored.runs:
        ranked = sorted(ranking.ranked, key=lambda harm: -harm.changed)
        ranking = StateRanking(**vars(replace(ranking, ranked=ranked)), rate_hz=scored.data.rate_hz)
    if is_cut_short:
        raise RankingInterrupted(ranking)
    return ranking
