"""Which examples a fit held out, as its design records it."""

import numpy as np

from evolith.data.dataset import Dataset, Indices
from evolith.data.split import Split, named
from evolith.model.design import Design


def training_split(design: Design, data: Dataset) -> Split | None:
    """How the fit split `data`, or None if it is not the data that the design was fitted on."""
    training = design.training
    if not training or len(data) != training.examples or data.fingerprint() != training.fingerprint:
        return None
    held, gap = _unpacked(data, training.held_out), _unpacked(data, training.gap)
    trained = np.setdiff1d(np.arange(len(data)), np.union1d(held, gap))
    return named(Split(trained, held, training.split), data)


def packed(data: Dataset, rows: Indices) -> str:
    return np.packbits(np.isin(data.canonical_order(), rows)).tobytes().hex() if len(rows) else ""


def _unpacked(data: Dataset, bits: str) -> Indices:
    marks = np.frombuffer(bytes.fromhex(bits).ljust(len(data), b"\0"), np.uint8)
    return np.sort(data.canonical_order()[np.unpackbits(marks, count=len(data)) == 1])
