"""WFDB records and annotation files, as the wfdb package writes them."""

from pathlib import Path

import numpy as np
import pytest
import wfdb
from hypothesis import given, settings
from hypothesis import strategies as st

from evolith.data.windows import windows
from evolith.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*inplace")  # wfdb's use of pandas


def record(folder, marks=(), names=("II",), rate_hz=10):
    """Ten seconds at 10 Hz. A mark is a second, a symbol and a note, and counts at `rate_hz`."""
    samples = np.arange(100 * len(names), dtype="<i2") % 7
    Path(folder, "r.dat").write_bytes(samples.tobytes())
    lines = [f"r {len(names)} 10 100", *(f"r.dat 16 1 12 0 0 0 0 {name}" for name in names)]
    Path(folder, "r.hea").write_text("\n".join(lines) + "\n")
    if marks:
        seconds, symbols, notes = map(list, zip(*marks, strict=True))
        places = (np.array(seconds) * rate_hz).astype(int)
        wfdb.wrann("r", "atr", places, symbols, aux_note=notes, fs=rate_hz, write_dir=str(folder))
    return Path(folder, "r")


def by_second(path, **options):
    data = windows(path, window="1s", background=".", **options)
    labels = dict(zip(data.times_s.tolist(), data.labels.tolist(), strict=True))
    return " ".join(labels.get(second, "?") for second in range(10))


NORMAL = (0, "+", "(N")
DEPRESSION = [(2, "s", "(ST0-"), (3, "s", "AST0-200"), (4, "s", "ST0-)")]


@pytest.mark.parametrize(
    ("marks", "labels"),
    [
        ([NORMAL, *DEPRESSION], "N N ST0- ST0- N N N N N N"),
        (DEPRESSION, ". . ST0- ST0- . . . . . ."),
        (
            [NORMAL, (2, "s", "(ST0-"), (3, "+", "(B"), (4, "s", "ST0-)")],
            "N N ST0- ST0-" + " B" * 6,
        ),
        ([NORMAL, (2, "s", "(st1+120"), (4, "s", "st1+85)")], "N N st1+ st1+ N N N N N N"),
        ([NORMAL, (2, "T", "T1-)"), (8, "s", "(ST0+")], "T1- T1- N N N N N N ST0+ ST0+"),
        (
            [(1, "T", "(T0+"), (2, "T", "(T0++"), (3, "T", "T0++)"), (5, "T", "T0+)")],
            ". T0+ T0+ T0+ T0+ . . . . .",
        ),
        ([NORMAL, (2, '"', "(lead off"), (4, "N", "(x"), (5, "~", "")], "N N N N N N N N N N"),
        ([(1, "+", "(AFIB\0junk"), (3, "+", "N")], ". AFIB AFIB N N N N N N N"),
        ([NORMAL, (2, "[", ""), (4, "]", "")], "N N episode episode N N N N N N"),
        (
            [(2, "[", ""), (3, "[", ""), (4, "]", ""), (6, "]", "")],
            ". . episode episode" + " ." * 6,
        ),
        ([NORMAL, (2, "[", ""), (2, "+", "(VF"), (4, "]", "")], "N N VF VF . . . . . ."),
        (
            [NORMAL, (2, "[", ""), (2.1, "+", "(VFL"), (4, "]", ""), (5, "+", "(N")],
            "N N VFL VFL VFL N N N N N",
        ),
    ],
)
def test_rhythms_last_until_the_next_and_episodes_until_they_close(tmp_path, marks, labels):
    assert by_second(record(tmp_path, marks)) == labels


@pytest.mark.parametrize(
    ("mapping", "labels"),
    [
        ({}, "N N ST0- ? ST1- N N N N N"),
        ({"ST0-": "st", "ST1-": "st"}, "N N st st st N N N N N"),
        ({"ST1-": "."}, "N N ST0- ST0- N N N N N N"),
        ({"N": "n", "*": "."}, "n n n n n n n n n n"),
    ],
)
def test_a_map_chooses_among_what_coexists(tmp_path, mapping, labels):
    marks = sorted([NORMAL, *DEPRESSION, (3, "s", "(ST1-"), (5, "s", "ST1-)")])
    assert by_second(record(tmp_path, marks), map=mapping) == labels


def test_an_annotation_file_counts_at_its_own_rate(tmp_path):
    path = record(tmp_path, [NORMAL, (3, "V", ""), (7, "+", "(B")], rate_hz=1000)
    assert by_second(path) == "N N N N N N N B B B"
    assert windows(path, beats=True, window="2s").times_s.tolist() == [2]


def test_a_file_of_comments_is_not_taken_for_an_uneventful_one(tmp_path):
    with pytest.raises(InputError, match="comments such as 'W', and no beat, rhythm or episode"):
        by_second(record(tmp_path, [(1, '"', "W")]))


def test_repeated_names_are_numbered_and_a_trigger_is_no_input(tmp_path):
    path = record(tmp_path, names=("ECG", "ECG", "Trigger"))
    data, expected = windows(path, window="10s"), wfdb.rdrecord(str(path)).p_signal.T
    assert (data.columns, data.x[0].tolist()) == (("ECG", "ECG#2"), expected[:2].tolist())
    asked = windows(path, window="10s", channels=["Trigger", "ECG#2"])
    assert asked.x[0].tolist() == expected[[2, 1]].tolist()


def test_microvolts_stay_microvolts(tmp_path):
    header = record(tmp_path, names=("I", "II")).with_suffix(".hea")
    header.write_bytes(header.read_text().replace(" 1 12", " 1/µV 12", 1).encode())
    assert windows(header, window="1s").units == ("µV", "mV")


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("v 1 1e1 100\nr.dat 16", "write the sampling rate 1e1 as 10$"),
        ("v 0 10 100", "no signals"),
        ("v/2 2 10 100\nr 0\nr 100", "two have the same one"),
        ("v 2 10 999\nr.dat 16\nr.dat 16", "damaged"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, header, cause):
    record(tmp_path, names=("ECG", "ECG"))
    (tmp_path / "v.hea").write_text(header)
    with pytest.raises(InputError, match=cause):
        windows(tmp_path / "v", window="1s")


EDGES = [("+", "(N"), ("+", "(B"), ("s", "(ST0-"), ("s", "ST0-)"), ("s", "AST0-9"), ('"', "(x")]


@settings(max_examples=30)
@given(st.lists(st.sampled_from(EDGES), min_size=8, max_size=8))
def test_labels_equal_those_of_a_walk_through_the_marks(tmp_path_factory, edges):
    marks = [(second, *edge) for second, edge in enumerate([EDGES[0], EDGES[2], *edges])]
    rhythm, is_open, expected = "", False, []
    for _, symbol, note in marks:
        rhythm = note[1:] if symbol == "+" else rhythm
        is_open = {"(ST0-": True, "ST0-)": False}.get(note, is_open)
        expected.append("ST0-" if is_open else rhythm)
    assert by_second(record(tmp_path_factory.mktemp("wfdb"), marks)).split() == expected
