import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evolith
from evolith.data.bookkeeping import counts_like_bookkeeping, is_named_as_bookkeeping
from evolith.data.cells import read_cells
from evolith.data.inputs import TableFile, data_for, training_data
from evolith.data.unseen import training_split
from evolith.errors import InputError
from evolith.families.settings import Settings
from evolith.hw.interface import interface
from evolith.hw.verilog import Rtl
from evolith.model.port import Word
from evolith.model.stages.fur import Fur
from evolith.model.training import TableLayout
from tests.support import design_of

CLEAN = "größe,b,kind\n1.5,2,yes\n-3,4e1,no\n5,6,yes\n"
VALUES = [[1.5, 2], [-3, 40], [5, 6]]


def read(tmp_path, content, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return training_data(TableFile(path, **options))[0]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   ").replace("\n", "  \n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("1.5", '"1.5"').rstrip(),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("1.5", '"1,5"'),
        CLEAN.replace("-3", "−3"),
        CLEAN.replace("ö", "o\u0308"),
        "Study 7, exported 2024-01-01\nWard B\n\n" + CLEAN.replace(",", ";"),
        "Study 7,,\n,,\n" + CLEAN,
        "Results of the second study\n" + CLEAN.replace(",", " "),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
    ],
    ids=range(20),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    data = read(tmp_path, content)
    assert (data.columns, data.x.tolist()) == (("größe", "b"), VALUES)
    assert data.labels.tolist() == ["yes", "no", "yes"]


def test_valid_utf_8_is_never_taken_for_windows_1252(tmp_path):
    rows = "".join(f"{n % 7}.5,{n % 3}.25,benign\n" for n in range(25))
    assert read(tmp_path, f"size mm,b,kind\n−0.06,1,benign\n{rows}").x[0, 0] == -0.06


def test_without_a_header_the_first_row_is_data(tmp_path):
    assert read(tmp_path, CLEAN.split("\n", 1)[1]).x.tolist() == VALUES


