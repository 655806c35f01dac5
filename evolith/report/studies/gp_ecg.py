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
    lines="""
1 2 1.13 20.13 81.17 80.63 81.86 81.05 64.73 68.17***
1 3 1.37 20.23 80.71 80.71 81.82 81.20 64.55 68.19***
1 4 1.74 20.19 81.15 80.33 81.45* 81.24 64.50 68.16***
1 5 1.55 20.12 81.35 80.21 81.46* 81.41 64.51 68.17***
1 6 1.60 20.23 80.91 80.47 81.37* 81.23 64.52 68.17***
1 7 1.85 20.23 81.46 80.39 81.58* 81.23 64.52 68.17***
5 2 3.52 68.72 80.76 81.01 81.69 81.32 81.52 81.56*
5 3 3.91 69.43 81.41 81.37 82.09 81.50 79.53 79.94*
5 4 3.51 68.55 80.96 81.80 82.44* 81.38 79.28 79.81**
5 5 3.67 69.08 80.70 81.64 82.16 81.14 81.05 81.18
5 6 4.11 68.92 80.90 81.84 82.40 81.18 80.93 80.88**
5 7 3.63 68.42 80.50 80.57 81.01* 80.52 80.19 80.32*
10 2 6.49 89.93 81.00 84.85 85.08 81.59 83.20 83.09
10 3 6.93 89.85 81.68 84.92 85.16 81.72 84.27 84.04
10 4 6.60 89.98 81.61 84.27 84.63 81.39 84.23 83.78
10 5 6.88 90.08 81.33 85.48 85.58 81.88 83.29 83.18
10 6 6.83 90.01 81.25 84.75 85.01 81.28 83.52 83.50
10 7 6.54 89.62 80.85 85.14 85.25 81.95 83.98 83.82
20 2 12.34 99.04 81.45 87.41 87.15 82.33 84.87 84.78
20 3 13.43 98.94 82.11 87.30 87.16 82.36 85.43 85.19
20 4 12.91 98.98 81.44 87.74 87.54 81.81 85.14 84.82
20 5 12.78 98.97 82.13 87.50 87.24 82.13 85.42 85.10
20 6 12.87 98.78 81.63 87.46 87.21 82.37 84.57 84.37
20 7 12.47 98.87 81.90 88.11 87.92 82.07 85.47 85.17
""",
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
