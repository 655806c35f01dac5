"""The choices that a fit takes. Each family adds its own."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError

from evolith.errors import InputError
from evolith.model.frozen import Frozen
from evolith.model.stage import Form


class Settings(Frozen):
    holdout: float = Field(default=0.25, ge=0, lt=1)
    positive: Annotated[str, BeforeValidator(str)] | None = None  # labels are text
    input_bits: int = Field(default=8, ge=1, le=16)
    form: Form | None = None
    max_energy_pj: float | None = Field(default=None, gt=0)
    max_gates: int | None = Field(default=None, ge=1)
    liberty: Path | None = None
    paper: bool = False
    seed: int = Field(default=0, ge=0)
    jobs: int = Field(default=1, ge=1)

    @property
    def has_budget(self) -> bool:
        return self.max_energy_pj is not None or self.max_gates is not None

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Options that are None keep their default."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            option = "-".join(map(str, problem["loc"])).removesuffix("_pj").replace("_", "-")
            foreign = problem["type"] == "extra_forbidden"
            cause = "it does not apply to this model" if foreign else problem["msg"].lower()
            raise InputError(f"--{option}: {cause}" if option else cause) from error
