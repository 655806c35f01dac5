"""The last step of training two classes: the threshold, its register, and any hysteresis."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from evolith.errors import BudgetError, InputError
from evolith.families.examples import Examples, Trained
from evolith.flows.approximation import gp_stage
from evolith.flows.threshold import (
    AskedShare,
    decided_by,
    deciding,
    margins_on,
    reached,
    register_for,
    require_two,
    unbiased,
    with_level,
)
from evolith.model.design import Design
from evolith.model.operating_point import OperatingPoint
from evolith.model.port import Integers
from evolith.model.stage import Classifier
from evolith.model.stages.alarm import Alarm
from evolith.search import hysteresis
from evolith.search.choice import Choice
from evolith.search.cross_fitting import CrossFit, at_each_level
from evolith.tools import interrupt, progress

_RETRIES = 3  # with a budget that leaves room for the threshold


def train(choice: Choice, examples: Examples) -> Trained:
    """What `choice` trains, with each design at the operating point that its options ask for."""
    settings = choice.model
    goal = AskedShare.asked(settings.sensitivity, settings.specificity, examples.classes)
    if settings.threshold_register:
        require_two(examples.classes, "--threshold-register")
        if settings.form == "fixed":
            raise InputError("--threshold-register: the fixed form has no registers; omit --form")
        choice = replace(choice, model=settings.replace(form=settings.form or "fixed"))
    trained = choice.train(examples)
    placing = _Placing(choice, examples, goal, CrossFit(choice, examples, trained))
    placed = placing.all_of(trained)
    if settings.gates_to_aim_for and (goal or settings.threshold_register):
        return _within_size(placing, trained, placed)
    return placed


class _Placing:
    def __init__(
        self, choice: Choice, examples: Examples, goal: AskedShare | None, cross_fit: CrossFit
    ) -> None:
        self.choice, self.settings, self.examples = choice, choice.model, examples
        self.goal, self.cross_fit = goal, cross_fit

    def all_of(self, trained: Trained) -> Trained:
        every = [replace(trained, alternatives=()), *trained.alternatives]
        if not any(map(self._applies, every)):
            return trained
        placed = []
        with progress.task("Setting the operating point", len(every)) as advance:
            for each in every:
                placed.append(self._one(each) if self._applies(each) else each)
                advance(1)
        return replace(placed[0], alternatives=tuple(placed[1:]))

    def _applies(self, trained: Trained) -> bool:
        return bool(self.goal or self.settings.threshold_register or self._may_hold(trained))

    def _may_hold(self, trained: Trained) -> bool:
        """An array that stays programmable is meant to be retrained, so it is left as it is."""
        is_fixed = (self.settings.form or trained.form) == "fixed"
        is_detector = self.examples.classes == 2 and any(stage.kept() for stage in trained.stages)
        return (
            self.settings.hysteresis and is_detector and is_fixed and self.examples.are_continuous
        )

    def _one(self, trained: Trained) -> Trained:
        design = trained.design()
        levels, features = at_each_level(design), gp_stage(design)
        members, points = zip(*(self._classifier(each, trained) for each in levels), strict=True)
        last = design.classifier.replace(members=members) if len(levels) > 1 else members[0]
        stages, point = (*design.stages[:-1], last), points[features.level if features else 0]
        if not self.settings.threshold_register:
            return replace(trained, stages=stages, operating_point=point)
        if self.settings.form == "fixed" and len(levels) == 1:
            stages = tuple(stage.folded() for stage in stages)
        return replace(trained, stages=stages, form="programmable", operating_point=point)

    def _classifier(
        self, design: Design, trained: Trained
    ) -> tuple[Classifier, OperatingPoint | None]:
        goal, examples = self.goal, self.examples
        y, positive = examples.y, examples.positive
        scorer, offset = unbiased(original := deciding(design))
        design = decided_by(design, scorer)
        own = margins_on(design, examples.data)
        word, shift = register_for(own) if self.settings.threshold_register else (None, 0)
        level, width, point = offset + (1 << shift >> 1) >> shift << shift, 0, None

        if validation := self._validation(trained, own, offset):
            margins, basis = validation
            level = goal.level(margins, y, positive, shift) if goal else level
            setting, trial = (
                hysteresis.AlarmSetting(level, 0, (margins > level).astype(np.int64)),
                None,
            )
            if self._may_hold(trained):
                setting, trial = hysteresis.chosen(design, examples, setting, margins, goal, shift)
            level, width, decided = setting
            if goal or trial:
                point = reached(goal, decided, y, positive, basis).replace(hysteresis=trial)

        start = 1 - positive if width else 0
        if word:
            word = word.holding(min(word.low, level >> shift), max(word.high, level >> shift))
            register = {"register_word": word, "threshold": level >> shift, "shift": shift}
            register["is_folded"] = self.settings.form == "fixed"
            return Alarm(scorer=scorer, hysteresis=width, start=start, **register), point
        return with_level(original, level - offset, hysteresis=width, start=start), point

    def _validation(
        self, trained: Trained, own: Integers, offset: int
    ) -> tuple[Integers, str] | None:
        """Each example's margin, from a search that never saw it; and how, in words."""
        if not self.goal and not self._may_hold(trained):
            return None
        if (scores := trained.validation_scores) is not None:
            each = "subject" if self.examples.data.subject_count > 1 else "stretch of time"
            # Other searches' margins may lie beyond all that this design gives.
            margins = np.clip(scores[:, 1] - scores[:, 0] + offset, own.min(), own.max())
            if self.goal:  # and spread wider, so a threshold far from the usual one goes by rank
                margins = np.sort(own)[rankdata(scores[:, 1] - scores[:, 0], "min") - 1]
            return margins, f"validation (each {each} in turn)"
        try:
            carried = None if interrupt.requested() else self.cross_fit.margins(own)
        except InputError:
            if self.goal:
                raise
            return None
        if carried is None or interrupt.requested():  # folds that were cut short would mislead
            return own, "the training examples, as the fit was interrupted"
        return carried, self.cross_fit.basis


def _within_size(placing: _Placing, trained: Trained, placed: Trained) -> Trained:
    """A design that was made to fill the budget may overflow it now. Then make a smaller one."""
    from evolith.families.sizing import excesses  # a fit without a budget needs no Yosys

    def over(each: Trained) -> dict[str, int]:
        return {k: n for k, n in excesses(each.design().in_form(form), settings).items() if n > 0}

    settings, aims = placing.settings, dict[str, int]()
    form = None if settings.threshold_register else settings.form
    if trained.validation_scores is not None or over(trained):
        return placed  # a stream's search has smaller ones ready
    with suppress(BudgetError):
        for _ in range(_RETRIES):
            lowered = {k: (settings.limits | aims)[k] - n for k, n in over(placed).items()}
            aims |= lowered
            if not lowered or min(lowered.values()) < 1 or interrupt.requested():
                break
            smaller = placing.choice.with_common(**aims).train(placing.examples)
            placed = placing.all_of(smaller)
    return placed
