"""The first screen of a design's report: what it does, how well, and at what cost."""

from dataclasses import dataclass
from pathlib import Path

from evolith.flows.energy import Energy
from evolith.flows.measure import Figures
from evolith.flows.score import Score
from evolith.flows.verify import Verification
from evolith.model.design import Design
from evolith.model.wording import counted
from evolith.report import folds, wording
from evolith.report.beats import measure_of, share
from evolith.report.plot import short
from evolith.report.proof_wording import proof_headline
from evolith.report.purpose import contents
from evolith.search.folds import CrossValidation
from evolith.synth.luts import LutSize

_LEFT_OUT = "this page was made with --no-hardware"


@dataclass(frozen=True, kw_only=True)
class Findings:
    score: Score
    baseline: Figures | None
    cross_validation: CrossValidation | None
    verification: Verification | None
    energy: Energy | None
    luts: LutSize | None = None  # of a design that was fitted to `--max-luts`


def headlines(findings: Findings) -> list[tuple[str, str]]:
    score = findings.score
    part = score.part.replace("unknown", "the given")
    figures = [(wording.figure(score.figure, score.measure), f"{measure_of(score)} on {part} data")]
    if score.beats:
        found = score.beats.detector
        predictivity = f"at a predictivity of {share(found.predictivity)}"
        figures.insert(0, (share(found.sensitivity), f"of beats found, {predictivity}"))
    if findings.cross_validation:
        figures.append(folds.headline(findings.cross_validation))
    if (cost := findings.energy) and cost.sample_rate_hz:
        figures = [*_footprint(cost, cost.sample_rate_hz), *figures]
    elif cost:
        figures.append((f"{cost.gates:,}", f"gates, and {cost.flip_flops:,} flip-flops"))
        figures.append((wording.joules(cost.energy_pj), "of energy for each decision"))
    if findings.luts:
        figures.append((wording.luts(findings.luts, unit=""), "LUTs of the Xilinx 7 series"))
    if check := findings.verification:
        verdict = "Proved" if check.proof == "proved" else "Tested"
        figures.append(
            (verdict, "that the Verilog equals the model")
            if check.passed
            else ("Failed", "the Verilog differs from the model")
        )
    return figures


def answers(design: Design, findings: Findings, source: str) -> dict[str, str]:
    """`source` is that of the scored data."""
    return {
        "What is inside": contents(design),
        "How well": _quality(design, findings),
        "On what data": f"From {Path(source).name}: {findings.score.basis()}.",
        "At what cost": _cost(design, findings.energy),
        "Verified": _verified(findings.verification),
    }


def _footprint(cost: Energy, rate_hz: float) -> list[tuple[str, str]]:
    """What a wearable's designer asks first."""
    besides = ", with the window buffer" * bool(cost.buffer) + " and detector" * bool(cost.detector)
    power, rate = wording.quantity(cost.power_nw * 1e-9, "W"), wording.quantity(rate_hz, "Hz")
    return [
        (f"{cost.total_gates:,}", f"gates{besides}"),
        (f"{cost.total_flip_flops:,}", f"flip-flops{besides}"),
        (power, f"of power, sampling at {rate}{besides}"),
    ]


def _quality(design: Design, findings: Findings) -> str:
    score = findings.score
    text = (
        f"Its {measure_of(score)} is {wording.figure(score.figure, score.measure)}. "
        f"For comparison, {wording.against_trivial(score)}"
    )
    if other := findings.baseline:
        text += (
            f", and a logistic regression in software {wording.figure(other.figure, other.measure)}"
        )
    if events := score.events:
        text += (
            f". It finds {events.detected:,} of {counted(events.events, 'event')} of "
            f"{short(score.positive)!r}, with {events.false_alarms_per_hour:.1f} false alarms "
            "an hour"
        )
    if design.training and design.training.front and not design.training.front.beats_chance:
        text += ". Take care: in validation it was not clearly better than chance"
    return f"{text}."


def _cost(design: Design, cost: Energy | None) -> str:
    if not cost:
        found = design.training and design.training.confirmed
        known = f" {wording.confirmation(found, design.takes.samples)}" if found else ""
        return f"Not measured here, as {_LEFT_OUT}.{known}"
    size = wording.circuit_size(cost.total_gates, cost.total_flip_flops)
    spent = f"{wording.joules(cost.energy_pj)} a decision"
    if cost.sample_rate_hz:
        spent = wording.quantity(cost.power_nw * 1e-9, "W")
    return (
        f"{size}, in {cost.total_area_um2:,.0f} µm². It takes {spent} with a clock of "
        f"{wording.quantity(cost.clock_hz, 'Hz')}, before layout, in the cell library "
        f"{cost.library}. Not included: {'; '.join(cost.excluded)}."
    )


def _verified(check: Verification | None) -> str:
    if not check:
        return f"Not checked here, as {_LEFT_OUT}."
    simulated = (
        f"{counted(check.mismatches, 'mismatch', 'mismatches')} in {check.vectors:,} vectors"
    )
    return (
        f"{'Yes' if check.passed else 'No'}. A simulation of the Verilog against the model had "
        f"{simulated}. {proof_headline(check)}"
    )
