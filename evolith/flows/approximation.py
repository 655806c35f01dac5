"""GP features beside their reference: how near they come, and what error-aware training buys."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolith.data.dataset import LARGEST_VALUE, Dataset
from evolith.errors import InputError
from evolith.flows.measure import Figures, Yardstick
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stage import Classifier
from evolith.model.stages.gp import GpFeatures

Own: TypeAlias = Callable[[Floats], ArrayLike] | ArrayLike


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A figure is None if it needs a user's own reference, and that was not given again."""

    feature_quality: float | None = None  # the mean over the features
    unaware: Figures | None = None  # of the classifier trained on the reference, on these features
    reference: Figures | None = None  # of that classifier, on the reference


class Views(NamedTuple):
    """Examples × features, both in the units of the integer features."""

    features: Integers
    reference: Floats | None


def gp_stage(design: Design) -> GpFeatures | None:
    return design.stages[0] if isinstance(design.stages[0], GpFeatures) else None


def at_level(design: Design, genes: int) -> Design:
    """The same design, starting from reset at the level with so many genes a feature."""
    stage = gp_stage(design)
    if stage is None:
        raise InputError("this design has no GP features, and so no levels")
    counts = [level.genes for level in stage.levels]
    if genes not in counts:
        raise InputError(
            f"there is no level of {genes} genes, only of {', '.join(map(str, counts))}; "
            "`evolith fit --levels` makes more"
        )
    return design.replace(stages=(stage.replace(level=counts.index(genes)), *design.stages[1:]))


def views(
    design: Design, data: Dataset, own: Own | None = None, among: NDArray[np.bool_] | None = None
) -> Views:
    stage = gp_stage(design)
    assert stage
    assert stage.approximation
    approximation, features, values = stage.approximation, [], []
    for x in data.batches():
        codes = design.scaling.codes(x)
        features.append(stage.run(codes)[:, : stage.features])
        if approximation.reference != "own":
            values.append(named_values(approximation.reference, approximation.settings, codes))
    if own is not None:
        values = [own_values(own, data, among)]
    if values and values[0].shape[1] != stage.features:
        raise InputError(f"the reference has {values[0].shape[1]} features, not {stage.features}")
    reference = approximation.unrounded(np.concatenate(values)) if values else None
    return Views(np.concatenate(features), reference)


def compare(
    design: Design, data: Dataset, own: Own | None = None, among: NDArray[np.bool_] | None = None
) -> Comparison:
    """On all of `data`. `own` and `among` are as `own_values` takes them."""
    stage = gp_stage(design)
    if stage is None or stage.approximation is None:
        if own is not None:
            raise InputError("this design approximates no reference")
        return Comparison()
    features, reference = views(design, data, own, among)

    def figures(x: Integers) -> Figures | None:
        scores = unaware_scores(stage, x)
        return None if scores is None else Yardstick.of(design).figures(data, scores)

    if reference is None:
        return Comparison(unaware=figures(features))
    return Comparison(
        feature_quality=float(paper_quality(reference, features).mean()),
        unaware=figures(features),
        reference=figures(as_features(reference, stage)),
    )


def as_features(reference: Floats, stage: GpFeatures) -> Integers:
    rounded: Integers = np.rint(reference).clip(stage.word.low, stage.word.high).astype(np.int64)
    return rounded


def unaware_scores(stage: GpFeatures, x: Integers) -> Integers | None:
    if not stage.approximation or not stage.approximation.unaware:
        return None
    *before, classifier = stage.approximation.unaware
    assert isinstance(classifier, Classifier)
    for step in before:
        x = step.run(x)
    return classifier.scores(x)


def paper_quality(reference: Floats, features: Integers) -> Floats:
    """For each feature, one less its squared error over the reference's variance.

    No gain or offset is fitted. Where the reference is constant, it says if the feature is too.
    """
    errors, variances = ((reference - features) ** 2).mean(axis=0), reference.var(axis=0)
    varies = np.ptp(reference, axis=0) > 0
    shares: Floats = np.where(varies, 1 - errors / np.where(varies, variances, 1), errors < 1)
    return shares


def named_values(name: str, settings: dict[str, Any], codes: Integers) -> Floats:
    from evolith.evo.bands import Bands  # with SciPy's filters, which are slow to import
    from evolith.evo.dwt_pca import DwtPca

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
