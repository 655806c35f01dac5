"""Checking that a design's Verilog equals its model, with cocotb on Verilator."""

import json
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evolith.data.inputs import Data, data_for
from evolith.errors import InputError
from evolith.flows import board
from evolith.flows.vectors import boundary_vectors, random_vectors
from evolith.hw.resets import Reset, ResetPlan, plan_resets, random_value
from evolith.hw.testbench import port_widths
from evolith.hw.verilog import DEFAULT_NAME, Rtl, emit
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.sim import verilator
from evolith.sim.script import Interruption, Observed, Phase, play
from evolith.tools import programs, progress
from evolith.tools.files import AnyPath, read_bytes

MAX_BEATS = 200_000  # of the user's data; beyond it, a seeded sample
_ON_A_BOARD = ("data", "boundary", "random", "reprogrammed")  # there the link drives the streams


@dataclass(frozen=True, kw_only=True)
class Verification:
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

    @property
    def passed(self) -> bool:
        return self.mismatches == 0


class _Check(NamedTuple):
    kind: str
    phase: Phase
    expected: list[int]
    latency: int | None = None  # of the first result, if that is checked
    reset: Reset | None = None


def verify(
    design: Design,
    data: Data | None = None,
    *,
    rtl: AnyPath | None = None,
    name: str | None = None,
    port: str | None = None,
    form: Form | None = None,
    seed: int = 0,
) -> Verification:
    """Check freshly emitted Verilog, the exported files in the folder `rtl`, or the board on the
    serial port `port`."""
    if port and (rtl or name):
        raise InputError("--port does not go with --rtl or --name")
    codes = None if data is None else design.scaling.codes(data_for(design, data).x)
    if rtl is not None:
        name, exported_form = _exported(Path(rtl), name)
        form = form or exported_form
    design = design.in_form(form)
    circuit = emit(design, name or DEFAULT_NAME)
    if rtl is not None:
        source = read_bytes(Path(rtl, f"{circuit.name}.v"), limit_mb=256)
        circuit = replace(circuit, verilog=source.decode(errors="replace"))

    checks, resets = _plan(design, circuit, codes, np.random.default_rng(seed))
    if port:
        checks = [check for check in checks if check.kind in _ON_A_BOARD]
        observed = board.play(port, design, [check.phase for check in checks])
    else:
        observed = _simulate(design, circuit, [check.phase for check in checks])

    problems: list[str] = []
    counts: dict[str, int] = {}
    for check, seen in zip(checks, observed, strict=False):  # a violation ends the run early
        problems += _differences(check, seen)
        counts[check.kind] = counts.get(check.kind, 0) + len(seen.outputs)
    reached = sum(check.kind == "reset" for check in checks[: len(observed)])
    done = replace(resets, resets=resets.resets[:reached])
    return Verification(
        vectors=sum(counts.values()),
        mismatches=len(problems),
        first_mismatch=problems[0] if problems else None,
        vectors_by_kind=counts,
        form=design.form,
        simulator=None if port else f"Verilator {programs.require('verilator').version}",
        port=port,
        resets=len(done.resets),
        reset_clocks=done.clocks_covered,
        decision_clocks=done.decision_clocks,
    )


def _simulate(design: Design, circuit: Rtl, phases: list[Phase]) -> list[Observed]:
    programs.require("verilator")
    with progress.task("Building with Verilator"):
        simulator = verilator.build(circuit.verilog, circuit.name)
    ports = {port: bits for port, (_, bits) in port_widths(design).items()}
    with progress.task("Simulating with cocotb"):
        return play(simulator, circuit.name, phases, latency=circuit.longest_latency, ports=ports)


