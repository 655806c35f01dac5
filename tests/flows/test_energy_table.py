import csv
import shutil
from pathlib import Path

import pytest

from evolith.cost.energy_table import DEFAULT_CLOCK_HZ, Conditions, EnergyTable
from evolith.cost.table_file import read_table, table_text
from evolith.errors import InputError
from evolith.families.settings import Pricing
from evolith.model.graph.operators import CGP_BITS, CGP_FUNCTIONS, OPERATORS
from evolith.synth import characterize
from evolith.synth.energy_tables import DEFAULT_TABLE, energy_table
from evolith.synth.liberty import DEFAULT_LIBERTY
from evolith.synth.parts import all_parts

HEADER = "component,bits,energy_pj,area_um2,delay_ns\n"


@pytest.fixture
def table_file(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return write


@pytest.fixture
def few_parts(monkeypatch):
    """The command's own work, on a sample of the parts. `.ci/run` compares the whole table."""
    sample = {"add": 3, "fur_unit_programmable": 4, "mul": 5, "register": 12, "sqrt": 8}
    parts = {name: {bits: all_parts()[name][bits]} for name, bits in sample.items()}
    monkeypatch.setattr(characterize, "all_parts", lambda: parts)


def test_the_shipped_table_has_every_part_and_the_papers_rows():
    rows = energy_table().rows
    assert {n: list(sizes) for n, sizes in rows.items()} == {
        n: list(sizes) for n, sizes in all_parts().items()
    }
    assert all(set(CGP_BITS) <= set(rows[name]) for name in (*CGP_FUNCTIONS, "register"))
    assert set(OPERATORS) - set(rows) == {"shift", "leak"}


def test_the_shipped_table_is_physically_sound():
    table = energy_table()
    for name in ("add", "mul", "register"):
        energies = [row.energy_pj for row in table.rows[name].values()]
        assert energies == sorted(energies)
    add, mul = table.row("add", 12), table.row("mul", 12)
    assert mul.energy_pj > 10 * add.energy_pj
    assert mul.glitch_pj / mul.dynamic_pj > add.glitch_pj / add.dynamic_pj > 0
    assert table.row("register", 8).clock_pj > 5 * table.row("register_idle", 8).clock_pj > 0


def test_the_command_gives_the_shipped_rows(run, few_parts, tmp_path):
    library = shutil.copy(DEFAULT_LIBERTY, tmp_path / "my cells; v2.lib")
    options = "--liberty", library, "--report", "table.html", "--json"
    assert run("characterize", "-o", "one.csv", "--jobs", 1, *options).json()["rows"] == 5
    assert run("characterize", "-o", "two.csv", "--jobs", 2).status == 0
    text = (tmp_path / "one.csv").read_text()
    assert text == (tmp_path / "two.csv").read_text()
    assert set(text.splitlines()) < set(DEFAULT_TABLE.read_text().splitlines())
    assert "Energy against width" in (tmp_path / "table.html").read_text()


def test_a_slower_clock_adds_only_leakage():
    fast, slow = (characterize.on_demand(None, hz).row("add", 3) for hz in (DEFAULT_CLOCK_HZ, 1))
    assert slow.dynamic_pj == fast.dynamic_pj
    assert slow.energy_pj == pytest.approx(fast.dynamic_pj + fast.leakage_nw * 1e3, rel=1e-3)


def test_a_part_that_misses_the_clock_leaks_for_its_whole_delay(tmp_path):
    path = tmp_path / "printed.lib"
    tiny = Path(__file__).parents[1] / "synth/tiny.lib"
    path.write_text(tiny.read_text().replace('time_unit : "1ps"', 'time_unit : "1ms"'))
    row = characterize.on_demand(path, DEFAULT_CLOCK_HZ).row("add", 3)
    leakage_pj = row.leakage_nw * row.delay_ns * 1e-6
    assert leakage_pj > row.dynamic_pj
    assert row.energy_pj == pytest.approx(row.dynamic_pj + leakage_pj, rel=1e-3)


def test_another_library_gives_other_rows(osu018):
    row = characterize.on_demand(osu018, DEFAULT_CLOCK_HZ).row("add", 3)
    assert row.energy_pj > 1.5 * energy_table().row("add", 3).energy_pj


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--liberty", "cut.lib"), "cut.lib"),
        (("--clock", "0Hz"), "above 0 Hz"),
        (("--report", "table.csv"), "a file each"),
    ],
)
def test_the_command_refuses_and_writes_nothing(run, tmp_path, arguments, cause):
    (tmp_path / "cut.lib").write_bytes(DEFAULT_LIBERTY.read_bytes()[:5000])
    assert cause in run("characterize", "-o", "table.csv", *arguments).refusal()
    assert not (tmp_path / "table.csv").exists()


def test_reading_and_writing_changes_nothing():
    assert table_text(read_table(DEFAULT_TABLE)) == DEFAULT_TABLE.read_text()


def test_a_librarys_name_is_no_formula():
    table = EnergyTable(energy_table().rows, Conditions(library='=cmd("x"),1'))
    assert next(csv.DictReader(table_text(table).splitlines()))["library"] == '\'=cmd("x"),1'


def test_a_plain_table_serves_a_search(table_file):
    path = table_file(HEADER + "mul,8,4,100,2\nmul,4,1,25,1\n")
    table = Pricing(table=path).energy_table()
    assert table.cost("mul", 8, activity=0.5).data_pj == pytest.approx(2)
    squares = [0, 0.25, 0.5, 0.75, *(bits**2 / 16 for bits in range(4, 13))]
    assert table.array(["mul"], 12)[0] == pytest.approx(squares)
    with pytest.raises(InputError, match="no component 'add'"):
        table.cost("add", 8)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER, "no rows"),
        ("component,bits,energy_pj\nadd,8,1\n", "no column 'area_um2'"),
        (HEADER + "add,8,,1,1\n", "row 2, column 'energy_pj': the cell is empty"),
        (HEADER + "add,8,-1,1,1\n", "row 2: energy_pj is negative"),
        (HEADER + "add,7.5,1,1,1\n", "row 2: bits must be a whole number"),
        (HEADER + "add,8,1,1,1\nadd,8,2,1,1\n", "row 3: a second row for 'add'"),
        (HEADER + "add,8,0,1,1\n", "row 2: a component with area must take energy"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(table_file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(table_file(text))
