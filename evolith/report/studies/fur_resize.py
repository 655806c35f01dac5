"""fur-resize: the drop at each change of size, and the time to recover from it."""

from functools import partial
from itertools import starmap, zip_longest
from statistics import mean, median
from typing import NamedTuple

from matplotlib.axes import Axes

from evolith.report.page import Grid, Section
from evolith.report.plot import GREY, plot
from evolith.report.studies.cells import beside, points
from evolith.studies.folder import Row, means
from evolith.studies.fur_resize import SEQUENCES
from evolith.studies.runner import Study

Curve = list[dict[int, Row]]  # for each step, the mean accuracies by generation
_PARTS = "training", "test"
_TRIVIAL = "always one class"
_RECOVERED_WITHIN = 0.01
_CHANGES = {
    "gradual": {"10→…→1": range(1, 10), "1→…→10": range(10, 19)},
    "radical": {name: range(n, n + 1) for n, name in enumerate(("10→4", "4→2", "2→5", "5→10"), 1)},
}
# Training and test drops, change by change. Our copy of Table 4 lacks the other rows.
_PUBLISHED = {
    ("pima", "gradual", "random"): "10.87 5.70 8.33 5.70",
    ("pima", "gradual", "best"): "13.57 7.90 7.18 5.15",
    ("pima", "gradual", "worst"): "9.39 4.23 8.90 6.11",
    ("thyroid", "gradual", "random"): "23.94 23.77 15.91 15.74",
    ("thyroid", "gradual", "best"): "40.87 40.73 16.13 16.03",
    ("thyroid", "gradual", "worst"): "12.21 12.00 20.60 20.53",
    ("pima", "radical", "random"): "21.90 13.76 17.75 9.91 13.46 11.86 18.27 15.42",
    ("thyroid", "radical", "random"): "60.00 59.37 45.96 45.55 30.29 30.27 44.13 44.00",
    ("thyroid", "radical", "worst"): "34.27 33.91 35.71 35.89 18.65 18.30 71.84 72.16",
}


class Change(NamedTuple):
    training_drop: float
    test_drop: float
    recovery: float  # in generations; infinite if the test accuracy did not come back


def evolved(curve: Curve, step: int) -> Row:
    return curve[step][max(curve[step])]


def change_at(curve: Curve, step: int) -> Change:
    before, after = evolved(curve, step - 1), curve[step]
    back = (n for n, seen in after.items() if seen["test"] >= before["test"] - _RECOVERED_WITHIN)
    training, test = (before[part] - after[0][part] for part in _PARTS)
    return Change(training, test, min(back, default=float("inf")))


def sections(study: Study) -> list[Section]:
    by = "data", "sequence", "scheme", "step", "generation"
    curves: dict[tuple[str, str], dict[str, Curve]] = {}
    for key, seen in means(study.results, by, "training", "test", "silent", "trivial").items():
        data, sequence, scheme, step, generation = key
        steps: Curve = [{} for _ in SEQUENCES[sequence]]
        curves.setdefault((data, sequence), {}).setdefault(scheme, steps)[step][generation] = seen
    return [_section(*key, schemes) for key, schemes in curves.items()]


def _section(data: str, sequence: str, schemes: dict[str, Curve]) -> Section:
    changes = _CHANGES[sequence]
    drops = [["Drop, points", *(f"{c} {part}" for c in changes for part in _PARTS)]]
    recoveries = [["Generations to recover", *changes]]
    ends = [["Evolved, %", *drops[0][1:]]]
    for scheme, curve in schemes.items():
        found = [[change_at(curve, step) for step in steps] for steps in changes.values()]
        ours = [points(mean(change[part] for change in own)) for own in found for part in (0, 1)]
        published = _PUBLISHED.get((data, sequence, scheme), "").split()
        drops.append([scheme, *starmap(beside, zip_longest(ours, published))])
        lasts = [[evolved(curve, step) for step in steps] for steps in changes.values()]
        reached = (mean(last[part] for last in own) for own in lasts for part in _PARTS)
        ends.append([scheme, *map(points, reached)])
        times = (median(change.recovery for change in own) for own in found)
        recoveries.append([scheme, *("never" if t == float("inf") else f"{t:,}" for t in times)])
    silent = [["Before the first change, %", "Training", "Test", "Rows that never fire"]]
    *first, trivial = evolved(next(iter(schemes.values())), 0).values()
    silent.append(["10 rows", *map(points, first)])
    if trivial is not None:
        silent.append([_TRIVIAL, "–", points(trivial), "–"])
    return Section(
        f"{data}, {sequence} changes (the paper's Table {3 if sequence == 'gradual' else 4})",
        [
            "The paper's figure is in brackets, where our copy of its text has it. The scheme "
            "joint is ours. Best removes and duplicates the best rows, and worst the worst.",
            Grid(drops),
            "Recovery is the first checkpoint at which the mean test accuracy is within one point "
            "of where it was before the change; over several changes, the median. The paper gives "
            "no number for it.",
            Grid(recoveries),
            "A small drop is worth little if evolution then stalls, so this is the mean accuracy "
            "just before the next change.",
            Grid(ends),
            Grid(silent),
            plot(
                f"{data} {sequence} test accuracy",
                partial(_draw, sequence, schemes, trivial),
                "How accuracy drops at each change of size, and how fast it recovers.",
            ),
        ],
    )


def _draw(sequence: str, schemes: dict[str, Curve], trivial: float | None, axes: Axes) -> None:
    for scheme, curve in schemes.items():
        places = [step + n / len(own) for step, own in enumerate(curve) for n in range(len(own))]
        tests = [100 * seen["test"] for own in curve for seen in own.values()]
        first = len(curve[0]) // 2  # the climb from a random array would squash the rest
        axes.plot(places[first:], tests[first:], label=scheme, linewidth=1)
    if trivial is not None:
        axes.axhline(100 * trivial, color=GREY, linestyle="--", linewidth=1, label=_TRIVIAL)
    sizes = SEQUENCES[sequence]
    axes.set_xticks(range(len(sizes)), map(str, sizes))
    axes.set(xlabel="rows from here on; between ticks, log generations", ylabel="test accuracy, %")
    axes.legend(ncols=5, loc="lower center", bbox_to_anchor=(0.5, 1))
