"""Training an SVM with scikit-learn on integer features, and quantising it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial
from threading import Thread
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone
from sklearn.svm import SVC, LinearSVC

from evolith.data.objective import Measure, Objective
from evolith.data.split import Split
from evolith.errors import InputError
from evolith.evo.centres import centres_for
from evolith.evo.reduced_set import most_useful, whitening
from evolith.model.bounds import Kernel
from evolith.model.port import Integers, Word
from evolith.model.scaling import Floats
from evolith.model.stages.fixed_point import Narrowing
from evolith.model.stages.svm import MOST_POLYNOMIAL_INPUTS, LinearSvm, PolynomialSvm, RbfSvm, Svm
from evolith.model.training import Checkpoint
from evolith.tools import interrupt
from evolith.tools.parallel import parallel_map

DEFAULT_SUPPORT_VECTORS = 64
PENALTIES = {"linear": (0.01, 0.1, 1.0), "poly": (0.1, 1.0, 10.0), "rbf": (1.0, 10.0, 100.0)}
_MOST_KERNEL_EXAMPLES = 10_000  # the solver's time grows with their square
_HURRIED_EXAMPLES = 500  # after Ctrl-C
_POLL_S = 0.1
_WEIGHT_BITS = range(3, 17)
_TOLERANCE = 0.05  # of a score's RMS error from rounding the weights, in margins
_KERNEL_PEAK = 255
_KERNEL_ENTRIES = 1024  # weights cancel, so coarse steps near the peak would swamp a score


@dataclass(frozen=True, kw_only=True)
class Task:
    """`x` is examples × features, each within `word`, and `y` the class indices."""

    x: Integers
    y: Integers
    classes: int
    word: Word
    kernel: Kernel = "rbf"
    penalty: float | None = None  # C; by default the middle one of `PENALTIES`
    support_vectors: int = DEFAULT_SUPPORT_VECTORS  # the most that an RBF machine keeps
    operand_bits: int = 8
    objective: Objective = None
    whole: Measure | None = None  # of the task that this is a part of
    sources: Integers | None = None  # examples with the same number are one person's
    seed: int = 0

    @property
    def measure(self) -> Measure:
        return self.whole or Measure.of(self.y, self.classes, self.objective)

    def subset(self, rows: Integers) -> Self:
        sources = None if self.sources is None else self.sources[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], whole=self.measure, sources=sources)

    def score(self, stage: Svm) -> float:
        return self.measure.score(self.y, stage.run(self.x)[:, 0])


class Tuned(NamedTuple):
    stage: Svm
    penalty: float
    curve: tuple[Checkpoint, ...]  # a point for each penalty that was tried, from 1
    chosen: int


def train_svm(task: Task) -> Svm:
    if task.kernel == "poly" and task.x.shape[1] > MOST_POLYNOMIAL_INPUTS:
        raise InputError(
            f"--kernel poly takes up to {MOST_POLYNOMIAL_INPUTS} inputs, not {task.x.shape[1]}, "
            "since its matrix grows with their square; use rbf or linear"
        )
    problem = _Problem(task)
    return {"linear": problem.linear, "poly": problem.polynomial, "rbf": problem.rbf}[task.kernel]()


def tune_svm(task: Task, splits: Sequence[Split], jobs: int = 1) -> Tuned:
    """Train with the penalty that validates best on `splits`, unless the task names one."""
    if task.penalty or not splits:
        stage = train_svm(task)
        only = Checkpoint(step=1, training=task.score(stage))
        return Tuned(stage, task.penalty or PENALTIES[task.kernel][1], (only,), 1)
    penalties = PENALTIES[task.kernel]
    trials = [(penalty, split) for penalty in penalties for split in splits]
    found = parallel_map(partial(_trial, task), trials, jobs=jobs, description="Tuning the SVM")
    if interrupt.requested():
        return tune_svm(task, ())
    means = np.reshape(found, (len(penalties), len(splits), 2)).mean(axis=1)
    best = int(means[:, 1].argmax())
    curve = tuple(
        Checkpoint(step=step, training=training, validation=validation)
        for step, (training, validation) in enumerate(means, 1)
    )
    stage = train_svm(replace(task, penalty=penalties[best]))
    return Tuned(stage, penalties[best], curve, best + 1)


def _trial(task: Task, trial: tuple[float, Split]) -> tuple[float, float]:
    if interrupt.requested():
        return np.nan, np.nan
    penalty, split = trial
    stage = train_svm(replace(task.subset(split.train), penalty=penalty))
    return task.subset(split.train).score(stage), task.subset(split.test).score(stage)


def _completes(work: Callable[[], object]) -> bool:
    """False after Ctrl-C. A solver cannot be stopped, so its thread is left behind."""
    result = Future[object]()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    if not interrupt.requested():
        Thread(target=run, daemon=True).start()
    while not interrupt.requested():
        if wait([result], _POLL_S).done:
            result.result()
            return True
    return False


def standardising(x: Integers, bits: int) -> Narrowing:
    """Centre each column, and shift it so that the word spans about four deviations each way."""
    deviations = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 2.0 ** (bits - 3))
    shifts = np.maximum(np.rint(np.log2(deviations)).astype(int) - (bits - 3), 2 - bits)
    offsets = np.rint(x.mean(axis=0)).astype(np.int64)
    word = Word(bits=bits, signed=True)
    return Narrowing(word=word, offsets=offsets.tolist(), shifts=shifts.tolist())


class _Problem:
    """The machines see the very operands that the circuit does, in units of about a deviation."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.penalty = task.penalty or PENALTIES[task.kernel][1]
        narrowing = standardising(task.x, task.operand_bits)
        self.common: dict[str, Any] = {"word": task.word, "operands": narrowing}
        self.operands = narrowing(task.x)
        self.unit = 2.0 ** (task.operand_bits - 3)
        self.z = self.operands / self.unit
        self.gamma = 1 / (float(self.z.var(axis=0).sum()) or 1)
        weights = np.take(task.measure.weights, task.y)
        self.importance = weights / weights.mean()
        self.targets = [task.y == label for label in range(task.classes == 2, task.classes)]

    def linear(self) -> Svm:
        weights, biases = self._hyperplanes(self.z)
        weights /= self.unit
        return self._quantised(
            lambda scale: LinearSvm(
                **self.common, biases=self._no_biases, weights=_rounded(weights * scale)
            ),
            weights,
            self.operands @ weights.T + biases,
        )

    def polynomial(self) -> Svm:
        """The kernel (1 + gamma u·v)² is (a·b)² for a = (1, u √gamma), so Q = Σ alpha b bᵀ."""
        gain = np.sqrt(self.gamma) / self.unit
        a = np.column_stack([np.ones(len(self.z)), self.operands * gain])
        linear, quadratic, exact = [], [], []
        for support, alphas, bias in self._duals(kernel="poly", degree=2, coef0=1):
            matrix = a[support].T * alphas @ a[support]
            linear.append(2 * gain * matrix[0, 1:])
            quadratic.append(gain**2 * (np.triu(matrix) + np.triu(matrix, 1))[1:, 1:])
            exact.append((a @ matrix * a).sum(axis=1) + bias)
        first, second = np.array(linear), np.array(quadratic)
        return self._quantised(
            lambda scale: PolynomialSvm(
                **self.common,
                biases=self._no_biases,
                linear=_rounded(first * scale),
                quadratic=_rounded(second * scale),
            ),
            np.append(second, first / 2**10),  # the linear terms may be this much wider
            np.column_stack(exact),
        )

    def rbf(self) -> Svm:
        """Keep the centres that best rebuild the full machines, and train on those."""
        task, duals = self.task, self._duals(kernel="rbf")
        support = self.operands[np.concatenate([rows for rows, *_ in duals])]
        count = min(task.support_vectors, len(np.unique(support, axis=0)))
        sample, word = self._sample(_MOST_KERNEL_EXAMPLES), self.common["operands"].word
        vectors = centres_for(self.operands, task.y, sample, word, count, task.seed, task.sources)
        if len(vectors) > count:
            probes = self.operands[self._sample(_MOST_KERNEL_EXAMPLES // 5)]
            full = [
                self._bare_rbf(self.operands[rows]).similarities(probes) @ alphas
                for rows, alphas, _ in duals
            ]
            columns = self._bare_rbf(vectors).similarities(probes)
            vectors = vectors[most_useful(columns, np.transpose(full), count)]
        bare = self._bare_rbf(vectors)
        basis = whitening(bare.similarities(vectors) / _KERNEL_PEAK) / _KERNEL_PEAK
        similarities = bare.similarities(self.operands)
        planes, biases = self._hyperplanes(similarities @ basis)
        weights = planes @ basis.T
        return self._quantised(
            lambda scale: bare.replace(weights=_rounded(weights * scale)),
            weights,
            similarities @ weights.T + biases,
        )

    def _bare_rbf(self, vectors: Integers) -> RbfSvm:
        """With its kernel table, which ends where it would round to zero, but no weights."""
        decay = self.gamma / self.unit**2
        reach = np.log(2 * _KERNEL_PEAK) / decay
        shift = max(0, int(np.ceil(np.log2(reach / _KERNEL_ENTRIES))))
        middles = (np.arange(np.ceil(reach / 2**shift)) + 0.5) * 2**shift - 0.5
        return RbfSvm(
            **self.common,
            biases=self._no_biases,
            vectors=vectors.tolist(),
            distance_shift=shift,
            kernel=_rounded(_KERNEL_PEAK * np.exp(-decay * middles)),
            weights=((0,) * len(vectors),) * len(self.targets),
        )

    @property
    def _no_biases(self) -> tuple[int, ...]:
        return (0,) * len(self.targets)

    def _sample(self, most: int) -> Integers:
        """About `most` examples, and some of every class."""
        rng, y = np.random.default_rng(self.task.seed), self.task.y
        members = [rng.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
        return np.sort(np.concatenate([rows[: -(-len(rows) * most // len(y))] for rows in members]))

    def _duals(self, **kernel: Any) -> list[tuple[Integers, Floats, float]]:
        """For each machine: its support vectors' rows, their signed weights, and the bias."""
        sample, duals = self._sample(_MOST_KERNEL_EXAMPLES), []
        for target in self.targets:
            untrained = SVC(C=self.penalty, gamma=self.gamma, **kernel)
            machine, rows = self._solved(untrained, self.z, target, sample)
            duals.append((rows[machine.support_], machine.dual_coef_[0], machine.intercept_[0]))
        return duals

    def _hyperplanes(self, z: Floats) -> tuple[Floats, Floats]:
        centre = z.mean(axis=0)  # liblinear penalises the bias too, so keep that small
        untrained, every = LinearSVC(C=self.penalty, dual=False), np.arange(len(z))
        machines = [self._solved(untrained, z - centre, t, every)[0] for t in self.targets]
        weights = np.vstack([machine.coef_ for machine in machines])
        return weights, np.hstack([machine.intercept_ for machine in machines]) - weights @ centre

    def _solved(
        self, untrained: Any, z: Floats, target: Any, rows: Integers
    ) -> tuple[Any, Integers]:
        """A trained machine, and the rows that it learnt from: after Ctrl-C, only a few."""

        def fit(machine: Any, rows: Integers) -> Any:
            return machine.fit(z[rows], target[rows], sample_weight=self.importance[rows])

        if _completes(partial(fit, machine := clone(untrained), rows)):
            return machine, rows
        few = self._sample(_HURRIED_EXAMPLES)
        return fit(clone(untrained), few), few

    def _quantised(self, scaled: Callable[[float], Svm], weights: Floats, exact: Floats) -> Svm:
        """The fewest bits a weight that keep the scores near the boundary as they were."""
        rows = self._sample(_MOST_KERNEL_EXAMPLES)
        operands, exact = self.operands[rows], exact[rows]
        near = np.abs(exact) <= np.maximum(2, np.abs(exact).min(axis=0))
        for bits in _WEIGHT_BITS:
            scale = (2 ** (bits - 1) - 1) / max(float(np.abs(weights).max()), 1e-9)
            stage = scaled(scale)
            errors = exact - stage.sums(operands) / scale
            biases = np.rint(errors.mean(axis=0, where=near) * scale)
            if np.mean((errors - biases / scale) ** 2, where=near) <= _TOLERANCE**2:
                break
        return stage.replace(biases=_rounded(biases))


def _rounded(values: Floats) -> Any:
    return np.rint(values).astype(np.int64).tolist()
