import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fixed import Fixed
from evolith.model.graph.graph import Graph
from evolith.model.graph_builder import Builder
from evolith.model.port import Port, Word
from evolith.model.quantity import Quantity
from tests.graphs import ports, random_graph

PORT = Port(words=(Word(bits=8, signed=True),) * 2)


@settings(max_examples=60)
@given(port=ports() | ports(samples=3), seed=st.integers(0, 1000))
def test_rebuilding_changes_no_value(port, seed):
    rng, builder = np.random.default_rng(seed), Builder(port.unrolled())
    graph = random_graph(port, 40, rng, outputs=30, reach=4)
    lean = builder.graph(graph.lower(builder, builder.all_inputs()))
    x = port.random(50, rng)
    x = np.concatenate([x, graph.boundary_inputs(x, rng)])
    assert np.array_equal(lean.run(x.reshape(len(x), -1)), graph.run(x).reshape(len(x), -1))
    assert lean.operations <= graph.operations * (port.samples or 1)


def test_it_drops_shares_and_folds():
    builder = Builder(PORT)
    a, b = builder.input(0), builder.input(1)
    builder.apply("mul", a, b)
    nothing = builder.apply("sub", builder.apply("add", a, b), builder.apply("add", b, a))
    six = builder.apply("mul", builder.constant(2), builder.constant(3))
    graph = builder.graph([builder.apply("mul", builder.apply("add", b, nothing), six)])
    assert graph.explain([Quantity(name="a"), Quantity(name="b")], []) == [
        "n0 = scale(b, factor=6)",
        "signal 0 (from b) = n0",
    ]
    assert graph.gives.words == (Word(bits=11, signed=True),)


def test_a_register_starts_each_frame_from_zero():
    builder = Builder(PORT.replace(samples=3))
    graph = builder.graph([builder.apply("register", builder.input(1))])
    x = np.arange(12).reshape(2, 2, 3)
    assert graph.run(x).tolist() == [[[0, 3, 4]], [[0, 9, 10]]]


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([("input", (), (2,))], "one of the 2 words"),
        ([("cube", (0,), ())], "unknown operator 'cube'"),
        ([("add", (0, 1), ())], "earlier nodes"),
        ([("add", (0,), ())], "takes 2 arguments"),
        ([("register", (0,), ())], "needs a stream"),
        ([("sat_abs", (0,), (99,))], "bits must be 2 to 32"),
        ([("shift", (0,), (60,))], "needs 68 bits"),
        ([("shift", (0,), (40,)), ("sqrt", (1,), ())], "at most 40 bits"),
        ([], "not one of the nodes"),
    ],
)
def test_a_bad_graph_is_refused_with_its_cause(nodes, cause):
    with pytest.raises(ValueError, match=cause):
        Graph(inputs=PORT, nodes=[("input", (), (0,)), *nodes], outputs=[1])


@pytest.mark.parametrize(
    ("expression", "exact", "error"),
    [
        (lambda x, y: (x + y) * (x - y), lambda x, y: x * x - y * y, 0),
        (lambda x, y: x.square().truncated(6), lambda x, y: x * x, 2),
        (lambda x, y: x.times(-0.3, 8), lambda x, y: -0.3 * x, 0.01),
        (lambda x, y: x.times(0, 8), lambda x, y: 0 * x, 0),
        (lambda x, y: x.clipped(-2, 1.5), lambda x, y: x.clip(-2, 2 - 1 / 16), 0),
        (lambda x, y: (x - y).sqrt(10), lambda x, y: np.sqrt(abs(x - y)), 1 / 128),
        (lambda x, y: x.log(10), lambda x, y: np.log(abs(x) + (x == 0)), 0.013),
        (lambda x, y: y.exp(10, 14), lambda x, y: np.exp(y), 0.06),
    ],
)
def test_fixed_point_follows_real_arithmetic(expression, exact, error):
    builder = Builder(PORT)
    result = expression(Fixed.input(builder, 0, 4), Fixed.input(builder, 1, 6))
    x = PORT.random(2000, np.random.default_rng(0))
    values = builder.graph([result.node]).run(x)[:, 0] * result.step
    assert np.abs(values - exact(x[:, 0] / 16, x[:, 1] / 64)).max() <= error
