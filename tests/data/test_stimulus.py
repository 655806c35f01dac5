"""A stimulus for a user's own circuit: made up, or read from a table or a VCD."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vcd import VCDWriter

from evolith.data.stimulus import RESET_CLOCKS, PortShape, ResetInput, stimulus_for
from evolith.errors import InputError

PORTS = {"a": PortShape(4, signed=True), "wide": PortShape(70)}
RESET = ResetInput("rst_n", 0)


def numbers(stimulus):
    return {
        port: [sum(int(bit) << place for place, bit in enumerate(row)) for row in bits]
        for port, bits in stimulus.bits.items()
    }


def read(path, text, ports=PORTS, scope="", **options):
    path.write_text(text, encoding="utf-8")
    return numbers(stimulus_for(ports, f"{path}{scope}", **options))


def test_few_bits_are_exhaustive_in_an_order_that_toggles():
    stimulus = stimulus_for({"a": PortShape(3), "b": PortShape(5)}, at_least=1000)
    found = numbers(stimulus)
    assert np.bincount(np.add(found["a"], np.multiply(found["b"], 8))).tolist() == [4] * 256
    assert np.mean(stimulus.bits["b"][1:] != stimulus.bits["b"][:-1]) == pytest.approx(
        0.5, abs=0.03
    )


def test_more_bits_are_random_by_the_seed():
    first, again, other = (stimulus_for(PORTS, seed=seed).bits["wide"] for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_reset_comes_first_unless_the_file_drives_it(tmp_path):
    (path := tmp_path / "in.csv").write_text("a,wide\n1,2\n3,4\n")
    bits, start = stimulus_for(PORTS, path, reset=RESET).from_power_up(RESET)
    assert (bits["rst_n"][:, 0].tolist(), start) == ([0] * RESET_CLOCKS + [1, 1], RESET_CLOCKS)
    path.write_text("a,wide,RST N\n1,2,0\n3,4,1\n5,6,0\n")
    bits, start = stimulus_for(PORTS, path, reset=RESET).from_power_up(RESET)
    assert (bits["rst_n"][:, 0].tolist(), start) == ([0, 1, 0], 1)


SPELLINGS = [str, hex, bin, oct, "{:_}".format, lambda n: f"{'-' * (n < 0)}70'h{abs(n):X}"]
ROWS = st.lists(st.tuples(st.integers(-8, 15), st.integers(-(2**69), 2**70 - 1)), min_size=1)


@given(ROWS, st.sampled_from(SPELLINGS), st.sampled_from(",;\t"))
@settings(max_examples=60)
def test_a_table_gives_back_its_numbers(tmp_path_factory, rows, spelled, mark):
    lines = [("time", "WIDE[69:0]", "a"), *(("1ns", spelled(w), spelled(a)) for a, w in rows)]
    found = read(tmp_path_factory.getbasetemp() / "in.csv", "\n".join(map(mark.join, lines)))
    assert found == {"a": [a % 16 for a, _ in rows], "wide": [w % 2**70 for _, w in rows]}


def test_a_table_may_be_as_numpy_or_pandas_saves_it(tmp_path):
    np.savetxt(text := io.StringIO(), [[-3, 2**50], [0, 10]], delimiter=",", header="a,wide")
    assert read(tmp_path / "in.csv", text.getvalue()) == {"a": [13, 0], "wide": [2**50, 10]}
    assert read(tmp_path / "in.csv", ",a,wide\n0,True,2.0\n1,False,3E+00")["a"] == [1, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "no column is named for the input 'wide'"),
        ("a,wide,a\n1,2,3", "two columns 'a'"),
        ("a,wide\n1,2\n16,2", "row 3, column 'a': '16' does not fit the port's 4 bits"),
        ("a,wide\n-9,2", "'-9' does not fit"),
        ("a,wide\n1.5,2", "'1.5' is not an integer"),
        ("a,wide\n1,1.23457E+11", r"'1.23457E\+11' is not an integer"),
        ("a,wide\n1,1.55e+01", "is not an integer"),
        ("a,wide\n1,ff", "'ff' is not an integer"),
        ("a,wide\n0011,2", "'0011' may be decimal, binary or hex"),
        ("a,wide,clk\n1,2,0\n1,2,1", "each row is one whole clock"),
        ("a,wide,rst_n\n1,2,0", "the reset never ends"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"in.csv: .*{cause}"):
        read(tmp_path / "in.csv", text, clock="clk", reset=RESET)


@given(ROWS)
@settings(max_examples=40)
def test_a_vcd_gives_what_was_there_before_each_edge(tmp_path_factory, rows):
    with VCDWriter(text := io.StringIO()) as writer:
        clock = writer.register_var("tb", "clk", "wire", 1, init=0)
        ports = [writer.register_var("tb", port, "wire", PORTS[port].bits) for port in PORTS]
        for number, row in enumerate([*rows, (0, 0)]):
            for port, value in zip(ports, row, strict=True):
                writer.change(port, 2 * number, value)
            writer.change(clock, 2 * number, number > 0)  # at the very time that they change
            writer.change(clock, 2 * number + 1, 0)
    found = read(tmp_path_factory.getbasetemp() / "in.vcd", text.getvalue(), clock="clk")
    assert found == {"a": [a % 16 for a, _ in rows], "wide": [w % 2**70 for _, w in rows]}


HEAD = """$scope module tb $end $var wire 1 c clk $end $var wire 1 r rst_n $end
$var wire 1 h a [1] $end $var wire 1 l a [0] $end {} $upscope $end $enddefinitions $end
"""
OTHER = """$scope module u $end $var wire 1 c clk $end $var wire 1 r rst_n $end
$var wire 2 o a $end $upscope $end"""
RUN = "#0 0c b11 o #1 1c #2 0c 0r #3 1c #4 0c 1r 1h 0l #5 1c #6 0c "
NARROW = {"ports": {"a": PortShape(2)}, "clock": "clk", "reset": RESET}


def test_a_vcd_may_start_unknown_and_have_a_variable_for_each_bit(tmp_path):
    assert read(tmp_path / "in.vcd", HEAD.format("") + RUN, **NARROW) == {
        "a": [0, 2],
        "rst_n": [0, 1],
    }
    assert read(tmp_path / "in.vcd", HEAD.format(OTHER) + RUN, scope=":tb.u", **NARROW)["a"] == [
        3,
        3,
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD.format(OTHER) + RUN, "the scopes 'tb', 'tb.u' have .* different values"),
        (HEAD.format("") + RUN + "xh #7 1c", "'a' is x or z at time 7"),
        (HEAD.format("") + "#0 0c 1r", "'clk' has no edge"),
        (HEAD.format("$var wire 1 t a [2] $end"), "tb.a has 3 bits, but the port has 2"),
        (HEAD.format("").replace(" a ", " b "), "no signal for the input 'a'"),
        (HEAD.format("") + "?", ":3: not valid VCD"),
        ("", "declares no signal"),
    ],
    ids=range(7),
)
def test_a_vcd_that_does_not_fit_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"in.vcd.*{cause}"):
        read(tmp_path / "in.vcd", text, **NARROW)


@given(st.data())
@settings(max_examples=150)
def test_a_damaged_vcd_is_read_or_refused(tmp_path_factory, data):
    words = (HEAD.format("") + RUN).split()
    for _ in range(2):
        other = st.sampled_from([*words, "", "0", "bz1", "r1.5", "é"])
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(other)
    try:
        found = read(tmp_path_factory.getbasetemp() / "in.vcd", " ".join(words), **NARROW)
    except InputError as error:
        assert "in.vcd" in str(error)
    else:
        assert set(found["a"]) <= {0, 1, 2, 3}
