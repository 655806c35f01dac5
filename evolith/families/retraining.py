"""Training a design's classifier again, in the same shape, on other values of its features."""

from evolith.data.dataset import Dataset
from evolith.data.objective import Objective
from evolith.families import family_of
from evolith.families.examples import Examples
from evolith.families.family import ClassifierFamily
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.stage import Classifier


def objective_of(design: Design) -> Objective:
    training = design.training
    return (training.objective or training.class_weights or None) if training else None


def examples_for(design: Design, data: Dataset) -> Examples:
    """`data`, to train on for the classes and the objective that `design` has."""
    return Examples(
        data=data,
        y=data.class_indices(design.labels),
        classes=len(design.labels),
        positive=design.labels.index(design.positive),
        objective=objective_of(design),
    )


def repeating(stage: Classifier, *, tuned: bool = True) -> ClassifierFamily | None:
    """The options that train a stage of this shape, if its family has any."""
    family = family_of(stage.kind)
    return family.repeating(stage, tuned=tuned) if family else None


def can_retrain(classifier: Classifier) -> bool:
    return all(map(repeating, classifier.classifiers))


def retrained(
    classifier: Classifier, x: Integers, examples: Examples, seed: int, *, tuned: bool = True
) -> Classifier:
    """If not `tuned`, by the published algorithm, and an SVM with the usual penalty."""

    def train(stage: Classifier, x: Integers) -> Classifier:
        options = repeating(stage, tuned=tuned)
        assert options
        taught = examples.with_features(x, stage.takes.words[0])
        return options.replace(seed=seed).train(taught).design().classifier

    return classifier.refitted(x, train)
