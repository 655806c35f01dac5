"""Finding `--model` and `--features` by name, and sharing the options out between them."""

import importlib
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, Self, cast

from evolith.errors import InputError
from evolith.families.examples import Examples, Trained
from evolith.families.options import Settings, TableOptions


@dataclass(frozen=True)
class Choice:
    model: str
    settings: Settings
    features: str | None = None
    feature_settings: Settings | None = None

    @classmethod
    def asked(cls, options: dict[str, Any], *, recording: bool) -> Self:
        """From all the options of a fit, which may name a `model` and `features`."""
        rest = {name: value for name, value in options.items() if name not in ("model", "features")}
        features = options.get("features")
        model = options.get("model") or default_model(features, rest, recording=recording)
        return cls.of(model, features, rest)

    @classmethod
    def of(cls, model: str, features: str | None, options: dict[str, Any]) -> Self:
        """An option of the search that both could take, such as `generations`, goes to the
        features."""
        family = _module("families", model).Options
        if not features:
            return cls(model, family.of(**options))
        extractor = _module("features", features).Options
        taken = {name: options[name] for name in extractor.model_fields if name in options}
        common = TableOptions.model_fields.keys() & family.model_fields.keys()
        left = {
            name: value for name, value in options.items() if name not in taken or name in common
        }
        return cls(model, family.of(**left), features, extractor.of(**taken))

    @property
    def pricing(self) -> TableOptions:
        """The options that say which energy table to use."""
        for settings in (self.settings, self.feature_settings):
            if isinstance(settings, TableOptions):
                return settings
        return TableOptions(liberty=self.settings.liberty, jobs=self.settings.jobs)

    def with_common(self, **changes: Any) -> Self:
        """With other values of options that both the model and the features take."""
        features = self.feature_settings and self.feature_settings.replace_given(**changes)
        settings = self.settings.replace_given(**changes)
        return replace(self, settings=settings, feature_settings=features)

    def train(self, examples: Examples) -> Trained:
        def classifier(given: Examples) -> Trained:
            return cast(Trained, _module("families", self.model).train(given, self.settings))

        if not self.features:
            return classifier(examples)
        inputs = _module("features", self.features).train(examples, self.feature_settings)
        return cast(Trained, inputs.classified(examples, classifier))


def default_model(features: str | None, options: dict[str, Any], *, recording: bool) -> str:
    """`auto`, unless the options belong to one family, or ask for a paper's own."""
    given = {name for name, value in options.items() if value is not None}
    given -= _module("families", "auto").Options.model_fields.keys()
    if features:
        given -= _module("features", features).Options.model_fields.keys()
    if given:
        for name in _names("families"):
            if given <= _module("families", name).Options.model_fields.keys():
                return name
    if features:  # the GP paper's classifier, which a programmable engine needs at every level
        return "svm" if options.get("paper") or features == "gp" else "auto"
    if options.get("paper"):
        return "cgp" if recording else "fur"
    return "auto"


def _names(package: str) -> list[str]:
    if package == "families":
        return ["auto", "boost", "cgp", "fur", "svm", "tally"]
    return ["bands", "cgp", "dwt-pca", "gp"]


def _module(package: str, name: str) -> ModuleType:
    if name not in _names(package):
        option = "--model" if package == "families" else "--features"
        raise InputError(f"{option}: {name!r} is not one of {', '.join(_names(package))}")
    if name == "auto":
        return importlib.import_module("evolith.search.race")
    name += "_features" * (name == "cgp" and package == "features")
    return importlib.import_module(f"evolith.families.training.{name.replace('-', '_')}")
