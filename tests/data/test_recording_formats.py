"""Each format against an independent reading of the same files."""

import edfio
import numpy as np
import pytest
import wfdb

from evolith.data.recordings.interval_files import read_intervals
from evolith.data.windows import windows, write_windows
from evolith.errors import InputError


def joined(data):
    """Abutting windows as channels × samples."""
    return np.concatenate(list(data.x), axis=1)


@pytest.mark.parametrize("name", ["3000003_0003", "a103l", "s0010_re", "test01_00s", "v102s"])
def test_wfdb_records_give_exactly_their_valid_windows(real_data, name):
    path = real_data / "formats/wfdb" / name
    data, record = windows(path, window="100samples"), wfdb.rdrecord(str(path))
    whole = record.p_signal[: record.sig_len // 100 * 100].reshape(-1, 100, record.n_sig)
    valid = np.isfinite(whole).all(axis=(1, 2))
    assert (data.columns, data.rate_hz) == (tuple(record.sig_name), record.fs)
    assert np.allclose(data.x, whole[valid].swapaxes(1, 2), rtol=1e-6)
    assert np.allclose(data.times_s, np.flatnonzero(valid) * 100 / record.fs)


def test_a_multi_rate_record_keeps_its_fastest_channel_whole(real_data):
    data = windows(real_data / "formats/wfdb/03700181.dat", window="1s")
    assert (data.rate_hz, data.resampled_from_hz, data.x.shape[1:]) == (500, (125,), (3, 500))
    assert data.x[0, 0, 0] == pytest.approx(67 / 2963.77)  # the first samples, from the header
    assert data.x[0, 1, 0] == pytest.approx((-943 + 1605) / 12.84, rel=1e-3)


@pytest.mark.parametrize(("folder", "channel"), [("041s", "ABP"), ("s25047", "II")])
def test_a_multi_segment_record_is_one_recording(real_data, folder, channel):
    folder = real_data / "formats/wfdb/multi-segment" / folder
    data = windows(folder, window="1s", channels=[channel])
    (name,) = set(data.recordings)
    whole = wfdb.rdrecord(str(folder / name), channel_names=[channel]).p_signal[:, 0]
    whole = whole[: len(whole) // 125 * 125].reshape(-1, 125)
    assert np.allclose(data.x[:, 0], whole[np.isfinite(whole).all(axis=1)], rtol=1e-6)
    assert len(windows(folder, window="1s").columns) > 1


def test_every_edf_and_bdf_file_reads(real_data):
    files = [f for f in (real_data / "formats").rglob("*.?df") if "Hypnogram" not in f.name]
    assert len(files) == 6
    for path in files:
        file = (edfio.read_bdf if path.suffix == ".bdf" else edfio.read_edf)(path)
        fastest = max(file.signals, key=lambda signal: signal.sampling_frequency)
        data = windows(path, window="1s", map={"*": "any"})
        assert data.columns == tuple(n for n in file.labels if n not in ("Status", "Event marker"))
        assert np.allclose(joined(data)[file.labels.index(fastest.label)], fastest.data, rtol=1e-6)


def test_a_hypnogram_labels_a_recording_but_is_none(real_data):
    hypnogram = real_data / "formats/edfio/SC4001EC-Hypnogram.edf"
    data = windows(real_data / "formats/edfio/short_psg.edf", window="30s", intervals=hypnogram)
    assert data.labels.tolist() == ["Sleep stage W"] * 10
    with pytest.raises(InputError, match="only annotations; pass it as --intervals"):
        windows(hypnogram, window="30s")


def test_every_mit_bih_beat_is_cut_or_counted(real_data, tmp_path):
    summary = write_windows(
        real_data / "mitdb", tmp_path / "set.npz", beats=True, window="9samples", channels=["1"]
    )
    assert summary.windows + sum(summary.dropped.values()) == 109_494
    assert (summary.labels["A"], summary.labels["a"]) == (2546, 150)  # PhysioNet's tables
    assert (summary.recordings, len(summary.subjects)) == (48, 47)


def test_a_lead_is_found_by_name_wherever_it_stands(real_data):
    records = [real_data / "mitdb" / name for name in ("100", "114")]
    data = windows(records, beats=True)
    assert data.columns == ("MLII", "V5")
    signal, marks = wfdb.rdrecord(str(records[1])).p_signal, wfdb.rdann(str(records[1]), "atr")
    peak = marks.sample[-2]
    window = data.x[
        (data.recordings == "114") & np.isclose(data.times_s * 360, peak - 100, atol=0.1, rtol=0)
    ]
    assert np.allclose(window[0], signal[peak - 100 : peak + 100, ::-1].T, rtol=1e-6)
    with pytest.raises(InputError, match=r"102.hea: there is no channel 'MLII'; it has 'V5', 'V2'"):
        windows(real_data / "mitdb", beats=True, channels=["MLII"])


def test_sliding_windows_take_the_rhythm(real_data):
    data = windows(real_data / "mitdb/201", window="10s")
    assert {"AFIB", "N"} <= set(data.labels) and data.labels[0] == "AFIB"


def test_daphnet_needs_no_options_and_keeps_a_patient_together(real_data):
    files = [real_data / f"daphnet/S03R0{run}.txt" for run in (2, 3)]
    data, rows = windows(files, window="4s", hop="0.5s"), np.loadtxt(files[0])
    assert (set(data.groups), set(data.labels), data.x.shape[1:]) == ({"S03"}, {"1", "2"}, (9, 256))
    for index in np.flatnonzero(data.recordings == "S03R02"):
        part = rows[round(data.times_s[index] * 64) :][:256]
        assert np.array_equal(data.x[index], part[:, 1:10].T) and part[:, 10].all()
        assert np.mean(part[:, 10] == int(data.labels[index])) >= 0.5


def test_bonn_segments_are_groups_of_their_own(real_data):
    files = [real_data / "bonn" / name for name in ("N/N001.TXT", "S/S001.txt", "S/S002.txt")]
    data = windows(files, window="3s")
    assert (data.rate_hz, data.x.shape, len(set(data.groups))) == (173.61, (21, 1, 521), 3)
    assert data.labels.tolist() == ["N"] * 7 + ["S"] * 14
    assert np.array_equal(data.x[7, 0], np.loadtxt(files[1])[:521])


def test_the_summaries_hold_all_198_seizures(real_data):
    summaries = [read_intervals(path) for path in real_data.glob("chbmit/*/*-summary.txt")]
    assert sum(len(spans) for summary in summaries for spans in summary.spans.values()) == 198


@pytest.fixture
def chbmit(real_data, tmp_path):
    """A download in miniature: the excerpt stands at its true time, in a flat recording."""
    excerpt = edfio.read_edf(real_data / "chbmit/excerpts/chb01_03_Seizure.edf")

    def make(case, name, start_s=2995):
        folder = tmp_path / case
        folder.mkdir(exist_ok=True)
        for source in (real_data / "chbmit" / case).iterdir():
            (folder / source.name).write_bytes(source.read_bytes())
        signals = [
            edfio.EdfSignal(np.pad(signal.data, (start_s * 256, 2560)), 256, label=signal.label)
            for signal in (excerpt.signals[index] for index in (0, 14, 22))
        ]
        edfio.Edf(signals).write(folder / name)
        return folder

    return make


@pytest.mark.parametrize("options", [{}, {"annotations": "seizures"}])
def test_a_chb_mit_folder_is_labelled_by_its_own_files(chbmit, options):
    data = windows(chbmit("chb01", "chb01_03.edf"), window="2s", **options)
    assert data.columns == ("FP1-F7", "T8-P8")
    assert data.times_s[data.labels == "seizure"].tolist() == list(range(2996, 3036, 2))


def test_chb01_and_chb21_are_one_subject(chbmit):
    folders = [chbmit(case, f"{case}_01.edf", 0) for case in ("chb01", "chb21")]
    folders.append(chbmit("chb24", "chb24_02.edf", 0))  # its summary omits files without seizures
    data = windows(folders, window="2s")
    assert (set(data.groups), set(data.labels)) == ({"chb01", "chb24"}, {"background"})


def test_an_excerpt_that_the_summary_does_not_list_is_refused(real_data):
    excerpts = real_data / "chbmit/excerpts"
    assert windows(excerpts, window="1s").x.shape == (82, 22, 256)
    with pytest.raises(InputError, match="does not list chb01_03_NonSeizure"):
        windows(excerpts, window="1s", intervals=real_data / "chbmit/chb01/chb01-summary.txt")
