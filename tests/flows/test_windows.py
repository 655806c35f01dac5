import sys

import edfio
import numpy as np
import pytest
import wfdb
from hypothesis import given, settings
from hypothesis import strategies as st

from evolith.data.window_file import read_windows
from evolith.data.windows import windows
from evolith.errors import InputError


def wave(rate_hz, hertz=2, seconds=10):
    return np.sin(2 * np.pi * hertz * np.arange(seconds * rate_hz) / rate_hz)


def edf(path, *signals, annotations=None):
    """Each signal is a name, values, a rate and a unit."""
    path.parent.mkdir(parents=True, exist_ok=True)
    signals = [edfio.EdfSignal(v, r, label=n, physical_dimension=u) for n, v, r, u in signals]
    marks = annotations and [edfio.EdfAnnotation(*mark) for mark in annotations]
    edfio.Edf(signals, annotations=marks).write(path)
    return path


def table(path, header, *columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    path.write_text("\n".join([header, *rows]))
    return path


@pytest.fixture
def walk(tmp_path):
    """Ten samples a second. The value is the sample's number, with every other one negated."""
    labels = ["rest"] * 13 + ["walk"] * 17 + ["skip"] + ["rest"] * 9
    return table(tmp_path / "walk.csv", "time_s,a,label", np.arange(40) / 10, ZIGZAG, labels)


ZIGZAG = np.arange(40) * (-1) ** np.arange(40)


@pytest.mark.parametrize(
    ("options", "starts", "labels"),
    [
        ({}, [0, 5, 10, 15, 20, 25, 30], "rrwwwwr"),
        ({"mixed": "last"}, [0, 5, 10, 15, 20, 25, 30], "rwwwwrr"),
        ({"mixed": "drop"}, [0, 15, 20], "rww"),
        ({"ignore": ["skip"]}, [0, 5, 10, 15, 20], "rrwww"),
        ({"map": {"walk": "yes", "*": "no"}}, [0, 5, 10, 15, 20, 25, 30], "nnyyynn"),
        ({"map": {"walk": "w"}, "ignore": ["*"]}, [15, 20], "ww"),
        ({"thin": {"walk": 3}}, [0, 5, 10, 25, 30], "rrwwr"),
    ],
)
def test_sliding_windows_and_their_labels(walk, options, starts, labels):
    data = windows(walk, window="1s", hop="500ms", **options)
    assert data.x[:, 0].tolist() == [ZIGZAG[start : start + 10].tolist() for start in starts]
    assert "".join(label[0] for label in data.labels) == labels
    assert (data.times_s * 10).tolist() == starts and data.decisions_hz == 2


def test_orders_gains_units_and_rates_are_reconciled(tmp_path):
    edf(tmp_path / "a.edf", ("C3", 500 * wave(100), 100, "uV"), ("C4", wave(100, 3), 100, "uV"))
    edf(
        tmp_path / "b.edf",
        ("-", wave(50), 50, ""),
        ("c4", wave(50, 3) / 1000, 50, "mV"),
        ("ECG", wave(50), 50, "mV"),
        ("-", wave(50, 5), 50, ""),
        ("C3", 0.5 * wave(200), 200, "mV"),
    )
    data = windows(tmp_path, window="2s", resample_hz=100)
    assert (data.columns, data.units, data.resampled_from_hz) == (
        ("C3", "C4"),
        ("uV", "uV"),
        (50, 200),
    )
    assert np.allclose(data.x[1:4], data.x[6:9], atol=[[2], [0.01]])


def test_what_is_too_fast_for_the_new_rate_is_filtered_out(tmp_path):
    path = edf(tmp_path / "a.edf", ("C3", 1000 + wave(200, 2) + wave(200, 45), 200, "uV"))
    data = windows(path, window="2s", resample_hz=50)
    assert np.allclose(data.x[2, 0], 1000 + wave(50)[:100], atol=0.02)


def test_a_repeated_name_is_dropped_only_if_it_is_a_copy(tmp_path):
    signals = [("T8-P8", wave(10, hertz), 10, "uV") for hertz in (1, 1, 2)]
    assert windows(edf(tmp_path / "a.edf", *signals), window="1s").columns == ("T8-P8", "T8-P8#3")


def test_edf_annotations_label_spans_and_points(tmp_path):
    marks = [(0, None, "first"), (2, 2, "fit"), (3, 2, "move"), (9.9, None, "last")]
    data = windows(
        edf(tmp_path / "a.edf", ("C3", wave(10), 10, ""), annotations=marks), window="1s"
    )
    assert dict(zip(data.times_s.tolist(), data.labels.tolist(), strict=True)) == {
        **dict.fromkeys([1, 5, 6, 7, 8], "background"),
        **{0: "first", 2: "fit", 4: "move", 9: "last"},
    }


def test_beats_at_the_ends_and_on_invalid_samples_are_counted(tmp_path, run):
    signal = np.arange(1000.0)[:, None]
    signal[700] = np.nan
    wfdb.wrsamp("r", 100, ["mV"], ["II"], signal, fmt=["16"], adc_gain=[1], baseline=[0])
    wfdb.wrann("r", "atr", np.array([0, 10, 300, 400, 705, 990, 999]), list("NAa~NVN"))
    summary = run(
        "windows", "r", "--beats", "--window", "20samples", "-o", "s.npz", "--json"
    ).json()
    assert summary["dropped"] == {"too near an end": 2, "with invalid samples": 1}
    data = read_windows("s.npz")
    assert (data.labels.tolist(), data.x[:, 0, 10].tolist()) == (["A", "a", "V"], [10, 300, 990])
    assert data.decisions_hz == pytest.approx(5 / 9.99)


def test_no_window_spans_lost_rows_or_an_empty_cell(tmp_path):
    times = [*range(0, 2000, 100), *range(3500, 5500, 100)]
    values = [*ZIGZAG[:5], "", *ZIGZAG[6:]]
    data = windows(table(tmp_path / "a.csv", "time (ms),a", times, values), window="1s")
    assert (data.times_s.tolist(), data.x[1, 0].tolist()) == ([1, 3.5, 4.5], ZIGZAG[20:30].tolist())


def test_a_repeated_time_hides_no_gap(tmp_path):
    seconds = np.repeat([0, 1, 5, 6], 10)
    data = windows(table(tmp_path / "a.csv", "t_s,a", seconds, ZIGZAG), window="1s", rate_hz=10)
    assert data.times_s.tolist() == [0, 1, 5, 6]
    assert data.x.ravel().tolist() == ZIGZAG.tolist()


def test_times_in_different_zones_follow_one_another(tmp_path):
    hours = ["01:59:58.{}+01:00", "01:59:59.{}+01:00", "03:00:00.{}+02:00", "01:00:01.{}Z"]
    stamps = [f"2024-03-31T{hour.format(tenth)}" for hour in hours for tenth in range(10)]
    data = windows(table(tmp_path / "a.csv", "timestamp,a", stamps, ZIGZAG), window="1s")
    assert (data.rate_hz, data.times_s.tolist()) == (10, [0, 1, 2, 3])


@pytest.mark.parametrize("newline", ["\n", "\r\r\n"])
def test_windows_start_afresh_after_an_empty_row(tmp_path, newline):
    (tmp_path / "a.csv").write_text(newline.join(map(str, ["a", *ZIGZAG[:15], "", *ZIGZAG[16:]])))
    data = windows(tmp_path, window="1s", rate_hz=10)
    assert (data.times_s.tolist(), data.x[:, 0, 0].tolist()) == ([0, 1.6, 2.6], [0, 16, 26])


def test_no_column_that_gives_the_class_away_is_a_channel(tmp_path):
    columns = ["rest"] * 20 + ["walk"] * 20, [0] * 20 + [1] * 20, np.arange(40) // 10
    path = table(tmp_path / "a.csv", "label,target,activity_id,T_skin", *columns, ZIGZAG)
    assert windows(path, window="1s", rate_hz=10).columns == ("T_skin",)
    assert windows(path, window="1s", rate_hz=10, channels=["target"]).columns == ("target",)


def test_a_folder_gives_its_recordings_and_no_hidden_copy(tmp_path):
    for name in ("ann.csv", "records_bob.csv", ".ipynb_checkpoints/ann-checkpoint.csv"):
        table(tmp_path / name, "a", ZIGZAG)
    assert windows(tmp_path, window="4s", rate_hz=10).groups.tolist() == ["ann", "records_bob"]


@pytest.mark.parametrize(("first_s", "start_s"), [(0, 2), (1, 3), (100, 102), (1.7e9, 2)])
@pytest.mark.parametrize("column", ["time_s", "time"])
def test_intervals_follow_the_clock_of_their_recording(tmp_path, column, first_s, start_s):
    path = table(tmp_path / "a.csv", f"{column},a", first_s + np.arange(40) / 10, ZIGZAG)
    fits = table(tmp_path / "fits.csv", "start,duration", [start_s], [1])
    data = windows(path, window="1s", rate_hz=10, intervals=fits)
    assert data.times_s[data.labels == "event"].tolist() == [2]


def test_a_misspelt_recording_in_the_intervals_is_pointed_out(tmp_path, run):
    for name in ("007", "night two"):
        table(tmp_path / "in" / f"{name}.csv", "a", ZIGZAG)
    rows = [7, "night 2"], [1, 1], [2, 2], ["expert"] * 2, ["fit"] * 2
    table(tmp_path / "fits.csv", "recording,start,stop,type,label", *rows)
    printed = run(
        "windows", "in", "--window=1s", "--rate=10", "--intervals=fits.csv", "-oa.npz"
    ).out
    assert "background 7, fit 1" in printed and "other recordings: 'night two'." in printed


def test_a_subject_column_parts_one_file(tmp_path):
    path = table(tmp_path / "a.csv", "subject,a", ["ann"] * 15 + ["bob"] * 25, ZIGZAG)
    data = windows(path, window="10samples", rate_hz=10)
    assert (data.groups.tolist(), data.x[:, 0, 0].tolist()) == (
        ["ann", "bob", "bob"],
        [0, -15, -25],
    )


@pytest.mark.parametrize(
    ("names", "options", "subjects"),
    [
        (["ann/1.csv", "ann/2.csv", "bob/1.csv"], {}, ["ann", "ann", "bob"]),
        (
            ["run/ann.csv", "run/bob.csv", "sit/ann.csv"],
            {"folder_labels": True},
            ["ann", "bob", "ann"],
        ),
        (["sub-01_a.csv", "sub-01_b.csv", "sub-02_a.csv"], {}, ["sub01", "sub01", "sub02"]),
        (["ann/am/1.csv", "ann/pm/1.csv", "bob/am/1.csv"], {}, ["ann", "ann", "bob"]),
        (["ann_run1.csv", "ann_run2.csv", "bob_run1.csv"], {}, ["ann", "ann", "bob"]),
        (["user1/in/ann.csv", "user1/in/bob.csv", "user1/in/cy.csv"], {}, ["ann", "bob", "cy"]),
        (["p1_a.csv", "p1_b.csv", "p2_a.csv"], {}, ["p1", "p1", "p2"]),
        (["P01.csv", "p1_b.csv", "p20_a.csv"], {}, ["P01", "P01", "p20"]),
        (["day1/Ann.csv", "day1/bob.csv", "day2/ann.csv"], {}, ["Ann", "bob", "Ann"]),
        (["test/ann/1.csv", "train/ann/2.csv", "train/bob/1.csv"], {}, ["ann", "ann", "bob"]),
        (
            ["ann/run/1.csv", "ann/sit/2.csv", "bob/run/1.csv"],
            {"folder_labels": True},
            ["ann", "ann", "bob"],
        ),
        (
            ["run/ann_run.csv", "run/bob_run.csv", "sit/sit_ann.csv"],
            {"folder_labels": True},
            ["ann", "bob", "ann"],
        ),
        (["ann1.csv", "ann2.csv", "bob1.csv"], {"subject": r"(\w+)\d\.csv"}, ["ann", "ann", "bob"]),
    ],
)
def test_subjects_come_from_paths(tmp_path, names, options, subjects):
    for name in names:
        table(tmp_path / name, "a", ZIGZAG)
    data = windows(tmp_path, window="4s", rate_hz=10, **options)
    assert data.groups.tolist() == subjects and len(set(data.recordings)) == 3


@pytest.mark.parametrize(
    "intervals",
    [
        "recording,start,stop,label\na,0,1,fit\na.csv,3,4,fit\nother,1,2,fit\n",
        "onset\tduration\ttrial_type\n0\t1\tfit\n3\t1\tfit\n",
        "0.0\t1.0\tfit\n3.0\t4.0\tfit\n",
        "Start (s);End (s);Label\n0,0;1,0;fit\n3,0;4,5;fit\n",
    ],
)
def test_interval_tables(tmp_path, intervals):
    (tmp_path / "labels.csv").write_text(intervals)
    table(tmp_path / "a.csv", "a", ZIGZAG)
    data = windows(
        tmp_path, window="1s", rate_hz=10, intervals=tmp_path / "labels.csv", background="ok"
    )
    assert data.labels.tolist() == ["fit", "ok", "ok", "fit"]


def test_the_command_and_its_twin_agree_and_repeat(walk, run, tmp_path):
    arguments = ["--window=1s", "--hop=2samples", "--map=rest,skip=no", "--map=walk=yes,typo=yes"]
    printed = run("windows", walk, *arguments, "-o", "a.npz").out
    assert "16 windows of 10 samples at 10 Hz" in printed and "these labels: 'typo'" in printed
    run("windows", walk, *arguments, "-o", "b.npz")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    twin = windows(walk, window="1s", hop="2samples", map={"walk": "yes", "*": "no"})
    saved = read_windows("a.npz")
    assert (saved.fingerprint(), saved.events) == (twin.fingerprint(), twin.events)
    with np.load("a.npz") as arrays:
        assert (arrays["X"].shape, arrays["rate"], set(arrays["groups"])) == (
            (16, 1, 10),
            10,
            {"walk"},
        )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("walk.csv", "--window 4s"),
        ("walk.csv --window 4", "'4' needs a unit"),
        ("walk.csv --window 9s", "no window is left (it is too short)"),
        ("walk.csv --window 1s --rate 20", "gives 10 Hz, not 20"),
        ("walk.csv --window 1s --channels b", "there is no channel 'b'"),
        ("walk.csv --window 1s --map walk", "needs a label, = and a value"),
        ("walk.csv --window 1s --subject (", "not a regular expression"),
        ("walk.csv --window 1s --intervals late.csv", "900 s, but walk.csv runs from 0 to 4 s"),
        ("a/x.csv b/x.csv --window 1s --intervals x.csv", "'x' could be a/x.csv or b/x.csv"),
        ("dated.csv --window 1s", "'time' holds no times that can be read, but 'noon'"),
        ("walk.csv --window 1s --intervals odd.csv", "no column 'label'; is it 'kind'?"),
        ("walk.csv bare.csv --window 1s --rate 10", "some recordings have labels, but not 'bare'"),
        ("walk.csv --window 1s --map rest=Walk", "'walk', 'Walk' may be one"),
        ("bare.csv --window 1s", "--rate 64Hz"),
        ("counted.csv --window 1s --rate 10", "'n' only rises"),
        ("back.csv --window 1s", "row 3, column 'time_s': time does not go on"),
        ("none.edf --window 1s", "No such file"),
        ("cut.edf --window 1s", "cut short"),
        ("text.edf --window 1s", "not an EDF or BDF file"),
        ("text.hea --window 1s", "not a WFDB record"),
        ("volts.edf heat.edf --window 1s", "cannot be converted"),
        ("volts.edf --window 1s --rate 5", "pass --resample"),
    ],
)
def test_what_cannot_be_reconciled_is_refused(walk, run, tmp_path, arguments, cause):
    table(tmp_path / "bare.csv", "a", ZIGZAG)
    table(tmp_path / "counted.csv", "n,a", range(0, 400, 10), ZIGZAG)
    table(tmp_path / "back.csv", "time_s,a", range(40, 0, -1), ZIGZAG)
    table(tmp_path / "late.csv", "start,stop", [900], [950])
    table(tmp_path / "x.csv", "recording,start,stop", ["x"], [1], [2])
    for folder in "ab":
        table(tmp_path / folder / "x.csv", "time_s,a", np.arange(40) / 10, ZIGZAG)
    table(tmp_path / "dated.csv", "time,a", ["noon", "later"], [1, 2])
    table(tmp_path / "odd.csv", "start,stop,kind", [1], [2], ["x"])
    edf(tmp_path / "heat.edf", ("a", wave(10), 10, "degC"))
    whole = edf(tmp_path / "volts.edf", ("a", wave(10), 10, "uV")).read_bytes()
    (tmp_path / "cut.edf").write_bytes(whole[:-30])
    for name in ("text.edf", "text.hea"):
        (tmp_path / name).write_text("not this format")
    assert cause in run("windows", *arguments.split(), "-o", "set.npz").refusal()
    assert not list(tmp_path.glob("*.npz"))


