"""From the options of a fit to its `--model` and its `--features`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

from evolith.data.dataset import Dataset
from evolith.errors import InputError
from evolith.families import feature_families, models
from evolith.families.examples import Examples, Trained
from evolith.families.family import ClassifierFamily, FeatureFamily, StreamingFamily, chained
from evolith.families.settings import Pricing, Race
from evolith.search.race import race

Named = TypeVar("Named")


@dataclass(frozen=True)
class Choice:
    model: ClassifierFamily | Race
    features: FeatureFamily | None = None

    @classmethod
    def asked(cls, options: Mapping[str, Any], *, recording: bool) -> Self:
        """A search's option that both could take, such as `generations`, goes to the features."""
        model, extractor = families_asked(options, recording=recording)
        rest = {name: value for name, value in options.items() if name not in ("model", "features")}
        if not extractor:
            return cls(model(**rest))
        taken = {name: value for name, value in rest.items() if name in extractor.declared()}
        common = Pricing.declared().keys() & model.declared().keys()
        left = {name: value for name, value in rest.items() if name not in taken or name in common}
        if (
            issubclass(extractor, StreamingFamily)
            and issubclass(model, ClassifierFamily)
            and model.is_sequential
        ):
            raise InputError(
                f"--model: {model.name} takes many clocks to decide, but a stream needs a class "
                "for every sample"
            )
        return cls(model(**left), extractor(**taken))

    @property
    def pricing(self) -> Pricing:
        """The options that say which energy table to use."""
        for settings in (self.model, self.features):
            if isinstance(settings, Pricing):
                return settings
        return Pricing(liberty=self.model.liberty, jobs=self.model.jobs)

    def finds_events(self, data: Dataset) -> bool:
        return isinstance(self.features, StreamingFamily) and data.beat_at is not None

    def with_common(self, **changes: Any) -> Self:
        """With other values of options that both the model and the features take."""
        features = self.features and self.features.replace(**changes)
        return type(self)(self.model.replace(**changes), features)

    def train(self, examples: Examples) -> Trained:
        model = self.model
        if isinstance(model, Race) and isinstance(self.features, StreamingFamily):
            return self.features.finished(examples)
        train = partial(race, options=model) if isinstance(model, Race) else model.train
        return chained(examples, self.features, train)


def families_asked(
    options: Mapping[str, Any], *, recording: bool
) -> tuple[type[ClassifierFamily | Race], type[FeatureFamily] | None]:
    """Without a `model`: the family whose own options are given, or a paper's, or the race."""
    features = options.get("features")
    extractor = _named("--features", features, feature_families()) if features else None
    if model := options.get("model"):
        return _named("--model", model, models()), extractor
    own = {name for name, value in options.items() if value is not None}
    own -= {"model", "features", *Race.declared(), *(extractor.declared() if extractor else ())}
    owners = [family for family in models().values() if own and own <= family.declared().keys()]
    if owners:
        return owners[0], extractor
    if options.get("paper"):
        return models()["svm" if extractor else "cgp" if recording else "fur"], extractor
    return models()[extractor.usual_model] if extractor else Race, extractor


def _named(flag: str, name: Any, known: Mapping[str, Named]) -> Named:
    if name not in list(known):
        raise InputError(f"{flag}: {name!r} is not one of {', '.join(sorted(known))}")
    return known[name]
