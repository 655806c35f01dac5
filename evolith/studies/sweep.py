"""A user's own experiment: `fit` over a grid of options, on their data, from a TOML file."""

import tomllib
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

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
from evolith.studies.experiment import Count, Experiment, Listed, Several
from evolith.studies.folder import Row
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


class Sweep(Experiment):
    name = "sweep"
    quick: ClassVar = {"repeats": 1, "folds": None}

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

    def datasets(self) -> dict[str, Dataset]:
        data, _ = training_data(TableFile(**dict(self.data)))
        for values in product(*self.sweep.values()):  # refuse a bad option now, not hours from now
            options = self.fit | dict(zip(self.sweep, values, strict=True))
            _check_options(options, data)
            self._splits(data, options.get("holdout"))
        return {self.data.path.name: data}

    def points(self) -> Iterator[Row]:
        for *values, repeat in product(*self.sweep.values(), range(self.repeats)):
            yield {**dict(zip(self.sweep, values, strict=True)), "seed": self.seed + repeat}

    def run(self, data: Dataset, point: Row) -> list[Row]:
        """The folds are dealt to a combination's `repeats` runs, so a run may have none or many."""
        options = self.fit | {name: point[name] for name in (*self.sweep, "seed")}
        choice, data = prepared(data, options)
        splits = self._splits(data, options.get("holdout"))
        return [
            {"fold": number + 1, "groups": ", ".join(data.subjects(splits[number].test))}
            | self._row(choice, data, splits[number])
            for number in range(point["seed"] - self.seed, len(splits), self.repeats)
        ]

    def _splits(self, data: Dataset, holdout: float | None) -> list[Split]:
        """Folds, the same for every combination; or drawn parts, for a `holdout` or one repeat."""
        if self.folds:
            return folds_of(data, self.folds, self.seed)
        if holdout is None and self.repeats > 1:
            subjects = data.subject_count if data.subject_count > 1 else self.repeats
            return folds_of(data, min(self.repeats, subjects), self.seed)
        share = holdout or Settings().holdout
        drawn = (hold_out(data, share, self.seed + turn, turn) for turn in range(self.repeats))
        return list({split.test.tobytes(): split for split in drawn}.values())

    def _row(self, choice: Choice, data: Dataset, split: Split) -> Row:
        try:
            design, score = fit_fold(choice, data, split)
        except BudgetError as error:  # a budget that cannot be met is a result too
            return {"failure": str(error)}
        row = {"measure": score.measure, **summary(score)}
        return row | (energy.size(emit(design))._asdict() if self.gates else {})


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
