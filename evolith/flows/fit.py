"""From labelled data to a design."""

import importlib
import pkgutil
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evolith.data.dataset import Dataset, Indices
from evolith.data.labels import classes_of, indices_of
from evolith.data.split import Split, hold_out
from evolith.errors import InputError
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
    """Search for a design. `options` are those of `evolith fit`, with underscores."""
    family = _choice("--model", "families", model)
    extractor = _choice("--features", "features", features) if features else None
    if extractor:
        # An option that both could take, such as `generations`, goes to the features.
        taken = {name: options[name] for name in extractor.Options.model_fields if name in options}
        extractor_settings = extractor.Options.of(**taken)
        options = {n: v for n, v in options.items() if n not in taken or n in Settings.model_fields}
    settings: Settings = family.Options.of(**options)
    dataset, layout = training_data(data, y)
    labels = classes_of(dataset.required_labels(), dataset.source)
    indices = dataset.class_indices(labels)
    if settings.positive is None:
        sizes = np.bincount(indices)
        positive = np.flatnonzero(sizes == sizes.min())[-1]
    else:
        (positive,) = indices_of(np.array([settings.positive]), labels, "--positive")

    split = hold_out(dataset, settings.holdout, settings.seed)
    examples = Examples(
        data=dataset.subset(split.train),
        y=indices[split.train],
        classes=len(labels),
        positive=int(positive),
    )
    if extractor:
        examples = replace(examples, features=extractor.train(examples, extractor_settings))
    trained: Trained = family.train(examples, settings)
    gap = np.setdiff1d(np.arange(len(dataset)), np.concatenate([split.train, split.test]))
    design = Design(
        labels=labels,
        positive=labels[positive],
        form=trained.form,
        scaling=trained.scaling,
        stages=trained.stages,
        table=layout,
        framing=framing_of(dataset),
        training=Training(
            seed=settings.seed,
            examples=len(dataset),
            fingerprint=dataset.fingerprint(),
            split=split.method,
            held_out=_packed(dataset, split.test),
            gap=_packed(dataset, gap),
            learning=trained.learning,
        ),
    )
    return design.in_form(settings.form)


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
