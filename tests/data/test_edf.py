"""EDF+ and BDF by the specification. edfio writes the plain files, and `written` the odd ones."""

from datetime import date, time

import edfio
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolith.data.recordings.edf_file import read_edf_file
from evolith.data.windows import windows, write_windows
from evolith.errors import InputError

RATE = 10
DAY, NEXT_DAY = date(2020, 1, 1), date(2020, 1, 2)


def written(path, records, *, kind=b"EDF+C", label=b"C3", unit=b"uV", top=b"1000", pad=b" "):
    """A record of one second for each annotation text. Each sample holds its own number."""
    room = max(map(len, records)) // 2 + 1
    start = [(b"0", 8), (b"X", 80), (b"Startdate X", 80), (b"01.01.85", 8), (b"00.00.00", 8)]
    sizes = [(b"768", 8), (kind, 44), (b"%d" % len(records), 8), (b"1", 8), (b"2", 4)]
    signal = [label, b"", unit, b"0", top, b"0", b"1000.0", b"", b"%d" % RATE, b""]
    notes = [b"EDF Annotations", b"", b"", b"0", b"1", b"-32768", b"32767", b"", b"%d" % room, b""]
    widths = [16, 80, 8, 8, 8, 8, 8, 80, 8, 32]
    both = [(t, width) for *pair, width in zip(signal, notes, widths, strict=True) for t in pair]
    content = b"".join(text.ljust(width, pad) for text, width in start + sizes + both)
    for index, record in enumerate(records):
        content += np.arange(index * RATE, (index + 1) * RATE, dtype="<i2").tobytes()
        content += record.ljust(2 * room, b"\0")
    path.write_bytes(content)
    return path


def stamps(*onsets):
    return [b"+%g\x14\x14\0" % onset for onset in onsets]


def recording(path, seconds=120, day=DAY, clock=time(22)):
    signal = edfio.EdfSignal(np.sin(np.arange(seconds * RATE)), RATE, label="C3")
    when = {"recording": edfio.Recording(startdate=day), "starttime": clock}
    edfio.Edf([signal], annotations=[], **when).write(path)
    return path


def hypnogram(path, day=DAY, clock=time(22), marks=((0, 30, "W"), (30, 30, "N1"))):
    when = {"recording": edfio.Recording(startdate=day), "starttime": clock}
    edfio.Edf([], annotations=[edfio.EdfAnnotation(*mark) for mark in marks], **when).write(path)
    return path


def events(data):
    return [event[1:] for event in data.events if event.label != "background"]


@pytest.mark.parametrize(
    ("own", "other", "start_s"),
    [
        ((DAY, time(22)), (DAY, time(22, 1)), 60),
        ((DAY, time(22)), (DAY, time(21, 59, 50)), -10),
        ((DAY, time(23, 59, 30)), (NEXT_DAY, time(0, 0, 10)), 40),
        ((DAY, time(23, 59, 30)), (NEXT_DAY, time(0)), 30),
        ((None, time(23, 59, 30)), (None, time(0, 0, 10)), 40),
        ((None, time(0, 0, 5)), (DAY, time(23, 59, 55)), -10),
        ((DAY, time(22, 0, 0, 700_000)), (DAY, time(22, 0, 5, 200_000)), 4.5),
        ((DAY, time(22, 0, 0, 700_000)), (None, time(0)), 0),
    ],
)
def test_an_annotation_file_counts_from_its_own_start(tmp_path, own, other, start_s):
    stages = hypnogram(tmp_path / "hyp.edf", *other)
    data = windows(recording(tmp_path / "psg.edf", 120, *own), window="10s", intervals=stages)
    assert events(data) == [
        ("W", max(0, start_s), start_s + 30),
        ("N1", start_s + 30, start_s + 60),
    ]


def test_another_nights_annotations_are_refused(tmp_path):
    stages = hypnogram(tmp_path / "hyp.edf", NEXT_DAY)
    with pytest.raises(
        InputError, match=r"starts at 2020-01-02 22:00:00 and psg.edf at 2020-01-01"
    ):
        windows(recording(tmp_path / "psg.edf"), window="10s", intervals=stages)


