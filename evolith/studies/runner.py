"""Running an experiment as many independent runs, each stored as it ends."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from evolith.data.dataset import Dataset
from evolith.errors import InputError
from evolith.model.frozen import first_problem
from evolith.studies import sweep
from evolith.studies.cgp_front import CgpFront
from evolith.studies.eacb import Eacb
from evolith.studies.experiment import Experiment
from evolith.studies.folder import Results, Row, claimed
from evolith.studies.fur_grid import FurGrid
from evolith.studies.fur_resize import FurResize
from evolith.studies.gp_ecg import GpEcg
from evolith.studies.gp_eeg import GpEeg
from evolith.tools import interrupt, parallel, progress
from evolith.tools.files import AnyPath

_PUBLISHED: tuple[type[Experiment], ...] = FurGrid, FurResize, Eacb, CgpFront, GpEcg, GpEeg
EXPERIMENTS = {kind.name: kind for kind in _PUBLISHED}
# Stored folders hold a digest of just these fields of a `Dataset`, in this order.
_DIGESTED = (
    *("x", "labels", "columns", "groups", "allows_missing", "recordings", "times_s", "events"),
    *("rate_hz", "hop", "beat_at", "resampled_from_hz", "thinned", "units"),
)


@dataclass(frozen=True)
class Study:
    """A finished study."""

    name: str
    size: Any  # the experiment, whose fields are the settings
    data: dict[str, str]  # each set's shape, in words
    results: Results
    resumed: int  # runs that were already stored
    made_by: str  # the version of evolith that did the runs


@dataclass(frozen=True)
class StudyRequest:
    """An experiment at one size, with its data: checked, and ready to carry out."""

    experiment: Experiment
    data: dict[str, Dataset]

    @classmethod
    def of(cls, name: str, *, quick: bool, settings: Mapping[str, Any]) -> Self:
        is_sweep = name.lower().endswith(".toml")
        kind = sweep.Sweep if is_sweep else EXPERIMENTS.get(name)
        if kind is None:
            known = ", ".join(EXPERIMENTS)
            raise InputError(f"there is no study {name!r}; name a .toml file or {known}")
        given = {**(kind.quick if quick else {}), **settings}
        experiment = _set_up(kind, sweep.read(Path(name), given) if is_sweep else given)
        return cls(experiment, experiment.datasets())

    def tasks(self) -> Iterator[tuple[Dataset, Row]]:
        for key, dataset in self.data.items():
            for point in self.experiment.points():
                yield dataset, {"data": key, **point}

    def identity(self) -> dict[str, Any]:
        """All that the results depend on."""
        return {
            "study": self.experiment.name,
            "evolith": version("evolith"),
            **self.experiment.model_dump(mode="json"),
            "digests": {key: _digest(dataset) for key, dataset in self.data.items()},
        }


def study(
    name: AnyPath, folder: AnyPath, *, quick: bool = False, jobs: int = 1, **settings: Any
) -> Study:
    """Run, or go on with, a paper's experiment or the sweep in a TOML file.

    `settings` replace fields of the experiment.
    """
    return carry_out(StudyRequest.of(str(name), quick=quick, settings=settings), Path(folder), jobs)


def carry_out(request: StudyRequest, folder: Path, jobs: int) -> Study:
    experiment, results = request.experiment, Results(folder, sum(1 for _ in request.tasks()))
    with claimed(folder, request.identity()) as made_by:
        stored = sum(results.stored(number) is not None for number in range(results.runs))
        if stored < results.runs and made_by != version("evolith"):  # its runs may differ from ours
            raise InputError(
                f"{folder} holds {stored:,} of {results.runs:,} runs, made by evolith {made_by}; "
                f"finish it with that version, not {version('evolith')}, or name another folder"
            )
        if stored:
            progress.announce(f"{stored:,} of {results.runs:,} runs are stored already.")
        waiting = (each for each in enumerate(request.tasks()) if results.stored(each[0]) is None)
        work = partial(_run, experiment)
        with progress.task(f"Running {experiment.name}", results.runs) as advance:
            advance(stored)
            for number, rows in parallel.as_finished(work, waiting, jobs=jobs):
                results.store(number, rows)
                advance(1)
        results.write_csv()
    shapes = {key: " × ".join(f"{n:,}" for n in each.x.shape) for key, each in request.data.items()}
    return Study(experiment.name, experiment, shapes, results, stored, made_by)


def _set_up(kind: type[Experiment], given: Mapping[str, Any]) -> Experiment:
    known = kind.model_fields
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"there is no setting {unknown[0]!r}; there are {', '.join(known)}")
    try:
        return kind(**given)
    except ValidationError as error:
        raise InputError(f"the setting {first_problem(error)}") from error


def _run(experiment: Experiment, task: tuple[Dataset, Row]) -> list[Row]:
    data, point = task
    # The order of a sum would depend on the number of threads, and half a run is of no use.
    with threadpool_limits(1), interrupt.immediate():
        return [point | row for row in experiment.run(data, point)]


def _digest(data: Dataset) -> str:
    """Unlike a fingerprint, it depends on the order and the groups, as splits do."""
    digest = hashlib.sha256()
    for value in (getattr(data, name) for name in _DIGESTED):
        if isinstance(value, np.ndarray):
            digest.update(np.ascontiguousarray(value).view(np.uint8).data)
        else:
            digest.update(repr(value).encode())
    return digest.hexdigest()
