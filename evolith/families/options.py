"""The choices that a fit takes. Each family adds its own."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError

from evolith.cost.energy_table import EnergyTable
from evolith.data.objective import Named
from evolith.errors import InputError
from evolith.evo.ranges import WIDER_BITS
from evolith.model.frozen import Frozen
from evolith.model.port import Word
from evolith.model.stage import Form
from evolith.synth.energy_tables import energy_table

FoldCount = Annotated[int, Field(ge=2, le=1000)] | Literal["subjects"]


class Settings(Frozen):
    holdout: float = Field(default=0.25, ge=0, lt=1)
    positive: Annotated[str, BeforeValidator(str)] | None = None  # labels are text
    folds: FoldCount | None = None
    objective: Named | None = None
    rate_hz: float | None = Field(default=None, gt=0)
    input_bits: int = Field(default=8, ge=1, le=16)
    form: Form | None = None
    max_energy_pj: float | None = Field(default=None, gt=0)
    max_gates: int | None = Field(default=None, ge=1)
    clock_hz: float | None = Field(default=None, gt=0)
    liberty: Path | None = None
    paper: bool = False
    seed: int = Field(default=0, ge=0)
    jobs: int = Field(default=1, ge=1)

    @property
    def has_budget(self) -> bool:
        return self.max_energy_pj is not None or self.max_gates is not None

    @property
    def needs_synthesis(self) -> bool:
        return self.has_budget or self.clock_hz is not None

    @property
    def optimised(self) -> Named | None:
        return self.objective

    @property
    def workers(self) -> dict[str, Any]:
        """For `parallel_map`. The work may read the user's files."""
        return {"jobs": self.jobs, "local": any(isinstance(value, Path) for _, value in self)}

    def share(self, energy_pj: float | None, gates: int | None) -> float:
        """How much of the tighter budget these use."""
        pairs = ((energy_pj, self.max_energy_pj), (gates, self.max_gates))
        return max(((used or 0) / most for used, most in pairs if most), default=0)

    def replace_given(self, **changes: Any) -> Self:
        """Unlike `replace`, it leaves unset what the user did not give."""
        return self.of(**self.model_dump(exclude_unset=True) | changes)

    @property
    def words(self) -> list[Word]:
        """For inputs that are compared with constants: the width asked for, or else any needed."""
        wider = () if "input_bits" in self.model_fields_set else WIDER_BITS
        return [Word(bits=bits) for bits in (self.input_bits, *wider)]

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Options that are None keep their default."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0]) if problem["loc"] else ""
            option = re.sub("_pj$|(?<=clock)_hz|(?<=rate)_hz", "", name).replace("_", "-")
            cause = problem["msg"].lower()
            if problem["type"] == "extra_forbidden":
                cause = "it does not apply to this model"
            elif name == "folds":
                cause = "give a number from 2 to 1,000, or `subjects`"
            raise InputError(f"--{option}: {cause}" if option else cause) from error


class TableOptions(Settings):
    """For the `Options` of a search that weighs energy."""

    table: Path | None = None
    liberty: Path | None = None

    def energy_table(self) -> EnergyTable:
        return energy_table(table=self.table, liberty=self.liberty, jobs=self.jobs)
