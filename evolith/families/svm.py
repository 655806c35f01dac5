"""`--model svm`."""

from typing import TYPE_CHECKING, Self, cast

from evolith.families.family import Candidate, ClassifierFamily
from evolith.families.option import option
from evolith.families.settings import Race
from evolith.model.bounds import (
    MOST_OPERAND_BITS,
    Kernel,
)

if TYPE_CHECKING:
    from evolith.families.examples import Examples, Trained
    from evolith.model.stage import Classifier
    from evolith.model.stages.svm import RbfSvm, Svm

_KERNELS: dict[str, Kernel] = {"linear_svm": "linear", "polynomial_svm": "poly", "rbf_svm": "rbf"}


class SvmFamily(ClassifierFamily):
    """A quantised support vector machine."""

    name = "svm"
    kinds = tuple(_KERNELS)
    is_sequential = True

    kernel: Kernel = option("rbf", "The kernel; poly is of the second order.")
    support_vectors: int | None = option(
        None, "Most centres of an RBF machine.", least=1, most=4096, automatic="64"
    )
    penalty: float | None = option(
        None, "The penalty C.", least=1e-6, most=1e4, automatic="chosen by validation"
    )
    operand_bits: int = option(8, "Bits of each multiplied input.", least=3, most=MOST_OPERAND_BITS)

    @property
    def is_brief(self) -> bool:
        return True

    def train(self, examples: "Examples") -> "Trained":
        from evolith.families.training.svm import train

        return train(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        machines = (cls(kernel="linear"), cls(kernel="rbf")) if examples.are_vectors else ()
        return [Candidate(machine, fewest_gates=1200) for machine in machines]

    @classmethod
    def repeating(cls, stage: "Classifier", *, tuned: bool) -> Self:
        from evolith.evo.svm import PENALTIES

        kernel = _KERNELS[stage.kind]
        return cls(
            kernel=kernel,
            support_vectors=len(cast("RbfSvm", stage).vectors) if kernel == "rbf" else None,
            penalty=None if tuned else PENALTIES[kernel][1],
            operand_bits=cast("Svm", stage).operands.word.bits,
        )
