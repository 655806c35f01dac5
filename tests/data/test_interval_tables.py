"""Interval tables in every unit, and the ways in which they name recordings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolith.data.windows import windows, write_windows
from evolith.errors import InputError


def signal(path, times=None):
    """Four seconds at 10 Hz."""
    times = np.arange(40) / 10 if times is None else times
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("time_s,a\n" + "".join(f"{t},{np.sin(i):.3f}\n" for i, t in enumerate(times)))
    return path


def labelled(folder, table, **options):
    (folder / "labels.csv").write_text(table)
    data = windows(folder, window="1s", intervals=folder / "labels.csv", **options)
    return [event for event in data.events if event.label != "background"]


@pytest.mark.parametrize(
    "table",
    [
        "start_sample,stop_sample,label\n10,25,fit",
        "Start (samples);End (samples);Activity\n10;25;fit",
        "first_sample,last_sample,label\n10,24,fit",
        "startIndex,endIndex,class\n10,25,fit",
        "onset_sample,duration,label\n10,15,fit",
        "sample,length,label\n10,15,fit",
        "start_ms,end_ms,label\n1000,2500,fit",
        "Start time [s],Duration [ms],label\n1,1500,fit",
        "index,from,to,label\n0,1,2.5,fit",
        "onset\tduration\tsample\ttrial_type\n1\t1.5\t99\tfit",
        "start_sample,stop_sample,start,stop,label\n0,0,1,2.5,fit",
        "time,start_sample,stop_sample,label\n3,10,25,fit",
        "onset,duration,start_sample,stop_sample,stage,event\n1,1.5,0,0,2,fit",
        "subject,trial,start,stop,label\n7,1,1,2.5,fit",
    ],
)
def test_a_columns_name_gives_its_unit(tmp_path, table):
    signal(tmp_path / "a.csv")
    assert labelled(tmp_path, table) == [("a", "fit", 1, 2.5)]


def test_samples_count_the_rows_whatever_the_clock_shows(tmp_path):
    signal(tmp_path / "a.csv", 100 + np.r_[0:20, 70:90] / 10)
    table = "start_sample,stop_sample,label\n10,20,before\n25,40,after"
    assert labelled(tmp_path, table) == [("a", "before", 1, 2), ("a", "after", 7.5, 9)]


@pytest.mark.parametrize(
    ("names", "header", "keys"),
    [
        (["exp01_user01", "exp02_user01"], "experiment,user", ["\uff11,1", "2.0,01"]),
        (["S01R01", "S01R02"], "Subject ID,run", ["S01,1", "S01,2"]),
        (["sub-09/a", "sub-10/a"], "participant_id", ["sub-09", "sub-10"]),
    ],
)
def test_numbers_in_the_paths_name_recordings(tmp_path, names, header, keys):
    for name in names:
        signal(tmp_path / f"{name}.csv")
    found = labelled(tmp_path, f"{header},start,stop,label\n{keys[1]},2,3,b\n{keys[0]},0,1,a")
    assert [event[1:] for event in found] == [("a", 0, 1), ("b", 2, 3)]
    assert found[0].recording.startswith(names[0]) and found[1].recording.startswith(names[1])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("run,start,stop\n1,10,25", "name its columns start_sample and stop_sample"),
        ("run,start_sample,stop_sample\n1,50,60", "starts at sample 50, but user1_run1.csv has 40"),
        ("run,start_s,stop_sample\n1,1,25", "only one of 'start_s' and 'stop_sample'"),
        ("run,start_sample,stop_sample\n1,9,3", "9 to 3 samples is not an interval"),
        ("run,start,duration_ms\n1,1,500", "'start' may or may not have the unit"),
        ("user,start,stop\n1,1,2", "'user 1' could be .* add a column 'recording'"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, table, cause):
    for run in (1, 2):
        signal(tmp_path / f"user1_run{run}.csv")
    with pytest.raises(InputError, match=cause):
        labelled(tmp_path, table)


def test_samples_that_pass_for_seconds_are_pointed_out(tmp_path):
    (table := tmp_path / "labels.csv").write_text("start,stop,label\n0,25,fit")
    path = signal(tmp_path / "a.csv")
    summary = write_windows(path, tmp_path / "set.npz", window="1s", intervals=table)
    assert "start_sample" in " ".join(summary.notes)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 40), min_size=2, max_size=6, unique=True).map(sorted))
def test_each_sample_gets_the_label_of_its_number(tmp_path_factory, edges):
    folder, expected = tmp_path_factory.mktemp("table"), np.full(40, "background")
    rows = ["start_sample,stop_sample,label"]
    for label, start, stop in zip("abcde", edges, edges[1:], strict=False):
        expected[start:stop] = label
        rows.append(f"{start},{stop},{label}")
    (table := folder / "labels.csv").write_text("\n".join(rows))
    data = windows(signal(folder / "a.csv"), window="1sample", intervals=table)
    assert data.labels.tolist() == expected.tolist()


UNIX = 1_709_251_198  # 2024-02-29 23:59:58
DATED = np.datetime64(UNIX, "s") + np.arange(40) * np.timedelta64(100, "ms")


@pytest.mark.parametrize("times", [DATED, UNIX + np.arange(40) / 10], ids=["dates", "Unix"])
@pytest.mark.parametrize(
    "table",
    [
        "start,end,label\n2024-02-29 23:59:59,2024-03-01 00:00:00.5,fit",
        "start,duration_ms,label\n2024-03-01T00:59:59+01:00,1500,fit",
        f"start,end,label\n{UNIX + 1}000,{UNIX + 2}500,fit",
        "start,end,label\n23:59:59,00:00:00.5,fit",
        "23:59:59,0:00:00.5,fit",
        "onset\tduration\teventType\tconfidence\n1\t1.5\tfit\tn/a\n3\t1\tn/a\tn/a",
        "1\t2.5\tfit\n\\\t100\t2000",
    ],
)
def test_intervals_as_labelling_tools_write_them(tmp_path, times, table):
    signal(tmp_path / "a.csv", times)
    assert labelled(tmp_path, table) == [("a", "fit", 1, 2.5)]


@pytest.mark.parametrize("times", [None, UNIX - 3600 + np.arange(40) / 10])
def test_hours_count_from_the_start_where_they_are_no_times_of_day(tmp_path, times):
    signal(tmp_path / "a.csv", times)
    assert labelled(tmp_path, "start,end,label\n0:00:01,0:00:02.5,fit") == [("a", "fit", 1, 2.5)]


@pytest.mark.parametrize(
    ("times", "row", "cause"),
    [
        (None, "2024-03-01 10:00,2024-03-01 10:01", "a.csv has no date"),
        (DATED, "2024-03-01 10:00,2024-03-01 10:01", "runs from 2024-02-29 23:59:58 to"),
        (DATED, "00:00:00,00:00:01", "could be times of day, or count from the start"),
        (DATED, "00:01,00:02", "'00:01' is no time"),
    ],
)
def test_stamped_intervals_that_cannot_be_placed(tmp_path, times, row, cause):
    signal(tmp_path / "a.csv", times)
    with pytest.raises(InputError, match=cause):
        labelled(tmp_path, f"start,end,label\n{row},fit")
