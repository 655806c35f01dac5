"""The report on one design."""

from collections.abc import Sequence
from os import PathLike

from evolith.data.inputs import Data, TableFile, data_for
from evolith.data.unseen import Novelty
from evolith.errors import InputError
from evolith.flows.energy import energy
from evolith.flows.score import score
from evolith.flows.verify import verify
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.report import (
    along_time,
    approximation,
    beats_along_time,
    folds,
    front,
    learning,
    roc,
    schematic,
    sections,
    summary,
)
from evolith.report.baseline import logistic_regression
from evolith.report.energy_table import energy_by_width
from evolith.report.page import Section, render
from evolith.report.purpose import purpose
from evolith.report.summary import Findings
from evolith.search.folds import cross_validation
from evolith.synth.energy_tables import table_on_demand
from evolith.synth.luts import lut_size
from evolith.tools.files import AnyPath, AnyPaths, check_output, write_text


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
        extra = [*extra, energy_by_width(table_on_demand(liberty))]
    extra = [*approximation.sections(design, taught, unseen), *extra]
    body = _sections(design, novelty, findings, extra)
    answers = summary.answers(design, findings, scored.source)
    page = render(title, purpose(design), summary.headlines(findings), body, answers)
    write_text(path, page)
    return findings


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
    possible = [
        circuit,
        *_decisions(design, scored, findings),
        sections.operating_point(design, scored.data),
        findings.cross_validation and folds.section(findings.cross_validation),
        sections.rules(design),
        findings.energy and sections.energy_breakdown(findings.energy),
        findings.verification and sections.verification(findings.verification),
        front.section(design, findings.baseline if findings.score.part == "held-out" else None),
        learning.section(design),
        *extra,
    ]
    return [section for section in possible if isinstance(section, Section)]
