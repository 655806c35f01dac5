"""What a family declares. The command line, the estimators, the race and campaigns derive from it.

A declaration is read for `--help`, so it imports its training only when that is called for.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from evolith.families.settings import Race, Settings

if TYPE_CHECKING:
    from evolith.families.adaptation import Adaptation
    from evolith.families.examples import Examples, Inputs, Trained
    from evolith.model.design import Design
    from evolith.model.stage import Classifier


class Family(Settings, ABC):
    """A way to make a part of a design. An instance holds one value for each option.

    The first line of a subclass's docstring heads its options in `evolith fit --help`.
    """

    name: ClassVar[str]  # what `--model` or `--features` calls it

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> "list[Candidate]":
        """What it offers the race on these examples, the most promising first."""
        return []


class ClassifierFamily(Family):
    """A `--model`. Only `name` and `train` are required."""

    kinds: ClassVar[tuple[str, ...]] = ()  # of the stages that `repeating` and `adaptation` know
    is_programmable: ClassVar[bool] = False
    is_sequential: ClassVar[bool] = False  # a decision takes several clocks

    @abstractmethod
    def train(self, examples: "Examples") -> "Trained": ...

    @classmethod
    def repeating(cls, stage: "Classifier", *, tuned: bool) -> Self | None:
        """The options that train a stage of the same shape; unless `tuned`, as its paper does."""
        return None

    def divided(self, parts: int) -> Self | None:
        """The options for a programmable array of which so many have the area of this one."""
        return None

    @classmethod
    def adaptation(cls, design: "Design") -> "Adaptation | None":
        """How a programmable classifier learns around its own faults."""
        return None


class FeatureFamily(Family):
    """A `--features`: stages that end in a vector, for any classifier to take."""

    usual_model: ClassVar[str] = Race.name

    @abstractmethod
    def train(self, examples: "Examples") -> "Inputs": ...


class StreamingFamily(FeatureFamily):
    """Features with a vector for every sample, whose search can also make their classifier."""

    @abstractmethod
    def finished(self, examples: "Examples") -> "Trained":
        """A whole design, with its `validation_scores`."""


@dataclass(frozen=True)
class Candidate:
    """An entry in the race."""

    classifier: ClassifierFamily | None  # None for streaming features, which bring their own
    features: FeatureFamily | None = None
    fewest_gates: int = 0  # it cannot fit a smaller budget, so it is not tried
    size: int | None = None  # the gates that it is made to, if it can be made to any number
    quick: ClassifierFamily | None = None  # stands in for `classifier` until the final
    is_unrivalled: bool = False  # so sure to win on these examples that no race is run

    def with_common(self, **changes: Any) -> Self:
        """With other values of options that every family takes."""
        parts = {name: getattr(self, name) for name in ("classifier", "features", "quick")}
        return replace(self, **{n: part.replace(**changes) for n, part in parts.items() if part})

    def train(self, examples: "Examples") -> "Trained":
        if self.classifier:
            return chained(examples, self.features, self.classifier.train)
        assert isinstance(self.features, StreamingFamily)
        return self.features.finished(examples)


def chained(
    examples: "Examples", features: FeatureFamily | None, train: "Callable[[Examples], Trained]"
) -> "Trained":
    """The features, if there are any, and then the classifiers that they need."""
    from threadpoolctl import threadpool_limits

    # NumPy and SciPy have a pool of threads each. On small matrices they only wait for each other.
    with threadpool_limits(1, user_api="blas"):
        if not features:
            return train(examples)
        inputs = features.train(examples)
        return inputs.joined([train(each) for each in inputs.training_sets(examples)])
