"""The whole search: detectors, and then a classifier of the events of each line's best."""

from functools import partial

from threadpoolctl import threadpool_limits

from evolith.errors import BudgetError
from evolith.evo.events.classification import FoundClassifier, TermSearch
from evolith.evo.events.detection import FoundDetector, detectors
from evolith.evo.events.prices import EventTariff
from evolith.evo.events.task import EventTask
from evolith.evo.stream.prices import Footprint
from evolith.tools.parallel import parallel_map

_SMALLEST = Footprint(420, 56)  # of use: a detector and one term
_DETECTOR_SHARE = 0.62  # of the budget, at most
_NO_ROOM = "no classifier fits the budget beside the detector"


def search(task: EventTask, jobs: int = 1) -> list[FoundClassifier]:
    """The one to take, and then smaller ones, in case synthesis finds that over the budget."""
    if EventTariff(task, 1).share(_SMALLEST) > 1:
        raise BudgetError(_NO_ROOM)
    found = [line[0] for line in detectors(task, _DETECTOR_SHARE, jobs)]
    work = partial(_classifiers, task)
    fronts = parallel_map(work, found, jobs=jobs, description="Evolving terms of the events")
    if not any(fronts):
        raise BudgetError(_NO_ROOM)
    return max(filter(None, fronts), key=partial(_merit, task))


def _classifiers(task: EventTask, found: FoundDetector) -> list[FoundClassifier]:
    with threadpool_limits(1):
        return TermSearch(task, found).classifiers()


def _merit(task: EventTask, front: list[FoundClassifier]) -> float:
    """The detector's loss also counts mishaps, of which the events of the data show nothing."""
    likely = next((each for each in front if each.share <= 1), front[-1])
    return task.figure(likely.validation) - likely.detector.loss
