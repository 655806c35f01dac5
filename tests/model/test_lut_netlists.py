"""A network's netlists, of LUTs and of gates, against plain arithmetic and the stage's model."""

import numpy as np
import pytest

from evolith.model.netlist import in_gates
from evolith.model.netlist.lut_mapping import (
    GATES,
    LUTS,
    VoterShape,
    encoder_netlist,
    voter_netlist,
    votes_netlist,
)
from evolith.model.netlist.luts import LutNetlist, number
from evolith.model.port import Port, Word
from evolith.model.stages.lut import InputBit
from tests.conformance.cases.lut import random_network

each_technology = pytest.mark.parametrize("technology", [LUTS, GATES], ids=["luts", "gates"])


def outputs(netlist, inputs, technology):
    assert all(len(lut.reads) <= technology.fan_in for lut in netlist.luts.values())
    levels = dict(enumerate(np.vstack([0 * inputs[0], 0 * inputs[0] + 1, inputs]).astype(int)))
    for net, (reads, entries) in netlist.luts.items():
        levels[net] = np.array(list(entries), int)[number(levels[read] for read in reads)]
    return np.array([levels[net] for net in netlist.outputs])


def shapes(rng):
    for classes, most in [(2, 1), (2, 4), (2, 30), (3, 2), (4, 7), (5, 14), (10, 10), (17, 3)]:
        counts = rng.permutation([most, *rng.integers(most + 1, size=classes - 1)]).tolist()
        yield VoterShape(tuple(counts), tuple(rng.integers(most + 2, size=classes).tolist()))
        yield VoterShape(tuple(counts), (0,) * classes)
        yield VoterShape(tuple(counts), (0,) * classes, start_bits=2)


@each_technology
def test_the_voter_gives_the_first_highest_count_or_the_margin(technology):
    rng = np.random.default_rng(0)
    for shape in shapes(rng):
        # Each class has its own chance in each example, so that full and empty counters come.
        votes = [rng.random((count, 2000)) < rng.random(2000) for count in shape.counts]
        starts = rng.integers(2, size=(len(votes), shape.start_bits, 2000))
        given = np.concatenate([*votes, *starts])
        parts = zip(votes, starts, shape.starts, strict=True)
        scores = np.array([own.sum(axis=0) + number(held) + start for own, held, start in parts])
        found = number(outputs(voter_netlist(shape, technology), given, technology))
        assert np.array_equal(found, scores.argmax(axis=0)), shape
        if len(scores) == 2:
            netlist = voter_netlist(shape, technology, gives_margin=True)
            found = shape.margin_word.decode(number(outputs(netlist, given, technology)))
            assert np.array_equal(found, scores[1] - scores[0]), shape


@each_technology
@pytest.mark.parametrize("word", [Word(bits=1), Word(bits=4), Word(bits=8, signed=True)], ids=str)
def test_every_comparison_and_bit_of_every_code(technology, word):
    port, codes = Port(words=(word,)), np.arange(word.low, word.high + 1)
    bits = [InputBit(0, "above", int(value)) for value in codes[:-1]]
    bits += [InputBit(0, "bit", place) for place in range(word.bits)]
    expected = [codes > value for value in codes[:-1]]
    expected += [(codes - word.low) // 2**place % 2 for place in range(word.bits)]
    wires = port.to_bits(codes[:, None])[:, 0].T
    found = outputs(encoder_netlist(bits, port, technology), wires, technology)
    assert np.array_equal(found, expected)


@each_technology
@pytest.mark.parametrize("width", range(1, 7))
def test_the_votes_are_the_models(technology, width):
    network = random_network([6, 9], width, Word(bits=14, signed=True), hidden=12, seed=width)
    x = network.takes.random(1001, np.random.default_rng(0))
    found = outputs(
        votes_netlist(network, technology), network.takes.to_bits(x)[:, 0].T, technology
    )
    assert np.array_equal(found.T, network.votes(x))


def test_the_formulas_of_three_inputs_are_as_short_as_knuth_counts():
    """The Art of Computer Programming, 7.1.2: the functions of three variables, by their cost."""
    sizes = []
    for function in range(256):
        netlist = LutNetlist(3)
        netlist.finished([in_gates.looked_up(netlist, f"{function:08b}", netlist.inputs)])
        sizes.append(sum(len(lut.reads) == 2 for lut in netlist.luts.values()))
    assert np.bincount(sizes).tolist() == [8, 30, 114, 80, 24]


def test_six_votes_take_three_tables_to_count():
    netlist = LutNetlist(6)
    netlist.finished(LUTS.summed(netlist, [list(netlist.inputs), [], []], 1))
    assert len(netlist.luts) == 3
