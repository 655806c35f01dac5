"""`evolith demo`, `report` and `doctor`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from evolith.cli.common import (
    CORES,
    DataPath,
    Decimal,
    DesignPath,
    FormOption,
    Header,
    Jobs,
    Json,
    Liberty,
    print_json,
    print_lines,
)
from evolith.report import wording

if TYPE_CHECKING:
    from evolith.report.summary import Findings


def demo(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")
    ] = Path("evolith-demo"),
    jobs: Jobs = CORES,
    as_json: Json = False,
) -> None:
    """Run the whole flow on breast cancer data, and write a report."""
    from evolith.report.demo import demo

    _summarise(demo(output, jobs=jobs), output / "report.html", as_json)


def report(
    design: DesignPath,
    data: DataPath,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ] = Path("report.html"),
    test: Annotated[
        Path | None, Option(metavar="DATA", help="Score on this, not on the held-out part.")
    ] = None,
    hardware: Annotated[bool, Option(help="Verify, and measure energy.")] = True,
    liberty: Liberty = None,
    form: FormOption = None,
    header: Header = None,
    decimal: Decimal = None,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML page about a design."""
    from evolith.data.inputs import TableFile, load
    from evolith.report.design import write_report
    from evolith.tools.files import check_output

    check_output(output, design)
    findings = write_report(
        load(design).in_form(form),
        TableFile(data, header=header, decimal=decimal),
        output,
        test=TableFile(test, header=header, decimal=decimal) if test else None,
        hardware=hardware,
        liberty=liberty,
        title=design.stem,
    )
    _summarise(findings, output, as_json)


def doctor(as_json: Json = False) -> None:
    """Say which tools are used, and what is missing."""
    from evolith.report.doctor import diagnose

    findings = diagnose()
    if as_json:
        print_json({finding.name: finding for finding in findings})
    else:
        lacks = {f.name: "optional: " if f.optional else "PROBLEM: " for f in findings}
        print_lines({f.name: f.detail if f.usable else lacks[f.name] + f.detail for f in findings})
    raise Exit(0 if all(finding.usable or finding.optional for finding in findings) else 1)


def _summarise(findings: "Findings", page: Path, as_json: bool) -> None:
    from evolith.report.folds import headline

    score = findings.score
    own = f"{wording.figure(score.figure, score.measure)} on {score.basis()}"
    lines = {score.measure: own, "for comparison": wording.against_trivial(score)}
    if other := findings.baseline:
        lines["baseline"] = (
            f"{wording.figure(other.figure, other.measure)} by a logistic regression in software"
        )
    if findings.cross_validation:
        lines["folds"] = " ".join(headline(findings.cross_validation))
    if check := findings.verification:
        lines["verified"] = wording.verdict(check)
    if cost := findings.energy:
        if cost.sample_rate_hz:
            counted = ", with the window buffer" if cost.buffer else ""
            lines = {"in all": wording.totals(cost) + counted} | lines
        lines["energy"] = f"{wording.joules(cost.energy_pj)} a decision, {cost.basis}"
        lines["size"] = (
            f"{wording.circuit_size(cost.gates, cost.flip_flops)}, {cost.area_um2:,.0f} µm²"
        )
    if as_json:
        print_json({"report": page, **vars(findings)})
    else:
        print_lines(lines | {"report": str(page)})
        sys.stderr.writelines(f"{line}\n" for line in wording.caveat_lines(score))
    raise Exit(1 if check and not check.passed else 0)