def test_a_missing_extra_names_the_command_that_installs_it(run, tmp_path, monkeypatch):
    path = edf(tmp_path / "a.edf", ("a", wave(10), 10, "uV"))
    monkeypatch.setitem(sys.modules, "edfio", None)
    assert "evolith[signals]" in run("windows", path, "--window", "1s", "-o", "s.npz").refusal()


SUMMARY = b"""File Name: chb01_01.edf
Number of Seizures in File: 1
Seizure Start Time: 2 seconds
Seizure End Time: 4 seconds
"""


@settings(max_examples=150)
@given(
    name=st.sampled_from(["chb01_01.edf", "chb01-summary.txt", "labels.csv"]),
    damage=st.lists(st.tuples(st.floats(0, 0.999), st.sampled_from(b'09-.,e \n"\xff')), max_size=4),
)
def test_a_damaged_file_gives_our_own_error_or_none(tmp_path_factory, name, damage):
    folder = tmp_path_factory.mktemp("damage")
    path = edf(folder / "chb01_01.edf", ("a", wave(10), 10, "uV"))
    (folder / "chb01-summary.txt").write_bytes(SUMMARY)
    (folder / "labels.csv").write_text("start,stop,label\n1,2,a\n3,4.5,b\n")
    content = bytearray((folder / name).read_bytes())
    for place, byte in damage:
        content[int(place * len(content))] = byte
    (folder / name).write_bytes(content)
    try:
        data = windows(path, window="1s", intervals=folder / name if "csv" in name else None)
    except InputError as error:
        assert damage, error
    else:
        assert len(data.labels) == len(data)
