"""The report on one design."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from evolith.data.inputs import Data, TableFile, data_for
from evolith.data.unseen import Novelty
from evolith.errors import InputError
from evolith.flows.energy import Energy, energy
from evolith.flows.measure import Figures
from evolith.flows.score import Score, score
from evolith.flows.verify import Verification, verify
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.report import (
    along_time,
    approximation,
    beats_along_time,
    folds,
    front,
    roc,
    schematic,
    sections,
    sketch,
    wording,
)
from evolith.report.baseline import logistic_regression
from evolith.report.beats import measure_of, share
from evolith.report.energy_table import energy_by_width
from evolith.report.page import Section, render
from evolith.search.folds import CrossValidation, cross_validation
from evolith.synth.energy_tables import table_on_demand
from evolith.synth.luts import LutSize, lut_size
from evolith.tools.files import AnyPath, AnyPaths, check_output, write_text


@dataclass(frozen=True, kw_only=True)
class Findings:
    score: Score
    baseline: Figures | None
    cross_validation: CrossValidation | None
    verification: Verification | None
    energy: Energy | None
    luts: LutSize | None = None  # of a design that was fitted to `--max-luts`


def write_report(
    design: Design,
    data: Data,
    path: AnyPath,
    *,
    test: Data | None = None,
    hardware: bool = True,
    liberty: AnyPaths | None = None,
    title: str = "evolith report",
    extra: Sequence[Section] = (),
) -> Findings:
    """Score, verify and measure a design, and write one HTML file.

    The baseline needs `data` to be the data of the fit. Scores are on `test` if it is given.
    """
    files = [each.path if isinstance(each, TableFile) else each for each in (data, test)]
    check_output(path, liberty, *(each for each in files if isinstance(each, str | PathLike)))
    dataset = data_for(design, data, labelled=True)
    scored = dataset if test is None else data_for(design, test, labelled=True)
    fitted = Novelty.of(design, dataset)
    if test is not None and not fitted.split:
        raise InputError(f"{dataset.source}: with --test, this must be the data of the fit")
    taught = fitted.for_training if fitted.split else None
    novelty = fitted if test is None else Novelty.of(design, scored)
    unseen = novelty.for_scoring
    baseline = None
    if taught and not design.finds_events:
        baseline = logistic_regression(design, taught, unseen)
    budgeted = design.training and design.training.confirmed
    findings = Findings(
        score=score(design, scored),
        baseline=baseline,
        cross_validation=cross_validation(design, dataset),
        energy=energy(design, scored, liberty=liberty) if hardware else None,
        verification=verify(design, scored) if hardware else None,
        luts=lut_size(emit(design)) if hardware and budgeted and budgeted.luts else None,
    )
    if hardware:
        extra = [energy_by_width(table_on_demand(liberty)), *extra]
    extra = [*approximation.sections(design, taught, unseen), *extra]
    body = _sections(design, novelty, findings, extra)
    write_text(path, render(title, design.summary(), _headlines(findings), body))
    return findings


def _headlines(findings: Findings) -> list[tuple[str, str]]:
    score = findings.score
    part, trivial = score.part.replace("unknown", "the given"), wording.against_trivial(score)
    own = wording.figure(score.figure, score.measure)
    headlines = [(own, f"{score.measure} on {part} data; {trivial}")]
    if score.beats:
        found = score.beats.detector
        headlines = [
            (
                share(found.sensitivity),
                f"of beats found, at a predictivity of {share(found.predictivity)}",
            ),
            (own, f"{measure_of(score)} on {part} data"),
        ]
    if findings.cross_validation:
        headlines.append(folds.headline(findings.cross_validation))
    if (cost := findings.energy) and cost.sample_rate_hz:
        headlines = [*_footprint(cost, cost.sample_rate_hz), *headlines]
    elif cost:
        headlines.append((wording.joules(cost.energy_pj), "a decision, before layout"))
        headlines.append((f"{cost.gates:,}", f"gates, and {cost.flip_flops:,} flip-flops"))
    if findings.luts:
        headlines.append((wording.luts(findings.luts, unit=""), "LUTs of the Xilinx 7 series"))
    if check := findings.verification:
        headlines.append((f"{check.mismatches:,}", f"mismatches in {check.vectors:,} vectors"))
    return headlines


def _footprint(cost: Energy, rate_hz: float) -> list[tuple[str, str]]:
    """What a wearable's designer asks first."""
    counted = ", with the window buffer" * bool(cost.buffer) + " and detector" * bool(cost.detector)
    power, rate = wording.quantity(cost.power_nw * 1e-9, "W"), wording.quantity(rate_hz, "Hz")
    return [
        (f"{cost.total_gates:,}", f"gates{counted}"),
        (f"{cost.total_flip_flops:,}", f"flip-flops{counted}"),
        (power, f"sampling at {rate}{counted}, before layout"),
    ]


def _decisions(design: Design, scored: Novelty, findings: Findings) -> list[Section | None]:
    if beats := findings.score.beats:
        along = beats_along_time.section(design, scored.for_scoring)
        return [along, sections.beat_accuracy(findings.score, beats)]
    return [
        along_time.section(design, scored),
        sections.accuracy(findings.score, findings.baseline),
        roc.section(design, scored.for_scoring),
    ]


def _sections(
    design: Design, scored: Novelty, findings: Findings, extra: Sequence[Section]
) -> list[Section]:
    circuit = schematic.section(design, findings.energy.gates if findings.energy else None)
    leads = sketch.can_draw(design)  # the plot along time speaks of the integrators that it shows
    possible = [
        leads and circuit,
        *_decisions(design, scored, findings),
        sections.operating_point(design, scored.data),
        findings.cross_validation and folds.section(findings.cross_validation),
        front.section(design, findings.baseline if findings.score.part == "held-out" else None),
        design.training and sections.learning_curve(design.training.learning),
        not leads and circuit,
        sections.rules(design),
        findings.energy and sections.energy_breakdown(findings.energy),
        findings.verification and sections.verification(findings.verification),
        *extra,
    ]
    return [section for section in possible if isinstance(section, Section)]
