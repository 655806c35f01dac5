"""What the reference features share: their options, and the scaling of a recording."""

from pydantic import Field

from evolith.errors import InputError
from evolith.evo.quality import DEFAULT_REFERENCE_QUALITY
from evolith.families.examples import Examples, Inputs
from evolith.families.options import Settings
from evolith.model.port import Word
from evolith.model.scaling import Scaling, typical_range


class ReferenceSettings(Settings):
    reference_quality: float = Field(default=DEFAULT_REFERENCE_QUALITY, gt=0, lt=1)


def scaled_windows(examples: Examples, bits: int) -> Inputs:
    """Signed codes that span a typical window's extremes, since a brief peak may be the signal."""
    data = examples.data
    if data.x.ndim != 3:
        raise InputError(f"{data.source}: these features need windows of a recording, not a table")
    bulk = examples.without_artefacts()
    low, _ = typical_range(bulk.data.x.min(axis=2), bulk.y)
    _, high = typical_range(bulk.data.x.max(axis=2), bulk.y)
    return Inputs(Scaling.spanning(data.x, data.columns, Word(bits=bits, signed=True), low, high))