def _plan(
    design: Design, rtl: Rtl, codes: Integers | None, rng: np.random.Generator
) -> tuple[list[_Check], ResetPlan]:
    def check(kind: str, x: Integers, model: Design = design, **how: Any) -> _Check:
        return _Check(kind, Phase(frames=design.takes.to_hex(x), **how), model.classify(x).tolist())

    beats = design.takes.samples or 1
    typical = random = random_vectors(design, rng)
    checks = []
    if codes is not None:
        most = max(len(random), MAX_BEATS // (beats + rtl.latency - 2))
        typical = codes if len(codes) <= most else rng.permutation(codes)[:most]
        checks.append(check("data", typical))
    mixed = rng.permutation(np.concatenate([typical, random]))[: len(random)]
    few = mixed[: len(mixed) // 4]
    boundary = boundary_vectors(design, np.concatenate([typical[:4096], random]), rng)
    checks += [
        check("boundary", boundary),
        check("random", random),
        check("stalls", few, idle=0.5),
        check("back-pressure", few, stall=0.7),
        check("stalls and back-pressure", mixed, idle=0.3, stall=0.3),
    ]
    if registers := design.registers():
        # Random values alone may silence the circuit, so the first round changes only some.
        for share in (0.15, 1.0):
            values = [
                random_value(bits, rng) if rng.random() < share else value
                for _, bits, value in registers
            ]
            other = design.configured(values)
            x = np.concatenate([boundary_vectors(other, mixed, rng), few])
            checks.append(check("reprogrammed", x, other, writes=list(enumerate(values))))
    checks[0] = checks[0]._replace(latency=rtl.latency)
    resets = plan_resets(design, rtl, np.concatenate([boundary, mixed]), rng)
    return checks + _after_resets(design, resets, rng), resets


def _after_resets(design: Design, plan: ResetPlan, rng: np.random.Generator) -> list[_Check]:
    frames, registers, checks = design.takes.to_hex(plan.examples), design.registers(), []
    for reset in plan.resets:
        scrambled = [random_value(r.bits, rng) for r in registers] if reset.scrambles else []
        mode = [(reset.mode.address, reset.mode.value)] if reset.mode else []
        lost = frames[reset.lost]
        interruption = Interruption(
            writes=[*enumerate(scrambled), *mode],
            frame=lost[reset.first_beat :] + lost[: reset.first_beat],
            drives=list(reset.drives),
            port=reset.port if registers else None,
        )
        checked = slice(reset.checked.start, reset.checked.stop)
        phase = Phase(reset=interruption, writes=mode, frames=frames[checked])
        checks.append(_Check("reset", phase, plan.classes[checked], reset.latency, reset))
    return checks


def _differences(check: _Check, seen: Observed) -> list[str]:
    problems = [
        f"{check.kind} vector {number + 1} (input {_shortened(frame)}): "
        f"the model gives class {wanted}, the circuit {given}"
        for number, (frame, wanted, given) in enumerate(
            zip(check.phase.frames, check.expected, seen.outputs, strict=False)
        )
        if wanted != given
    ]
    if seen.violation:
        problems.append(f"{check.kind} vectors: {seen.violation}")
    if check.latency and seen.first_latency not in (check.latency, None):
        problems.append(
            f"{check.kind} vector 1: the latency is {seen.first_latency}, "
            f"not {check.latency} clocks"
        )
    return [f"{problem}, {_when(check.reset)}" for problem in problems] if check.reset else problems


def _when(reset: Reset) -> str:
    when = f"after a reset {reset.after_clocks} clocks into a decision"
    when += ", with the sink not ready" if reset.blocked else ""
    when += ", with registers rewritten before it" if reset.scrambles or reset.mode else ""
    spans, ports = [], ("rst", "i__valid", "o__ready", "config__write")
    for clocks, *levels in reset.ending:
        high = " + ".join(compress(ports, levels))
        spans.append(f"{high or 'nothing'} high for {clocks} clock{'s' * (clocks > 1)}")
    return f"{when} ({', then '.join(spans)})" if spans else when


def _shortened(frame: list[str]) -> str:
    return " ".join(frame[:8]) + (" ..." if len(frame) > 8 else "")


def _exported(folder: Path, name: str | None) -> tuple[str | None, Form | None]:
    """The name and form that an export's description gives."""
    found = sorted(folder.glob("*_interface.json"))
    names = [path.name.removesuffix("_interface.json") for path in found]
    if name is None and len(names) > 1:
        raise InputError(f"{folder} holds the exports {', '.join(names)}; choose with --name")
    for path, exported in zip(found, names, strict=True):
        if name in (None, exported):
            try:
                return exported, json.loads(read_bytes(path, limit_mb=64))["form"]
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{path}: not an export's description") from error
    return name, None
