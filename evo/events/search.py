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
_SMALL_DETECTOR, _FEW_TERMS = Footprint(270, 44), Footprint(330, 46)
_USUAL_DECIMATION = 4
_NO_ROOM = "no classifier fits the budget beside the detector"


def search(task: EventTask, jobs: int = 1) -> list[FoundClassifier]:
    """The one to take, and then smaller ones, in case synthesis finds that over the budget."""
    share = EventTariff(task, _USUAL_DECIMATION).share
    if share(_SMALLEST) > 1:
        raise BudgetError(_NO_ROOM)
    lines = detectors(task, max(1 - share(_FEW_TERMS), share(_SMALL_DETECTOR)), jobs)
    found = [line[0] for line in lines]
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
