"""What a design remembers of how its threshold and its hysteresis were set."""

from typing import Literal

from pydantic import Field

from evolith.model.frozen import Frozen
from evolith.model.wording import split_in_words

_COARSE = 0.02  # more than was asked, beyond which the user is told why


class AlarmCount(Frozen):
    """How a detector does by event."""

    events: int = Field(ge=0)
    detected: int = Field(ge=0)
    false_alarms_per_hour: float = Field(ge=0)


class HysteresisTrial(Frozen):
    """On validation. If hysteresis was left out, `after` is None."""

    plain_level: int = Field(ge=-(2**60), le=2**60)  # of the margin, had there been none
    before: AlarmCount
    after: AlarmCount | None = None


class OperatingPoint(Frozen):
    """How the threshold between two classes was set, and what it reached where it was set."""

    asked: Literal["sensitivity", "specificity"] | None = None
    share: float | None = Field(default=None, gt=0, le=1)  # that was asked
    sensitivity: float | None = Field(ge=0, le=1)
    specificity: float | None = Field(ge=0, le=1)
    basis: str  # those examples, in words
    hysteresis: HysteresisTrial | None = None

    def in_words(self) -> list[str]:
        lines = []
        if self.asked and self.share:
            figures = {"sensitivity": self.sensitivity, "specificity": self.specificity}
            told = (f"a {name} of {100 * v:.1f} %" for name, v in figures.items() if v is not None)
            lines.append(
                f"The threshold is set for a {self.asked} of {100 * self.share:g} %. "
                f"On {split_in_words(self.basis)} it gives {' and '.join(told)}."
            )
            excess = (figures[self.asked] or 0) - self.share
            if excess > _COARSE:
                lines.append("The scores are too coarse, or the examples too few, to come nearer.")
            elif excess < -1e-9:
                lines.append("The threshold's register reaches no further.")
        if (trial := self.hysteresis) and trial.before.false_alarms_per_hour:
            lines.append(
                hysteresis_in_words("validation", trial.before, trial.after)
                if trial.after
                else "Hysteresis is left out: on validation it could not cut the "
                f"{trial.before.false_alarms_per_hour:.2f} false alarms an hour without a loss."
            )
        return lines


def hysteresis_in_words(where: str, before: AlarmCount, after: AlarmCount) -> str:
    return (
        f"On {where}, hysteresis takes false alarms an hour from "
        f"{before.false_alarms_per_hour:.2f} to {after.false_alarms_per_hour:.2f}, and events "
        f"found from {before.detected:,} to {after.detected:,} of {after.events:,}."
    )
