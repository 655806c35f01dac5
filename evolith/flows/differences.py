"""Where a simulation differs from what a check expects, in words."""

from itertools import compress

from evolith.flows.checks import (
    Check,
)
from evolith.hw.resets import Reset
from evolith.hw.verilog import Rtl
from evolith.sim.script import Observed, Phase


def differences(check: Check, seen: Observed, circuit: Rtl, beats: int) -> list[str]:
    whole = (frame for frame in check.phase.frames if len(frame) == beats)
    problems = [
        wrong_class(f"{check.kind} vector {number}", frame, wanted, given)
        for number, (frame, wanted, given) in enumerate(
            zip(whole, check.expected, seen.outputs, strict=False), 1
        )
        if wanted != given
    ]
    if symptom := seen.violation or _misplaced_error(check.phase, seen, circuit, beats):
        problems.append(f"{check.kind} vectors: {symptom}")
    if check.latency and seen.first_latency not in (check.latency, None):
        problems.append(
            f"{check.kind} vector 1: the latency is {seen.first_latency}, "
            f"not {check.latency} clocks"
        )
    if circuit.takes_every_clock and seen.refusals:
        problems.append(f"{check.kind} vectors: a sample had to wait though the sink was ready")
    return [f"{problem}, {_when(check.reset)}" for problem in problems] if check.reset else problems


def wrong_class(where: str, frame: list[str], wanted: int, given: int) -> str:
    return (
        f"{where} (input {_shortened(frame)}): the model gives class {wanted}, the circuit {given}"
    )


def _misplaced_error(phase: Phase, seen: Observed, circuit: Rtl, beats: int) -> str | None:
    """Each wrong frame must raise it once, at most one beat after the beat that shows it wrong.
    Without an input register, that beat may still be waiting at the port."""
    rises, sent = list(seen.frame_errors), 0
    for frame in phase.frames:
        if len(frame) != beats:
            shown = sent + min(len(frame), beats) - (not circuit.has_input_register)
            if rises and rises[0] < shown:
                break
            if not rises or rises.pop(0) > shown + 1:
                return f"a frame of {len(frame)} beats did not raise frame_error"
        sent += len(frame)
    return f"frame_error rose for no wrong frame, after {rises[0]} beats" if rises else None


def _when(reset: Reset) -> str:
    when = f"after a reset {reset.after_clocks} clocks into a decision"
    when += f" that followed {reset.warm_up} samples" if reset.warm_up else ""
    when += ", in a frame with no last" if reset.endless else ""
    when += ", with the sink not ready" if reset.blocked else ""
    when += ", with registers rewritten before it" if reset.scrambles or reset.mode else ""
    spans, ports = [], ("rst", "i__valid", "o__ready", "config__write")
    for clocks, *levels in reset.ending:
        high = " + ".join(compress(ports, levels))
        spans.append(f"{high or 'nothing'} high for {clocks} clock{'s' * (clocks > 1)}")
    return f"{when} ({', then '.join(spans)})" if spans else when


def _shortened(frame: list[str]) -> str:
    return " ".join(frame[:8]) + (" ..." if len(frame) > 8 else "")
