import pytest

from evolith.errors import InputError
from evolith.flows.inputs import TableFile, training_data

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
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
    ],
    ids=range(12),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    data = read(tmp_path, content)
    assert (data.columns, data.x.tolist()) == (("größe", "b"), VALUES)
    assert data.labels.tolist() == ["yes", "no", "yes"]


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
        (CLEAN.replace("4e1,", ""), "row 3 has 2 columns, but row 1 has 3"),
        (CLEAN.replace("größe", "b"), "2 columns are named 'b'"),
        (CLEAN.replace("größe", "patient_id"), "looks like a row number, id"),
        ("oops,2,1\n3,4,0\n5,6,1\n", "row 1, column 1: 'oops' is text among numbers"),
        ("0,1,2\n3.5,4,0\n5,6,1\n", "--header"),
        ("".join(f"{n},1.5,{n % 2}\n" for n in range(30)), "looks like a row number"),
        (b"\x00\x01\x02\xff" * 9, "not a text table"),
    ],
    ids=range(15),
)
def test_a_bad_table_is_refused_with_its_place_and_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)
