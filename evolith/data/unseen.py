"""Which examples a design's training saw: how a design records that, and what follows for data."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Indices
from evolith.data.split import Split, named
from evolith.data.twins import exact_twins
from evolith.model.design import Design
from evolith.model.training import Learning, Training

Standing = Literal["held-out", "new", "partly seen", "training", "unknown"]


@dataclass(frozen=True)
class Novelty:
    """How new a data set is to a design. Whatever scores or retrains a design asks this.

    The data of the fit is recognised in any order and format, and divides as it did then. Other
    data serves whole, and a few recorded witnesses tell whether training examples are among it.
    `standing` is that of `for_scoring`; in "new" data no training example was noticed.
    """

    data: Dataset
    standing: Standing
    split: Split | None = None  # the fit's, if this is its data
    overlap: float = 0  # if partly seen, about what share of the training examples is here

    @classmethod
    def of(cls, design: Design, data: Dataset) -> Self:
        if not design.training:
            return cls(data, "unknown")
        if split := training_split(design, data):
            return cls(data, "held-out" if len(split.test) else "training", split)
        overlap = data.share_of(design.training.witnesses)
        return cls(data, "partly seen" if overlap else "new", overlap=overlap)

    @property
    def held_out(self) -> Split | None:
        """The fit's split, if it kept any of these examples back."""
        return self.split if self.standing == "held-out" else None

    @property
    def for_scoring(self) -> Dataset:
        return self.data.subset(self.held_out.test) if self.held_out else self.data

    @property
    def for_training(self) -> Dataset:
        """What the fit held out stays held out."""
        return self.data.subset(self.split.train) if self.split else self.data


def training_split(design: Design, data: Dataset) -> Split | None:
    """How the fit split `data`, or None if it is not the data that the design was fitted on."""
    training = design.training
    if not training or len(data) != training.examples or data.fingerprint() != training.fingerprint:
        return None
    held, gap = _unpacked(data, training.held_out), _unpacked(data, training.gap)
    trained = np.setdiff1d(np.arange(len(data)), np.union1d(held, gap))
    return named(Split(trained, held, training.split), data)


def training_record(data: Dataset, split: Split, learning: Learning, seed: int) -> Training:
    """What a design keeps of a training on `split`, so that `Novelty` can tell later."""
    gap = np.setdiff1d(np.arange(len(data)), np.concatenate([split.train, split.test]))
    return Training(
        seed=seed,
        examples=len(data),
        fingerprint=data.fingerprint(),
        witnesses=data.witnesses(split.train),
        split=split.method,
        held_out=_packed(data, split.test),
        gap=_packed(data, gap),
        learning=learning,
    )


def having_seen(design: Design, data: Dataset) -> Design:
    """So that no later score takes the examples of a retraining for new ones."""
    if not (training := design.training):
        return design
    witnesses = dict.fromkeys([*training.witnesses, *data.witnesses(np.arange(len(data)))])
    return design.replace(training=training.replace(witnesses=tuple(witnesses)))


def copies_in(data: Dataset, *, of: Dataset) -> NDArray[np.bool_]:
    """Which examples of `data` repeat one of the other set, by more than chance."""
    return exact_twins(np.concatenate([of.x, data.x]))[len(of) :] < len(of)


def _packed(data: Dataset, rows: Indices) -> str:
    return np.packbits(np.isin(data.canonical_order(), rows)).tobytes().hex() if len(rows) else ""


def _unpacked(data: Dataset, bits: str) -> Indices:
    marks = np.frombuffer(bytes.fromhex(bits).ljust(len(data), b"\0"), np.uint8)
    return np.sort(data.canonical_order()[np.unpackbits(marks, count=len(data)) == 1])
