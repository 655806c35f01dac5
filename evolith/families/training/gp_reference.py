"""The features that GP approximates: choosing them, and computing them again from a design."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from evolith.data.dataset import Dataset
from evolith.errors import InputError
from evolith.evo.gp.assembly import Frame
from evolith.families.examples import Examples, Inputs
from evolith.families.gp import GpFamily
from evolith.families.option import flag_of
from evolith.families.references import BandsOptions, DwtPcaOptions, ReferenceOptions
from evolith.families.training.references import prepare_bands, prepare_dwt_pca, scaled_windows
from evolith.flows.approximation import named_values, own_values
from evolith.model.port import Word
from evolith.model.scaling import Floats, Scaling
from evolith.model.stages.approximation import Approximation
from evolith.model.stages.gp_memory import Place

_SHORTEST_RHYTHM_S = 2  # a shorter window is taken for one waveform, such as a beat
_DEVIATIONS = 8  # beyond which a feature saturates


class Reference(NamedTuple):
    scaling: Scaling
    frame: Frame
    values: Floats  # examples × features
    approximation: Approximation


def signed_inputs(examples: Examples, bits: int) -> Inputs:
    if examples.data.x.ndim == 3:
        return scaled_windows(examples, bits)
    return examples.scaled(Word(bits=bits, signed=True))


def prepare(examples: Examples, options: GpFamily) -> Reference:
    data, name = examples.data, _name(options.reference, examples.data)
    for other, owner in (("bands", BandsOptions), ("dwt-pca", DwtPcaOptions)):
        own_options = owner.declared().keys() - ReferenceOptions.declared().keys()
        if name != other and (given := sorted(own_options & options.given.keys())):
            raise InputError(f"{flag_of(given[0])} applies to --reference {other}")
    settings: dict[str, Any] = {}
    inputs = signed_inputs(examples, options.input_bits)
    frame = Frame.whole(inputs.gives)
    if name == "bands":
        _, filters = prepare_bands(examples, options)
        settings = asdict(filters) | {"edges_hz": [list(band) for band in filters.edges_hz]}
        origins = [Place(c, n) for c in range(frame.channels) for n in filters.epoch_starts]
        frame = Frame(inputs.gives, tuple(origins), 1, filters.epoch_samples)
    elif name == "dwt-pca":
        _, axes = prepare_dwt_pca(examples, options)
        settings = {key: array.round(7).tolist() for key, array in asdict(axes).items()}
    if name == "own":
        values = own_values(options.reference, data, examples.among)
    else:
        values = named_values(name, settings, inputs.run(data))

    # The same scale at every site, since one model serves them all.
    pooled, sites = values.reshape(len(values) * len(frame.sites), -1), len(frame.sites)
    mean, reach = pooled.mean(axis=0), _DEVIATIONS * pooled.std(axis=0)
    low, high = np.maximum(pooled.min(0), mean - reach), np.minimum(pooled.max(0), mean + reach)
    steps = np.where(high > low, high - low, 1) / (2 * frame.feature_word.high)
    approximation = Approximation.model_validate(
        {
            "reference": name,
            "settings": settings,
            "offsets": ((low + high) / 2).tolist() * sites,
            "steps": steps.tolist() * sites,
        }
    )
    return Reference(inputs.scaling, frame, values, approximation)


def usual_name(data: Dataset) -> str:
    """The reference that suits these windows: `bands` for a rhythm, `dwt-pca` for a waveform."""
    if data.x.ndim != 3:
        raise InputError(
            f"{data.source}: on a table GP needs --fitness information, "
            "or from Python a reference of your own"
        )
    long = data.rate_hz and data.samples / data.rate_hz >= _SHORTEST_RHYTHM_S
    return "bands" if long and data.beat_at is None else "dwt-pca"


def _name(reference: Any, data: Dataset) -> str:
    if reference is None:
        return usual_name(data)
    if isinstance(reference, str) and reference not in ("bands", "dwt-pca"):
        raise InputError(f"--reference: {reference!r} is not one of bands, dwt-pca")
    return reference if isinstance(reference, str) else "own"