@pytest.mark.parametrize(
    "names",
    [
        {"night1": "night1_stages", "night10": "night10_stages"},
        {"SC4001E0-PSG": "SC4001EC-Hypnogram", "SC4002E0-PSG": "SC4002EH-Hypnogram"},
        {"ann/psg": "ann/hypnogram", "bob/psg": "bob/hypnogram"},
    ],
)
def test_each_recording_takes_the_annotation_file_named_after_it(tmp_path, names):
    for label, (own, other) in zip("ab", names.items(), strict=True):
        (tmp_path / own).parent.mkdir(exist_ok=True)
        recording(tmp_path / f"{own}.edf", 30)
        hypnogram(tmp_path / f"{other}.edf", marks=[(0, 30, label)])
    assert windows(tmp_path, window="30s").labels.tolist() == ["a", "b"]


def test_an_annotation_file_without_its_recording_is_refused(tmp_path):
    recording(tmp_path / "night1.edf")
    hypnogram(tmp_path / "night10_stages.edf")
    with pytest.raises(InputError, match="holds only annotations"):
        windows(tmp_path, window="30s")


def test_windows_of_an_interrupted_recording_keep_their_times_and_span_no_gap(tmp_path):
    records = stamps(0.25, 1.25, 2.25, 86400.25, 86401.25)
    records[3] += b"+86400.25\x152\x14fit\x14\0"
    data = windows(written(tmp_path / "a.edf", records, kind=b"EDF+D"), window="2s")
    assert (data.times_s.tolist(), data.x[:, 0, 0].tolist()) == ([0, 86400], [0, 30])
    assert data.labels.tolist() == ["background", "fit"]


def test_rounded_stamps_are_no_gaps_but_overlapping_records_are_refused(tmp_path):
    path = written(tmp_path / "a.edf", stamps(0, 1.0001, 1.9999), kind=b"EDF+D")
    assert len(windows(path, window="3s")) == 1
    with pytest.raises(InputError, match="data record 3 starts before"):
        windows(written(path, stamps(0, 1, 1.5), kind=b"EDF+D"), window="1s")


@pytest.mark.parametrize(
    ("record", "spans"),
    [
        (b"+0\x14\x14\0-1\x152.5\x14early\x14\0", [("early", -1, 1.5)]),
        (b"+0\x14\x14start\x14\0", [("start", 0, 0)]),
        (b"+0\x14\x14\0+1\x14off\x14shut\x14\0", [("off", 1, 1), ("shut", 1, 1)]),
        (b"+0.5\x14\x14\0+1\x14two\r\nlines\x14\0", [("two lines", 0.5, 0.5)]),
        (b"+0\x14\x14\0+1\x14spike@@C3\x14\0", [("spike", 1, 1)]),
        (b"+1\x152\x14unstamped\x14\0", [("unstamped", 1, 3)]),
    ],
)
@pytest.mark.parametrize("kind", [b"EDF+C", b""])
def test_annotation_lists(tmp_path, record, spans, kind):
    assert read_edf_file(written(tmp_path / "a.edf", [record], kind=kind)).spans == spans


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "cp1252"])
def test_text_reads_alike_in_any_usual_encoding(tmp_path, encoding):
    label, unit, text = (word.encode(encoding) for word in ("Température", "µV", "yeux fermés"))
    records = [
        b"+0\x14\x14\0+0\x151\x14%b\x14\0" % text,
        "+1\x14\x14\0+1\x151\x14睡\x14\0".encode(),
    ]
    data = windows(written(tmp_path / "a.edf", records, label=label, unit=unit), window="1s")
    assert (data.columns, data.units) == (("Température",), ("µV",))
    assert data.labels.tolist() == ["yeux fermés", "睡"]


def test_what_is_no_annotation_is_skipped_and_counted(tmp_path):
    file = read_edf_file(written(tmp_path / "a.edf", [b"+0\x14\x14\0ht\x14\0+1\x14on\x14\0"]))
    assert file.spans == [("on", 1, 1)] and "damaged annotations in 1 of" in file.notes[0]


