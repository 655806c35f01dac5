"""The options that every fit takes. Each family adds its own."""

from operator import truediv
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from evolith.families.option import Options, fraction_of, option
from evolith.model.bounds import Form, NamedObjective

if TYPE_CHECKING:
    from evolith.cost.energy_table import EnergyTable
    from evolith.model.training import Confirmation

MAX_FOLDS = 1000
_BRIEF_GATES = 200
GATES_A_LUT = 3.5  # of adders and comparators; synthesis gives 2.8 to 3.6


def _share(flag: str, help: str) -> Any:
    def convert(value: Any) -> float:
        is_whole = isinstance(value, int | float) and value == 1 and value is not True
        return 1.0 if is_whole else fraction_of(flag, str(value), "a share, such as 90% or 0.9")

    return option(None, help, above=0, metavar="SHARE", convert=convert)


class Settings(Options):
    positive: str | None = option(
        None, "The class to detect.", automatic="the rarest", metavar="LABEL", convert=str
    )
    holdout: float = option(0.25, "The share kept for scoring; 0 trains on all.", least=0, below=1)
    folds: int | Literal["subjects"] | None = option(
        None,
        "Also cross-validate the whole fit: so many folds, or one a subject.",
        least=2,
        most=MAX_FOLDS,
        metavar="N|subjects",
        hint=f"give a number from 2 to {MAX_FOLDS:,}, or `subjects`",
    )
    objective: NamedObjective | None = option(
        None, "What to optimise.", automatic="an accuracy in which rare classes weigh more"
    )
    sensitivity: float | None = _share(
        "--sensitivity", "Of two classes: set the threshold to detect this share, such as 90%."
    )
    specificity: float | None = _share(
        "--specificity", "Or set it to pass this share of the other class, such as 95%."
    )
    threshold_register: bool = option(False, "Hold that threshold in a register.")
    hysteresis: bool = option(True, "In a streaming detector, if it cuts false alarms.")
    detector: bool = option(False, "On beats: find them too, and train on the real triggers.")
    rate_hz: float | None = option(None, "The sampling rate, if the data lacks it.", above=0)
    input_bits: int = option(
        8, "Bits of each input.", least=1, most=16, automatic="8, or what a heavy tail needs"
    )
    form: Form | None = option(
        None, "Configuration folded in, or held in registers.", automatic="the family's"
    )
    paper: bool = option(False, "The published algorithm, to the letter.")
    max_energy_pj: float | None = option(
        None, "The most for a decision, such as 5pJ. Synthesis confirms it.", above=0
    )
    max_gates: int | None = option(None, "The most gates. Synthesis confirms it.", least=1)
    max_luts: int | None = option(
        None, "The most LUTs of a Xilinx FPGA. Synthesis confirms it.", least=1
    )
    max_power_nw: float | None = option(
        None,
        "The most on average, such as 50nW. Synthesis confirms all but a large window buffer.",
        above=0,
    )
    max_area_um2: float | None = option(
        None, "The most area in µm². Synthesis confirms all but a large window buffer.", above=0
    )
    clock_hz: float | None = option(
        None, "A clock that the circuit must meet, such as 12MHz. Synthesis confirms it.", above=0
    )
    liberty: tuple[Path, ...] | None = option(
        None,
        "A Liberty file, gzipped or not. Repeatable.",
        automatic="compact sky130",
        convert=lambda files: files if isinstance(files, list | tuple) else [files],
        hint="give the path of a file, or a list of them",
    )
    seed: int = option(0, "The same seed gives the same result.", least=0)
    jobs: int = option(1, "Processes to use. The result does not depend on it.", least=1)

    @property
    def limits(self) -> dict[str, Any]:
        """The budgets that are set."""
        return {name: value for name, value in self.given.items() if name.startswith("max_")}

    @property
    def has_budget(self) -> bool:
        return bool(self.limits)

    @property
    def gates_to_aim_for(self) -> int | None:
        """For a search that counts gates: `max_gates`, or about so many as `max_luts` hold."""
        in_luts = self.max_luts and int(GATES_A_LUT * self.max_luts)
        return min(filter(None, (self.max_gates, in_luts)), default=None)

    @property
    def needs_synthesis(self) -> bool:
        return self.has_budget or self.clock_hz is not None

    @property
    def is_brief(self) -> bool:
        """Whether a search of few examples would end about as soon as workers had started."""
        return False

    @property
    def optimised(self) -> NamedObjective | None:
        return self.objective

    @property
    def workers(self) -> dict[str, Any]:
        """For `parallel_map`. The work may read the user's files."""
        local = bool(self.liberty) or any(isinstance(value, Path) for value in self.given.values())
        return {"jobs": self.jobs, "local": local}

    def share(self, found: "Confirmation") -> float:
        """How much of the tightest budget it uses, as far as that is known."""
        used = (found.used(name.removeprefix("max_")) for name in self.limits)
        return max(map(truediv, used, self.limits.values()), default=0)


class Evolving(Settings):
    """For a search that runs in generations."""

    generations: int | None = option(
        None, "The most to run; with --paper, exactly this many.", least=1
    )


class Pricing(Settings):
    """For a search that weighs energy."""

    table: Path | None = option(None, "An energy table, for estimates.", automatic="the library's")

    def energy_table(self) -> "EnergyTable":
        from evolith.synth.energy_tables import energy_table

        return energy_table(table=self.table, liberty=self.liberty, jobs=self.jobs)


class Race(Evolving, Pricing):
    """A race between families, features and sizes."""

    name = "auto"

    effort: int = option(1, "Multiplies the work.", least=1, most=20)

    @property
    def is_brief(self) -> bool:
        is_small = (self.gates_to_aim_for or 0) <= _BRIEF_GATES
        return is_small and self.effort == 1 and not (self.generations or self.liberty)

    @property
    def handed_on(self) -> dict[str, Any]:
        """For a candidate that both evolves and weighs energy."""
        return {"generations": self.generations, "table": self.table, "liberty": self.liberty}
