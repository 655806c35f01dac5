"""That a design's description is true, and in the user's terms."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.data.dataset import Dataset
from evolith.model.port import Word
from evolith.model.quantity import Quantity
from evolith.model.stages.boost import Boost, Tree
from evolith.model.training import Framing
from evolith.model.wording import joined, split_in_words, told_apart

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (
            "whole groups, 1 of 5; held out: one group",
            "the data of 1 of the 5 subjects; subjects scored: one group",
        ),
        ("4 × whole groups", "4 splits, each of whole subjects"),
        ("random rows, stratified by class", "random rows, with the classes in proportion"),
        ("one stretch, with a gap of 12", "one stretch of time, with 12 examples beside it unused"),
        ("one stretch by the order of the examples", "one block of consecutive examples"),
        ("a stretch of each class by time", "a stretch of time for each class"),
    ],
)
def test_a_split_is_told_in_plain_words(method, words):
    assert split_in_words(method) == words


def test_lists_of_names():
    assert [joined("abcde"[:n]) for n in (1, 2, 5)] == ["a", "a and b", "a, b, c and 2 more"]
    assert told_apart("aba") == ["a #1", "b", "a #2"]


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.design.json")), ids=lambda path: path.name)
def test_every_feature_has_a_name_of_its_own(path):
    design = evolith.load(path)
    for stage, inputs in zip(design.stages, design.quantities(), strict=True):
        assert len({each.name for each in inputs}) == len(stage.takes.words)
    text = "\n".join(design.explain())
    assert text and not re.search(r"feature \d+\b(?! \(from)", text)


def test_a_streams_levels_are_in_its_channels_unit():
    design = evolith.load(FIXTURES / "stream.design.json")
    lines = design.replace(framing=Framing(rate_hz=32, window=32, units=("mg", "mg"))).explain()
    assert "s2 = the magnitude of s1, up to 128 mg, in steps of 32 mg" in lines
    assert "score of tremor = evidence for tremor (from column 1, over 500 ms)" in lines


def test_a_trees_condition_holds_where_it_votes():
    rng, inputs = np.random.default_rng(0), [Quantity(name=name) for name in "abcd"]
    x = np.array(list(product(range(2), repeat=4)))
    for _ in range(100):
        table = "".join(rng.choice(["0", "1"], 16))
        tree = Tree((0, 0, 0, 1), tuple(rng.integers(0, 4, 4).tolist()), table, (1,))
        boost = Boost(inputs=4, word=Word(bits=1), weight_bits=4, trees=[tree], biases=[0])
        condition = boost.explain(inputs, ["no", "yes"])[2].split(" if ")[1].replace("≥", ">=")
        rows = (dict(zip("abcd", row, strict=True), true=True, false=False) for row in x)
        assert [eval(condition, row) for row in rows] == tree.votes(x).tolist()


@pytest.fixture(scope="module")
def tones():
    """Sine waves of many heights and frequencies, and a design that finds the fast ones."""
    rng = np.random.default_rng(0)
    heights, hertz = rng.uniform(100, 300, 300), rng.uniform(1, 20, 300)
    x = heights[:, None] * np.sin(2 * np.pi * hertz[:, None] * np.arange(256) / 64)
    data = Dataset.from_arrays(x[:, None], hertz > 8, rate_hz=64)
    design = evolith.fit(data, features="bands", bands=4, model="svm", kernel="linear", penalty=1)
    codes = design.scaling.codes(data.x)
    features = zip(design.quantities()[-1], design.features(codes).T, strict=True)
    amplitudes = {each.name: each.offset + counts / each.gain for each, counts in features}
    return heights, hertz, amplitudes, design.explain(), design.scores(codes)[:, 1]


def test_a_bands_name_and_unit_are_what_it_measures(tones):
    heights, hertz, amplitudes, *_ = tones
    for name, amplitude in amplitudes.items():
        low, high = map(float, re.search(r"at ([\d.]+)–([\d.]+) Hz", name).groups())
        passed = amplitude / (heights * 2 / np.pi)  # of a sine's mean magnitude
        assert passed.max() == pytest.approx(1, abs=0.15)
        assert passed[(low < hertz) & (hertz < high)].min() > 0.55
        assert passed[(hertz < low) | (high < hertz)].max() < 0.8


def test_a_linear_svms_lines_add_up_to_its_score(tones):
    *_, amplitudes, lines, scores = tones
    total = float(re.search(r"is about (\S+), plus", "\n".join(lines))[1])
    for weight, name in (line.split(" × ") for line in lines if " × " in line):
        total += float(weight) * amplitudes[name]
    assert np.median(np.abs(total - scores)) < 0.05 * scores.std()
