"""Arrays of many shapes against scikit-learn's models: the FUR paper's Figs. 5–6, Tables 1–2.

Under the protocol `paper` a model trains on all but the test fold. Under `clean` a fifth of that
is kept to validate on.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Annotated, Any, ClassVar
from warnings import catch_warnings

import numpy as np
from pydantic import Field
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from evolith.data.dataset import Dataset, Indices
from evolith.data.split import Split, hold_out
from evolith.flows.score import score
from evolith.search.fit import fit
from evolith.studies.arrays import Arena, trivial_accuracy
from evolith.studies.experiment import Count, Experiment, Several
from evolith.studies.folder import Row
from evolith.studies.inputs import class_indices, fold, tables

PUBLISHED, DEFAULT = "FUR", "FUR, evolith's default"
_PEERS: dict[str, tuple[Callable[[], Any], str, tuple[Any, ...]]] = {
    "SVM": (SVC, "C", (0.3, 3, 30)),
    "LDA": (LinearDiscriminantAnalysis, "solver", ("svd",)),
    "kNN": (KNeighborsClassifier, "n_neighbors", (3, 9, 27)),
    "CART": (lambda: DecisionTreeClassifier(random_state=0), "max_depth", (2, 4, 8)),
    "DT": (
        lambda: DecisionTreeClassifier(criterion="entropy", random_state=0),
        "max_depth",
        (2, 4, 8),
    ),
    "MLP": (lambda: MLPClassifier(16, solver="lbfgs", random_state=0), "alpha", (0.3, 10)),
}
_ROWS = (2, 4, 6, 8, 10, 14, 16, 20, 25, 30, 35, 40, 50, 60, 70, 80)


class FurGrid(Experiment):
    name = "fur-grid"
    quick: ClassVar = {
        "data": "pima",
        "rows": (2, 8, 30),
        "units": (2, 4, 8),
        "generations": 3000,
        "default_generations": 500,
    }

    data: Several[str] = ("pima", "thyroid")
    rows: Several[Annotated[Count, Field(le=256)]] = _ROWS
    units: Several[Annotated[Count, Field(le=64)]] = tuple(range(2, 21, 2))
    generations: Count = 100_000
    default_generations: Count = 30_000  # the most for evolith's default search
    folds: int = Field(default=12, ge=2)

    def datasets(self) -> dict[str, Dataset]:
        return tables(self.data)

    def points(self) -> Iterator[Row]:
        shapes = product(self.rows, self.units)
        models: list[Row] = [
            {"model": PUBLISHED, "rows": rows, "units": units} for rows, units in shapes
        ]
        models += [{"model": name, "setting": v} for name, peer in _PEERS.items() for v in peer[2]]
        for model, number in product([*models, {"model": DEFAULT}], range(self.folds)):
            yield model | {"fold": number}

    def run(self, data: Dataset, point: Row) -> list[Row]:
        outer = fold(data, self.folds, point["fold"], self.seed)
        train, seed = data.subset(outer.train), self.seed_for(point["fold"])
        if point["model"] == DEFAULT:  # it validates by itself
            design = fit(
                train, model="fur", holdout=0, generations=self.default_generations, seed=seed
            )
            test = score(design, data.subset(outer.test)).accuracy
            trivial = trivial_accuracy(data, outer.test)
            return [{"protocol": "clean", "test": test, "trivial": trivial}]
        inner = hold_out(train, 0.2, seed)
        protocols = {
            "paper": {"training": outer.train},
            "clean": {"training": outer.train[inner.train], "validation": outer.train[inner.test]},
        }
        model = self._array if point["model"] == PUBLISHED else self._peer
        return [
            {"protocol": protocol} | row
            for protocol, parts in protocols.items()
            for row in model(data, point, parts | {"test": outer.test})
        ]

    def _array(self, data: Dataset, point: Row, parts: dict[str, Indices]) -> Iterator[Row]:
        """A row for the first array, and one for every rise of the training accuracy."""
        arena = Arena(data, Split(parts["training"], parts["test"], ""))
        shape = point["rows"], point["units"]
        toolbox = arena.toolbox(*shape, self.seed_for(point["fold"], *shape))
        genes, done, reached = toolbox.individual().genes, 0, -1.0
        while (seen := arena.accuracies(genes, **parts))["training"] > reached:
            yield {"generation": done, **seen}
            done, reached = done + toolbox.improve(genes, self.generations - done), seen["training"]

    def _peer(self, data: Dataset, point: Row, parts: dict[str, Indices]) -> Iterator[Row]:
        make, parameter, _ = _PEERS[point["model"]]
        model = make_pipeline(StandardScaler(), make().set_params(**{parameter: point["setting"]}))
        y, train = class_indices(data), parts["training"]
        with catch_warnings(action="ignore", category=ConvergenceWarning):
            right = model.fit(data.x[train], y[train]).predict(data.x) == y
        yield {name: float(np.mean(right[rows])) for name, rows in parts.items()}