def test_columns_are_chosen_by_name_or_number(tmp_path):
    data = read(tmp_path, "y,id,who,a\nu,7,p,1\nv,8,q,2\n", label="1", group="WHO", ignore=["id"])
    assert (data.columns, data.groups.tolist()) == (("a",), ["p", "q"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("a,b,c\n", "a header but no rows"),
        (CLEAN.replace("-3", ""), "row 3, column 'größe': the cell is empty"),
        (CLEAN.replace("-3", "NaN"), "row 3, column 'größe': the value is missing"),
        (CLEAN.replace("-3", "inf"), "row 3, column 'größe': 'inf' is not a number"),
        (CLEAN.replace("4e1", "high"), "row 3, column 'b': 'high' is not a number"),
        (CLEAN.replace(",no", ","), "row 3, column 'kind': the cell is empty"),
        (CLEAN.replace(",no", ",Yes"), "'Yes' and 'yes' differ only in case"),
        (CLEAN.replace(",no", ",yes."), "'yes.' and 'yes' differ only in case or form"),
        (CLEAN.replace("4e1,", ""), "row 3 has 2 columns, but row 1 has 3"),
        (",a,y\n1.5,1,u\n2.5,2,v\n", "--ignore 'Unnamed: 1'"),
        (CLEAN.replace("größe", "patient_id"), "'patient_id' looks like a row number, id"),
        ("oops,2,1\n3,4,0\n5,6,1\n", "row 1, column 1: 'oops' is text among numbers"),
        ("0,1,2\n3.5,4,0\n5,6,1\n", "--header"),
        ("".join(f"{n},1.5,{n % 2}\n" for n in range(30)), "looks like a row number"),
        ("a;b\n1,234;x\n2,500;y\n", "row 2: '1,234' could have .* --decimal comma"),
        ("a;b\n1,5;x\n2.5;y\n", "row 2 has '1,5' and row 3 has '2.5'"),
        ("sex,y\nF,0\nM,1\n", "pass --categorical 'sex'"),
        (CLEAN.replace("-3", "?"), "--fill-missing"),
        ("".join(f"{500 + n * 7 % 30},1.5,{n % 2}\n" for n in range(30)), "looks like a row"),
        ("".join(f"{1.7e9 + n**1.5},1.5,{n % 2}\n" for n in range(30)), "or timestamp"),
        ("sex,a,ward,y\nF,1,A,0\nM,2,B,1\n", "--categorical 'sex' --categorical 'ward'"),
        ("MRN,a,Visit date,y\n7,1,45300,0\n", "--ignore 'MRN' --ignore 'Visit date', or .*--group"),
        (CLEAN.replace("kind\n", "kind\nm,kg,\n"), "row 2, column 'größe': 'm' .* row of units"),
        (CLEAN + CLEAN, "row 5, column 'größe': 'größe' .* row of units, names"),
        ("P1,2024-01-01,5.5,yes\nP2,2024-01-02,6,no\nP3,2024-01-03,6,yes\n", "--no-header"),
        (",0,1,2\n0.5,3.5,4,0\n1,5,6,1\n", "--header"),
        ("a;b\n987;x\n1.234;y\n", "row 3: '1.234' could have .* --decimal comma"),
        ("a\tb\n987\tx\n1.234.567\ty\n", "row 3: '1.234.567' could have"),
        ("seen,a,y\n3.1.2024,1,u\n", "'seen' looks like a row number, id or timestamp"),
        ("y,age\n" + "".join(f"{n % 2},{40 + n % 15}\n" for n in range(60)), "'age', .* --label"),
        ("1," * 10_001, "limit of 10,000 columns"),
        (b"\x00\x01\x02\xff" * 9, "not a text table"),
    ],
    ids=range(33),
)
def test_a_bad_table_is_refused_with_its_place_and_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["1,234", "2,500"], "comma", [1.234, 2.5]),
        (["1,234", "2,500"], "point", [1234, 2500]),
        (["1,234", "0,500"], None, [1.234, 0.5]),
        (["1.234,5", "7"], None, [1234.5, 7]),
        (["1,234.5", "2,500"], None, [1234.5, 2500]),
        (["1.234", "2.5"], "comma", [1.234, 2.5]),
        (["1.234", "2,5"], "comma", [1234, 2.5]),
        (["1.234", "987"], "comma", [1234, 987]),
        (["1.234", "987"], "point", [1.234, 987]),
        (["1.234", "987", "0.5"], None, [1.234, 987, 0.5]),
        (["1.234", "2.500"], None, [1.234, 2.5]),
        (["1\u00a0234", "−2 500.5", "1'234'567"], None, [1234, -2500.5, 1234567]),
    ],
)
def test_decimal_and_thousands_marks(tmp_path, cells, decimal, values):
    content = "a;b\n" + "".join(f"{cell};x\n" for cell in cells)
    assert read(tmp_path, content, decimal=decimal).x[:, 0].tolist() == values


def test_a_decimal_comma_leaves_alone_the_numbers_of_a_workbook_or_between_commas(tmp_path):
    assert read(tmp_path, "a,b\n1.234,x\n2,y\n", decimal="comma").x.tolist() == [[1.234], [2]]
    pd.DataFrame({"a": [1.234, "2,5"], "b": ["x", "y"]}).to_excel(tmp_path / "b.xlsx", index=False)
    for decimal in ("comma", None):
        data, _ = training_data(TableFile(tmp_path / "b.xlsx", decimal=decimal))
        assert data.x.tolist() == [[1.234], [2.5]]


def test_the_default_label_is_the_last_column_without_another_role(tmp_path):
    content = "a,y,who,site\n1,u,p,7\n2,v,q,8\n"
    data = read(tmp_path, content, group="who", ignore="site")
    assert (data.columns, data.labels.tolist()) == (("a",), ["u", "v"])
    with pytest.raises(InputError, match="the label 'y' is also in --ignore"):
        read(tmp_path, content, label="y", ignore=["y"])


