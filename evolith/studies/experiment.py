"""What an experiment declares, so that the runner can carry it out as independent runs."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from evolith.data.dataset import Dataset
from evolith.model.frozen import Frozen
from evolith.studies.folder import Row

Item = TypeVar("Item")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: tuple[Item, ...]) -> tuple[Item, ...]:
    if len(set(map(repr, values))) < len(values):
        raise ValueError("it lists a value twice")
    return values


Count = Annotated[int, Field(ge=1)]
Listed = Annotated[tuple[Item, ...], BeforeValidator(_listed), AfterValidator(_distinct)]
Several = Annotated[Listed[Item], Field(min_length=1)]


class Experiment(Frozen):
    """Its fields are the settings. Their defaults are the paper's, and `quick` replaces some.

    A stored folder numbers its runs in the order of `points`, and records the dump of the fields.
    So that it still opens, keep that order, and leave a new setting out of the dump while unset.
    """

    name: ClassVar[str]
    quick: ClassVar[Mapping[str, Any]]

    seed: int = Field(default=0, ge=0, lt=2**31)

    @abstractmethod
    def datasets(self) -> dict[str, Dataset]: ...

    @abstractmethod
    def points(self) -> Iterator[Row]:
        """The runs on each of the `datasets`. A point's fields are its rows' first columns."""

    @abstractmethod
    def run(self, data: Dataset, point: Row) -> list[Row]:
        """It may depend on nothing but the settings and these, since it may run on any machine."""

    def seed_for(self, *place: int) -> int:
        return int(np.random.SeedSequence([self.seed, *place]).generate_state(1)[0] >> 1)
