"""gp-eeg: what error-aware training wins back, as the features get coarser."""

from evolith.flows.studies.folder import Row, means
from evolith.flows.studies.genes import CLASSIFIERS
from evolith.flows.studies.runner import Study
from evolith.report.page import Grid, Section
from evolith.report.studies.genes import (
    by_shape,
    features_table,
    name_of,
    primitive_sets,
    quality_plot,
    shape_means,
)
from evolith.report.studies.output import beside, points

_SETS = {"sqrt+sub": 75.09}
_MEASURES = "sensitivity", "specificity", "false_alarms_per_hour"
# Energy in mJ, feature quality, and false alarms an hour with and without error-aware training.
_TABLE_4 = by_shape("""
1 2 0.02 9.16 0.53 4.27
1 3 0.03 23.71 0.42 3.67
1 4 0.05 29.27 0.37 5.13
1 5 0.08 40.67 0.31 2.12
1 6 0.15 49.90 0.30 1.19
1 7 0.22 55.53 0.21 1.00
5 2 0.13 30.35 1.91 3.75
5 3 0.14 53.29 0.29 0.83
5 4 0.20 56.90 0.22 0.67
5 5 0.34 60.73 0.18 0.89
5 6 0.50 64.57 0.20 0.65
5 7 0.70 66.36 0.12 0.29
10 2 0.25 36.35 1.82 3.71
10 3 0.29 61.37 0.20 1.20
10 4 0.41 64.29 0.15 0.43
10 5 0.58 66.97 0.12 0.73
10 6 0.77 69.07 0.12 0.43
10 7 1.03 70.72 0.10 0.50
20 2 0.49 39.35 1.07 4.56
20 3 0.58 66.82 0.15 0.52
20 4 0.83 70.28 0.11 0.43
20 5 1.03 72.28 0.11 0.47
20 6 1.33 73.69 0.08 0.23
20 7 1.59 74.71 0.10 0.17
""")
_NOTE = (
    "The paper's figures, in brackets, are for 18 channels of CHB-MIT, patient by patient. On "
    "other data only the trends compare. Sensitivity and specificity are by window, in per cent; "
    "results.csv also has the sensitivity by event, and the latency."
)


def sections(study: Study) -> list[Section]:
    shapes = shape_means(study, *_MEASURES)
    (mean,) = means(study.results.where(classifier="baseline"), [], *_MEASURES).values()
    baseline = [["Sensitivity", "Specificity", "False alarms an hour"], _cells(mean, 0.06)]
    table = [["Genes × depth"]]
    for name in CLASSIFIERS[1:]:
        table[0] += [f"{name} sens.", "spec.", "false alarms an hour"]
    for shape, found in shapes.items():
        line, alarms = [name_of(shape)], _TABLE_4.get(shape, [None] * 4)[2:]
        for name, published in zip(CLASSIFIERS[1:], alarms, strict=True):
            line += _cells(found[name], published)
        table.append(line)
    features = features_table(shapes, _TABLE_4, "mJ"), quality_plot(shapes)
    return [
        *primitive_sets(study, 7, _SETS),
        Section("The baseline: band energies", [Grid(baseline)]),
        Section("Genes and depth (Table 4)", [*features, _NOTE, Grid(table)]),
    ]


def _cells(mean: Row, published_alarms: float | None) -> list[str]:
    sensitivity, specificity, alarms = (mean[name] for name in _MEASURES)
    hourly = "–" if alarms is None else f"{alarms:.2f}"
    return [points(sensitivity), points(specificity), beside(hourly, published_alarms)]
