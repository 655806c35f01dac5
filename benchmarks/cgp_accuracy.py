"""CGP on Daphnet's ankle sensor, each patient who freezes left out in turn."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import evolith
from benchmarks.common import show
from benchmarks.signals import daphnet
from evolith.data.dataset import Dataset
from evolith.flows.front import design_at, front_of
from evolith.model.design import Design

PATIENTS, SEEDS = ("S01", "S02", "S03", "S07"), 3
LIMITS_NJ = (1.5, 2, 3, 5, 10, 20)

Fold = tuple[Design, Dataset]


def folds(seed: int, **options: Any) -> Iterator[Fold]:
    """Each design, with the patient whom its fit never saw."""
    data = daphnet()
    for patient in PATIENTS:
        others = data.subset(data.groups != patient)
        yield (
            evolith.fit(others, holdout=0, seed=seed, **options),
            data.subset(data.groups == patient),
        )


def judged(name: str, fitted: list[Fold], least: float | None = None) -> None:
    scores = [evolith.score(*fold) for fold in fitted]
    areas = np.array([score.auc for score in scores], float).reshape(-1, len(PATIENTS))
    print(f"  {name}, AUC by patient {areas.mean(0).round(3)}, by seed {areas.mean(1).round(3)}")
    show(f"{name}, mean AUC", areas.mean(), least=least)
    for measure in ("sensitivity", "specificity"):
        shares = np.reshape([getattr(score, measure) for score in scores], areas.shape)
        show(f"{name}, {measure}", shares.mean(), f"(by patient {shares.mean(0).round(3)})")


def along_the_fronts(fitted: list[Fold]) -> None:
    """Each front's best point whose estimate is within a limit."""
    for limit_nj in LIMITS_NJ:
        areas = [
            evolith.score(design_at(design, within), patient).auc or 0
            for design, patient in fitted
            if (within := sum(p.energy_pj <= 1e3 * limit_nj for p in front_of(design).points))
        ]
        if areas:
            show(f"within {limit_nj:g} nJ ({len(areas)} fits), mean AUC", np.mean(areas))


def synthesized(name: str, design: Design, patient: Dataset) -> None:
    cost, area = evolith.energy(design, patient), evolith.score(design, patient).auc
    print(
        f"  {name}: {cost.energy_pj / 1e3:.3g} nJ ({cost.leakage_pj / 1e3:.3g} leakage), "
        f"{cost.energy_pj / patient.samples:.3g} pJ a sample, {cost.gates} gates, "
        f"{cost.critical_path_ns:.1f} ns, AUC {area:.3f}",
        flush=True,
    )


def default() -> None:
    fitted = [fold for seed in range(SEEDS) for fold in folds(seed, model="cgp")]
    judged("default", fitted, least=0.90)
    along_the_fronts(fitted)
    design, patient = fitted[0]
    for number in range(1, len(front_of(design).points) + 1):
        synthesized(f"without {PATIENTS[0]}, point {number}", design_at(design, number), patient)


def band_energies() -> None:
    """Eight bands an axis, and the two that cover walking and trembling."""
    for bands in (8, 2):
        options = {"kernel": "linear", "bands": bands, "log_bands": True}
        fitted = list(folds(0, model="svm", features="bands", **options))
        judged(f"{bands} bands and a linear SVM", fitted)
        synthesized(f"without {PATIENTS[0]}, {bands} bands", *fitted[0])


def published() -> None:
    judged("--paper, one seed", list(folds(0, model="cgp", paper=True)))


def main() -> None:
    default()
    band_energies()
    published()
