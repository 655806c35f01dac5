"""What a family is given to train on, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, numbered_columns
from evolith.data.decisions import CodedRuns
from evolith.data.objective import Measure, Objective
from evolith.data.runs import runs_of
from evolith.data.split import Split, validation_splits
from evolith.errors import InputError
from evolith.evo.ranges import WIDER_BITS, ordinary_windows, table_scaling
from evolith.evo.sources import sources_of
from evolith.families.settings import Settings
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.model.operating_point import OperatingPoint
from evolith.model.port import Integers, Port, Word
from evolith.model.scaling import Column, Scaling, are_codes, typical_range
from evolith.model.stage import Classifier, Stage
from evolith.model.stages.events import EventClassifier
from evolith.model.training import Confirmation, Learning

_FEW_ROWS, _FEW_COLUMNS = 1000, 64
_FEW_CLASSES, _MANY_CLASSES = 4, 20


@dataclass(frozen=True)
class Inputs:
    """All that comes before a classifier: the scaling, and any feature stages."""

    scaling: Scaling
    stages: tuple[Stage, ...] = ()

    @property
    def gives(self) -> Port:
        return self.stages[-1].gives if self.stages else self.scaling.gives

    @property
    def word(self) -> Word:
        """A word that holds any of the classifier's inputs."""
        words = self.gives.words
        return Word.holding(min(word.low for word in words), max(word.high for word in words))

    def run(self, data: Dataset) -> Integers:
        """What the classifier is given for each example."""
        if any(stage.kept() for stage in self.stages):
            return CodedRuns.of(self.scaling, data).through(self.stages)
        codes = self.scaling.codes(data.x)
        for stage in self.stages:
            codes = stage.run(codes)
        return codes

    def training_sets(self, examples: "Examples") -> "list[Examples]":
        """One for each classifier that these features need."""
        return [replace(examples, features=self)]

    def joined(self, classifiers: "list[Trained]") -> "Trained":
        """The whole, from what was trained on each of those."""
        return classifiers[0]


@dataclass(frozen=True, kw_only=True)
class Examples:
    """The training part. `y` and `positive` are class indices."""

    data: Dataset
    y: Integers
    classes: int
    positive: int
    objective: Objective = None
    among: NDArray[np.bool_] | None = None  # which of the examples given these are
    features: Inputs | None = None  # what `--features` trained
    is_trial: bool = False  # the design only ranks a candidate in a race, so a rough one will do

    def subset(self, rows: Integers) -> "Examples":
        among = self.among
        if among is not None:
            among = np.isin(np.arange(len(among)), np.flatnonzero(among)[rows])
        return replace(self, data=self.data.subset(rows), y=self.y[rows], among=among)

    @property
    def are_vectors(self) -> bool:
        return bool(self.features) or self.data.x.ndim == 2

    @property
    def are_few(self) -> bool:
        """A table on which a usual search takes a few seconds."""
        x = self.data.x
        is_small = x.ndim == 2 and len(x) <= _FEW_ROWS and x.shape[1] <= _FEW_COLUMNS
        return is_small and self.classes <= _FEW_CLASSES

    @property
    def has_many_classes(self) -> bool:
        """A search's time grows with their square, so then a race must be smaller."""
        return self.classes >= _MANY_CLASSES

    @property
    def are_beats(self) -> bool:
        """Whether each window was cut around an annotated event."""
        return not self.are_vectors and self.data.beat_at is not None

    @property
    def are_continuous(self) -> bool:
        """Whether the windows slide over runs that hold several of them."""
        data = self.data
        return (
            data.x.ndim == 3
            and data.beat_at is None
            and 2 * len(runs_of(data).samples) <= len(data)
        )

    def tuning_splits(self, count: int, seed: int) -> list[Split]:
        """On which a family chooses its own settings."""
        return validation_splits(self.data, 1 if self.is_trial else count, seed)

    def merit(self, validation: float, split: str, rows: Integers | slice = slice(None)) -> "Merit":
        """For a score in `measure`, on the examples `rows`."""
        own, y = self.measure, self.y[rows]
        return Merit(validation, 0.0, own.name, own.trivial(y), own.chance(y), split)

    @property
    def scores(self) -> int:
        """How many a classifier has to compute: of two classes, one can stay at zero."""
        return 1 if self.classes == 2 else self.classes

    @property
    def measure(self) -> Measure:
        return Measure.of(self.y, self.classes, self.objective)

    @cached_property
    def sources(self) -> Integers:
        """Examples with the same number are one person's."""
        data = self.data
        return sources_of(data.x, None if data.groups is None else data.subject_indices())

    def without_artefacts(self) -> "Examples":
        """The windows that ranges and shifts follow. The others saturate."""
        if self.data.x.ndim == 2 or (kept := ordinary_windows(self.data.x, self.y)).all():
            return self
        return self.subset(np.flatnonzero(kept))

    def scaled(self, *words: Word, whole_range: bool = False) -> Inputs:
        """In the first word, unless a table needs one of the others."""
        x, names = self.data.x, self.data.columns
        if x.ndim == 2 and not whole_range:
            weights = np.take(self.measure.weights, self.y)
            return Inputs(table_scaling(x, names, self.y, weights, words, self.sources))
        if whole_range:
            axes = (0, *range(2, x.ndim))
            span = np.nanmin(x, axes).astype(float), np.nanmax(x, axes).astype(float)
        else:
            bulk = self.without_artefacts()
            span = typical_range(bulk.data.x, bulk.y)
        return Inputs(Scaling.spanning(x, names, words[0], *span, self.sources))

    def with_features(self, x: Integers, word: Word) -> "Examples":
        """The same examples, if their features were `x`."""
        names = numbered_columns(x.shape[1])
        scaling = Scaling(columns=tuple(Column(name=name) for name in names), word=word)
        table = replace(self.data, x=x.astype(np.float64), columns=names, units=())
        return replace(self, data=table, features=Inputs(scaling))

    def narrow_word(self, settings: Settings) -> Word | None:
        """Small whole numbers get no wider a word than they need: unused bits would cost gates."""
        x, word = self.data.x, Word(bits=settings.input_bits)
        if x.ndim != 2 or "input_bits" in settings.given:
            return None
        return Word.holding(0, int(x.max())) if are_codes(x, word) else None

    def compared(self, settings: Settings) -> Inputs:
        """Vectors to compare with constants: in the width asked for, or else in any needed."""
        wider = () if "input_bits" in settings.given else WIDER_BITS
        words = (Word(bits=bits) for bits in (settings.input_bits, *wider))
        return self.vectors(*words, whole_range=settings.paper)

    def vectors(self, *words: Word, whole_range: bool = False) -> Inputs:
        """For a classifier that takes a vector: the features, or else the scaled columns."""
        if self.features:
            return self.features
        if self.data.x.ndim != 2:
            raise InputError(f"{self.data.source}: on recordings this model needs --features")
        return self.scaled(*words, whole_range=whole_range)


