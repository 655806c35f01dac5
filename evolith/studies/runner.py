"""Running an experiment as many independent runs, each stored as it ends."""

import hashlib
import importlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol, Self, cast

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from evolith.data.dataset import Dataset
from evolith.errors import InputError
from evolith.model.frozen import Frozen, first_problem
from evolith.studies import sweep
from evolith.studies.folder import Results, Row, claimed
from evolith.tools import interrupt, parallel, progress
from evolith.tools.files import AnyPath

NAMES = ("fur-grid", "fur-resize", "eacb", "cgp-front", "gp-ecg", "gp-eeg")


class Experiment(Protocol):
    """A module. The defaults of its `Size` are the paper's, and `QUICK` replaces some."""

    @property
    def Size(self) -> type[Frozen]: ...  # noqa: N802

    @property
    def QUICK(self) -> Mapping[str, Any]: ...  # noqa: N802

    def datasets(self, size: Any) -> dict[str, Dataset]: ...

    def points(self, size: Any, data: str) -> Iterator[Row]:
        """The runs on one data set. A point's fields are the first columns of its rows."""

    def run(self, size: Any, data: Dataset, point: Row) -> list[Row]:
        """It may depend on nothing else, since it may run on any machine."""


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    size: Any
    data: dict[str, str]  # each set's shape, in words
    results: Results
    resumed: int  # runs that were already stored


@dataclass(frozen=True)
class StudyRequest:
    name: str
    experiment: Experiment
    size: Frozen
    data: dict[str, Dataset]

    @classmethod
    def of(cls, name: str, *, quick: bool, settings: Mapping[str, Any]) -> Self:
        is_sweep = name.lower().endswith(".toml")
        experiment: Experiment = sweep if is_sweep else _look_up(name)
        given = {**(experiment.QUICK if quick else {}), **settings}
        size = _size(experiment, sweep.read(Path(name), given) if is_sweep else given)
        return cls("sweep" if is_sweep else name, experiment, size, experiment.datasets(size))

    def tasks(self) -> Iterator[tuple[Dataset, Row]]:
        for key, dataset in self.data.items():
            for point in self.experiment.points(self.size, key):
                yield dataset, {"data": key, **point}

    def identity(self) -> dict[str, Any]:
        """All that the results depend on."""
        return {
            "study": self.name,
            "evolith": version("evolith"),
            **self.size.model_dump(mode="json"),
            "digests": {key: _digest(dataset) for key, dataset in self.data.items()},
        }


def study(
    name: AnyPath, folder: AnyPath, *, quick: bool = False, jobs: int = 1, **settings: Any
) -> Study:
    """Run, or go on with, a paper's experiment or the sweep in a TOML file.

    `settings` replace fields of the experiment's `Size`.
    """
    return carry_out(StudyRequest.of(str(name), quick=quick, settings=settings), Path(folder), jobs)


def carry_out(plan: StudyRequest, folder: Path, jobs: int) -> Study:
    results = Results(folder, sum(1 for _ in plan.tasks()))
    with claimed(folder, plan.identity()):
        stored = sum(results.stored(number) is not None for number in range(results.runs))
        if stored:
            progress.announce(f"{stored:,} of {results.runs:,} runs are stored already.")
        waiting = (each for each in enumerate(plan.tasks()) if results.stored(each[0]) is None)
        work = partial(_run, plan.experiment.run, plan.size)
        with progress.task(f"Running {plan.name}", results.runs) as advance:
            advance(stored)
            for number, rows in parallel.as_finished(work, waiting, jobs=jobs):
                results.store(number, rows)
                advance(1)
        results.write_csv()
    shapes = {key: " × ".join(f"{n:,}" for n in each.x.shape) for key, each in plan.data.items()}
    return Study(name=plan.name, size=plan.size, data=shapes, results=results, resumed=stored)


def _look_up(name: str) -> Experiment:
    if name not in NAMES:
        raise InputError(f"there is no study {name!r}; name a .toml file or {', '.join(NAMES)}")
    return cast(Experiment, importlib.import_module(f"{__package__}.{name.replace('-', '_')}"))


def _size(experiment: Experiment, given: Mapping[str, Any]) -> Frozen:
    known = experiment.Size.model_fields
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"there is no setting {unknown[0]!r}; there are {', '.join(known)}")
    try:
        return experiment.Size(**given)
    except ValidationError as error:
        raise InputError(f"the setting {first_problem(error)}") from error


def _run(run: Any, size: Frozen, task: tuple[Dataset, Row]) -> list[Row]:
    data, point = task
    # The order of a sum would depend on the number of threads, and half a run is of no use.
    with threadpool_limits(1), interrupt.immediate():
        return [point | row for row in run(size, data, point)]


def _digest(data: Dataset) -> str:
    """Unlike a fingerprint, it depends on the order and the groups, as splits do."""
    digest = hashlib.sha256()
    for field in fields(data):
        value = getattr(data, field.name)
        if isinstance(value, np.ndarray):
            digest.update(np.ascontiguousarray(value).view(np.uint8).data)
        elif field.name != "source":
            digest.update(repr(value).encode())
    return digest.hexdigest()