def test_ids_and_times_are_known_by_name():
    ids = "Time (ms)|t_date|No.|S.No|N°|#|PatientID|subjid|Participant|ID number|Unnamed: 0|uuid"
    measured = "reaction time|uric acid|COVID|body mass index|NO2|T|update rate|lipid|pH|casein"
    assert all(map(is_named_as_bookkeeping, ids.split("|")))
    assert not any(map(is_named_as_bookkeeping, measured.split("|")))


def test_ids_and_times_are_known_by_their_values():
    rng = np.random.default_rng(0)
    elapsed = rng.exponential(size=300).cumsum()
    ids = {
        "with jitter": elapsed,
        "newest first": elapsed[::-1],
        "two sessions": np.tile(elapsed, 2),
        "repeated": np.arange(300.0) // 3,
        "with a hole": np.append(np.arange(50.0), np.nan),
        "a shuffled sample": rng.permutation(900.0 + np.arange(1000))[:300],
        "unix ms": rng.uniform(1.6e12, 1.7e12, 300),
        "yyyymmdd": 20240100.0 + rng.integers(1, 29, 300),
    }
    measured = {
        "age": rng.integers(18, 90, 300) * 1.0,
        "24 bits": rng.integers(2**24, size=300) * 1.0,
        "wave": np.sin(np.arange(300) / 9),
        "sorted grades": np.arange(300.0) // 60,
    }
    found = [name for name, values in (ids | measured).items() if counts_like_bookkeeping(values)]
    assert found == list(ids)


def later(tmp_path, header, content, **options):
    """A later file, as read by a design that takes x0 and x1 from a table with this header."""
    design = design_of(Fur(inputs=2, word=Word(bits=8), categories=[[[(0, 0, True)]]] * 2))
    layout = TableLayout(named=True, header=header, label="y")
    design = design.replace(labels=("0", "1"), positive="1", table=layout)
    (path := tmp_path / "later.csv").write_text(content)
    return data_for(design, TableFile(path, **options)).x.tolist()


def test_columns_that_go_by_position_are_never_shifted(tmp_path):
    plain, with_id = ("x0", "x1", "y"), ("id", "x0", "x1", "y")
    for header, content, options in (
        (plain, "5,6,0\n7,8,?\n", {}),
        (plain, "5,6,unknown\n7,8,unknown\n", {}),
        (plain, "0,5,6\n1,7,8\n", {"label": "1"}),
        (with_id, "P1,5,6,0\nP2,7,8,1\n", {}),
        (with_id, "1,5,6\n2,7,8\n", {}),
    ):
        assert later(tmp_path, header, content, **options) == [[5, 6], [7, 8]]
    with pytest.raises(InputError, match="by position, and the label '6' is not one of"):
        later(tmp_path, plain, "101,5,6\n102,7,8\n")
    with pytest.raises(InputError, match="may lack the label or another column; add a header"):
        later(tmp_path, with_id, "5,6,0\n7,8,1\n")


def test_one_column_with_decimal_commas_is_not_two(tmp_path):
    (path := tmp_path / "one.csv").write_text("glucose\n5,1\n6,0\n")
    assert read_cells(path).rows == [["glucose"], ["5.1"], ["6.0"]]
    path.write_text("5,1\n6,0\n")
    assert read_cells(path, "comma").rows == [["5.1"], ["6.0"]]
    assert read_cells(path).rows == [["5", "1"], ["6", "0"]]


def test_many_numbered_classes_need_no_option(tmp_path):
    assert len(read(tmp_path, "".join(f"{n % 3},{n % 40 + 1}\n" for n in range(80)))) == 80


def test_a_category_cannot_take_a_columns_name(tmp_path):
    with pytest.raises(InputError, match="'a=x' is both"):
        read(tmp_path, "a,a=x,y\nx,1,0\nz,2,1\n", categorical=["a"])


