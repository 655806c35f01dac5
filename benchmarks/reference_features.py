"""The reference features and the SVM in integers, against floating point, and their energy."""

from dataclasses import replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import evolith
from benchmarks import signals
from benchmarks.common import show
from benchmarks.wavelet_bank import filter_bank_pj
from evolith.data.dataset import Dataset
from evolith.data.metrics import auc
from evolith.evo.bands import Bands
from evolith.evo.dwt_pca import DwtPca
from evolith.evo.quality import feature_quality
from evolith.flows.stage_energy import feature_energy
from evolith.model.design import Design

Folds = list[tuple[Dataset, Dataset]]


def ecg_reference(train: Dataset, **options) -> Design:
    options = {"kernel": "poly", "positive": "abnormal"} | options
    return evolith.fit(train, features="dwt-pca", model="svm", holdout=0, **options)


def eeg_reference(train: Dataset, **options) -> Design:
    return evolith.fit(train, features="bands", model="svm", holdout=0, **options)


def folds_by_group(data: Dataset, count: int = 5) -> Folds:
    folds = StratifiedGroupKFold(count, shuffle=True, random_state=0)
    rows = folds.split(data.x, data.labels, data.groups)
    return [(data.subset(train), data.subset(test)) for train, test in rows]


def decisions(design: Design, data: Dataset) -> np.ndarray:
    return np.array(design.labels)[design.classify(design.scaling.codes(data.x))]


def show_decisions(what: str, folds: Folds, decided: list[np.ndarray], positive: str) -> None:
    """Pooled over the folds' test parts."""
    truth = np.concatenate([test.labels for _, test in folds])
    right = np.concatenate(decided) == truth
    show(f"{what}, accuracy", 100 * right.mean(), "%")
    show(f"{what}, sensitivity", 100 * right[truth == positive].mean(), "%")
    show(f"{what}, specificity", 100 * right[truth != positive].mean(), "%")


def in_floats(reference, train: Dataset, test: Dataset, **svm) -> np.ndarray:
    machine = make_pipeline(StandardScaler(), SVC(**svm)).fit(reference(train.x), train.labels)
    return machine.predict(reference(test.x))


def show_circuit(what: str, design: Design, reference, test: Dataset) -> float:
    """`reference` maps input codes to floating-point features. Returns the features' energy."""
    codes = design.scaling.codes(test.x)
    quality = feature_quality(reference(codes), design.features(codes)).mean()
    print(f"  {what}: {design.summary()}")
    show(f"{what}, feature quality", 100 * quality, "%")
    features, whole = feature_energy(design, test), evolith.energy(design, test)
    show(f"{what}, dynamic energy of the features", features.power.dynamic_pj / 1e3, "nJ")
    show(f"{what}, the clock's part of that", features.power.clock_pj / 1e3, "nJ")
    show(f"{what}, dynamic energy of the whole", whole.dynamic_pj / 1e3, "nJ")
    show(f"{what}, the whole with leakage, in real time", whole.energy_pj / 1e3, "nJ")
    show(f"{what}, the same by the energy table", whole.table_energy_pj / 1e3, "nJ")
    show(f"{what}, gates of the whole", whole.gates / 1e3, "thousand")
    return features.power.dynamic_pj


def mitbih() -> None:
    train, test = halves = signals.mitbih()
    exact = in_floats(DwtPca.fit(train.x), train, test, kernel="poly", degree=2, coef0=1)
    show_decisions("MIT-BIH, floating point", [halves], [exact], "abnormal")
    design = ecg_reference(train)
    show_decisions("MIT-BIH, integers", [halves], [decisions(design, test)], "abnormal")
    reference = DwtPca.fit(design.scaling.codes(train.x))
    folded_pj = show_circuit("MIT-BIH", design, reference, test)
    bank_pj = filter_bank_pj(design, reference, train, test)
    show("MIT-BIH, a filter bank and PCA instead, optimistically", bank_pj / 1e3, "nJ")
    show("MIT-BIH, that over the folded matrix", bank_pj / folded_pj, "times", least=1)
    patients = folds_by_group(train)
    decided = [decisions(ecg_reference(seen, penalty=1), unseen) for seen, unseen in patients]
    show_decisions("MIT-BIH, integers, 5 folds by patient", patients, decided, "abnormal")


def bonn() -> None:
    data = signals.bonn()
    folds, bands = folds_by_group(data), Bands.fit(data.x, data.rate_hz)
    exact = [in_floats(bands, *fold, C=10) for fold in folds]
    show_decisions("Bonn, floating point", folds, exact, "seizure")
    for budget in (8, 16, 256, 64):
        designs = [eeg_reference(train, support_vectors=budget) for train, _ in folds]
        decided = [decisions(d, test) for d, (_, test) in zip(designs, folds, strict=True)]
        show_decisions(f"Bonn, integers, {budget} support vectors", folds, decided, "seizure")
    show_circuit("Bonn, first fold", designs[0], bands, folds[0][1])


def daphnet() -> None:
    data = signals.daphnet()
    bands = Bands.fit(data.x, data.rate_hz)
    patients = np.unique(data.groups[data.labels == "freeze"])
    for name, logarithm in (("Daphnet, linear SVM", False), ("Daphnet, --log-bands", True)):
        areas = []
        for patient in patients:
            train, test = data.subset(data.groups != patient), data.subset(data.groups == patient)
            design = eeg_reference(train, kernel="linear", log_bands=logarithm)
            scores = design.scores(design.scaling.codes(test.x))
            areas.append(auc(test.labels == design.labels[1], scores[:, 1]))
        show(f"{name}, mean AUC, each patient left out", np.mean(areas))
        show_circuit(f"{name}, last fold", design, replace(bands, logarithm=logarithm), test)


def main() -> None:
    mitbih()
    bonn()
    daphnet()
