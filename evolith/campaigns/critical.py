"""One fault at a time, ranked by harm: every stuck net, or an upset in every flip-flop."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from evolith.campaigns.examples import divide
from evolith.data.inputs import Data
from evolith.errors import InputError
from evolith.families.adaptation import CodedExamples
from evolith.flows.board import on_board
from evolith.flows.measure import measure_for
from evolith.flows.under_test import CircuitUnderTest, FaultConditions, Simulator
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.model.netlist.faults import GateLibrary
from evolith.model.port import Integers
from evolith.sim.gate_device import GateDevice, Upset
from evolith.tools.parallel import parallel_map

_CHUNKS = 32


@dataclass(frozen=True, kw_only=True)
class Harm:
    net: str
    fault: str
    changed: float  # the share of decisions that differ from the sound circuit's
    accuracy: float
    figure: float  # by the measure that the fit optimised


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


# For each fault of a chunk: its site, its name, and the classes under it.
_Trials = Callable[[Sequence[int]], Iterator[tuple[int, str, Integers]]]


def single_faults(
    design: Design,
    data: Data,
    *,
    test: Data | None = None,
    library: GateLibrary = "simple",
    protect: Collection[str] = (),
    expose: Collection[str] = (),
    simulator: Simulator = "gates",
    port: str | None = None,
    form: Form | None = None,
    jobs: int = 1,
) -> Ranking:
    """Every exposed net stuck at 0, and at 1, with no retraining."""
    design = design.in_form(form)
    _, scored, basis = divide(design, data, test, retrains=False, seed=0)
    circuit = CircuitUnderTest.of(design, library, protect, expose)
    circuit = on_board(circuit, port) if port else circuit.on(simulator)
    trials = partial(_stuck_nets, circuit, scored.codes)
    sites = np.flatnonzero(circuit.exposed)
    return _rank("stuck nets", circuit, trials, sites, scored, basis, 1 if port else jobs)


def upsets(
    design: Design,
    data: Data,
    *,
    test: Data | None = None,
    library: GateLibrary = "simple",
    protect: Collection[str] = (),
    form: Form | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> Ranking:
    """Every flip-flop outside `protect`, flipped once. A configuration bit flips before the
    examples and stays so; any other flips at a random clock of each example."""
    design = design.in_form(form)
    _, scored, basis = divide(design, data, test, retrains=False, seed=seed)
    circuit = CircuitUnderTest.of(design, library, protect, usually_protected=())
    flops = np.flatnonzero(circuit.exposed[circuit.netlist.flop_sites])
    if not len(flops):
        raise InputError("every flip-flop is protected, so there is none to upset")
    trials = partial(_flipped_flops, circuit, scored.codes, seed)
    return _rank("upsets", circuit, trials, flops, scored, basis, jobs)


def _stuck_nets(
    circuit: CircuitUnderTest, codes: Integers, sites: Sequence[int]
) -> Iterator[tuple[int, str, Integers]]:
    with circuit.device() as device:
        for site in sites:
            for level in (False, True):
                device.inject({site: level})
                yield site, f"stuck at {level:d}", device.run(codes).classes


def _flipped_flops(
    circuit: CircuitUnderTest, codes: Integers, seed: int, flops: Sequence[int]
) -> Iterator[tuple[int, str, Integers]]:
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
        yield netlist.flop_sites[flop], "flipped", classes


def _rank(
    kind: Literal["stuck nets", "upsets"],
    circuit: CircuitUnderTest,
    trials: _Trials,
    targets: Integers,
    scored: CodedExamples,
    basis: str,
    jobs: int,
) -> Ranking:
    circuit.check(scored.codes)
    sound, measure = circuit.design.classify(scored.codes), measure_for(circuit.design, scored.y)

    def harms_of(chunk: Sequence[int]) -> list[Harm]:
        return [
            Harm(
                net=circuit.netlist.name(site),
                fault=fault,
                changed=np.count_nonzero(classes != sound) / len(sound),
                accuracy=np.count_nonzero(classes == scored.y) / len(sound),
                figure=measure.score(scored.y, classes),
            )
            for site, fault, classes in trials(chunk)
        ]

    chunks = [chunk.tolist() for chunk in np.array_split(targets, min(_CHUNKS, len(targets)))]
    found = parallel_map(
        harms_of, chunks, jobs=jobs, description="Trying each fault", local=circuit.is_local
    )
    harms = [harm for chunk in found for harm in chunk]
    return Ranking(
        kind=kind,
        conditions=circuit.conditions(),
        basis=basis,
        measure=measure.name,
        trivial=measure.trivial(scored.y),
        fault_free_figure=measure.score(scored.y, sound),
        fault_free_accuracy=float(np.mean(sound == scored.y)),
        harmless=sum(not harm.changed for harm in harms),
        ranked=sorted(harms, key=lambda harm: (harm.figure, -harm.changed, harm.net)),
    )
