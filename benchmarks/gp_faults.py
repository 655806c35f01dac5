"""Stuck nets on Bonn: boosted trees on the band energies, and an SVM behind faulty GP features."""

import evolith
from benchmarks import signals
from benchmarks.fault_tolerance import RATES, report
from benchmarks.reference_features import eeg_reference, folds_by_group
from evolith.data.dataset import Dataset, numbered_columns
from evolith.report.faults import conditions_text, table

INSTANCES = 10
FEATURE_RATES = (0, 0.001, 0.003, 0.01, 0.03)


def trees_on_band_energies(train: Dataset, test: Dataset) -> None:
    """As in the EACB paper, the features are sound and the array is not."""
    bands = eeg_reference(train, penalty=1)

    def energies(data: Dataset) -> Dataset:
        x = bands.features(bands.scaling.codes(data.x)).astype(float)
        columns = numbered_columns(x.shape[1])
        return Dataset(x=x, labels=data.labels, columns=columns, groups=data.groups, source="bonn")

    train, test = energies(train), energies(test)
    design = evolith.fit(train, model="boost", holdout=0)
    campaign = evolith.faults(design, train, test=test, rates=RATES, instances=INSTANCES)
    print(f"  {design.summary()}. {conditions_text(campaign.conditions)}")
    for measure in ("accuracy", "balanced_accuracy"):
        report("trees on the band energies", [campaign], measure)


def svm_behind_faulty_features(train: Dataset, test: Dataset) -> None:
    search = {"genes": 3, "population": 150, "generations": 300}
    design = evolith.fit(train, features="gp", support_vectors=16, holdout=0, **search)
    options = {"rates": FEATURE_RATES, "instances": INSTANCES, "trainers": ["paper"], "tmr": False}
    campaign = evolith.faults(design, train, test=test, **options)
    print(f"  {design.summary()}. {conditions_text(campaign.conditions)}")
    for measure in ("accuracy", "balanced_accuracy"):
        print(f"  {measure}", *(" | ".join(row) for row in table(campaign, measure)), sep="\n    ")


def main() -> None:
    first_fold = folds_by_group(signals.bonn())[0]
    trees_on_band_energies(*first_fold)
    svm_behind_faulty_features(*first_fold)
