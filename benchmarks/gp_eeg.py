"""GP features on Bonn, five folds by segment: accuracy at a tenth of untuned `bands`' energy."""

import numpy as np

import evolith
from benchmarks import signals
from benchmarks.common import show
from benchmarks.gp_ecg import features_nj, show_approximation, show_energies, whole_nj
from benchmarks.reference_features import (
    Folds,
    decisions,
    eeg_reference,
    folds_by_group,
    show_decisions,
)
from evolith.model.design import Design

BUDGET_SHARE = 0.102  # of the energy of `bands`: the search's estimate runs a little high


def dense_folds() -> Folds:
    """Both sides train on windows that hop by 1 s, as in the paper, so that genes cannot learn
    where in a window the training set's spikes happen to fall."""
    dense = signals.bonn(hop="1s")
    return [
        (dense.subset(np.isin(dense.groups, train.groups)), test)
        for train, test in folds_by_group(signals.bonn())
    ]


def pooled_accuracy(what: str, designs: list[Design], folds: Folds) -> float:
    decided = [decisions(d, unseen) for d, (_, unseen) in zip(designs, folds, strict=True)]
    show_decisions(what, folds, decided, "seizure")
    return 100 * np.mean(np.concatenate(decided) == np.concatenate([t.labels for _, t in folds]))


def by_default(folds: Folds, references: list[Design]) -> None:
    plain = [evolith.fit(train, features="gp", holdout=0) for train, _ in folds]
    gap = pooled_accuracy("bands", references, folds) - pooled_accuracy("no options", plain, folds)
    show("no options, points below bands", gap, most=1.5)
    show_energies(plain[0], references[0], folds[0][1])
    shares = [
        features_nj(ours, test) / features_nj(theirs, test)
        for ours, theirs, (_, test) in zip(plain, references, folds, strict=True)
    ]
    show("no options, the features' share in the dearest fold", max(shares), most=0.25)


def main() -> None:
    folds = dense_folds()
    references = [eeg_reference(train) for train, _ in folds]
    by_default(folds, references)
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
    exact = pooled_accuracy("bands", references, folds)
    show("points below bands", exact - pooled_accuracy("by information", informed, folds), most=1.5)

    energies = [features_nj(d, unseen) for d, (_, unseen) in zip(informed, folds, strict=True)]
    show("bands, energy of the features, first fold", reference_nj, "nJ")
    show("by information, energy of the features, mean", np.mean(energies), "nJ")
    saving = reference_nj / np.mean(energies)
    show("by information, the saving on untuned bands", saving, "times", least=10)
    show("by information, the saving in the worst fold", reference_nj / max(energies), "times")
    for what, design in (("bands", references[0]), ("by information", informed[0])):
        show(f"{what}, energy of the whole, first fold", whole_nj(design, test), "nJ")

    show("bands, accuracy, first fold", 100 * evolith.score(references[0], test).accuracy, "%")
    by_rmse = evolith.fit(train, genes=3, **common)
    show_approximation("by RMSE, first fold", by_rmse, test)
    show("by RMSE, the saving", reference_nj / features_nj(by_rmse, test), "times")
