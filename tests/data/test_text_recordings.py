"""Text files in the shapes that devices write, around samples that are known."""

import re
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolith.data.recordings import sample_columns, sample_file
from evolith.data.recordings.channel_roles import is_auxiliary
from evolith.data.windows import windows, write_windows
from evolith.errors import InputError

X = np.random.default_rng(0).normal(0, 3, (200, 3)).round(3)  # 4 s at 50 Hz
START = datetime(2024, 2, 1, 23, 59, 58)
UNIX = 1_700_000_000


def rows(form, numbers=None):
    """A line for each sample. `form` may use n, ms, at (a date), x, y, z and xyz."""
    return "".join(
        form.format(
            n=n, ms=20 * n, s=n / 50, unix=UNIX + n / 50, ns=UNIX * 10**9 + n * 20_000_000,
            at=START + timedelta(seconds=n / 50), byte=(n + 200) % 256, packet=n // 4,
            state=n // 100, x=X[n, 0], y=X[n, 1], z=X[n, 2], xyz=",".join(map(str, X[n])),
        )
        + "\n"
        for n in numbers or range(len(X))
    )  # fmt: skip


def read(tmp_path, content, **options):
    path = tmp_path / "a.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return windows(path, **{"window": "1s"} | options)


def joined(data):
    return np.concatenate(list(data.x), axis=1).T


