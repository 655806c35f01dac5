"""The contract between a stage and everything that consumes designs."""

import importlib
import pkgutil
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, Self

import numpy as np

import evolith.model
from evolith.model.frozen import Frozen
from evolith.model.port import Integers, Port, Word
from evolith.model.scaling import Column

Form = Literal["fixed", "programmable"]


class Register(NamedTuple):
    """A configuration register of the programmable form, and its value after reset."""

    name: str
    bits: int
    value: int


class Stage(Frozen):
    """One step of a design. `run` defines its behaviour; every other form must equal it."""

    kind: str

    @property
    @abstractmethod
    def takes(self) -> Port: ...

    @property
    @abstractmethod
    def gives(self) -> Port: ...

    @abstractmethod
    def run(self, x: Integers) -> Integers: ...

    @abstractmethod
    def summary(self) -> str:
        """What this stage is, in a few words."""

    def explain(self, inputs: Sequence[Column], labels: Sequence[str]) -> list[str]:
        """What this stage computes, a line at a time, in the user's names and units."""
        return []

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """Inputs at which a slightly wrong circuit would show, built from `typical` ones."""
        return typical[:0]

    def registers(self) -> list[Register]:
        """The programmable form's configuration, by address. Empty if there is no such form."""
        return []

    def register_layout(self) -> str:
        """What the bits of those registers mean."""
        return ""

    def configured(self, values: Sequence[int]) -> Self:
        """The stage that results from writing `values` to the registers. Any bits are valid."""
        return self


class Classifier(Stage):
    """The last stage of a design. It gives the index of the class."""

    @property
    @abstractmethod
    def classes(self) -> int: ...

    @abstractmethod
    def scores(self, x: Integers) -> Integers:
        """Examples × classes. The highest wins, and the lower index wins a tie."""

    @property
    def gives(self) -> Port:
        return Port(words=(Word.holding(0, self.classes - 1),))

    def run(self, x: Integers) -> Integers:
        winners: Integers = self.scores(x).argmax(axis=1)
        return winners[:, None]


def comparison_in_words(column: Column, constant: int, *, greater: bool) -> str:
    """`code > constant`, or its opposite, in the column's own units."""
    boundary = column.boundary_above(constant)
    # Enough digits to tell neighbouring codes apart, however large the offset.
    digits = max(3, 2 + len(str(int(abs(boundary) * column.gain))))
    return f"{column.name} {'≥' if greater else '<'} {boundary:.{digits}g}"


@cache
def stage_kinds() -> dict[str, type[Stage]]:
    """Every stage that this package defines, by its `kind`."""
    kinds = {}
    for module in pkgutil.walk_packages(evolith.model.__path__, "evolith.model."):
        for member in vars(importlib.import_module(module.name)).values():
            if isinstance(member, type) and issubclass(member, Stage):
                field = member.model_fields["kind"]
                if not field.is_required():
                    kinds[field.default] = member
    return kinds


def parse_stage(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kind = str(value.get("kind"))
    if kind not in stage_kinds():
        raise ValueError(f"unknown kind of stage {kind!r}; a newer evolith may know it")
    return stage_kinds()[kind].model_validate(value)
