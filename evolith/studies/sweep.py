"""A user's own experiment: `fit` over a grid of options, on their data, from a TOML file."""

import tomllib
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from evolith.data.dataset import Dataset
from evolith.data.inputs import TableFile, training_data
from evolith.data.numerals import DecimalMark
from evolith.data.split import Split, folds_of, hold_out
from evolith.errors import BudgetError, InputError
from evolith.families.settings import MAX_FOLDS, Settings
from evolith.flows import energy
from evolith.hw.verilog import emit
from evolith.model.frozen import Frozen
from evolith.search.choice import Choice, families_asked
from evolith.search.fit import prepared
from evolith.search.folds import fit_fold, summary
from evolith.studies.experiment import Experiment
from evolith.studies.folder import Row
from evolith.studies.inputs import Count, Listed, Seeded, Several
from evolith.tools.files import read_bytes

FoldCount = Annotated[int, Field(ge=2, le=MAX_FOLDS)] | Literal["subjects"]
_NOT_OPTIONS = {
    "seed": "set it at the top of the file",
    "folds": "set it at the top of the file",
    "jobs": "pass --jobs",
    "liberty": "workers share no files, so a sweep uses the default library",
    "table": "workers share no files, so a sweep uses the default energy table",
}


class SweepData(Frozen):
    """As the options of `evolith fit` that say how to read a table."""

    path: Path = Field(exclude=True)  # the data's digest identifies it, wherever it lies
    label: str | None = None
    group: str | None = None
    ignore: Listed[str] = ()
    keep: Listed[str] = ()
    header: bool | None = None
    decimal: DecimalMark | None = None
    categorical: Listed[str] = ()
    fill_missing: bool = False


class SweepSize(Seeded):
    data: SweepData
    repeats: Count = 5  # runs of each combination, each with its own seed; by default, the folds
    folds: FoldCount | None = Field(default=None, exclude_if=lambda folds: folds is None)
    gates: bool = False  # whether to count them, by synthesis
    fit: dict[str, Any] = Field(default_factory=dict)
    sweep: dict[str, Several[Any]] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in (*self.fit, *self.sweep):
            if name in _NOT_OPTIONS:
                raise ValueError(f"{name}: {_NOT_OPTIONS[name]}")
            if name == "holdout" and self.folds:
                raise ValueError("holdout: with `folds`, the folds are what is held out")
            if name in self.fit and name in self.sweep:
                raise ValueError(f"{name} is under both [fit] and [sweep]")
        return self


def read(path: Path, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The file's settings, changed. Its data lies relative to it; other data is read alike."""
    try:
        settings = tomllib.loads(read_bytes(path, limit_mb=1).decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not TOML in UTF-8 ({error})") from error
    source = settings.get("data")
    source = source if isinstance(source, dict) else {"path": source}
    if not isinstance(source.get("path"), str):
        raise InputError(f'{path}: it names no data; add a line such as data = "table.csv"')
    table = changes.get("data", path.parent / source["path"])
    return {**settings, **changes, "data": source | {"path": table}}


def datasets(size: SweepSize) -> dict[str, Dataset]:
    data, _ = training_data(TableFile(**dict(size.data)))
    for values in product(*size.sweep.values()):  # refuse a bad option now, not hours from now
        options = size.fit | dict(zip(size.sweep, values, strict=True))
        _check_options(options, data)
        _splits(size, data, options.get("holdout"))
    return {size.data.path.name: data}


def _check_options(options: dict[str, Any], data: Dataset) -> None:
    model, features = families_asked(options, recording=data.x.ndim == 3)
    known = {*model.declared(), *(features.declared() if features else ())} - _NOT_OPTIONS.keys()
    if unknown := [name for name in options if name not in {"model", "features", *known}]:
        if unknown[0] in SweepData.model_fields:
            raise InputError(f"{unknown[0]}: put it under [data], beside the table's path")
        listed = ", ".join(sorted(known))
        raise InputError(f"the model {model.name} has no option {unknown[0]!r}; it has {listed}")
    if not Choice.asked(options, recording=data.x.ndim == 3).model.holdout:
        raise InputError("holdout: a sweep needs a held-out part to score on")


def points(size: SweepSize, data: str) -> Iterator[Row]:
    for *values, repeat in product(*size.sweep.values(), range(size.repeats)):
        yield {**dict(zip(size.sweep, values, strict=True)), "seed": size.seed + repeat}


def run(size: SweepSize, data: Dataset, point: Row) -> list[Row]:
    """The folds are dealt out to a combination's `repeats` runs, so a run may have none or many."""
    options = size.fit | {name: point[name] for name in (*size.sweep, "seed")}
    choice, data = prepared(data, options)
    splits = _splits(size, data, options.get("holdout"))
    return [
        {"fold": number + 1, "groups": ", ".join(data.subjects(splits[number].test))}
        | _row(size, choice, data, splits[number])
        for number in range(point["seed"] - size.seed, len(splits), size.repeats)
    ]


def _splits(size: SweepSize, data: Dataset, holdout: float | None) -> list[Split]:
    """Folds, the same for every combination; or drawn parts, for a `holdout` or one repeat."""
    if size.folds:
        return folds_of(data, size.folds, size.seed)
    if holdout is None and size.repeats > 1:
        subjects = data.subject_count if data.subject_count > 1 else size.repeats
        return folds_of(data, min(size.repeats, subjects), size.seed)
    share = holdout or Settings().holdout
    drawn = (hold_out(data, share, size.seed + turn, turn) for turn in range(size.repeats))
    return list({split.test.tobytes(): split for split in drawn}.values())


def _row(size: SweepSize, choice: Choice, data: Dataset, split: Split) -> Row:
    try:
        design, score = fit_fold(choice, data, split)
    except BudgetError as error:  # a budget that cannot be met is a result too
        return {"failure": str(error)}
    row = {"measure": score.measure, **summary(score)}
    return row | (energy.size(emit(design))._asdict() if size.gates else {})


EXPERIMENT = Experiment(
    name="sweep",
    size=SweepSize,
    quick={"repeats": 1, "folds": None},
    datasets=datasets,
    points=points,
    run=run,
)
