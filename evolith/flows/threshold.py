"""The threshold between two classes: where it must lie, and a design with it there."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from evolith.data.beat_metrics import NO_BEAT, BeatMarks, Pairs
from evolith.data.dataset import Dataset
from evolith.data.decisions import CodedRuns, scores_on
from evolith.data.detections import detections_on, paired
from evolith.data.events import EventMetrics, measure_events
from evolith.data.inputs import Data, data_for
from evolith.data.triggers import at_triggers
from evolith.data.unseen import Novelty, having_seen
from evolith.errors import InputError
from evolith.flows.approximation import gp_stage
from evolith.model.design import Design
from evolith.model.graph.graph import GraphClassifier
from evolith.model.operating_point import AlarmCount, OperatingPoint
from evolith.model.port import Integers, Word
from evolith.model.stage import Classifier
from evolith.model.stages.alarm import Alarm
from evolith.model.stages.levels import ClassifierBank
from evolith.model.stages.logic import Logic

REGISTER_BITS = 10  # each costs a flip-flop and about five gates


class AskedShare(NamedTuple):
    """A sensitivity or a specificity to reach."""

    name: Literal["sensitivity", "specificity"]
    share: float

    @classmethod
    def asked(
        cls, sensitivity: float | None, specificity: float | None, classes: int
    ) -> Self | None:
        if sensitivity is not None and specificity is not None:
            raise InputError("give --sensitivity or --specificity: one threshold cannot set both")
        share = specificity if sensitivity is None else sensitivity
        if share is None:
            return None
        goal = cls("specificity" if sensitivity is None else "sensitivity", share)
        if not 0 < share <= 1:
            raise InputError(f"--{goal.name}: {share:g} is not a share above 0 and up to 1")
        require_two(classes, f"--{goal.name}")
        return goal

    def label(self, positive: int) -> int:
        """The class of which that share must be found."""
        return positive if self.name == "sensitivity" else 1 - positive

    def level(self, margins: Integers, y: Integers, positive: int, shift: int = 0) -> int:
        """The multiple of 2^`shift` above which class 1 must be given, to just reach the goal."""
        label = self.label(positive)
        leads = margins if label else -margins
        own = np.sort(leads[y == label])[::-1]
        # Of n examples, the k-th best is passed by k / (n + 1) of new ones.
        last = int(own[min(ceil(self.share * (len(own) + 1) - 1e-9), len(own)) - 1])
        below = leads[leads < last]
        level = (last + int(below.max())) // 2 if len(below) else last - 1
        return level >> shift << shift if label else -(level + 1 >> shift) << shift


def require_two(classes: int, flag: str) -> None:
    if classes != 2:
        raise InputError(
            f"{flag}: a threshold lies between two classes, but there are {classes}; "
            "label the one to detect against all the others"
        )


def reached(
    goal: AskedShare | None, decided: Integers, y: Integers, positive: int, basis: str
) -> OperatingPoint:
    sensitivity, specificity = (
        float(np.mean(decided[y == label] == label)) if np.any(y == label) else None
        for label in (positive, 1 - positive)
    )
    return OperatingPoint(
        asked=goal.name if goal else None,
        share=goal.share if goal else None,
        sensitivity=sensitivity,
        specificity=specificity,
        basis=basis,
    )


def deciding(design: Design) -> Classifier:
    """The classifier, or of a bank the one for the design's level."""
    last = design.classifier
    return last.classifiers[_member(design, last)] if isinstance(last, ClassifierBank) else last


def _member(design: Design, bank: ClassifierBank) -> int:
    features = gp_stage(design)
    return min(features.level if features else 0, len(bank.members) - 1)


def decided_by(design: Design, classifier: Classifier) -> Design:
    """With another in the place of `deciding(design)`."""
    if isinstance(bank := design.classifier, ClassifierBank):
        members = list(bank.members)
        members[_member(design, bank)] = classifier
        classifier = bank.replace(members=members)
    return design.replace(stages=(*design.stages[:-1], classifier))


