"""What a design remembers of its training. It holds no training rows."""

from pydantic import Field

from evolith.model.frozen import Frozen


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


class Training(Frozen):
    seed: int
    examples: int = Field(ge=1)
    fingerprint: str
    split: str
    # Hex bits, one an example in the order of their hashes, so that it survives sorting the file.
    held_out: str = Field(pattern="^([0-9a-f]{2})*$")
    learning: Learning


class TableLayout(Frozen):
    """How the training table was laid out, so that later tables are read the same way."""

    named: bool
    header: tuple[str, ...]
    label: str
    group: str | None = None
