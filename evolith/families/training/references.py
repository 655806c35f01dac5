"""The reference features: fitted in floating point, and then quantised."""

from evolith.errors import InputError
from evolith.evo.bands import Bands
from evolith.evo.biquads import quantised_bands
from evolith.evo.dwt_pca import DwtPca
from evolith.evo.projection import quantised_projection
from evolith.families.examples import Examples, Inputs
from evolith.families.references import BandsOptions, DwtPcaOptions
from evolith.model.port import Word
from evolith.model.scaling import Scaling, typical_range


def scaled_windows(examples: Examples, bits: int) -> Inputs:
    """Signed codes that span a typical window's extremes, since a brief peak may be the signal."""
    data = examples.data
    if data.x.ndim != 3:
        raise InputError(f"{data.source}: these features need windows of a recording, not a table")
    bulk = examples.without_artefacts()
    low, _ = typical_range(bulk.data.x.min(axis=2), bulk.y)
    _, high = typical_range(bulk.data.x.max(axis=2), bulk.y)
    return Inputs(Scaling.spanning(data.x, data.columns, Word(bits=bits, signed=True), low, high))


def prepare_bands(examples: Examples, options: BandsOptions) -> tuple[Inputs, Bands]:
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


def train_bands(examples: Examples, options: BandsOptions) -> Inputs:
    inputs, reference = prepare_bands(examples, options)
    codes = inputs.run(examples.without_artefacts().data)
    stage = quantised_bands(reference, codes, inputs.word, options.reference_quality)
    return Inputs(inputs.scaling, (stage,))


def prepare_dwt_pca(examples: Examples, options: DwtPcaOptions) -> tuple[Inputs, DwtPca]:
    """The scaling, and the floating-point features of its codes."""
    inputs = scaled_windows(examples, options.input_bits)
    bulk = examples.without_artefacts()
    return inputs, DwtPca.fit(inputs.run(bulk.data), options.components, bulk.sources)


def train_dwt_pca(examples: Examples, options: DwtPcaOptions) -> Inputs:
    inputs, reference = prepare_dwt_pca(examples, options)
    codes = inputs.run(examples.without_artefacts().data)
    stage = quantised_projection(reference.matrix, codes, inputs.word, options.reference_quality)
    return Inputs(inputs.scaling, (stage,))
