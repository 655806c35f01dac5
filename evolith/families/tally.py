"""`--model tally`."""

from typing import TYPE_CHECKING

from evolith.families.family import Candidate, ClassifierFamily
from evolith.families.option import option
from evolith.families.settings import Evolving, Race

if TYPE_CHECKING:
    from evolith.families.examples import Examples, Trained

_QUICK_SWEEPS = 120


def usual_size(classes: int) -> int:
    return 64 if classes == 2 else 64 * classes


def largest_size(classes: int) -> int:
    """Beyond this a tally gains nothing."""
    return 4 * usual_size(classes)


class TallyFamily(Evolving, ClassifierFamily):
    """An integer scorecard, whose every weight is a power of two."""

    name = "tally"

    size: int | None = option(None, "Its gates before synthesis.", least=1)

    def train(self, examples: "Examples") -> "Trained":
        from evolith.families.training.tally import train

        return train(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        if not examples.are_vectors:
            return []
        # Behind features, a budget says little about the classifier's own size.
        budget = None if examples.features else race.gates_to_aim_for
        top = min(budget or 2 * usual_size(examples.classes), largest_size(examples.classes))
        count = 1 if examples.has_many_classes else 3 if budget else 4
        sizes = dict.fromkeys(max(top >> halvings, 1) for halvings in range(count))
        sweeps = _QUICK_SWEEPS // (2 if examples.classes == 2 else 1)  # two get several starts
        tally = cls(
            max_luts=race.max_luts if budget else None,
            sensitivity=race.sensitivity,
            specificity=race.specificity,
            threshold_register=race.threshold_register,
        )
        return [
            Candidate(
                tally.replace(size=size),
                size=size,
                quick=tally.replace(size=size, generations=sweeps, max_luts=None),
            )
            for size in sizes
        ]
