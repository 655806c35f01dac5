"""A study's report: a page, its plots as files, and its tables for the terminal."""

import base64
import re
from collections.abc import Sequence

from evolith.report.page import Grid, Items, Plot, Section, render
from evolith.report.studies import cgp_front, eacb, fur_grid, fur_resize, gp_ecg, gp_eeg, sweep
from evolith.studies.runner import Study
from evolith.tools.result_folder import ResultFolder

REPORTS = {
    "fur-grid": fur_grid.sections,
    "fur-resize": fur_resize.sections,
    "eacb": eacb.sections,
    "cgp-front": cgp_front.sections,
    "gp-ecg": gp_ecg.sections,
    "gp-eeg": gp_eeg.sections,
    "sweep": sweep.sections,
}


def write_study(study: Study) -> list[Section]:
    """Write report.html and the plots into the study's folder."""
    sections = REPORTS[study.name](study)
    settings = study.size.model_dump(mode="json")
    size = [f"{name}: {value}" for name, value in settings.items() if name != "data"]
    size += [f"data: {name} ({shape})" for name, shape in study.data.items()]
    size.append(f"runs made by: evolith {study.made_by}")
    folder, title = study.results.folder, f"evolith study {study.name}"
    headlines = [(f"{study.results.runs:,}", "runs")]
    page = render(title, _size(study), headlines, [*sections, Section("Settings", [Items(size)])])
    plots = {
        f"{_slug(block.description)}.svg": _svg(block)
        for section in sections
        for block in section.blocks
        if isinstance(block, Plot)
    }
    marks = {"report.html": b"<title>evolith study", **dict.fromkeys(plots, b"<svg")}
    ResultFolder(folder, "study-report", marks).write({"report.html": page, **plots})
    return [Section(_size(study), []), *sections]


def as_text(sections: Sequence[Section]) -> str:
    """The titles and the tables."""
    lines = []
    for section in sections:
        lines.append(section.title)
        for grid in (block for block in section.blocks if isinstance(block, Grid)):
            widths = [max(map(len, column)) for column in zip(*grid.rows, strict=True)]
            lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in grid.rows]
            lines.append("")
    return "\n".join(lines)


def _size(study: Study) -> str:
    if study.name == "sweep":
        return "A sweep of your own."
    full = type(study.size)(seed=study.size.seed)
    changed = [name for name, value in study.size if value != getattr(full, name)]
    size = f"Not the full size: {', '.join(changed)} changed." if changed else "The full size."
    return f"{size} A paper's figure is in brackets, unless it has a column."


def _slug(description: str) -> str:
    return re.sub(r"\W+", "-", description.lower()).strip("-")[-100:]


def _svg(plot: Plot) -> str:
    return base64.b64decode(plot.data_uri.partition(",")[2]).decode()
