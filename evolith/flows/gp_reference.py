"""The features that GP approximates: choosing them, and computing them again from a design."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolith.data.dataset import LARGEST_VALUE, Dataset
from evolith.errors import InputError
from evolith.evo.bands import Bands
from evolith.evo.dwt_pca import DwtPca
from evolith.evo.gp.assembly import Frame
from evolith.flows.features import bands, dwt_pca
from evolith.flows.references import scaled_windows
from evolith.flows.training import Examples, Inputs
from evolith.model.approximation import Approximation
from evolith.model.gp import Place
from evolith.model.port import Integers, Word
from evolith.model.scaling import Floats, Scaling

Own: TypeAlias = Callable[[Floats], ArrayLike] | ArrayLike
_SHORTEST_RHYTHM_S = 2  # a shorter window is taken for one waveform, such as a beat
_DEVIATIONS = 8  # beyond which a feature saturates


class Options(bands.Options, dwt_pca.Options):
    reference: Any = None  # a name, or from Python an `Own`


class Reference(NamedTuple):
    scaling: Scaling
    frame: Frame
    values: Floats  # examples × features
    approximation: Approximation


def signed_inputs(examples: Examples, bits: int) -> Inputs:
    if examples.data.x.ndim == 3:
        return scaled_windows(examples, bits)
    return examples.scaled(Word(bits=bits, signed=True))


def prepare(examples: Examples, options: Options) -> Reference:
    data, name = examples.data, _name(options.reference, examples.data)
    for other, module in (("bands", bands), ("dwt-pca", dwt_pca)):
        own_options = module.Options.model_fields.keys() - module.ReferenceSettings.model_fields
        if name != other and (given := sorted(own_options & options.model_fields_set)):
            raise InputError(f"--{given[0].replace('_', '-')} applies to --reference {other}")
    settings: dict[str, Any] = {}
    inputs = signed_inputs(examples, options.input_bits)
    frame = Frame.whole(inputs.gives)
    if name == "bands":
        _, filters = bands.prepare(examples, options)
        settings = asdict(filters) | {"edges_hz": [list(band) for band in filters.edges_hz]}
        origins = [Place(c, n) for c in range(frame.channels) for n in filters.epoch_starts]
        frame = Frame(inputs.gives, tuple(origins), 1, filters.epoch_samples)
    elif name == "dwt-pca":
        _, axes = dwt_pca.prepare(examples, options)
        settings = {key: array.round(7).tolist() for key, array in asdict(axes).items()}
    if name == "own":
        values = own_values(options.reference, data, examples.among)
    else:
        values = named_values(name, settings, inputs.run(data.x))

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


def named_values(name: str, settings: dict[str, Any], codes: Integers) -> Floats:
    try:
        if name == "bands":
            return Bands(**settings)(codes)
        return DwtPca(**{key: np.array(value, float) for key, value in settings.items()})(codes)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"damaged design file: its {name} reference ({error})") from error


def own_values(reference: Own, data: Dataset, among: NDArray[np.bool_] | None) -> Floats:
    """A function gets `data.x`. An array has a row for each example given, of which `data` holds
    those that `among` marks."""
    result = reference(data.x.copy()) if callable(reference) else reference
    try:
        values = np.asarray(result, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the reference must hold numbers only: {error}") from error
    if callable(reference) or among is None:
        among = np.ones(len(data), bool)
    expected = len(among)
    if not values.size or values.shape[:1] != (expected,):
        raise InputError(
            f"the reference needs a row for each of {expected} examples, but is {values.shape}"
        )
    if not np.all(np.abs(values) <= LARGEST_VALUE):
        raise InputError("the reference holds a value that is not a usable number")
    return values.reshape(expected, -1)[among]
