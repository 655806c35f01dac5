"""`--features dwt-pca`."""

from pydantic import Field

from evolith.evo.dwt_pca import DwtPca
from evolith.evo.projection import quantised_projection
from evolith.families.examples import Examples, Inputs
from evolith.families.training.references import ReferenceSettings, scaled_windows


class Options(ReferenceSettings):
    components: int | None = Field(default=None, ge=1)


def prepare(examples: Examples, options: Options) -> tuple[Inputs, DwtPca]:
    """The scaling, and the floating-point features of its codes."""
    inputs = scaled_windows(examples, options.input_bits)
    bulk = examples.without_artefacts()
    return inputs, DwtPca.fit(inputs.run(bulk.data.x), options.components, bulk.sources)


def train(examples: Examples, options: Options) -> Inputs:
    inputs, reference = prepare(examples, options)
    codes = inputs.run(examples.without_artefacts().data.x)
    stage = quantised_projection(reference.matrix, codes, inputs.word, options.reference_quality)
    return Inputs(inputs.scaling, (stage,))
