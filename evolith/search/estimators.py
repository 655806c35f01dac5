"""scikit-learn estimators. A fitted one's `design_` goes to `verify`, `energy` and `export`."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evolith.data.dataset import Dataset
from evolith.data.labels import indices_of
from evolith.data.objective import Named
from evolith.model.port import Integers
from evolith.model.stage import Form
from evolith.search.fit import fit
from evolith.tools.quiet import quiet


class CircuitClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass names its `model`, and takes that family's options in its constructor.

    It trains on all that it is given, and predicts exactly as the circuit does.
    """

    model: ClassVar[str]

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` keeps each subject on one side of the inner validation."""
        x, y = validate_data(self, X, y, dtype=np.float64, allow_nd=True)
        check_classification_targets(y)
        data = Dataset.from_arrays(x, y, groups)
        if hasattr(self, "feature_names_in_"):
            data = replace(data, columns=tuple(self.feature_names_in_))
        options = self.get_params()
        seed = options.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        jobs = effective_n_jobs(options.pop("n_jobs"))
        with quiet():
            self.design_ = fit(data, model=self.model, holdout=0, seed=seed, jobs=jobs, **options)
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
        x = validate_data(self, X, reset=False, dtype=np.float64, allow_nd=True)
        return self.design_.scores(self.design_.scaling.codes(x))

    def _circuit_classes(self) -> Integers:
        """The circuit's output for each of `classes_`. The two sort text differently."""
        return indices_of(self.classes_.astype(str), self.design_.labels, "y")


class AutoClassifier(CircuitClassifier):
    """The best circuit of any family within a budget, as `evolith fit` finds it."""

    model = "auto"

    def __init__(
        self,
        *,
        max_gates: int | None = None,
        max_energy_pj: float | None = None,
        clock_hz: float | None = None,
        effort: int = 1,
        input_bits: int | None = None,
        objective: Named | None = None,
        rate_hz: float | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_gates = max_gates
        self.max_energy_pj = max_energy_pj
        self.clock_hz = clock_hz
        self.effort = effort
        self.input_bits = input_bits
        self.objective = objective
        self.rate_hz = rate_hz
        self.random_state = random_state
        self.n_jobs = n_jobs


class FurClassifier(CircuitClassifier):
    """An evolved FUR array. The parameters are those of `evolith fit --model fur`."""

    model = "fur"

    def __init__(
        self,
        *,
        rows: int = 10,
        units: int = 4,
        generations: int | None = None,
        input_bits: int | None = None,
        paper: bool = False,
        form: Form | None = None,
        objective: Named | None = None,
        rate_hz: float | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.rows = rows
        self.units = units
        self.generations = generations
        self.input_bits = input_bits
        self.paper = paper
        self.form = form
        self.objective = objective
        self.rate_hz = rate_hz
        self.random_state = random_state
        self.n_jobs = n_jobs


class BoostClassifier(CircuitClassifier):
    """A boosted tree array. The parameters are those of `evolith fit --model boost`."""

    model = "boost"

    def __init__(
        self,
        *,
        trees: int | None = None,
        nodes: int = 4,
        weight_bits: int = 8,
        input_bits: int | None = None,
        paper: bool = False,
        form: Form | None = None,
        objective: Named | None = None,
        rate_hz: float | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.trees = trees
        self.nodes = nodes
        self.weight_bits = weight_bits
        self.input_bits = input_bits
        self.paper = paper
        self.form = form
        self.objective = objective
        self.rate_hz = rate_hz
        self.random_state = random_state
        self.n_jobs = n_jobs


class SvmClassifier(CircuitClassifier):
    """A quantised SVM. The parameters are those of `evolith fit --model svm`."""

    model = "svm"

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        support_vectors: int | None = None,
        penalty: float | None = None,
        operand_bits: int = 8,
        input_bits: int = 8,
        objective: Named | None = None,
        rate_hz: float | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.support_vectors = support_vectors
        self.penalty = penalty
        self.operand_bits = operand_bits
        self.input_bits = input_bits
        self.objective = objective
        self.rate_hz = rate_hz
        self.random_state = random_state
        self.n_jobs = n_jobs


class CgpClassifier(CircuitClassifier):
    """Co-evolved CGP. The parameters are those of `evolith fit --model cgp`."""

    model = "cgp"

    def __init__(
        self,
        *,
        generations: int | None = None,
        budgets: int = 7,
        restarts: int | None = None,
        max_energy_pj: float | None = None,
        clock_hz: float | None = None,
        input_bits: int = 8,
        paper: bool = False,
        objective: Named | None = None,
        rate_hz: float | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.generations = generations
        self.budgets = budgets
        self.restarts = restarts
        self.max_energy_pj = max_energy_pj
        self.clock_hz = clock_hz
        self.input_bits = input_bits
        self.paper = paper
        self.objective = objective
        self.rate_hz = rate_hz
        self.random_state = random_state
        self.n_jobs = n_jobs
