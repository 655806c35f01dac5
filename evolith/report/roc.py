"""The ROC curve of a design with two classes."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from evolith.data.dataset import Dataset, Floats
from evolith.data.decisions import scores_on
from evolith.data.metrics import auc
from evolith.model.design import Design
from evolith.report.page import Section
from evolith.report.plot import BLUE, GREY, ORANGE, in_per_cent, literal, plot, short
from evolith.report.wording import percent

_MOST_SUBJECTS = 40  # more curves would be a grey area, and a heavy page


class Roc(NamedTuple):
    """A point for each threshold, from the highest down, and the point at which the circuit is."""

    false_positive: Floats
    true_positive: Floats
    auc: float
    operating: tuple[float, float]

    @classmethod
    def of(cls, truth: NDArray[np.bool_], margin: NDArray[Any], called: NDArray[np.bool_]) -> Self:
        levels, place = np.unique(-margin, return_inverse=True)
        false, true = (
            np.r_[0, np.bincount(place[side], minlength=len(levels)).cumsum()] / side.sum()
            for side in (~truth, truth)
        )
        operating = float(called[~truth].mean()), float(called[truth].mean())
        return cls(false, true, auc(truth, margin), operating)


def curves(design: Design, data: Dataset) -> tuple[Roc | None, dict[str, Roc]]:
    """Of all examples, and of each of several subjects. A curve needs examples of both classes."""
    scores, positive = scores_on(design, data), design.labels.index(design.positive)
    truth = data.class_indices(design.labels) == positive
    margin = scores[:, positive] - scores[:, 1 - positive]
    called = scores.argmax(axis=1) == positive

    def curve(rows: NDArray[np.bool_]) -> Roc | None:
        has_both = 0 < truth[rows].sum() < rows.sum()
        return Roc.of(truth[rows], margin[rows], called[rows]) if has_both else None

    each = {}
    if data.subject_count > 1:
        subject = data.subject_indices()
        each = {name: curve(subject == number) for number, name in enumerate(data.subjects())}
    return curve(np.ones(len(data), bool)), {name: roc for name, roc in each.items() if roc}


def section(design: Design, data: Dataset) -> Section | None:
    """`data` is what was scored."""
    if len(design.labels) != 2:
        return None
    whole, subjects = curves(design, data)
    if whole is None:
        return Section("ROC curve", ["There is none: all the scored examples are of one class."])
    false, true = whole.operating
    text = (
        f"What every threshold on the circuit's score would give on the {len(data):,} scored "
        f"examples, with {design.positive!r} as the positive class. The area under the curve (AUC) "
        f"is {whole.auc:.3f}. The circuit's own threshold gives a sensitivity of {percent(true)} "
        f"at a specificity of {percent(1 - false)}."
    )
    if len(whole.true_positive) <= 3:
        text += " Its score takes at most two values here, so no other threshold is of use."
    if design.classifier.kept():
        text += " The score is measured from a threshold that the hysteresis moves."
    seen = (
        "A lower threshold moves along the curve to the right: it finds more, and raises more "
        "false alarms. The nearer that the curve comes to the top left, the better."
    )
    picture = plot(
        "The ROC curve", partial(_draw, design.positive, whole, subjects), seen, height=4
    )
    return Section("ROC curve", [text + _about(subjects, data.subject_count), picture])


def _about(subjects: dict[str, Roc], count: int) -> str:
    if count < 2:
        return ""
    if not subjects:
        return " No subject has both classes, so none has a curve of its own."
    ranked = sorted(subjects, key=lambda name: subjects[name].auc)
    worst, best = (f"{subjects[name].auc:.3f} ({name})" for name in (ranked[0], ranked[-1]))
    mean = np.mean([roc.auc for roc in subjects.values()])
    text = f" The subjects' own AUCs run from {worst} to {best}, and their mean is {mean:.3f}."
    if len(subjects) == 1:
        text = f" One subject's own AUC is {best}."
    if len(subjects) < count:
        text += f" Of the {count} subjects, {count - len(subjects)} had only one class."
    return text + f" The first {_MOST_SUBJECTS} are drawn." * (len(subjects) > _MOST_SUBJECTS)


def _draw(positive: str, whole: Roc, subjects: dict[str, Roc], axes: Axes) -> None:
    axes.plot(*whole[:2], color=BLUE, linewidth=2, label=f"all examples, AUC {whole.auc:.3f}")
    own = "the circuit's threshold"
    axes.plot(*whole.operating, "o", color=ORANGE, markersize=9, zorder=3, label=own, clip_on=False)
    for number, roc in enumerate(list(subjects.values())[:_MOST_SUBJECTS]):
        curve, point = ("each subject", "that threshold, for each subject") if not number else "__"
        axes.plot(*roc[:2], color=GREY, linewidth=0.6, zorder=1, label=curve)
        axes.plot(*roc.operating, "o", color=ORANGE, markersize=3.5, label=point, clip_on=False)
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1, label="chance")
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), aspect="equal", anchor="W")
    axes.set_xlabel("false positives (1 − specificity)")
    axes.set_ylabel(f"sensitivity ({literal(short(positive))})")
    for axis in (axes.xaxis, axes.yaxis):
        in_per_cent(axis)
    axes.legend(loc="center left", bbox_to_anchor=(1.03, 0.5))
