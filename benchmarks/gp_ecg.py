"""GP features on MIT-BIH: quality, and accuracy at a tenth of the untuned `dwt-pca`'s energy.

Against a tuned reference the saving is far smaller: see `gp_saving`.
"""

import time

import evolith
from benchmarks import signals
from benchmarks.common import show
from benchmarks.reference_features import ecg_reference, folds_by_group
from evolith.data.dataset import Dataset
from evolith.data.metrics import Metrics
from evolith.flows.stage_energy import feature_energy
from evolith.model.design import Design

QUALITY_TARGETS = {5: 65, 10: 85, 20: 97}
BUDGET_PJ = 0.105 * 6670  # of the reference's energy: the search's estimate runs a little high
BY_INFORMATION = {"fitness": "information", "genes": 14, "feature_energy_pj": BUDGET_PJ}


def fitted(train: Dataset, **options) -> Design:
    """With the reference's kind of classifier."""
    options |= {"kernel": "poly", "positive": "abnormal", "holdout": 0}
    return evolith.fit(train, features="gp", model="svm", **options)


def show_metrics(what: str, metrics: Metrics, least: float | None = None) -> None:
    show(f"{what}, accuracy", 100 * metrics.accuracy, "%", least=least)
    show(f"{what}, sensitivity", 100 * metrics.sensitivity, "%")
    show(f"{what}, specificity", 100 * metrics.specificity, "%")


def show_approximation(what: str, design: Design, test: Dataset, quality: float | None = None):
    score = evolith.score(design, test)
    print(f"  {what}: {design.summary()}")
    show(f"{what}, feature quality", 100 * score.feature_quality, "%", least=quality)
    show_metrics(f"{what}, error-aware", score)
    show(f"{what}, unaware accuracy", 100 * score.unaware.accuracy, "%")


def features_nj(design: Design, test: Dataset) -> float:
    return feature_energy(design, test).power.dynamic_pj / 1e3


def whole_nj(design: Design, test: Dataset) -> float:
    return evolith.energy(design, test).dynamic_pj / 1e3


def qualities(train: Dataset, test: Dataset) -> None:
    for genes, target in QUALITY_TARGETS.items():
        wall, cpu = time.perf_counter(), time.process_time()
        # Ten genes is the paper's system. The others skip the classifier's tuning.
        design = fitted(train, genes=genes, penalty=None if genes == 10 else 1)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        show_approximation(f"{genes} genes", design, test, target)
        show(f"{genes} genes, CPU time of the fit", cpu, "s", most=300 if genes == 10 else None)
        show(f"{genes} genes, wall time of the fit", wall, "s")
        if genes == 10:
            show(f"{genes} genes, energy of the features", features_nj(design, test), "nJ")


def by_default(train: Dataset, test: Dataset) -> None:
    """Against the better of the reference's two classifiers."""
    references = {kernel: ecg_reference(train, kernel=kernel) for kernel in ("poly", "rbf")}
    exact = {kernel: 100 * evolith.score(d, test).accuracy for kernel, d in references.items()}
    for kernel, accuracy in exact.items():
        show(f"dwt-pca and {kernel}, accuracy", accuracy, "%")
    design = evolith.fit(train, features="gp", holdout=0)
    show_metrics("no options", evolith.score(design, test), max(exact.values()) - 1.5)
    show_energies(design, references["poly"], test)


def show_energies(plain: Design, reference: Design, test: Dataset) -> None:
    for part, energy_nj in (("features", features_nj), ("whole", whole_nj)):
        ours, theirs = energy_nj(plain, test), energy_nj(reference, test)
        show(f"the reference, energy of the {part}", theirs, "nJ")
        show(f"no options, energy of the {part}", ours, "nJ")
        show("that as a share", ours / theirs, most=0.25 if part == "features" else None)


def at_a_tenth(train: Dataset, test: Dataset) -> None:
    reference = ecg_reference(train)
    exact, reference_nj = evolith.score(reference, test), features_nj(reference, test)
    show_metrics("dwt-pca", exact)
    show("dwt-pca, energy of the features", reference_nj, "nJ")
    # The effort and the penalty were chosen on further beats from the records' first halves.
    informed = fitted(train, population=200, generations=500, penalty=10, **BY_INFORMATION)
    print(f"  by information: {informed.summary()}")
    show_metrics("by information", evolith.score(informed, test), 100 * exact.accuracy - 1)
    show("by information, energy of the features", (nj := features_nj(informed, test)), "nJ")
    show("by information, the saving on untuned dwt-pca", reference_nj / nj, "times", least=10)
    # So was the number of components, from 6, 9 and 12.
    by_rmse = fitted(train, components=9, feature_energy_pj=BUDGET_PJ, generations=300, penalty=10)
    show_approximation("by RMSE", by_rmse, test)
    show("by RMSE, the saving", reference_nj / features_nj(by_rmse, test), "times")
    for what, design in (("dwt-pca", reference), ("by information", informed)):
        show(f"{what}, energy of the whole", whole_nj(design, test), "nJ")


def by_patient(train: Dataset) -> None:
    """One split, with a third of the patients unseen."""
    seen, unseen = folds_by_group(train, 3)[0]
    show_metrics("by patient, dwt-pca", evolith.score(ecg_reference(seen, penalty=1), unseen))
    by_rmse = fitted(seen, genes=10, generations=300, penalty=1)
    show_approximation("by patient, 10 genes", by_rmse, unseen)
    informed = fitted(seen, penalty=1, **BY_INFORMATION)
    show_metrics("by patient, by information", evolith.score(informed, unseen))
    plain = evolith.fit(seen, features="gp", holdout=0)
    show_metrics("by patient, no options", evolith.score(plain, unseen))


def main() -> None:
    train, test = signals.mitbih()
    by_default(train, test)
    qualities(train, test)
    at_a_tenth(train, test)
    by_patient(train)
