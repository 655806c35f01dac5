import gzip
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evolith
from evolith.errors import InputError
from evolith.synth.compact import compact_text
from evolith.synth.liberty import DEFAULT_LIBERTY, read_liberty
from evolith.synth.liberty_writer import liberty_text
from evolith.synth.logic import parse_logic
from tests.conformance.cases.fur import CASES

TINY = Path(__file__).with_name("tiny.lib").read_text()


def read(folder, content):
    path = folder / "cells.lib"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_liberty(path)


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("A B + C'", "10101011"),
        ("!A ^ B & C", "01000001"),
        ("(A|B)(!C)", "00101010"),
        ("A * 1", "01"),
    ],
)
def test_expressions_bind_as_liberty_says(text, table):
    logic = parse_logic(text)
    assert "".join(str(int(logic.evaluate(state))) for state in logic.states()) == table


def test_forbidden_and_uncharacterised_cells_are_left_out(tmp_path):
    assert set(read(tmp_path, TINY).cells) == {"INV", "BUF", "NAND", "HALF_ADDER", "DFF"}
    assert (
        "HALF_ADDER"
        not in read(tmp_path, TINY.replace('power (scalar) { values ("7"); }', "")).cells
    )


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TINY.encode(), mtime=0),
        TINY.replace("\n", "\r\n"),
        "\ufeff" + TINY,
        TINY + "/* { */",
        TINY.replace("nom_voltage", '// 5" of /libs/*.lib {\n nom_voltage'),
        TINY.replace("nom_voltage", 'comment : "© /libs/*.lib {"; nom_voltage').encode("cp1252"),
        TINY.replace('"4, 8", ', '"4, 8", \\ \n'),
    ],
    ids=["gzip", "crlf", "bom", "comment", "line comment", "string", "continuation"],
)
def test_a_library_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content).cells == read(tmp_path, TINY).cells


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no `library` group"),
        (TINY[:2000], "truncated"),
        (TINY[: TINY.index("cell (FORBIDDEN)")], "truncated"),
        (gzip.compress(TINY.encode())[:500], "ended before"),
        (TINY.replace("internal_power", "other"), "no usable cell has `internal_power`"),
        (
            TINY.replace('power (scalar) { values ("30"); }', ""),
            "no usable flip-flop has `internal",
        ),
        (TINY.replace("cell (DFF) {", "cell (DFF) { dont_use : true;"), "D flip-flop"),
        (TINY.replace("cell (INV) {", "cell (INV) { dont_use : true;"), "no usable inverter"),
        (re.sub(r"(cell_)?leakage_power( :| \()", r"other\2", TINY), "a leakage figure"),
        (TINY.replace("nom_voltage", "other"), "nom_voltage"),
        (TINY.replace("capacitive_load_unit", "other"), "capacitive_load_unit"),
        (TINY.replace('"24, 28"', '"24"'), "does not match its axes"),
        (TINY.replace("area : 2;", "area : nan;"), "`area` holds 'nan'"),
        (TINY.replace('"!(A * B)"', '"!(A * Z)"'), "NAND names the pin Z"),
    ],
    ids=range(14),
)
def test_a_library_that_lacks_something_is_refused_by_name(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@given(st.integers(0, len(TINY)), st.integers(0, 30), st.text('{}();:",\\/*A0 \n', max_size=3))
def test_any_damage_gives_our_error_or_a_library(tmp_path_factory, at, cut, inserted):
    try:
        library = read(tmp_path_factory.getbasetemp(), TINY[:at] + inserted + TINY[at + cut :])
    except InputError:
        return
    assert any(cell.flip_flop for cell in library.cells.values())


def test_a_table_over_a_second_outputs_load_is_read_at_its_least(tmp_path):
    text = TINY.replace(
        'index_2 ("0, 200");',
        'index_2 ("0, 200"); variable_3 : equal_or_opposite_output_net_capacitance; '
        'index_3 ("0, 5");',
    ).replace('"4, 8", "24, 28"', '"4, 90", "8, 91", "24, 92", "28, 93"')
    assert read(tmp_path, text).cells == read(tmp_path, TINY).cells


def test_a_condition_that_names_an_output_follows_the_inputs(tmp_path):
    ((when, _),) = (
        read(tmp_path, TINY.replace('"A B"; value', '"A B !Y"; value')).cells["NAND"].leakage_when
    )
    assert when.probability({"A": 0.5, "B": 0.5, "Y": 0.75}) == 0.25


@pytest.mark.parametrize(
    "changes",
    [
        {
            "next_state : D;": 'next_state : D; clear : "!RN";',
            "pin (D) {": "pin (RN) { direction : input; capacitance : 1; } pin (D) {",
        },
        {"next_state : D;": 'next_state : "!D";'},
    ],
    ids=["clear", "inverting"],
)
def test_a_library_without_a_plain_flip_flop_uses_what_it_has(tmp_path, changes):
    """`energy` checks the netlist's classes against the model's."""
    text, path, design = TINY, tmp_path / "cells.lib", CASES["fur-smallest"]
    for old, new in changes.items():
        text = text.replace(old, new)
    path.write_text(text)
    found = evolith.energy(design, design.takes.extremes(), liberty=path, glitches=False)
    assert 1e3 * found.clock_pj == pytest.approx(found.flip_flops * (12 + 8 + 2 * 2 * 2))


def test_a_written_library_reads_back(tmp_path):
    library = read_liberty()
    again = read(tmp_path, liberty_text(library))
    assert again.cells == library.cells
    assert again.wire_pf(40) == pytest.approx(library.wire_pf(40), rel=1e-3)


def test_the_default_library_is_what_its_script_writes(sky130):
    assert compact_text(read_liberty(sky130)) == DEFAULT_LIBERTY.read_text()


def test_a_path_with_spaces_and_a_semicolon_is_a_path(tmp_path):
    path = tmp_path / "my cells; stat" / "a b.lib"
    path.parent.mkdir()
    path.write_text(TINY)
    design = CASES["fur-smallest"]
    result = evolith.energy(design, design.takes.extremes(), liberty=path)
    assert result.library == "tiny"
    assert result.switching_pj > 0
