import numpy as np
import pytest
from pydantic import ValidationError

from evolith.model.port import Word
from evolith.model.quantity import Quantity
from evolith.model.stages.fixed_point import Narrowing
from evolith.model.stages.svm import LinearSvm, PolynomialSvm, RbfSvm

NIBBLE = Word(bits=4, signed=True)
OPERANDS = Narrowing(word=NIBBLE, offsets=(10, 0), shifts=(1, -1))
COMMON = {"word": Word(bits=6), "operands": OPERANDS, "biases": (-4,)}
LINEAR = LinearSvm(**COMMON, weights=[(3, -1)])
POLYNOMIAL = PolynomialSvm(**COMMON, linear=[(3, -1)], quadratic=[[(1, 2), (0, -1)]])
RBF = RbfSvm(
    **COMMON, vectors=[(-2, 2), (7, 5)], distance_shift=1, kernel=(9, 5, 2), weights=[(2, -3)]
)
X = np.array([[7, 1], [63, 63]])  # the operands are (-2, 2) and, saturated, (7, 7)


@pytest.mark.parametrize(
    ("svm", "scores"), [(LINEAR, [-12, 10]), (POLYNOMIAL, [-20, 108]), (RBF, [14, -10])]
)
def test_worked_scores(svm, scores):
    assert svm.scores(X).tolist() == [[0, score] for score in scores]


@pytest.mark.parametrize("svm", [LINEAR, POLYNOMIAL, RBF])
def test_no_input_overflows_an_accumulator(svm):
    scores = svm.scores(np.indices((64, 64)).reshape(2, -1).T)
    (word,) = svm.score_words()
    assert word.low <= scores.min() <= scores.max() <= word.high


@pytest.mark.parametrize("svm", [LINEAR, POLYNOMIAL, RBF])
def test_boundary_inputs_are_neighbours_of_different_classes(svm):
    near, far = np.split(svm.boundary_inputs(X, np.random.default_rng(0)), 2)
    assert np.all(svm.run(near) != svm.run(far))
    assert np.abs(near - far).max() == 1


def test_linear_weights_are_explained_in_the_columns_units():
    columns = [Quantity(name="age", gain=4), Quantity(name="dose", unit="mg")]
    assert LINEAR.explain(columns, ["well", "ill"]) == [
        "the score of ill is about -19.75, plus:",
        "  +6 × age",
        "  -2 × dose, in mg",
        "the score of well is 0",
        "the highest score wins; ties go in the order well, ill",
    ]


@pytest.mark.parametrize(
    ("svm", "change", "cause"),
    [
        (LINEAR, {"weights": [(1, 2, 3)]}, "weights must be 1 × 2"),
        (LINEAR, {"weights": [(1, 2**40)]}, "less than"),
        (LINEAR, {"biases": (0, 0)}, "two classes take one bias"),
        (POLYNOMIAL, {"quadratic": [[(1, 2), (0,)]]}, "quadratic must be 1 × 2 × 2"),
        (RBF, {"vectors": [(1, 2)]}, "weights must be 1 × 1"),
    ],
)
def test_damaged_stages_are_refused(svm, change, cause):
    with pytest.raises(ValidationError, match=cause):
        svm.replace(**change)