PLAIN = "time_s,x,y,z\n" + rows("{s},{xyz}")
BARE = rows("{xyz}")
WITH_A_RATE = {
    "a start and a rate": f"{UNIX}.00, {UNIX}.00, {UNIX}.00\n50.000, 50.000, 50.000\n" + BARE,
    "a date and a rate": ",".join(["2024-02-01 10:00:00"] * 3) + "\n50.0,50.0,50.0\n" + BARE,
    "a stated rate": "%Board = Cyton\n%Sample Rate = 50 Hz\n" + rows("{byte},{xyz}"),
    "a rate in a title": "--- date format M/d/yyyy at 50 Hz ---\nMode = 12\nX,Y,Z\n" + BARE,
    "counters and a status": "// Update Rate: 50.0Hz\nPacketCounter,SampleTimeFine,X,Y,Z,Status\n"
    + rows("{n},{n}000,{xyz},{state}"),
    "spare columns of one name": "Sample Index, A, B, C, Not Used, Not Used, Timestamp, Marker\n"
    + rows("{byte}, {xyz},0,{state}, {unix}, {state}"),
    "a packet number": "millis,packet,x,y,z\n" + rows("{ms},{packet},{xyz}"),
    "three clocks": "epoc (ms),timestamp (-0700),elapsed (s),x,y,z\n"
    + rows("{unix:.0f}000,{at:%Y-%m-%dT%H.%M.%S.%f},{s},{xyz}"),
    "nanoseconds": "time,seconds_elapsed,x,y,z\n" + rows("{ns},{s},{xyz}"),
    "a phone's clock and a sensor's": "Phone timestamp;sensor timestamp [ns];X;Y;Z\n"
    + rows("{at:%Y-%m-%dT%H:%M:%S};{ms}000000;{x};{y};{z}"),
    "a row of units": '"sep=,"\nS_TimestampSync_CAL,S_X,S_Y,S_Z,S_Event_Marker_CAL,\n'
    + "ms,m/(s^2),m/(s^2),m/(s^2),no_units,\n"
    + rows("{ms},{xyz},{state},"),
    "four rows of header": "imu,imu,imu,imu\nTime,X,Y,Z\nCAL,CAL,CAL,CAL\nms,g,mg,kg\n"
    + rows("{ms},{xyz}"),
    "minutes and seconds": "'Elapsed time','I','II','V'\n'hh:mm:ss.mmm','mV','mV','mV'\n"
    + rows("'{at:%M:%S.%f}',{xyz}"),
    "a date and a time": "Date,Time,x,y,z\n" + rows("{at:%d.%m.%Y},{at:%H:%M:%S.%f},{xyz}"),
    "stamps without a name": "Device,watch\nSubject,7\n\n"
    + rows("{at:%Y-%m-%d %H:%M:%S.%f},{xyz}"),
    "Unix times without a name": rows("{unix},{xyz}"),
    "a comment column": "X_Value\tTime (s)\tx\ty\tz\tComment\n" + rows("{n}\t{s}\t{x}\t{y}\t{z}"),
    "NumPy's header": "# t_s x y z\n" + rows("{s} {x}  {y} {z}"),
    "pandas' index": ",time_s,x,y,z\n" + rows("{n},{s},{xyz}"),
    "text beside": "time_s,x,y,z,device\n" + rows("{s},{xyz},left wrist"),
    "a time step": "t_s,dt (ms),x,y,z\n" + rows("{s},{y},{xyz}"),
    "a late remark": "time_s,x,y,z,info\n" + rows("{s},{xyz},").replace(",\n", ",go\n", 1),
    "a trigger by another name": "time_s,x,y,z,cue\n" + rows("{s},{xyz},{state}"),
    "a title with quotes": '"Logger" 2\n' + PLAIN,
    "a serial monitor": "23:59:57.000 -> x,y,z\n" + rows("{at:%H:%M:%S.%f} -> {xyz}"),
    "settings in JSON": '# {"00:07": {"sensor": ["EMG"], "sampling rate": 50, "mode": 0}}\n'
    + rows("{byte}\t0\t{state}\t{x}\t{y}\t{z}\t"),
    "colons": "Measurement Frequency,50 Hz\nSubject,\nSensor,a,b,c\n\nOffset,0\n"
    + re.sub(r"\d{3}#", "", rows("{at:%Y-%m-%d %H:%M:%S:%f}#,{xyz},0")),
    "a footer": PLAIN + "\nEnd of recording\nSamples,200\n",
    "a last row cut short": PLAIN + "4.0,1.2",
    "semicolons at the end": "time_s,x,y,z;\n" + rows("{s},{xyz};"),
    "both at the end": "time_s,x,y,z\n" + rows("{s},{xyz},;"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quotes": '"time_s","x","y","z"\n' + rows('"{s}","{x}","{y}","{z}"'),
    "another minus": PLAIN.replace("-", "−"),
    "UTF-16": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": PLAIN.replace("x", "µ").replace("\n", "\r").encode("cp1252"),
}
STAMPS = [
    *("%d/%m/%Y %H:%M:%S.%f", "%m/%d/%Y %I:%M:%S.%f %p", "%d.%m.%y %H:%M:%S.%f", "%H:%M:%S.%f"),
    *("%d-%b-%Y %H:%M:%S.%f", "%Y/%m/%d_%H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S.%f+05:30", "%d/%m/%Y %X"),
]
WITH_A_RATE |= {form: "when,x,y,z\n" + rows(f"{{at:{form}}},{{xyz}}") for form in STAMPS}
WITHOUT_A_RATE = {
    "a start": f"{UNIX},0,0\n" + BARE,
    "one value throughout": "50,50,50\n" + BARE,
    "settings": "250,1000,3\n" + BARE,
    "narrower settings": "50,3\n" + BARE,
    "settings with names": "rate,bits,gain\n50,8,1\nx,y,z\n" + BARE,
    "a first row cut short": "7,0.1\n" + BARE,
    "a nameless trigger": rows("{xyz},{state}"),
    "a nameless packet number": rows("{xyz},{packet}"),
    "a nameless counter": rows("{byte},{xyz}"),
    "times that cannot be read": "time,x,y,z\n" + rows("tick {n},{xyz}"),
    "a clock that stands still": "time_ms,x,y,z\n" + rows("0,{xyz}"),
}


@pytest.mark.parametrize("shape", [*WITH_A_RATE, *WITHOUT_A_RATE])
def test_only_the_signal_is_read(tmp_path, shape):
    content = (WITH_A_RATE | WITHOUT_A_RATE)[shape]
    data = read(tmp_path, content, rate_hz=None if shape in WITH_A_RATE else 50)
    assert (data.rate_hz, data.times_s.tolist()) == (50, [0, 1, 2, 3])
    assert np.array_equal(joined(data), X.astype("f4"))


def test_what_is_left_out_is_named_and_can_be_asked_for(tmp_path, capsys):
    content = "Logger 2\nseq,x,y,z,trigger,x\n" + rows("{n},{xyz},{state},{z}")
    assert read(tmp_path, content, rate_hz=50).columns == ("x", "y", "z", "x#2")
    notes = capsys.readouterr().err
    assert "above the samples: row 1." in notes and "'seq', 'trigger' (a marker" in notes
    assert read(tmp_path, content, rate_hz=50, channels=["trigger"]).x.sum() == 100


def test_a_measurement_that_is_named_after_time_is_a_signal(tmp_path):
    data = read(tmp_path, "time_s,stride time,T3,index_flex\n" + rows("{s},{xyz}"))
    assert data.columns == ("stride time", "T3", "index_flex")


def test_an_axis_may_lie_still_in_one_recording(tmp_path):
    for name, form in (("a", "{x},{state},7,{state}"), ("b", "{x},{y},{z},{state}")):
        (tmp_path / f"{name}.csv").write_text("x,y,z,cue\n" + rows(form))
    assert windows(tmp_path, window="1s", rate_hz=50).columns == ("x", "y", "z")


def test_the_names_of_triggers_and_counters():
    others = "Status|STI 014|Event marker|TRIG|PacketCounter|Digital Channel 0 (D11)|sample_count"
    signals = "Cz|II|EEG|Ch1|column 3|Marker1_X|Perfusion index|Trigno EMG|step count|NO2|ST"
    assert all(map(is_auxiliary, others.split("|")))
    assert not any(map(is_auxiliary, signals.split("|")))


def test_a_workbook_is_read_like_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Trial 1"])
    book.active.append(["time", "x", "y", "z", "label"])
    for n, row in enumerate(X.tolist()):
        book.active.append([START + timedelta(seconds=n / 50), *row, "sit" if n < 100 else None])
    book.save(tmp_path / "a.xlsx")
    data = windows(tmp_path / "a.xlsx", window="2s")
    assert data.labels.tolist() == ["sit", "background"] and np.allclose(joined(data), X)


@pytest.mark.parametrize(
    ("form", "between"),
    [("{xyz}", "\n"), ("{xyz}", "x,y,z\n"), ("{xyz}", "# reset\n"), ("{xyz}", ",,\n")],
)
def test_each_take_gives_its_own_windows(tmp_path, form, between):
    takes = (rows(form, range(first, first + 40)) for first in range(0, 200, 40))
    data = read(tmp_path, "x,y,z\n" + between.join(takes), window="30samples", rate_hz=50)
    assert np.allclose(data.x[:, :, 0], X[::40])


def test_a_counter_shows_lost_rows(tmp_path):
    data = read(tmp_path, rows("{byte},{xyz}", [*range(70), *range(73, 200)]), rate_hz=50)
    assert (data.times_s * 50).tolist() == [0, 73, 123]


def test_a_pause_is_named_but_drops_no_window(tmp_path):
    lines = (
        f"{user},{('Walk', 'Sit')[n // 100]},{10**12 * (1 + n // 100) + n * 2e7},{X[n, 0]};\n"
        for user in (1, 2)
        for n in range(200)
    )
    (tmp_path / "a.txt").write_text("".join(lines))
    options = {"window": "2s", "rate_hz": 50, "group": "1", "label": "2", "time": "3"}
    summary = write_windows(tmp_path / "a.txt", tmp_path / "a.npz", **options)
    assert (summary.labels, summary.dropped) == ({"Walk": 2, "Sit": 2}, {})
    assert "before row 101 of 'a:1' (1000 s), before row 301" in summary.notes[0]


def test_intervals_and_beats_keep_their_times_across_a_gap(tmp_path):
    content = "time_s,x,y,z\n" + rows("{s},{xyz}", [*range(60), *range(100, 200)])
    (tmp_path / "fits.csv").write_text("start,stop\n1.1,1.1\n2.5,3\n")
    options = {"intervals": tmp_path / "fits.csv", "window": "500ms"}
    data = read(tmp_path, content, **options)
    assert data.times_s[data.labels == "event"].tolist() == [2.5]
    beats = write_windows(tmp_path / "a.csv", tmp_path / "a.npz", beats=True, **options)
    assert (beats.windows, beats.dropped) == (1, {"across a gap": 1})


def test_a_slow_channel_is_named_with_a_way_out(tmp_path):
    content = "".join(f"{n / 50} {'NaN' if n % 11 else 90 + n % 7} {X[n, 0]}\n" for n in range(200))
    with pytest.raises(InputError, match=r"in 'column 2' \(4\); .* --channels 'column 3'$"):
        read(tmp_path, content, time="1", rate_hz=50)
    assert len(read(tmp_path, content, time="1", rate_hz=50, channels=["column 3"])) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (WITH_A_RATE["a start and a rate"], "the rows above the samples give 50 Hz, not 25"),
        (BARE + "1,2\n" + BARE, "row 201 has 2 columns, but row 1 has 3"),
        (BARE + "1,2,3,4\n" * 30 + BARE, "row 201 has 4 columns, but row 1 has 3"),
        (BARE + "1,oops,3\n" + BARE, "row 201, column 2: 'oops' is not a number"),
        ("x,y\n" + BARE, "row 2 has 3 columns, but row 1 has 2"),
        ("x,y,z,user\n" + rows("{xyz},ann") + "1,2,3,\n", "row 202, column 'user'"),
        ("sensor,x,y,z\n" + rows("acc,{xyz}\ngyro,{xyz}"), "rows of 'acc', 'gyro' take turns"),
        ("x,y,z\n1,(2),3\n" + BARE, r"row 2, column 'y': '\(2\)' is not a number"),
        (BARE + "1,2\n3,4\n", "row 201 has 2 columns"),
        ("x,y,z\n", "no row of numbers"),
        ("\n", "empty"),
        (b"1\0002\n" * 9, "not a text table"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, rate_hz=25)


def test_the_limit_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sample_columns, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="limit of 100 rows"):
        read(tmp_path, PLAIN)


