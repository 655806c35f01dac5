"""What an experiment declares, so that the runner can carry it out as independent runs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from evolith.data.dataset import Dataset
from evolith.studies.folder import Row
from evolith.studies.inputs import Seeded

Size = TypeVar("Size", bound=Seeded)


@dataclass(frozen=True, kw_only=True)
class Experiment(Generic[Size]):
    """`size` holds the settings. Its defaults are the paper's, and `quick` replaces some.

    `points` lists the runs on one of the `datasets`; a point's fields are the first columns of
    its rows. `run` may depend on nothing but its arguments, since it may run on any machine.

    A stored folder numbers its runs in the order of `points`, and records the dump of `size`. So
    that it still opens, keep that order, and leave a new setting out of the dump while it is unset.
    """

    name: str
    size: type[Size]
    quick: Mapping[str, Any]
    datasets: Callable[[Size], dict[str, Dataset]]
    points: Callable[[Size, str], Iterator[Row]]
    run: Callable[[Size, Dataset, Row], list[Row]]