def with_level(
    classifier: Classifier, level: int, *, hysteresis: int = 0, start: int = 0
) -> Classifier:
    """Class 1 for margins above `level`. A bias of its own does that for nothing, if it can."""
    if not hysteresis and (plain := classifier.raised(level) if level else classifier):
        return plain
    scorer, offset = unbiased(classifier)
    return Alarm(scorer=scorer, threshold=level + offset, hysteresis=hysteresis, start=start)


def unbiased(classifier: Classifier) -> tuple[Classifier, int]:
    """Without a constant that would cost an alarm a subtractor; and how much margins then rise."""
    if isinstance(classifier, GraphClassifier):
        first, second = (classifier.graph.spans[output] for output in classifier.graph.outputs)
        # To subtract from -1 is only to invert.
        offset = first.low if first.low == first.high else -1 - second.low
        if raised := classifier.raised(-offset):
            return raised, offset
    return classifier, 0


def register_for(margins: Integers) -> tuple[Word, int]:
    """A word and a shift that reach from below all these margins to above them."""
    low, high = min(int(margins.min()) - 1, 0), max(int(margins.max()), 0)
    shift = 0
    while (word := Word.holding(low >> shift, -(-high >> shift))).bits > REGISTER_BITS:
        shift += 1
    return word, shift


def margins_on(design: Design, data: Dataset) -> Integers:
    scores = scores_on(design, data)
    return scores[:, 1] - scores[:, 0]


def counted(found: EventMetrics) -> AlarmCount:
    return AlarmCount(**{name: getattr(found, name) for name in AlarmCount.model_fields})


def without_hysteresis(design: Design) -> Design | None:
    """As its fit would have left it. None unless that fit chose hysteresis for it."""
    point = design.training.operating_point if design.training else None
    trial, alarm = point.hysteresis if point else None, design.classifier
    if not (trial and trial.after and isinstance(alarm, Alarm)):
        return None
    return decided_by(design.in_form("fixed"), with_level(alarm.classifier, trial.plain_level))


def held_out_alarms(design: Design, data: Dataset) -> tuple[AlarmCount, AlarmCount] | None:
    """Without its hysteresis, and with it: on the fit's held-out part, or on other data."""
    plain = without_hysteresis(design)
    if not plain or (novelty := Novelty.of(design, data)).standing == "training":
        return None
    held, positive = novelty.for_scoring, design.labels.index(design.positive)
    before, after = (
        measure_events(held, scores_on(each, held).argmax(axis=1) == positive, design.positive)
        for each in (plain, design)
    )
    return (counted(before), counted(after)) if before and after else None


class RegisterWrite(NamedTuple):
    name: str
    address: int
    value: int  # the bits to write


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """`writes` turn the old design's circuit into the new one's. None if it must be built anew."""

    design: Design
    operating_point: OperatingPoint
    writes: list[RegisterWrite] | None


def threshold(
    design: Design,
    data: Data,
    y: ArrayLike | None = None,
    *,
    sensitivity: float | None = None,
    specificity: float | None = None,
) -> Calibration:
    """The same design with its threshold set on these examples, such as those of one wearer.

    A specificity needs only examples of the other class. Of the fit's own data, the held-out part
    stays held out.
    """
    if len(design.labels) == 1:
        raise InputError("this design only finds events, and its threshold follows the signal")
    goal = AskedShare.asked(sensitivity, specificity, len(design.labels))
    if not goal:
        raise InputError("say where the threshold goes, with --sensitivity or --specificity")
    if isinstance(design.classifier, Logic):
        raise InputError(
            "evolved logic has no score to set a threshold on; "
            f"fit again with --{goal.name}, which keeps one"
        )
    novelty = Novelty.of(design, data_for(design, data, y, labelled=True))
    data, positive = novelty.for_training, design.labels.index(design.positive)
    truth = data.class_indices(design.labels)
    if not np.any(truth == goal.label(positive)):
        label = design.labels[goal.label(positive)]
        raise InputError(f"{data.source}: a {goal.name} needs examples of {label!r}, and has none")

    result, decided, truth = (_set_on_beats if design.events else _set)(design, data, goal)
    seen = "of the fit's own training examples" if novelty.split else "examples that were given"
    point = reached(goal, decided, truth, positive, f"{len(truth):,} {seen}")
    if result.training:  # what was measured or picked with the old threshold no longer holds
        record = result.training.replace(
            operating_point=point, confirmed=None, front=None, folds=()
        )
        result = having_seen(result.replace(training=record), data)
    return Calibration(design=result, operating_point=point, writes=_writes(design, result))


