"""`--features gp`."""

from typing import TYPE_CHECKING, Any, Literal

from evolith.families.family import Candidate, FeatureFamily
from evolith.families.option import option
from evolith.families.references import BandsOptions, DwtPcaOptions
from evolith.families.settings import Evolving, Pricing, Race
from evolith.families.svm import SvmFamily
from evolith.families.tally import TallyFamily

if TYPE_CHECKING:
    from evolith.families.examples import Examples, Inputs


def _listed(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class GpFamily(BandsOptions, DwtPcaOptions, Evolving, Pricing, FeatureFamily):
    """Multigene genetic programming."""

    name = "gp"
    usual_model = SvmFamily.name  # the paper's, which a programmable engine needs at every level

    input_bits: int = option(8, "Bits of each input.", least=3, most=16)
    reference: Any = option(  # from Python also a function or an array
        None, "What to approximate: dwt-pca or bands.", automatic="dwt-pca for beats, else bands"
    )
    genes: int = option(
        10, "The most genes of a feature; by information, of all.", least=1, most=64
    )
    gene_depth: int | None = option(
        None,
        "The most levels of a gene, the root included.",
        least=1,
        most=10,
        automatic="8; with --paper 4",
    )
    primitives: tuple[str, ...] | None = option(
        None, "Some of add,sub,mul,square,sqrt,log,exp.", automatic="all", convert=_listed
    )
    population: int | None = option(
        None,
        "Individuals in a generation.",
        least=2,
        most=5000,
        automatic="500; by information 100",
    )
    feature_energy_pj: float | None = option(
        None, "A budget for the features' estimated dynamic energy, such as 1nJ.", above=0
    )
    feature_cost: Literal["energy", "cycles"] | None = option(
        None, "What to save: energy, or an MSP430's cycles."
    )
    feature_cycles: int | None = option(
        None, "The most MSP430 cycles for the features, on average.", least=1
    )
    levels: tuple[int, ...] = option(
        (), "Lower gene counts that the engine can be turned down to, such as 2,5.", convert=_listed
    )
    fitness: Literal["rmse", "information"] = option(
        "rmse",
        "The error from the reference, or the information about the class.",
        automatic="information within a quarter of the reference's energy; rmse once another GP "
        "option shapes the features",
    )

    @property
    def is_plain(self) -> bool:
        """Nothing says what the features should be, so they are to undercut the reference."""
        is_engine = self.paper or self.form == "programmable"
        return not is_engine and self.given.keys() <= {"population", *Race.declared()}

    @property
    def weighs_cycles(self) -> bool:
        return self.feature_cost == "cycles" or self.feature_cycles is not None

    def train(self, examples: "Examples") -> "Inputs":
        from evolith.families.training.gp import train

        return train(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        if examples.are_vectors or race.effort == 1:
            return []
        return [
            Candidate(each, cls(**race.handed_on), 1500) for each in (TallyFamily(), SvmFamily())
        ]
