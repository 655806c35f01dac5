"""GP features for arrhythmia, record by record: Fig. 11 and Table 5 of the GP paper."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Dataset
from evolith.data.split import Split
from evolith.data.timeline import Timeline
from evolith.errors import InputError
from evolith.model.port import Integers
from evolith.studies import genes, gp_cycles
from evolith.studies.experiment import Experiment
from evolith.studies.folder import Row
from evolith.studies.genes import SHAPES, Primitives, fitted, scored
from evolith.studies.inputs import Listed
from evolith.studies.signals import mitbih

_POSITIVE, _FEWEST_BEATS = "abnormal", 5


class GpEcgSize(gp_cycles.CycleGrid):
    records: Listed[str] = ()  # none stands for all that have both classes in both halves
    primitives: Primitives = "mul"


def datasets(size: GpEcgSize) -> dict[str, Dataset]:
    usable = {name: beats for name, beats in mitbih(size.records).items() if _has_both(beats)}
    if lacking := [name for name in size.records if name not in usable]:
        raise InputError(f"record {lacking[0]} lacks {_FEWEST_BEATS} beats of a class in one half")
    return usable


def _halves(beats: Dataset) -> Split:
    later = np.arange(len(beats)) >= len(beats) // 2
    return Split(
        np.flatnonzero(Timeline.of(beats).clear_of(later)), np.flatnonzero(later), "halves"
    )


def _has_both(beats: Dataset) -> bool:
    is_positive, (first, second, _) = beats.required_labels() == _POSITIVE, _halves(beats)
    counts = [np.bincount(is_positive[half], minlength=2) for half in (first, second)]
    return bool(np.min(counts) >= _FEWEST_BEATS)


def points(size: GpEcgSize, data: str) -> Iterator[Row]:
    yield from genes.points(size, data)
    yield from gp_cycles.points(size)


def run(size: GpEcgSize, data: Dataset, point: Row) -> list[Row]:
    """Train on the first half of the record, and test on the second."""
    train, test = map(data.subset, _halves(data)[:2])
    if point["experiment"] == gp_cycles.CYCLES:
        return [gp_cycles.run(size, train, test, point, kernel="poly", positive=_POSITIVE)]
    found = fitted(size, train, test, point, reference="dwt-pca", kernel="poly", positive=_POSITIVE)
    is_positive = test.required_labels() == _POSITIVE
    detected = int(np.sum(found.alarms["baseline"] & is_positive))
    is_timed = size.cycles and (point["experiment"], point["repeat"]) == (SHAPES, 0)
    rows = []
    for name, margins in found.margins.items():
        # The baseline's threshold moves too, or only the others would gain from the test labels.
        alarms = matched(margins, is_positive, detected)
        rows.append(
            {
                "classifier": name,
                **scored(found.design, test, found.alarms[name]),
                **found.features,
                **(gp_cycles.measured(found.design, test) if is_timed and name == "aware" else {}),
                "sensitivity": float(alarms[is_positive].mean()),
                "specificity": float(1 - alarms[~is_positive].mean()),
                "accuracy": float(np.mean(alarms == is_positive)),
                "unmatched_accuracy": float(np.mean(found.alarms[name] == is_positive)),
            }
        )
    return rows


def matched(margins: Integers, is_positive: NDArray[np.bool_], detected: int) -> NDArray[np.bool_]:
    """The alarms at the highest threshold that finds at least `detected` positives."""
    if not detected:
        return np.zeros(len(margins), bool)
    alarms: NDArray[np.bool_] = margins >= np.sort(margins[is_positive])[-detected]
    return alarms


EXPERIMENT = Experiment(
    name="gp-ecg",
    size=GpEcgSize,
    quick={
        "records": ("106", "200", "213"),
        "sets": ("mul", "sqrt+log"),
        "set_genes": 5,
        "set_depth": 3,
        "genes": (1, 10),
        "depths": 2,
        "repeats": 1,
        "population": 30,
        "generations": 10,
    },
    datasets=datasets,
    points=points,
    run=run,
)
