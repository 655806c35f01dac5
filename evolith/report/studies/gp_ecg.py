"""gp-ecg: accuracy at the baseline's sensitivity, with t-tests over the records."""

import numpy as np
from scipy.stats import ttest_rel

from evolith.flows.studies.folder import means
from evolith.flows.studies.genes import CLASSIFIERS, SHAPES
from evolith.flows.studies.runner import Study
from evolith.report.page import Grid, Section
from evolith.report.studies import gp_cycles
from evolith.report.studies.genes import (
    by_shape,
    features_table,
    name_of,
    primitive_sets,
    quality_plot,
    shape_means,
)
from evolith.report.studies.output import beside, points

_SETS = {"log+sqrt": 98.14, "exp": 97.37, "mul": 95.95}
_BASELINE = {"sensitivity": 82.05, "specificity": 88.12, "accuracy": 87.92}
# Energy in µJ, feature quality, and accuracy with and without error-aware training.
_TABLE_5 = by_shape("""
1 2 1.13 20.13 81.86 68.17
1 3 1.37 20.23 81.82 68.19
1 4 1.74 20.19 81.45 68.16
1 5 1.55 20.12 81.46 68.17
1 6 1.60 20.23 81.37 68.17
1 7 1.85 20.23 81.58 68.17
5 2 3.52 68.72 81.69 81.56
5 3 3.91 69.43 82.09 79.94
5 4 3.51 68.55 82.44 79.81
5 5 3.67 69.08 82.16 81.18
5 6 4.11 68.92 82.40 80.88
5 7 3.63 68.42 81.01 80.32
10 2 6.49 89.93 85.08 83.09
10 3 6.93 89.85 85.16 84.04
10 4 6.60 89.98 84.63 83.78
10 5 6.88 90.08 85.58 83.18
10 6 6.83 90.01 85.01 83.50
10 7 6.54 89.62 85.25 83.82
20 2 12.34 99.04 87.15 84.78
20 3 13.43 98.94 87.16 85.19
20 4 12.91 98.98 87.54 84.82
20 5 12.78 98.97 87.24 85.10
20 6 12.87 98.78 87.21 84.37
20 7 12.47 98.87 87.92 85.17
""")
_NOTE = (
    "In per cent, with the paper's figures in brackets. Each record trains on its first half and "
    "is tested on its second. As in the paper, each threshold is moved until the sensitivity is "
    "the baseline's. That uses the test labels, so the baseline's threshold is raised as far too, "
    "and results.csv also has the unmatched accuracy. "
    "Each p is of a two-tailed t-test against the baseline's accuracy, paired by record."
)


def sections(study: Study) -> list[Section]:
    shapes = shape_means(study, *_BASELINE)
    by = "genes", "depth", "classifier", "data"
    records = means(study.results.where(experiment=SHAPES), by, "accuracy")
    (mean,) = means(study.results.where(classifier="baseline"), [], *_BASELINE).values()
    baseline = [
        ["Records", *_BASELINE],
        [f"{len(study.data)} (38)", *(beside(points(mean[n]), v) for n, v in _BASELINE.items())],
    ]
    table = [["Genes × depth"]]
    for name in CLASSIFIERS[1:]:
        table[0] += [f"{name} sens.", "spec.", "accuracy", "p"]
    for shape, found in shapes.items():
        line, accuracies = [name_of(shape)], _TABLE_5.get(shape, [None] * 4)[2:]
        each = {
            name: np.array([records[*shape, name, record]["accuracy"] for record in study.data])
            for name in CLASSIFIERS
        }
        for name, published in zip(CLASSIFIERS[1:], accuracies, strict=True):
            sensitivity, specificity, accuracy = (points(found[name][n]) for n in _BASELINE)
            varies = np.ptp(each[name] - each["baseline"]) > 0
            p = f"{ttest_rel(each[name], each['baseline']).pvalue:.2g}" if varies else "–"
            line += [sensitivity, specificity, beside(accuracy, published), p]
        table.append(line)
    features = features_table(shapes, _TABLE_5, "µJ"), quality_plot(shapes)
    return [
        *primitive_sets(study, 11, _SETS),
        Section("The baseline: wavelet and principal components", [Grid(baseline)]),
        Section("Genes and depth (Table 5)", [*features, _NOTE, Grid(table)]),
        gp_cycles.section(study),
    ]
