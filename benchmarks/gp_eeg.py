"""GP features on Bonn, five folds by segment: accuracy at a tenth of the energy of `bands`."""

import numpy as np

import evolith
from benchmarks import signals
from benchmarks.common import show
from benchmarks.gp_ecg import features_nj, show_approximation
from benchmarks.reference_features import (
    Folds,
    decisions,
    eeg_reference,
    folds_by_group,
    show_decisions,
)
from evolith.data.dataset import Dataset

BUDGET_SHARE = 0.102  # of the energy of `bands`: the search's estimate runs a little high


def dense_folds() -> Folds:
    """Both sides train on windows that hop by 1 s, as in the paper, so that genes cannot learn
    where in a window the training set's spikes happen to fall."""
    dense = signals.bonn(hop="1s")
    return [
        (dense.subset(np.isin(dense.groups, train.groups)), test)
        for train, test in folds_by_group(signals.bonn())
    ]


def by_default(train: Dataset, test: Dataset) -> None:
    design = evolith.fit(train, features="gp", holdout=0)
    show_approximation("no options, first fold", design, test)
    show("no options, energy of the features", features_nj(design, test), "nJ")


def main() -> None:
    folds = dense_folds()
    truth = np.concatenate([test.labels for _, test in folds])
    references = [eeg_reference(train) for train, _ in folds]
    train, test = folds[0]
    reference_nj = features_nj(references[0], test)
    common = {
        "features": "gp",
        "model": "svm",
        "holdout": 0,
        "feature_energy_pj": 1e3 * BUDGET_SHARE * reference_nj,
        "generations": 600,
        "population": 150,
    }
    informed = [evolith.fit(seen, fitness="information", genes=3, **common) for seen, _ in folds]
    accuracies = []
    for what, designs in (("bands", references), ("by information", informed)):
        decided = [decisions(d, unseen) for d, (_, unseen) in zip(designs, folds, strict=True)]
        show_decisions(what, folds, decided, "seizure")
        accuracies.append(100 * np.mean(np.concatenate(decided) == truth))
    show("points below bands", accuracies[0] - accuracies[1], most=1.5)

    energies = [features_nj(d, unseen) for d, (_, unseen) in zip(informed, folds, strict=True)]
    show("bands, energy of the features, first fold", reference_nj, "nJ")
    show("by information, energy of the features, mean", np.mean(energies), "nJ")
    show("by information, the saving", reference_nj / np.mean(energies), "times", least=10)
    show("by information, the saving in the worst fold", reference_nj / max(energies), "times")
    for what, design in (("bands", references[0]), ("by information", informed[0])):
        whole_nj = evolith.energy(design, test).dynamic_pj / 1e3
        show(f"{what}, energy of the whole, first fold", whole_nj, "nJ")

    show("bands, accuracy, first fold", 100 * evolith.score(references[0], test).accuracy, "%")
    by_rmse = evolith.fit(train, genes=3, **common)
    show_approximation("by RMSE, first fold", by_rmse, test)
    show("by RMSE, the saving", reference_nj / features_nj(by_rmse, test), "times")
    by_default(train, test)
