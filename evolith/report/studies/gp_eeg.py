"""gp-eeg: what error-aware training wins back, as the features get coarser."""

from evolith.report.page import Section
from evolith.report.studies.genes import Case, case_sections
from evolith.studies.runner import Study

_CASE = Case(
    figure=7,
    sets={"sqrt+sub": "75.09"},
    table=4,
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
