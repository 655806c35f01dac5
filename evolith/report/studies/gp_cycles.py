"""gp-ecg: the reference's features against GP's, in MSP430 cycles."""

from evolith.boards.msp430 import chip
from evolith.report.page import Grid, Section
from evolith.report.studies.cells import points
from evolith.report.studies.genes import LEADING
from evolith.studies.folder import Row, means
from evolith.studies.genes import SHAPES
from evolith.studies.gp_cycles import CYCLES, REFERENCE, SEARCHED
from evolith.studies.runner import Study

_TITLE = "Feature extraction on an MSP430"
_SCORES = LEADING | {"unmatched_accuracy": "Accuracy, %"}
_NOTE = (
    f"Means over the records whose design fits the chip, simulated with {chip.MULTIPLIER}. "
    "The reference is one folded matrix. The published search is shown by its first repeat. "
    "Scores are at each classifier's own threshold."
)


def section(study: Study) -> Section:
    if not study.size.cycles:
        packages = ", ".join(chip.PACKAGES.values())
        return Section(f"{_TITLE}: not measured. It needs cycles=true, and {packages}.", [])
    results = study.results
    groups = {
        "Wavelet and principal components": [*results.where(experiment=CYCLES, features=REFERENCE)],
        "GP by information, with cycles as its cost": [
            *results.where(experiment=CYCLES, features=SEARCHED)
        ],
    }
    reference = _mean(next(iter(groups.values())))["feature_cycles"]
    for row in results.where(experiment=SHAPES, classifier="aware", repeat=0):
        groups.setdefault(f"GP as published, {row['genes']} × {row['depth']}", []).append(row)
    table = [["Features", "Records", "Cycles", "Of the reference's, %", *_SCORES.values()]]
    for name, rows in groups.items():
        fitting = [row for row in rows if row["feature_cycles"] is not None]
        figures = ["–"] * (2 + len(_SCORES))
        if fitting and reference:
            cycles, *scores = _mean(fitting).values()
            figures = [f"{cycles:,.0f}", points(cycles / reference), *map(points, scores)]
        table.append([name, str(len(fitting)), *figures])
    return Section(_TITLE, [_NOTE, Grid(table)])


def _mean(rows: list[Row]) -> Row:
    return means(rows, [], "feature_cycles", *_SCORES)[()]
