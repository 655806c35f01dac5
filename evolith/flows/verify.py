"""Checking that a design's Verilog equals its model, with cocotb on Verilator and by proof."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.decisions import CodedRuns
from evolith.data.inputs import Data, data_for
from evolith.errors import InputError
from evolith.flows import board
from evolith.flows.checks import (
    MAX_BEATS,
    Check,
    check_of,
    checks_of_examples,
    checks_of_runs,
    checks_of_wrong_frames,
)
from evolith.flows.counter_example import ReplayedFailure, failure_of
from evolith.flows.differences import differences
from evolith.flows.exported import Exported, checked_ports, exported_in, netlist_in, verilog_in
from evolith.flows.lean import made_lean
from evolith.flows.recorded_proof import record
from evolith.flows.whole_runs import Replayed, behind_detector, replay_behind_detector, replay_runs
from evolith.hw.testbench import port_widths
from evolith.hw.verilog import DEFAULT_NAME, Rtl, emit
from evolith.model.bounds import Form, Lean
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.proof.prove import prove
from evolith.proof.verdict import Claim, Verdict
from evolith.sim import verilator
from evolith.sim.script import Observed, Phase, play
from evolith.tools import programs, progress
from evolith.tools.files import AnyPath, read_bytes

MOST_EFFORT = 10_000
_ON_A_BOARD = ("data", "boundary", "random", "reprogrammed")  # there the link drives the streams


@dataclass(frozen=True, kw_only=True)
class Verification:
    """For a streaming design, a vector is one sample. `proof` is the verdict of the weakest of the
    `claims`, or None if no proof was tried."""

    vectors: int
    mismatches: int
    first_mismatch: str | None
    vectors_by_kind: dict[str, int]
    form: Form
    simulator: str | None
    port: str | None = None
    resets: int = 0
    reset_clocks: int = 0  # at how many of `decision_clocks` a decision was interrupted
    decision_clocks: int = 0
    wrong_frames: int = 0  # that were sent, and had to raise `frame_error`
    data_runs: int = 0  # all that the data has for a streaming design, as are its samples
    data_samples: int = 0
    proof: Verdict | None = None
    claims: tuple[Claim, ...] = ()
    counter_example: ReplayedFailure | None = None
    is_recorded: bool = False  # the export's description now carries the verdict

    @property
    def passed(self) -> bool:
        return self.mismatches == 0 and self.proof != "refuted"


def verify(
    design: Design,
    data: Data | None = None,
    *,
    rtl: AnyPath | None = None,
    name: str | None = None,
    port: str | None = None,
    form: Form | None = None,
    lean: Lean | None = None,
    seed: int = 0,
    effort: float = 1,
    waveform: AnyPath | None = None,
) -> Verification:
    """Simulate and prove freshly emitted Verilog, or the exported files in the folder `rtl`; or
    test the board on the serial port `port`.

    An export's description says its `form` and its `lean`, and is given the verdict. `effort`
    scales the solver's limits, and 0 turns proofs off. A counter-example's VCD goes to `waveform`.
    """
    if port and (rtl or name):
        raise InputError("--port does not go with --rtl or --name")
    if port and lean:
        raise InputError("--lean does not go with --port: a board holds the whole circuit")
    if not 0 <= effort <= MOST_EFFORT:
        raise InputError(f"--effort must be from 0 to {MOST_EFFORT:,}, not {effort:g}")
    dataset = None if data is None else data_for(design, data)
    exported = Exported(name) if rtl is None else exported_in(Path(rtl), name)
    design = made_lean(design.in_form(form or exported.form), lean or exported.lean)
    circuit = emitted = emit(design, exported.name or DEFAULT_NAME)
    ports, files, netlist = port_widths(design), {}, None
    if rtl is not None:
        files[f"{circuit.name}.v"] = source = read_bytes(
            Path(rtl, f"{circuit.name}.v"), limit_mb=256
        )
        circuit = replace(circuit, verilog=verilog_in(source))
        ports = checked_ports(circuit, ports, exported)
    wrapped, wrapper_file = None, f"{circuit.name}_triggered.v"
    if design.detector and not port:
        if rtl is not None:
            files[wrapper_file] = read_bytes(Path(rtl, wrapper_file), limit_mb=256)
        wrapped = behind_detector(design, circuit, files.get(wrapper_file))
    widths = {pin: bits for pin, (_, bits) in ports.items()}
    simulate = partial(_simulated, design, dataset, circuit, widths, wrapped, port=port, seed=seed)
    if port or not effort:
        return simulate()

    programs.require("yosys")  # if it must be installed, then before the thread starts
    if rtl is not None and (mapped := netlist_in(Path(rtl), circuit.name, ports)):
        files |= mapped
        netlist = "\n".join(map(verilog_in, mapped.values()))
    proved, hardened = circuit, None
    if exported.is_hardened:  # it is in gates, so the claims are made of the plain Verilog
        proved, hardened = emitted, circuit.verilog
        wrapped = wrapped and behind_detector(design, emitted, files[wrapper_file])
    claims = partial(prove, design, proved, effort, netlist, wrapped, hardened)
    with programs.beside(claims) as proving:
        check = simulate()
        with progress.task("Proving with Yosys and ABC"):
            proof = proving.result()
    is_recorded = rtl is not None and record(Path(rtl), emitted, files, proof, check.passed)
    found = proof.weakest.counter_example
    if netlist and proof.weakest.name == "netlist":
        circuit = replace(circuit, verilog=netlist)
    return replace(
        check,
        proof=proof.verdict,
        claims=proof.claims,
        counter_example=failure_of(design, circuit, ports, found, waveform) if found else None,
        is_recorded=is_recorded,
    )


def _simulated(
    design: Design,
    dataset: Dataset | None,
    circuit: Rtl,
    ports: dict[str, int],
    wrapped: Rtl | None,
    *,
    port: str | None,
    seed: int,
) -> Verification:
    rng, runs = np.random.default_rng(seed), list[Integers]()
    if design.has_state:
        runs = [] if dataset is None else CodedRuns.of(design.scaling, dataset).codes
        checks, plan = checks_of_runs(design, circuit, runs, rng)
    else:
        checks, plan = checks_of_examples(design, circuit, dataset, rng)
    if "frame_error" in ports:
        checks += checks_of_wrong_frames(design, plan, rng)
    if port:
        checks = _first_samples(design, runs) + [c for c in checks if c.kind in _ON_A_BOARD]
        observed = board.play(port, design, [check.phase for check in checks])
    else:
        observed = _simulate(design, circuit, [check.phase for check in checks], ports)

    problems: list[str] = []
    counts, beats = Counter[str](), design.takes.samples or 1
    replayed = Replayed(0, 0, None)
    if runs and not port:
        replayed = replay_runs(design, circuit, ports, runs)
    if runs:
        counts["data"] = replayed.samples
    if design.detector and wrapped:
        raw = [] if dataset is None else CodedRuns.of(design.detector.scaling, dataset).codes
        replayed = replay_behind_detector(design, circuit, wrapped, raw, rng)
        counts["raw samples"] = replayed.samples
    reached = checks[: len(observed)]  # a violation ends the run early
    for check, seen in zip(reached, observed, strict=True):
        problems += differences(check, seen, circuit, beats)
        counts[check.kind] += len(seen.outputs)
    done = replace(plan, resets=[check.reset for check in reached if check.reset])
    return Verification(
        vectors=counts.total(),
        mismatches=replayed.mismatches + len(problems),
        first_mismatch=replayed.first_mismatch or next(iter(problems), None),
        vectors_by_kind=dict(counts),
        form=design.form,
        simulator=None if port else f"Verilator {programs.require('verilator').version}",
        port=port,
        resets=len(done.resets),
        reset_clocks=done.clocks_covered,
        decision_clocks=done.decision_clocks,
        wrong_frames=sum(len(check.phase.frames) - len(check.expected) for check in reached),
        data_runs=len(runs),
        data_samples=sum(map(len, runs)),
    )


def _simulate(
    design: Design, circuit: Rtl, phases: list[Phase], ports: dict[str, int]
) -> list[Observed]:
    programs.require("verilator")
    with progress.task("Building with Verilator"):
        simulator = verilator.build(circuit.verilog, circuit.name)
    latency, beats = circuit.longest_latency, design.takes.samples or 1
    with progress.task("Simulating with cocotb"):
        return play(simulator, circuit.name, phases, latency=latency, beats=beats, ports=ports)


def _first_samples(design: Design, runs: list[Integers]) -> list[Check]:
    """As many as a serial link gets through in minutes."""
    starts = accumulate(map(len, runs), initial=0)
    return [
        check_of("data", design, run[: MAX_BEATS - start], restarts=True)
        for run, start in zip(runs, starts, strict=False)
        if start < MAX_BEATS
    ]
