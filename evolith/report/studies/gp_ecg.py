"""gp-ecg: accuracy at the baseline's sensitivity, with t-tests over the records; and cycles."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import ttest_ind, ttest_rel

from evolith.boards.msp430 import chip
from evolith.report.page import Grid, Section
from evolith.report.studies.cells import points
from evolith.report.studies.genes import LEADING, Case, Shape, case_sections
from evolith.studies.folder import Row, means
from evolith.studies.genes import SHAPES
from evolith.studies.gp_ecg import CYCLES, REFERENCE, SEARCHED
from evolith.studies.runner import Study

_CASE = Case(
    figure=11,
    sets={"log+sqrt": "98.14", "exp": "97.37", "mul": "95.95"},
    table=5,
    energy_unit="µJ",
    measures={name: f"{name.title()}, %" for name in ("sensitivity", "specificity", "accuracy")},
    reference="wavelet and principal components",
    baseline="82.05 88.12 87.92",
    note="The paper's figures, in brackets, are over 38 records. Each record trains on its first "
    "half and is tested on its second. As in the paper, each threshold is moved until the "
    "sensitivity is the baseline's. That uses the test labels, so the baseline's threshold is "
    "raised as far too, and results.csv also has the unmatched accuracy. Each p is of a two-tailed "
    "t-test over the records, against the baseline's accuracy. The paper does not say whether it "
    "pairs them; its stars stand for p below 0.05, 0.01 and 0.001.",
)
_CYCLES_TITLE = "Feature extraction on an MSP430"
_SCORES = LEADING | {"unmatched_accuracy": "Accuracy, %"}
_CYCLES_NOTE = (
    f"Means over the records whose design fits the chip, simulated with {chip.MULTIPLIER}. "
    "The reference is one folded matrix. The published search is shown by its first repeat. "
    "Scores are at each classifier's own threshold."
)


def t_tests(ours: Sequence[float], baseline: Sequence[float]) -> dict[str, str]:
    varies = np.ptp(np.subtract(ours, baseline)) > 0
    tests = {"p, paired": ttest_rel, "unpaired": ttest_ind}
    return {name: f"{t(ours, baseline).pvalue:.2g}" if varies else "–" for name, t in tests.items()}


def sections(study: Study) -> list[Section]:
    by = "genes", "depth", "classifier", "data"
    found = means(study.results.where(experiment=SHAPES), by, "accuracy")

    def accuracies(shape: Shape, classifier: str) -> list[float]:
        return [found[*shape, classifier, record]["accuracy"] for record in study.data]

    def tests(shape: Shape, classifier: str) -> dict[str, str]:
        return t_tests(accuracies(shape, classifier), accuracies(shape, "baseline"))

    return [*case_sections(study, _CASE, tests), _cycles(study)]


def _cycles(study: Study) -> Section:
    if not study.size.cycles:
        packages = ", ".join(chip.PACKAGES.values())
        return Section(f"{_CYCLES_TITLE}: not measured. It needs cycles=true, and {packages}.", [])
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
    return Section(_CYCLES_TITLE, [_CYCLES_NOTE, Grid(table)])


def _mean(rows: list[Row]) -> Row:
    return means(rows, [], "feature_cycles", *_SCORES)[()]
