"""`--model svm`."""

from evolith.errors import InputError
from evolith.evo.svm import DEFAULT_SUPPORT_VECTORS, Task, tune_svm
from evolith.families.examples import Examples, Trained
from evolith.families.svm import SvmFamily
from evolith.model.port import Integers, Word
from evolith.model.training import Learning

_VALIDATED_EXAMPLES = 3000  # more splits than this needs would not change the choice


def task_of(examples: Examples, x: Integers, word: Word, options: SvmFamily) -> Task:
    """The task of learning the examples' classes from the features `x`."""
    if options.support_vectors and options.kernel != "rbf":
        raise InputError(
            f"--support-vectors applies to --kernel rbf; {options.kernel} stores none, "
            "so its cost does not depend on them"
        )
    return Task(
        x=x,
        y=examples.y,
        classes=examples.classes,
        word=word,
        kernel=options.kernel,
        penalty=options.penalty,
        support_vectors=options.support_vectors or DEFAULT_SUPPORT_VECTORS,
        operand_bits=options.operand_bits,
        objective=examples.objective,
        sources=examples.sources,
        seed=options.seed,
    )


def train(examples: Examples, options: SvmFamily) -> Trained:
    data = examples.data
    inputs = examples.vectors(Word(bits=options.input_bits))
    task = task_of(examples, inputs.run(data), inputs.word, options)
    splits = examples.tuning_splits(min(5, 1 + _VALIDATED_EXAMPLES // len(data)), options.seed)
    tuned = tune_svm(task, splits, options.jobs)
    return Trained(
        scaling=inputs.scaling,
        stages=(*inputs.stages, tuned.stage),
        form="fixed",
        learning=Learning(
            method=f"scikit-learn's SVM with the penalty C = {tuned.penalty:g}, then quantised",
            step="trial",
            measure=task.measure.name,
            curve=tuned.curve,
            stopped_at=tuned.chosen,
        ),
    )