def _set(design: Design, data: Dataset, goal: AskedShare) -> tuple[Design, Integers, Integers]:
    """The design at the goal, and each example's decided and true class."""
    if design.detector:
        (other,) = set(design.labels) - {design.positive}
        data = at_triggers(data, design.detector, other)
    truth, positive = data.class_indices(design.labels), design.labels.index(design.positive)
    old, margins = deciding(design), _held_margins_on(design, data)
    if isinstance(old, Alarm):
        value = goal.level(margins, truth, positive, old.shift) >> old.shift
        word = old.register_word
        new: Classifier = old.replace(
            threshold=min(max(value, word.low), word.high) if word else value
        )
    else:
        new = with_level(old, goal.level(margins, truth, positive))
    result = decided_by(design, new)
    return result, scores_on(result, data).argmax(axis=1), truth


def _set_on_beats(
    design: Design, data: Dataset, goal: AskedShare
) -> tuple[Design, Integers, Integers]:
    """As `score` counts them: a false beat is a negative example, and a missed one is never given
    the positive class."""
    assert design.events and design.events.classifier
    coded, positive = CodedRuns.of(design.scaling, data), design.labels.index(design.positive)
    found = detections_on(design, coded)
    # With its number for a code, each detection leads back to its margin.
    firsts = np.cumsum([1, *(len(each.places) for each in found)])
    numbered = [
        BeatMarks(each.places, np.arange(*ends))
        for each, ends in zip(found, pairwise(firsts), strict=True)
    ]
    _, annotated, numbers = Pairs.joined(paired(data, coded.runs, design.labels, numbered))
    truth = np.where(annotated == 1 + positive, positive, 1 - positive)
    own = np.concatenate([np.diff(each.scores)[:, 0] for each in found])
    never = own.min(initial=0) - 1 if positive else own.max(initial=0) + 1
    margins = np.r_[never, own][numbers]
    level = goal.level(margins, truth, positive)
    decided = np.where(numbers == NO_BEAT, 1 - positive, margins > level)
    label = goal.label(positive)
    if (most := np.mean(decided[truth == label] == label)) < goal.share:
        raise InputError(
            f"--{goal.name}: the detector finds only {100 * most:.1f} % of the beats of "
            f"{design.positive!r}, and the threshold cannot add any"
        )
    stage = design.events.replace(scorer=with_level(design.events.classifier, level))
    return design.replace(stages=(*design.stages[:-1], stage)), decided, truth


def _held_margins_on(design: Design, data: Dataset) -> Integers:
    """What decides against the level: an alarm's own margins, as its hysteresis holds them."""
    alarm = deciding(design)
    if not isinstance(alarm, Alarm):
        return margins_on(design, data)
    if not alarm.hysteresis:
        return margins_on(design, data) + alarm.level
    from evolith.evo.hysteresis import held_margins  # Numba is slow to import

    def held(codes: Integers) -> Integers:
        margins = alarm.classifier.margins(design.features(codes))
        return held_margins(margins, alarm.hysteresis, alarm.start)

    return CodedRuns.of(design.scaling, data).read(held)


def _writes(old: Design, new: Design) -> list[RegisterWrite] | None:
    before, after = old.registers(), new.registers()
    if not before or len(before) != len(after):
        return None
    if old.configured([register.value for register in after]).stages != new.stages:
        return None
    return [
        RegisterWrite(register.name, address, register.value)
        for address, register in enumerate(after)
        if register != before[address] or register.name == "threshold"
    ]
