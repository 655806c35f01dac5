"""`--model cgp` and `--features cgp`."""

from typing import TYPE_CHECKING

from evolith.families.family import Candidate, ClassifierFamily, FeatureFamily
from evolith.families.option import option
from evolith.families.settings import Evolving, Pricing, Race
from evolith.families.tally import TallyFamily
from evolith.model.bounds import (
    MAX_WINDOW,
)

if TYPE_CHECKING:
    from evolith.families.examples import Examples, Inputs, Trained


class CgpOptions(Evolving, Pricing):
    budgets: int = option(7, "Log-spaced energy budgets to search under.", least=1, most=100)
    restarts: int | None = option(
        None, "Runs at each budget.", least=1, most=1000, automatic="16; fewer with many classes"
    )
    window_registers: int = option(
        MAX_WINDOW, "The longest sliding window.", least=1, most=MAX_WINDOW
    )
    predictors: bool = option(True, "Judge offspring on a few evolved examples.")
    components: tuple[str, ...] | None = option(
        None,
        "Your own from --table: loa adds it to the functions, and sat_add=loa replaces one.",
        metavar="NAME,...",
        convert=lambda names: names.split(",") if isinstance(names, str) else names,
        hint="give names with commas between them, or a list of names",
    )


class CgpFamily(CgpOptions, ClassifierFamily):
    """Cartesian genetic programming under energy budgets."""

    name = "cgp"

    def train(self, examples: "Examples") -> "Trained":
        from evolith.families.training.cgp import train

        return train(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        brief = cls(budgets=2, restarts=2, max_energy_pj=race.max_energy_pj, **race.handed_on)
        if not examples.are_vectors:
            return [Candidate(brief)]
        return [Candidate(brief, fewest_gates=20 * examples.scores)] * (race.effort > 1)


class CgpFeatureFamily(CgpOptions, FeatureFamily):
    """The sums of CGP's best detectors."""

    name = "cgp"

    feature_count: int = option(6, "How many features it makes.", least=1, most=256)

    def train(self, examples: "Examples") -> "Inputs":
        from evolith.families.training.cgp_features import train

        return train(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        if examples.are_vectors or race.effort == 1:
            return []
        return [Candidate(TallyFamily(), cls(**race.handed_on))]
