"""`--features bands`."""

from pydantic import Field

from evolith.evo.bands import Bands
from evolith.evo.biquads import quantised_bands
from evolith.families.examples import Examples, Inputs
from evolith.families.training.references import ReferenceSettings, scaled_windows


class Options(ReferenceSettings):
    bands: int | None = Field(default=None, ge=1, le=64)
    band_hz: float = Field(default=3.0, ge=1e-3, le=1e9)
    epoch_seconds: float | None = Field(default=None, gt=0, le=1e6)
    epoch_hop: float = Field(default=1.0, gt=0, le=1e6)
    log_bands: bool = False


def prepare(examples: Examples, options: Options) -> tuple[Inputs, Bands]:
    """The scaling, and the floating-point features of its codes."""
    return scaled_windows(examples, options.input_bits), Bands.fit(
        examples.data.x,
        examples.data.rate_hz or options.rate_hz,
        bands=options.bands,
        band_hz=options.band_hz,
        epoch_seconds=options.epoch_seconds,
        epoch_hop=options.epoch_hop,
        logarithm=options.log_bands,
    )


def train(examples: Examples, options: Options) -> Inputs:
    inputs, reference = prepare(examples, options)
    codes = inputs.run(examples.without_artefacts().data.x)
    stage = quantised_bands(reference, codes, inputs.word, options.reference_quality)
    return Inputs(inputs.scaling, (stage,))