class Merit(NamedTuple):
    """How good a candidate is; higher is better. The training figure only breaks ties."""

    validation: float
    training: float
    measure: str
    trivial: float  # the validation score of a circuit that ignores its inputs
    chance: float  # one that luck alone rarely passes
    split: str  # how the validation part was set aside


@dataclass(frozen=True, kw_only=True)
class Trained:
    """With `alternatives`, the fit makes a Pareto front of this and them, and picks from it.

    Each of them then needs a `merit`, in the same measure on the same validation part.
    """

    scaling: Scaling
    stages: tuple[Stage, ...]
    form: Form  # unless the user chose one
    learning: Learning
    merit: Merit | None = None
    alternatives: tuple["Trained", ...] = ()
    is_favourite: bool = False  # the pick, unless another is as good and costs no more
    # A search that validates itself ranks its own designs: the lowest that fits is its pick.
    rank: int | None = None
    validation_scores: Integers | None = None  # examples × classes, each by a search without it
    # Of a race's finalist: trains its kind again, without the race.
    repeat: "Callable[[Examples], Trained] | None" = None
    operating_point: OperatingPoint | None = None

    def design(self) -> Design:
        return unlabelled(self.scaling, self.stages).in_form(self.form)

    @staticmethod
    def among(candidates: "Sequence[Trained]") -> "Trained":
        """The best of the candidates, with the others as its alternatives."""
        best, *others = sorted(candidates, key=lambda each: each.merit or (), reverse=True)
        return replace(best, alternatives=tuple(others))


@dataclass(frozen=True, eq=False)
class Finalist:
    """A finished design that a fit may pick."""

    design: Design
    merit: Merit | None
    is_favourite: bool
    energy_pj: float = 0.0  # by the energy table unless `synthesized`
    synthesized: bool = False
    buffer_pj: float = 0.0
    rank: int | None = None

    @property
    def total_pj(self) -> float:
        return self.energy_pj + self.buffer_pj

    @property
    def confirmed(self) -> Confirmation | None:
        return self.design.training.confirmed if self.design.training else None


def unlabelled(scaling: Scaling, stages: tuple[Stage, ...]) -> Design:
    """A design to measure during a search, with its classes' indices for labels."""
    classes = cast(Classifier, stages[-1]).classes - isinstance(stages[-1], EventClassifier)
    labels = tuple(map(str, range(classes)))
    return Design(labels=labels, positive=labels[0], scaling=scaling, stages=stages)
