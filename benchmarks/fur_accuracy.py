"""Test error of `--model fur` with its defaults, and with `--paper`."""

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.common import Table, pima, show, thyroid
from evolith import FurClassifier

SEEDS = range(5)


def twelve_fold_error(table: Table, seed: int, *, paper: bool = False) -> float:
    folds = StratifiedKFold(12, shuffle=True, random_state=seed)
    model = FurClassifier(paper=paper, random_state=seed)
    return 100 * float(np.mean(cross_val_predict(model, *table, cv=folds, n_jobs=2) != table[1]))


def main() -> None:
    for name, table, target in (("Pima", pima(), 24.5), ("thyroid", thyroid(), 1.0)):
        errors = [twelve_fold_error(table, seed) for seed in SEEDS]
        show(f"{name}, mean of five 12-fold runs", np.mean(errors), "%", most=target)
        show(f"{name}, their standard deviation", np.std(errors, ddof=1), "%")
        show(f"{name}, --paper, one 12-fold run", twelve_fold_error(table, 0, paper=True), "%")
    models = [FurClassifier(random_state=seed).fit(*thyroid("train")) for seed in SEEDS]
    errors = [100 * (1 - model.score(*thyroid("test"))) for model in models]
    show("thyroid, ann-train to ann-test, mean of five seeds", np.mean(errors), "%", most=1.5)
