"""What a design remembers of its training. It holds no training rows."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from evolith.model.bounds import Form
from evolith.model.frozen import Frozen
from evolith.model.operating_point import OperatingPoint
from evolith.model.scaling import Scaling
from evolith.model.stage import Stages

Share = Annotated[float, Field(ge=-1e-9, le=1 + 1e-9)]  # with room for rounding


class Checkpoint(Frozen):
    """A point on the learning curve. Scores are in the unit that `Learning.measure` names."""

    step: int
    training: float
    validation: float | None = None


class Learning(Frozen):
    method: str
    step: str = "generation"
    measure: str = "accuracy"
    curve: tuple[Checkpoint, ...]
    stopped_at: int


class Confirmation(Frozen):
    """What synthesis found of a design that keeps its budget."""

    energy_pj: float | None = Field(default=None, ge=0)
    gates: int | None = None
    flip_flops: int | None = None
    clock_hz: float | None = Field(default=None, gt=0)  # which it meets, and the energy assumes
    power_nw: float | None = Field(default=None, ge=0)  # these two count any window buffer
    area_um2: float | None = Field(default=None, ge=0)
    # Under `max_luts`, the fields of a `LutSize`.
    luts: int | None = Field(default=None, exclude_if=lambda v: v is None)
    blocks: dict[str, int] | None = Field(default=None, exclude_if=lambda v: v is None)
    luts_without_blocks: int | None = Field(default=None, exclude_if=lambda v: v is None)

    def used(self, figure: str) -> float:
        """What counts against the budget on a figure; 0 if that is not known."""
        in_blocks_too = self.luts_without_blocks if figure == "luts" else None
        return max(getattr(self, figure) or 0, in_blocks_too or 0)


class Point(Frozen):
    """A design of a Pareto front, and its figures."""

    energy_pj: float = Field(
        ge=0, lt=1e24
    )  # for a decision; by the energy table unless `synthesized`
    buffer_pj: float = Field(default=0, ge=0, lt=1e24)  # what its window buffer takes besides
    synthesized: bool = False
    gates: int | None = None
    confirmed: Confirmation | None = None
    validation: Share
    held_out: Share | None = None  # in the front's measure, as `validation` is
    held_out_auc: Share | None = None
    held_out_accuracy: Share | None = None
    held_out_interval: tuple[Share, Share] | None = None  # of that accuracy, at 95 %
    form: Form
    scaling: Scaling
    stages: Stages
    learning: Learning
    operating_point: OperatingPoint | None = Field(default=None, exclude_if=lambda v: v is None)


class Front(Frozen):
    """From the cheapest up, the designs that no cheaper one equalled on the validation part."""

    measure: str = Field(pattern="^[A-Za-z0-9 ]+$")
    split: str
    trivial: Share | None = None  # the validation score of a circuit that ignores its inputs
    held_out_trivial: Share | None = None
    beats_chance: bool = True
    points: tuple[Point, ...] = Field(min_length=1)


class Fold(Frozen):
    """Of a cross-validation: the fields of its `Score`, or why it has no design."""

    subjects: tuple[Annotated[int, Field(ge=0)], ...] = ()  # places among the sorted names
    score: dict[str, JsonValue] = Field(default_factory=dict)
    failure: str | None = None


class Training(Frozen):
    seed: int
    examples: int = Field(ge=1)
    fingerprint: str
    witnesses: tuple[str, ...] = ()  # hashes of a few training examples
    split: str
    # Hex bits, one an example in the order of their hashes, so that it survives sorting the file.
    held_out: str = Field(pattern="^([0-9a-f]{2})*$")
    gap: str = Field(default="", pattern="^([0-9a-f]{2})*$")  # likewise, those on neither side
    objective: Literal["accuracy", "balanced"] | None = None
    class_weights: tuple[Annotated[float, Field(gt=0)], ...] = ()  # of an example, in the fit
    learning: Learning
    front: Front | None = None
    confirmed: Confirmation | None = None
    folds: tuple[Fold, ...] = ()
    operating_point: OperatingPoint | None = Field(default=None, exclude_if=lambda v: v is None)
    interrupted: bool = False  # so the seed does not repeat it


class Framing(Frozen):
    """How windows are cut from a recording. That happens outside the circuit."""

    rate_hz: float = Field(gt=0)
    window: int = Field(ge=1)  # in samples, as are the next two
    hop: float | None = Field(default=None, gt=0)  # around beats, the mean
    beat_at: int | None = Field(default=None, ge=0)
    resampled_from_hz: tuple[float, ...] = ()
    units: tuple[str, ...] = ()

    @property
    def decisions_hz(self) -> float:
        return self.rate_hz / (self.hop or self.window)

    def resampling(self) -> list[str]:
        rates = ", ".join(f"{rate:g}" for rate in self.resampled_from_hz)
        return [f"resampling from {rates} Hz to {self.rate_hz:g} Hz"] if rates else []

    def excluded(self) -> list[str]:
        work = self.resampling()
        windows = f"cutting windows of {self.window} samples at {self.rate_hz:g} Hz"
        if self.beat_at is not None:
            buffer = f"the buffer for the {self.beat_at} samples before a beat"
            return [*work, "beat detection", f"{windows} around each beat", buffer]
        work.append(f"{windows}, one every {self.hop:g} samples" if self.hop else windows)
        if self.hop and self.hop < self.window:
            work.append(f"the buffer for the {self.window - self.hop:g} samples that windows share")
        return work


class TableLayout(Frozen):
    """How the training table was laid out, so that later tables are read the same way."""

    named: bool
    header: tuple[str, ...]
    label: str
    group: str | None = None
    categories: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    fill_missing: bool = False
    decimal: Literal["point", "comma"] | None = None

    def indicators(self) -> dict[str, str]:
        """The input of each category, which is named `column=category`, and its column."""
        return {f"{c}={name}": c for c, names in self.categories.items() for name in names}

    def sources(self, inputs: Sequence[str]) -> list[str]:
        """The columns that a design's inputs come from."""
        source = self.indicators()
        return list(dict.fromkeys(source.get(name, name) for name in inputs))

    def excluded(self) -> list[str]:
        work = {
            "setting each input named COLUMN=CATEGORY to 1 for that category, and else to 0": (
                self.categories
            ),
            "replacing a missing value with its input's stand-in": self.fill_missing,
        }
        return [text for text, applies in work.items() if applies]