def test_python_users_get_what_they_mean_or_a_refusal(tmp_path):
    assert read(tmp_path, "y,a\nu,1\nv,2\n", label=1).columns == ("a",)
    with pytest.raises(InputError, match="no column '0'"):
        read(tmp_path, CLEAN, label=0)
    assert [Settings(positive=label).positive for label in (np.int64(0), True)] == ["0", "True"]
    assert Settings(positive=None).positive is None
    with pytest.raises(InputError, match="several columns named 'a'"):
        evolith.fit(pd.DataFrame(VALUES, columns=["a", "a"]), [0, 1, 0])
    with pytest.raises(InputError, match="label belongs to the data"):
        evolith.fit("table.csv", label="y")
    with pytest.raises(InputError, match="example 2 has no label"):
        evolith.fit([[1], [2], [3]], ["a", None, "b"])


def test_a_workbook_reads_like_its_text_and_a_second_sheet_must_be_chosen(tmp_path):
    clean, path = read(tmp_path, CLEAN), tmp_path / "book.xlsx"
    frame = pd.read_csv(tmp_path / "table.csv")
    frame.to_excel(path, index=False, startrow=2, startcol=1)
    assert training_data(path)[0].fingerprint() == clean.fingerprint()
    with pd.ExcelWriter(path, mode="a") as book:
        frame[:2].to_excel(book, sheet_name="Few", index=False)
    with pytest.raises(InputError, match="name one of the sheets 'Sheet1', 'Few'"):
        training_data(path)
    assert len(training_data(f"{path}:Few")[0]) == 2
    with pd.ExcelWriter(path, mode="a") as book:
        book.book["Few"]["XFD2"].number_format = "0.0"
    assert len(training_data(f"{path}:Few")[0]) == 2
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        training_data(path)


def test_categories_and_missing_cells_reach_the_design_and_its_interface(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"ward": rng.choice(list("ABBBC"), 200), "age": rng.normal(60, 9, 200)})
    frame["ill"] = (frame.ward == "B") & (frame.age > 50)
    frame.loc[::10, "age"] = np.nan
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    file = TableFile(path, categorical=["ward"], fill_missing=True)
    design = evolith.fit(file, model="fur", rows=3, units=2, generations=500)
    assert design.columns == ("ward=A", "ward=B", "ward=C", "age")
    assert evolith.score(design, path).accuracy > 0.9
    trained = frame.age[training_split(design, training_data(file)[0]).train]
    stand_in = trained.quantile(0.5, interpolation="lower")
    assert design.scaling.columns[3].missing == pytest.approx(stand_in)
    assert "missing" in design.excluded()[2]

    inputs = interface(design, Rtl(name="x", verilog="", stage_latencies=(), has_core=True))[
        "inputs"
    ]
    told = design.scaling.codes(np.array([[each["missing"] for each in inputs]]))
    path.write_text("ward,age\n?,?\n")
    assert design.scaling.codes(data_for(design, path).x).tolist() == told.tolist()

    path.write_text(f"AGE,Ward\n,B\n{stand_in},b\n")
    first, second = evolith.predict(design, path).codes
    assert first == second
    path.write_text("age,ward\n50,D\n")
    with pytest.raises(InputError, match="row 2, column 'ward': 'D' is not one of 'A', 'B', 'C'"):
        evolith.predict(design, path)


@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.text(',;\t "\n.-e1a|', max_size=3))))
def test_a_damaged_table_gives_our_own_error_or_none(tmp_path_factory, damage):
    content = CLEAN
    for place, text in damage:
        content = content[:place] + text + content[place + 2 :]
    try:
        assert np.isfinite(read(tmp_path_factory.mktemp("damage"), content).x).all()
    except InputError as error:
        assert damage, error


@pytest.mark.parametrize(("delimiter", "label"), [(",", "walk;fast"), (",", "a|b"), (";", "a|b")])
def test_a_mark_in_the_last_class_of_a_sorted_table_is_no_delimiter(tmp_path, delimiter, label):
    rows = [["a", "b", "kind"]] + [[f"{n}.5", "2", label if n > 29 else "sit"] for n in range(60)]
    (tmp_path / "table.csv").write_text("\n".join(map(delimiter.join, rows)))
    assert read_cells(tmp_path / "table.csv").rows == rows