def test_a_long_file_gives_what_pandas_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(sample_file, "_BLOCK_CHARACTERS", 20_000)
    frame = pd.DataFrame(np.random.default_rng(1).normal(0, 1e3, (3000, 2)), columns=["a", "b"])
    frame.index = pd.date_range(START, periods=len(frame), freq="20ms", name="time")
    frame["label"] = np.repeat(["sit", "walk", "gehen ä"], 1000)
    frame.iloc[1234, 1] = np.nan
    data = read(tmp_path, frame.to_csv().encode("cp1252"))
    kept = pd.read_csv(tmp_path / "a.csv", encoding="cp1252").drop(range(1200, 1250))
    assert np.array_equal(joined(data), kept[["a", "b"]].to_numpy("f4"))
    assert data.labels.tolist() == kept["label"][::50].tolist()


@settings(max_examples=60)
@given(
    shape=st.sampled_from(sorted(name for name in WITH_A_RATE if name[:3] not in "UTF Win")),
    damage=st.lists(st.tuples(st.floats(0, 0.999), st.sampled_from('09-.,;e: \t\n"#')), max_size=4),
)
def test_both_parsers_agree_on_a_damaged_file(tmp_path_factory, shape, damage):
    characters = list("".join(WITH_A_RATE[shape].splitlines(keepends=True)[:40]))
    for place, character in damage:
        characters[int(place * len(characters))] = character

    def outcome():
        try:
            data = read(tmp_path_factory.getbasetemp(), "".join(characters), window="2samples")
        except InputError as error:
            return str(error)
        return data.x.tolist(), data.times_s.tolist(), data.columns

    at_once = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample_file.SampleFile, "_at_once", lambda *_: None)
        assert outcome() == at_once
