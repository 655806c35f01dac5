import itertools

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolith.model.graph.operators import CGP_BITS, CGP_FUNCTIONS, OPERATORS, Span, signed_digits
from tests.graphs import PARAMETERS

VALUES = np.arange(-(2**16), 2**16)


def apply(name, *operands):
    return OPERATORS[name].function(*operands)


@pytest.mark.parametrize(
    ("name", "operands", "result"),
    [
        ("sat_add", (100, 100, 8), 127),
        ("sat_sub", (-100, 100, 8), -128),
        ("average", (-3, 0), -2),
        ("abs_diff", (-128, 127, 8), 127),
        ("sat_abs", (-128, 8), 127),
        ("min", (-128, 127), -128),
        ("max", (-128, 127), 127),
        ("quarter", (-1,), -1),
        ("sat_double", (-65, 8), -128),
        ("not", (5,), -6),
        ("compare", (0, -128, 8), 127),
        ("compare", (3, 3, 8), 0),
        ("select", (-1, 9), 9),
        ("select", (0, 9), 0),
        ("sat_mul", (-128, -128, 8), 127),
        ("sat_mul", (64, -64, 8), -32),
        ("sqrt", (-15,), 3),
        ("log2", (0, 3, 4), 0),
        ("log2", (-1, 3, 4), -48),
        ("exp2", (-8, 2, 4, 8), 4),
        ("exp2", (2**40, 2, 4, 8), 255),
        ("mux", (0, 1, 2), 2),
    ],
)
def test_worked_examples(name, operands, result):
    assert apply(name, *operands) == result


def test_the_cgp_functions_keep_their_word():
    assert len(CGP_FUNCTIONS) == 18
    for name, bits in itertools.product(CGP_FUNCTIONS[1:], CGP_BITS):
        operator, whole = OPERATORS[name], Span(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        span = operator.span([whole] * operator.arity, [bits] * len(operator.parameters))
        assert whole.low <= span.low < span.high <= whole.high


@pytest.mark.parametrize("name", [name for name in OPERATORS if name != "register"])
@given(data=st.data())
def test_the_range_holds_every_result_and_is_tight(name, data):
    operator = OPERATORS[name]
    ends = st.lists(st.integers(-20, 20), min_size=2, max_size=2)
    spans = [Span(*sorted(data.draw(ends))) for _ in range(operator.arity)]
    parameters = [data.draw(st.integers(*PARAMETERS[p])) for p in operator.parameters]
    grid = np.meshgrid(*(np.arange(low, high + 1) for low, high in spans))
    results, span = apply(name, *grid, *parameters), operator.span(spans, parameters)
    assert span.low <= np.min(results) <= np.max(results) <= span.high
    if name not in {"and", "or", "xor"}:
        assert span == (np.min(results), np.max(results))


def test_the_root_is_exact_up_to_its_widest_argument():
    roots = np.arange(1, 2**20)
    assert np.array_equal(apply("sqrt", -(roots**2)), roots)
    assert np.array_equal(apply("sqrt", roots**2 - 1), roots - 1)


@pytest.mark.parametrize("fraction", [0, 1, 4, 8, 20])
def test_the_logarithm_keeps_its_bound(fraction):
    powers = 2 ** np.arange(17, 40)
    a = np.sort(np.concatenate([VALUES[VALUES > 0], powers - 1, powers]))
    result = apply("log2", -a, 5, fraction)
    assert np.abs(result / 2**fraction - np.log2(a / 32)).max() <= 0.015 + 2 / 2**fraction
    assert np.all(np.diff(result) >= 0)


@pytest.mark.parametrize(("point", "fraction", "bits"), [(0, 0, 8), (3, 4, 12), (12, 14, 32)])
def test_the_exponential_keeps_its_bound(point, fraction, bits):
    result = apply("exp2", VALUES, point, fraction, bits)
    exact = np.minimum(np.exp2(np.minimum(VALUES / 2**point + fraction, 40)), 2**bits - 1)
    assert np.all(np.abs(result - exact) <= 0.008 * exact + 1)
    assert np.all(np.diff(result) >= 0)


def test_signed_digits_sum_to_the_factor_and_never_touch():
    for factor in range(-300, 300):
        digits = signed_digits(factor)
        assert sum(sign << place for sign, place in digits) == factor
        assert np.all(np.diff([place for _, place in digits]) > 1)


@pytest.mark.parametrize("name", ["sat_mul", "select", "shift", "sqrt", "log2", "exp2"])
def test_a_kernel_can_compile_it(name):
    operator = OPERATORS[name]
    compiled, parameters = numba.njit(operator.function), [4] * len(operator.parameters)
    for arguments in itertools.product([-128, -3, 0, 7], repeat=operator.arity):
        assert compiled(*arguments, *parameters) == apply(name, *arguments, *parameters)