def test_a_header_may_be_padded_with_nul_and_have_decimal_commas(tmp_path):
    path = written(tmp_path / "a.edf", stamps(0), label=b"1,2", top=b"500,0", pad=b"\0")
    before, data = path.read_bytes(), windows(path, window="1s")
    assert (data.columns, data.x[0, 0].tolist()) == (("1,2",), (np.arange(10) / 2).tolist())
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("declared", "cut", "added", "count", "left_over"),
    [
        (5, 0, b"\n", 5, 1),
        (5, 0, bytes(100), 5, 100),
        (5, 6, b"", 4, 20),
        (3, 0, b"", 5, 0),
        (0, 0, b"", 5, 0),
        (-1, 32, b"", 3, 20),
    ],
)
def test_an_untidy_end_gives_every_whole_record(tmp_path, declared, cut, added, count, left_over):
    whole = written(path := tmp_path / "a.edf", stamps(*range(5))).read_bytes()
    path.write_bytes(whole[:236] + b"%-8d" % declared + whole[244 : len(whole) - cut] + added)
    summary = write_windows(path, tmp_path / "set.npz", window="1s")
    assert summary.windows == count
    notes = " ".join(summary.notes)
    assert (f": {left_over} byte" in notes) == bool(left_over)
    assert (f"the header counts {declared}" in notes) == (0 < declared != count)


@pytest.mark.parametrize(("cut", "held"), [(26, 4), (30, 3), (130, 0)])
def test_a_file_that_lacks_records_is_refused(tmp_path, cut, held):
    path = written(tmp_path / "a.edf", stamps(*range(5)))
    path.write_bytes(path.read_bytes()[:-cut])
    with pytest.raises(InputError, match=f"cut short; it holds {held} of its 5 data records"):
        windows(path, window="1s")


@pytest.mark.parametrize(
    "fields",
    [
        {"label": "Status", "transducer_type": "Triggers and Status"},
        {"label": "STI 014"},
        {"label": "Event button"},
        {"label": "Hypnogram"},
        {"label": "TIME_STAMP_ms"},
        {"label": "DC4", "transducer_type": "Trigger input"},
        {"label": "Aux", "physical_dimension": "Boolean"},
    ],
)
@pytest.mark.parametrize("name", ["a.bdf", "named_wrongly.edf"])
def test_what_is_no_signal_is_an_input_only_if_asked_for(tmp_path, fields, name):
    values = np.arange(20.0) % 7
    signals = [edfio.BdfSignal(values, RATE, label="Cz"), edfio.BdfSignal(-values, RATE, **fields)]
    edfio.Bdf(signals, annotations=[edfio.EdfAnnotation(0, 2, "left")]).write(tmp_path / name)
    summary = write_windows(tmp_path, tmp_path / "set.npz", window="2s")
    assert (summary.channels, summary.labels) == (("Cz",), {"left": 1})
    assert repr(fields["label"]) in summary.notes[0]
    asked = windows(tmp_path, window="2s", channels=[fields["label"]])
    assert np.allclose(asked.x[0, 0], -values, atol=1e-5)


WORDS = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=8)
QUARTERS = st.integers(0, 40).map(lambda count: count / 4)


@settings(max_examples=30)
@given(marks=st.lists(st.tuples(QUARTERS, QUARTERS, WORDS), max_size=5), is_bdf=st.booleans())
def test_what_edfio_annotates_is_read_back(tmp_path_factory, marks, is_bdf):
    file, signal = (edfio.Bdf, edfio.BdfSignal) if is_bdf else (edfio.Edf, edfio.EdfSignal)
    annotations = [edfio.EdfAnnotation(*mark) for mark in marks]
    path = tmp_path_factory.mktemp("edf") / "a.edf"
    start = time(1, 2, 3, 250_000)
    file([signal(np.arange(50.0), RATE)], annotations=annotations, starttime=start).write(path)
    expected = [(text, onset, onset + duration) for onset, duration, text in marks]
    assert sorted(read_edf_file(path).spans) == sorted(expected)


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(st.integers(-160, 300), st.sampled_from(b"09-+. \0\x14\x15\xff")), max_size=3
    )
)
def test_a_damaged_file_gives_our_own_error_or_none(tmp_path_factory, damage):
    records = [b"+0\x14\x14\0+0.5\x151\x14fit\x14\0", *stamps(1, 5)]
    path = written(tmp_path_factory.mktemp("edf") / "a.edf", records, kind=b"EDF+D")
    content = bytearray(path.read_bytes())
    for place, byte in damage:
        content[place] = byte
    path.write_bytes(content)
    try:
        windows(path, window="1s")
    except InputError as error:
        assert damage, error
