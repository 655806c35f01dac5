"""gp-eeg: what error-aware training wins back, as the features get coarser."""

from evolith.report.page import Section
from evolith.report.studies.genes import Case, case_sections
from evolith.studies.runner import Study

_CASE = Case(
    figure=7,
    sets={"sqrt+sub": "75.09"},
    table=4,
    lines="""
1 2 0.02 9.16 93.33 24.03 0.53 91.67 21.54 4.27
1 3 0.03 23.71 100.00 7.69 0.42 100.00 13.38 3.67
1 4 0.05 29.27 100.00 7.42 0.37 100.00 8.86 5.13
1 5 0.08 40.67 100.00 6.31 0.31 100.00 7.36 2.12
1 6 0.15 49.90 100.00 5.56 0.30 100.00 6.11 1.19
1 7 0.22 55.53 100.00 4.83 0.21 100.00 5.62 1.00
5 2 0.13 30.35 100.00 10.33 1.91 100.00 9.66 3.75
5 3 0.14 53.29 100.00 4.87 0.29 100.00 5.20 0.83
5 4 0.20 56.90 100.00 5.01 0.22 100.00 5.17 0.67
5 5 0.34 60.73 100.00 4.90 0.18 100.00 4.75 0.89
5 6 0.50 64.57 100.00 4.56 0.20 100.00 4.49 0.65
5 7 0.70 66.36 100.00 4.49 0.12 100.00 4.64 0.29
10 2 0.25 36.35 100.00 9.52 1.82 100.00 9.74 3.71
10 3 0.29 61.37 100.00 4.62 0.20 100.00 4.69 1.20
10 4 0.41 64.29 100.00 4.37 0.15 100.00 4.53 0.43
10 5 0.58 66.97 100.00 4.43 0.12 100.00 4.24 0.73
10 6 0.77 69.07 100.00 4.10 0.12 100.00 4.29 0.43
10 7 1.03 70.72 100.00 4.24 0.10 100.00 4.15 0.50
20 2 0.49 39.35 100.00 9.43 1.07 100.00 9.26 4.56
20 3 0.58 66.82 100.00 4.23 0.15 100.00 4.60 0.52
20 4 0.83 70.28 100.00 4.12 0.11 100.00 4.12 0.43
20 5 1.03 72.28 100.00 4.06 0.11 100.00 3.91 0.47
20 6 1.33 73.69 100.00 4.13 0.08 100.00 4.12 0.23
20 7 1.59 74.71 100.00 3.97 0.10 100.00 4.18 0.17
""",
    energy_unit="mJ",
    measures={
        "event_sensitivity": "Events found, %",
        "latency_s": "Latency, s",
        "false_alarms_per_hour": "False alarms an hour",
        "sensitivity": "Sensitivity, %",
        "specificity": "Specificity, %",
    },
    reference="band energies",
    baseline="100 3.84 0.06",
    note="The paper's figures, in brackets, are for 18 channels of CHB-MIT, patient by patient. On "
    "other data only the trends compare. Sensitivity and specificity are by window.",
)


def sections(study: Study) -> list[Section]:
    return case_sections(study, _CASE)
