"""Training a design's classifier again, in the same shape, on other values of its features."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evolith.data.dataset import Dataset, numbered_columns
from evolith.data.objective import Objective
from evolith.evo.svm import PENALTIES, Kernel
from evolith.families.examples import Examples, Inputs, Trained
from evolith.families.training import boost, fur, svm
from evolith.model.design import Design
from evolith.model.port import Integers, Word
from evolith.model.scaling import Column, Scaling
from evolith.model.stage import Classifier
from evolith.model.stages.boost import Boost
from evolith.model.stages.fur import Fur
from evolith.model.stages.levels import ClassifierBank
from evolith.model.stages.svm import LinearSvm, RbfSvm, Svm

Train = Callable[[Examples], Trained]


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


def trained_on(x: Integers, word: Word, examples: Examples, train: Train) -> Trained:
    """The classifier that `train` gives if the examples' features are `x`."""
    names = numbered_columns(x.shape[1])
    scaling = Scaling(columns=tuple(Column(name=name) for name in names), word=word)
    table = replace(examples.data, x=x.astype(np.float64), columns=names, units=())
    return Inputs(scaling).classified(replace(examples, data=table), train)


def can_retrain(classifier: Classifier) -> bool:
    if isinstance(classifier, ClassifierBank):
        return all(map(can_retrain, classifier.classifiers))
    return isinstance(classifier, Svm | Fur | Boost)


def retrained(
    classifier: Classifier, x: Integers, examples: Examples, seed: int, *, tuned: bool = True
) -> Classifier:
    """If not `tuned`, by the published algorithm, and an SVM with the usual penalty."""
    if isinstance(classifier, ClassifierBank):
        members = list(classifier.classifiers)
        level = min(int(np.median(x[:, -1])), len(members) - 1)
        members[level] = retrained(members[level], x[:, :-1], examples, seed, tuned=tuned)
        return classifier.replace(members=members)
    train = _trainer(classifier, seed, tuned)
    (stage,) = trained_on(x, classifier.takes.words[0], examples, train).stages
    assert isinstance(stage, Classifier)
    return stage


def _trainer(stage: Classifier, seed: int, tuned: bool) -> Train:
    if isinstance(stage, Fur):
        array = fur.Options(rows=stage.rows, units=stage.units, paper=not tuned, seed=seed)
        return lambda examples: fur.train(examples, array)
    if isinstance(stage, Boost):
        trees = boost.Options(
            trees=len(stage.trees),
            nodes=stage.nodes,
            weight_bits=stage.weight_bits,
            paper=not tuned,
            seed=seed,
        )
        return lambda examples: boost.train(examples, trees)
    assert isinstance(stage, Svm)
    is_rbf, is_linear = isinstance(stage, RbfSvm), isinstance(stage, LinearSvm)
    kernel: Kernel = "rbf" if is_rbf else "linear" if is_linear else "poly"
    machine = svm.Options(
        kernel=kernel,
        support_vectors=len(stage.vectors) if isinstance(stage, RbfSvm) else None,
        penalty=None if tuned else PENALTIES[kernel][1],
        operand_bits=stage.operands.word.bits,
        seed=seed,
    )
    return lambda examples: svm.train(examples, machine)
