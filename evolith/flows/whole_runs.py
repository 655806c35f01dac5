"""Whole runs of samples through the simulator, beside the model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evolith.flows.differences import wrong_class
from evolith.flows.exported import verilog_in
from evolith.flows.triggered import made_up_recording, triggered
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.triggered import Triggered
from evolith.sim.replay import Replay
from evolith.tools import progress

_BATCH_SAMPLES = 2**19  # of whole runs, for each step of the progress bar


class Replayed(NamedTuple):
    samples: int
    mismatches: int
    first_mismatch: str | None


def behind_detector(design: Design, circuit: Rtl, exported: bytes | None) -> Rtl:
    """The whole module `NAME_triggered`, from its `exported` file or else emitted afresh."""
    wrapper = triggered(design, circuit)
    verilog = wrapper.verilog() if exported is None else verilog_in(exported)
    return replace(
        circuit,
        name=wrapper.name,
        verilog=f"{circuit.verilog}\n{verilog}",
        register_clocks=wrapper.clocks_per_sample,  # for the player's patience
    )


def replay_behind_detector(
    design: Design,
    circuit: Rtl,
    whole: Rtl,
    runs: list[Integers],
    rng: np.random.Generator,
) -> Replayed:
    """The runs, and after them a made-up one, through the whole module `NAME_triggered`."""
    wrapper = triggered(design, circuit)
    ports = {pin: bits for pin, (_, bits) in wrapper.ports.items()}
    found = replay_runs(wrapper.model, whole, ports, [*runs, made_up_recording(wrapper.model, rng)])
    first = found.first_mismatch
    return found._replace(first_mismatch=first and f"{wrapper.name}, {first}")


def replay_runs(
    design: Design | Triggered, circuit: Rtl, ports: dict[str, int], runs: list[Integers]
) -> Replayed:
    """Every sample of every run."""
    samples, mismatches, first = 0, 0, None
    with progress.task("Replaying the runs", sum(map(len, runs))) as advance:
        replay = Replay(design.takes, ports, circuit, stalls=isinstance(design, Triggered))
        for batch in _batches(runs):
            results = replay.results([runs[number] for number in batch])
            for number in batch:
                wanted = design.classify(runs[number])
                given, results = np.split(results, [len(wanted)])
                wrong = np.flatnonzero(given != wanted[: len(given)])
                samples, mismatches = samples + len(given), mismatches + len(wrong)
                if len(wrong) and not first:
                    at = wrong[0]
                    ((payload,),) = design.takes.to_hex(runs[number][at : at + 1])
                    where = f"data run {number + 1}, sample {at + 1:,}"
                    first = wrong_class(where, [payload], wanted[at], given[at])
                if len(given) < len(wanted):
                    hung = f"data run {number + 1}: the circuit hung after {len(given):,} results"
                    return Replayed(samples, mismatches + 1, first or hung)
                advance(len(wanted))
            if len(results):
                extra = "data runs: a result came that no input asked for"
                return Replayed(samples, mismatches + 1, first or extra)
    return Replayed(samples, mismatches, first)


def _batches(runs: list[Integers]) -> Iterator[range]:
    start = samples = 0
    for stop, run in enumerate(runs, 1):
        samples += len(run)
        if samples >= _BATCH_SAMPLES or stop == len(runs):
            yield range(start, stop)
            start, samples = stop, 0
