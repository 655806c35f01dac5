"""Libraries as they ship: in several files, with includes, without a buffer, slow, and with wire
loads by area. `energy` checks each netlist's classes against the model's."""

import gzip
from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evolith
from evolith.errors import InputError
from evolith.hw.verilog import emit
from evolith.synth.energy_tables import table_on_demand
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import MOST_FANOUT, map_design, map_to_library
from evolith.synth.measure import measure_stream
from evolith.synth.timing import analyse
from tests.conformance.cases.fur import CASES
from tests.support import icarus
from tests.synth.libraries import FLOPS, Writer, corner, printed

DESIGN, NS, PS = CASES["fur-fixed"], Writer(), Writer(time="ps", capacitance="ff")
ROWS = DESIGN.takes.random(64, np.random.default_rng(0))
WHOLE = NS.library("cells", NS.gates(), NS.flop())
rtl = cache(lambda: emit(DESIGN))


def written(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.lib").write_text(text)
    return [folder / f"{name}.lib" for name in files]


def measured(paths):
    mapped = map_design(DESIGN, rtl(), read_liberty(paths))
    frames, classes = DESIGN.takes.to_bits(ROWS), DESIGN.classify(ROWS)
    return measure_stream(mapped, frames, classes, latency=rtl().latency)


def test_files_with_their_own_units_and_templates_are_one_library(tmp_path):
    whole, *split = written(
        tmp_path,
        whole=WHOLE,
        seq=PS.library("seq", PS.flop()),
        inverters=NS.library("inverters", NS.gates("INV")),
        logic=PS.library("logic", PS.gates("NAND", "NOR", "XOR")),
    )
    assert vars(measured(split).power) == pytest.approx(vars(measured(whole).power))
    library, backwards = read_liberty(split), read_liberty(split[::-1])
    assert library.name == "inverters + logic + seq"
    assert (list(backwards.cells), backwards.digest) == (list(library.cells), library.digest)
    (joined,) = written(tmp_path, joined="".join(path.read_text() for path in split))
    assert read_liberty(joined).cells == library.cells == read_liberty([*split, split[0]]).cells


def test_the_commands_take_each_file(run, tmp_path):
    written(tmp_path, a=NS.library("a", NS.flop()), b=NS.library("b", NS.gates()))
    evolith.save(CASES["fur-smallest"], "d.json")
    both = "--liberty", tmp_path / "a.lib", "--liberty", tmp_path / "b.lib"
    assert run("export", "d.json", "-o", "out", "--netlist", *both).status == 0
    assert (
        "give --liberty for each" in run("export", "d.json", "-o", "o", "--netlist", *both[:2]).err
    )
    assert "is an input" in run("characterize", "-o", both[3], *both).err
    assert "is an input" in run("fit", "t.csv", "-o", both[3], *both).err


@pytest.mark.parametrize(
    ("other", "told"),
    [
        (corner("PVT_0P77V", 0.77, 25), r"PVT \(0.7 V, 25 °C\), and PVT_0P77V \(0.77 V, 25 °C\)"),
        (corner("PVT", 0.7, 100), "100 °C"),
        ("nom_voltage : 1;", r"nominal \(1 V\)"),
    ],
)
def test_files_of_different_corners_are_refused(tmp_path, other, told):
    first = NS.library("a", NS.gates(), header=corner("PVT", 0.7, 25))
    with pytest.raises(InputError, match=f"a.lib and .*b.lib are of different corners.*{told}"):
        read_liberty(written(tmp_path, a=first, b=NS.library("b", NS.flop(), header=other)))


def test_at_one_voltage_only_the_speed_in_a_corners_name_counts(tmp_path):
    def read(one, other):
        a, b = NS.gates(), NS.flop()
        a, b = (NS.library("x", c, header=corner(n, 1, 0)) for c, n in ((a, one), (b, other)))
        return read_liberty(written(tmp_path, a=a, b=b))

    assert read("logic_tt", "seq_TT").voltage_v == 1
    with pytest.raises(InputError, match="different corners"):
        read("ss_0C", "ff_0C")


def test_a_cell_with_two_definitions_is_refused(tmp_path):
    again = NS.library("b", Writer(area=9).gates("INV"))
    with pytest.raises(InputError, match="INV is defined twice"):
        read_liberty(written(tmp_path, a=WHOLE, b=again))


def test_included_files_take_their_places_and_count_in_the_digest(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/gates.inc").write_text(NS.gates() + 'include_file ("a flop.gz")\n')
    flop = tmp_path / "parts/a flop.gz"
    flop.write_bytes(gzip.compress(NS.flop().encode()))
    body = '/* include_file (no); */ comment : "include_file (no);"; include_file(parts/gates.inc);'
    top, whole = written(tmp_path, top=NS.library("cells", body), whole=WHOLE)
    before = read_liberty(top)
    assert before.cells == read_liberty(whole).cells
    flop.write_text(Writer(area=9).flop())
    assert read_liberty(top).cells["DFF"].area_um2 == 54
    assert read_liberty(top).digest != before.digest


@pytest.mark.parametrize(
    ("included", "cause"),
    [
        ("include_file (gone.inc);", "b.lib: it includes 'gone.inc', but there is no file"),
        ("include_file (.);", "there is no file"),
        ("include_file (./a.lib);", "loop: a.lib → b.lib → a.lib"),
        ("include_file (c.lib);" * 101, "limit of 10,000 files"),
        ("cell (X) {", "truncated"),
        ("}" + NS.flop(), "DFF lies outside the library"),
    ],
    ids=range(6),
)
def test_a_broken_include_is_named(tmp_path, included, cause):
    top = NS.library("a", NS.gates(), "include_file (b.lib);")
    paths = written(tmp_path, a=top, b=included, c="include_file (d.lib);" * 100, d="")
    with pytest.raises(InputError, match=cause):
        read_liberty(paths[0])


@pytest.mark.parametrize("kind", list(FLOPS)[1:])
def test_any_one_kind_of_flip_flop_serves(tmp_path, kind):
    found = measured(written(tmp_path, cells=NS.library("cells", NS.gates(), NS.flop(kind))))
    flops = DESIGN.takes.data_bits + 4  # at most
    assert 0 < found.power.clock_pj <= flops * (2 * 0.004 + 0.002)
    assert found.critical_path_ns < 50 * 0.1  # no arc from D or the other output counts


def test_two_inverters_serve_as_a_buffer(tmp_path):
    verilog = """module top(input a, b, input [63:0] x, output [63:0] y);
        assign y = ~(x | {64{~(a | b)}}); endmodule"""

    def mapped(*more):
        cells = NS.library("cells", NS.gates("INV", "NOR"), NS.flop(), *more)
        return map_to_library(verilog, "top", read_liberty(written(tmp_path, cells=cells)))

    paired, buffered = mapped(), mapped(NS.gate("BUF", "A"))
    buffers = sum(each.cell.name == "BUF" for each in buffered.instances)
    assert Counter(each.cell.name for each in paired.instances) == {"NOR": 65, "INV": 2 * buffers}
    assert max(analyse(paired).load_pf) <= MOST_FANOUT * 0.002


def test_a_printed_library_runs_at_a_few_hertz(tmp_path):
    paths = written(tmp_path, cells=printed())
    found = evolith.energy(DESIGN, ROWS, liberty=paths, glitches=False)
    assert 5 < found.clock_hz < 100
    # A toggle takes 0.2 µJ inside a cell and 50 pJ for each pin, and a few pins are the rule.
    assert 1000 < found.internal_pj / found.switching_pj < 5000
    assert 1 < table_on_demand(paths).usual_clock_hz < 100
    with pytest.raises(evolith.CheckError, match=r"1000 Hz: its critical path of \d+.\d+ ms"):
        evolith.energy(DESIGN, ROWS, liberty=paths, clock_hz=1e3, glitches=False)
    evolith.export(DESIGN, tmp_path / "out", netlist=True, liberty=paths)
    files = "classifier_tb.v", "classifier_netlist.v", "classifier_cells.v"
    assert icarus(tmp_path / "out", *files).startswith("PASS")


WIRES = """nom_voltage : 1; default_wire_load : large; default_wire_load_selection : "by_area";
wire_load (large) { capacitance : 0.5; slope : 4; fanout_length (1, 20, 0, 0, 0); }
wire_load_table ("0_1k") { fanout_capacitance (1, 1); fanout_capacitance (5, 9); }
wire_load_selection ("by_area") {
  wire_load_from_area (100, 1.2e+06, large); wire_load_from_area (10, 100, 0_1k); }"""
WIRED = PS.library("cells", PS.gates("INV", "NAND"), PS.flop(), header=WIRES)


def test_the_circuits_area_selects_its_wire_load(tmp_path):
    library = read_liberty(written(tmp_path, cells=WIRED))
    wires_ff = [1e3 * library.wire_pf(3, area) for area in (0, 99, 100, 1e9)]
    assert wires_ff == pytest.approx([5, 5, 14, 14])
    for bits, wire_ff in ((24, 1), (25, 10)):  # inverters of 4 µm²
        verilog = f"module top(input [{bits}:1] x, output [{bits}:1] y); assign y = ~x; endmodule"
        loads = analyse(map_to_library(verilog, "top", library)).load_pf
        assert 1e3 * max(loads) == pytest.approx(2 + wire_ff)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"by_area";', "other;", "names other, which lists no wire load"),
        ("100, 0_1k", "100, 5k", "names the wire load 5k"),
        ("(10, 100, ", "(10, ", "two areas and a model"),
    ],
)
def test_a_selection_that_leads_nowhere_is_refused(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_liberty(written(tmp_path, cells=WIRED.replace(old, new)))


@given(st.integers(0, 900), st.integers(0, 30), st.text('{}();:",\\/*A0 \n\0', max_size=3))
def test_any_damage_to_an_included_header_gives_our_error_or_a_library(
    tmp_path_factory, at, cut, inserted
):
    text = WIRED.replace("nom_voltage : 1;", "include_file (b.lib);")
    damaged = text[:at] + inserted + text[at + cut :]
    paths = written(tmp_path_factory.getbasetemp(), a=damaged, b=corner("TT", 1, 25))
    try:
        assert read_liberty(paths[0]).wire_pf(2) >= 0
    except InputError:
        return
