"""scikit-learn estimators. A fitted one's `design_` goes to `verify`, `energy` and `export`."""

from dataclasses import replace
from inspect import Parameter, Signature
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evolith.data.dataset import Dataset
from evolith.data.decisions import scores_on
from evolith.data.labels import indices_of
from evolith.families import models
from evolith.families.family import ClassifierFamily
from evolith.families.settings import Race
from evolith.model.port import Integers
from evolith.search.fit import fit
from evolith.tools.quiet import quiet

_SCIKIT_LEARNS_OWN = ("holdout", "folds", "seed", "jobs")


class CircuitClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """It trains on all that it is given, and predicts exactly as the circuit does.

    `features` names a feature family for windows, and `feature_options` holds that one's options.
    """

    model: ClassVar[type[ClassifierFamily | Race]]

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` keeps each subject on one side of the inner validation."""
        x, y = validate_data(self, X, y, dtype="numeric", allow_nd=True)
        check_classification_targets(y)
        data = Dataset.from_arrays(x, y, groups)
        if hasattr(self, "feature_names_in_"):
            data = replace(data, columns=tuple(self.feature_names_in_))
        options = self.get_params()
        for name, option in self.model.declared().items():
            if not option.automatic and options.get(name) is option.default:
                options[name] = None  # or the features would take it as given
        seed = options.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        jobs = effective_n_jobs(options.pop("n_jobs"))
        options |= {"model": self.model.name, **(options.pop("feature_options") or {})}
        with quiet():
            self.design_ = fit(data, holdout=0, seed=seed, jobs=jobs, **options)
        self.classes_ = np.unique(y)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self._scores(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[np.argsort(self._circuit_classes())[winners]]
        return labels

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The circuit's integer scores; for two classes, their difference."""
        scores = self._scores(X)[:, self._circuit_classes()].astype(np.float64)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _scores(self, X: ArrayLike) -> Integers:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, dtype="numeric", allow_nd=True)
        return scores_on(self.design_, Dataset.from_arrays(x))

    def _circuit_classes(self) -> Integers:
        """The circuit's output for each of `classes_`. The two sort text differently."""
        return indices_of(self.classes_.astype(str), self.design_.labels, "y")


def estimator_for(model: type[ClassifierFamily | Race]) -> type[CircuitClassifier]:
    """scikit-learn reads an estimator's parameters from the signature of its constructor."""
    defaults = {
        name: None if option.automatic else option.default
        for name, option in model.declared().items()
        if name not in _SCIKIT_LEARNS_OWN
    } | {"features": None, "feature_options": None, "random_state": 0, "n_jobs": None}
    keywords = (Parameter(name, Parameter.KEYWORD_ONLY, default=v) for name, v in defaults.items())
    signature = Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *keywords])

    def store(self: CircuitClassifier, **parameters: Any) -> None:
        signature.bind(self, **parameters)
        self.__dict__.update(defaults | parameters)

    store.__signature__ = signature  # type: ignore[attr-defined]
    members = {
        "__init__": store,
        "__doc__": f"{model.__doc__}\n\nIts parameters are those of `fit --model {model.name}`.",
        "__module__": __name__,
        "model": model,
    }
    return type(f"{model.name.title()}Classifier", (CircuitClassifier,), members)


ESTIMATORS = {estimator.__name__: estimator for estimator in map(estimator_for, models().values())}
globals().update(ESTIMATORS)  # where pickle looks for them
