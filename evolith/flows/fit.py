"""From labelled data to a design."""

import importlib
import pkgutil
from collections.abc import Sequence
from types import ModuleType
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from evolith.data.dataset import Dataset, Indices
from evolith.data.labels import classes_of, indices_of
from evolith.data.split import Split, hold_out
from evolith.errors import InputError
from evolith.flows.energy_table import TableOptions
from evolith.flows.inputs import Data, framing_of, training_data
from evolith.flows.settings import Settings
from evolith.flows.training import Examples, Trained
from evolith.model.design import Design
from evolith.model.training import Training


def fit(
    data: Data,
    y: ArrayLike | None = None,
    *,
    model: str = "fur",
    features: str | None = None,
    **options: Any,
) -> Design:
    """Search for a design. `options` are those of `evolith fit`, with underscores.

    With `max_energy_pj` or `max_gates`, synthesis confirms the design, or `CheckError` is raised.
    """
    family = _choice("--model", "families", model)
    extractor = _choice("--features", "features", features) if features else None
    if extractor:
        extractor_settings, options = _shared_out(options, extractor.Options, family.Options)
    settings: Settings = family.Options.of(**options)
    dataset, layout = training_data(data, y)
    labels = classes_of(dataset.required_labels(), dataset.source)
    split = hold_out(dataset, settings.holdout, settings.seed)
    examples = _examples(dataset, split, labels, settings.positive)
    if settings.has_budget:
        from evolith.flows import budget  # a fit without one needs no hardware tools

        budget.check_tools(settings)

    def train(given: Examples) -> Trained:
        return cast(Trained, family.train(given, settings))

    if extractor:
        trained = extractor.train(examples, extractor_settings).classified(examples, train)
    else:
        trained = train(examples)
    gap = np.setdiff1d(np.arange(len(dataset)), np.concatenate([split.train, split.test]))
    record = Training(
        seed=settings.seed,
        examples=len(dataset),
        fingerprint=dataset.fingerprint(),
        split=split.method,
        held_out=_packed(dataset, split.test),
        gap=_packed(dataset, gap),
        learning=trained.learning,
    )

    def design_of(candidate: Trained) -> Design:
        return Design(
            labels=labels,
            positive=labels[examples.positive],
            form=candidate.form,
            scaling=candidate.scaling,
            stages=candidate.stages,
            table=layout,
            framing=framing_of(dataset),
            training=record.replace(learning=candidate.learning),
        ).in_form(settings.form)

    design = design_of(trained)
    if trained.merit:
        from evolith.flows.front import with_front

        candidates = [(design_of(c), c.merit) for c in (trained, *trained.rivals) if c.merit]
        weighing = (settings, extractor_settings) if extractor else (settings,)
        pricing = next((each for each in weighing if isinstance(each, TableOptions)), None)
        pricing = pricing or TableOptions(liberty=settings.liberty, jobs=settings.jobs)
        design = with_front(candidates, examples.data, dataset.subset(split.test), pricing)
    return budget.within_budget(design, dataset, settings) if settings.has_budget else design


def _shared_out(
    options: dict[str, Any], extractor: type[Settings], family: type[Settings]
) -> tuple[Settings, dict[str, Any]]:
    """The features' settings, and the options left for the model.

    An option of the search that both could take, such as `generations`, goes to the features.
    """
    taken = {name: options[name] for name in extractor.model_fields if name in options}
    common = TableOptions.model_fields.keys() & family.model_fields.keys()
    return extractor.of(**taken), {
        n: v for n, v in options.items() if n not in taken or n in common
    }


def _examples(data: Dataset, split: Split, labels: Sequence[str], positive: str | None) -> Examples:
    y = data.class_indices(labels)
    if positive is None:
        sizes = np.bincount(y)
        index = np.flatnonzero(sizes == sizes.min())[-1]
    else:
        (index,) = indices_of(np.array([positive]), labels, "--positive")
    return Examples(
        data=data.subset(split.train),
        y=y[split.train],
        classes=len(labels),
        positive=int(index),
        among=np.isin(np.arange(len(data)), split.train),
    )


def training_split(design: Design, data: Dataset) -> Split | None:
    """How the fit split `data`, or None if it is not the data that the design was fitted on."""
    training = design.training
    if not training or len(data) != training.examples or data.fingerprint() != training.fingerprint:
        return None
    held, gap = _unpacked(data, training.held_out), _unpacked(data, training.gap)
    return Split(np.setdiff1d(np.arange(len(data)), np.union1d(held, gap)), held, training.split)


def _packed(data: Dataset, rows: Indices) -> str:
    return np.packbits(np.isin(data.canonical_order(), rows)).tobytes().hex() if len(rows) else ""


def _unpacked(data: Dataset, bits: str) -> Indices:
    packed = np.frombuffer(bytes.fromhex(bits).ljust(len(data), b"\0"), np.uint8)
    return np.sort(data.canonical_order()[np.unpackbits(packed, count=len(data)) == 1])


def _choice(option: str, package: str, name: str) -> ModuleType:
    folder = importlib.import_module(f"evolith.flows.{package}")
    known = [module.name.replace("_", "-") for module in pkgutil.iter_modules(folder.__path__)]
    if name not in known:
        raise InputError(f"{option}: {name!r} is not one of {', '.join(known)}")
    return importlib.import_module(f"{folder.__name__}.{name.replace('-', '_')}")
