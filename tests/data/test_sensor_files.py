"""One recording's sensors in separate files."""

from datetime import datetime, timedelta

import edfio
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolith.data.windows import windows, write_windows
from evolith.errors import InputError

NOON = datetime(2024, 3, 1, 12, 0, 59)


def wave(times_s):
    return np.sin(times_s * 2)


def write(path, times_s=None, column="time_s", stamp=float, label=None):
    """`x` is the same wave in every file, so samples of one moment are equal."""
    times_s = np.arange(40) / 10 if times_s is None else times_s
    cells = {column: map(stamp, times_s), "x": wave(times_s), "label": [label] * len(times_s)}
    names = [name for name in (column, "x", label and "label") if name]
    rows = zip(*(cells[name] for name in names), strict=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(",".join(map(str, row)) for row in [names, *rows]))


def cut(folder, names, **options):
    for name in names.split():
        write(folder / f"{name}.csv")
    return windows(folder, window="4s", **options)


@pytest.mark.parametrize(
    ("names", "recordings", "channels"),
    [
        ("acc_ann gyro_ann acc_bob gyro_bob", "ann bob", "acc_x gyro_x"),
        ("p1_ACC_left p1_Gyro_left", "p1_left", "acc_x gyro_x"),
        ("ann/Accelerometer ann/Gyroscope ann/Metadata", "ann", "accelerometer_x gyroscope_x"),
        ("acc/ann acc/bob gyro/ann gyro/bob", "ann bob", "acc_x gyro_x"),
        ("accel/1_accel_phone gyro/1_gyro_phone", "1_phone", "accel_x gyro_x"),
        ("ann_acc_x ann_acc_y ann_gyro_x", "ann", "acc_x_x acc_y_x gyro_x_x"),
        ("imu/accData1 imu/gyroData1", "Data1", "acc_x gyro_x"),
        ("imu_acc_100Hz_a imu_gyro_50.0Hz_a", "a", "imu_acc_x imu_gyro_x"),
        ("acc_ann gyro_ann acc_bob", "ann bob", "acc_x"),
        ("acc_ann acc_bob", "acc_ann acc_bob", "x"),
        ("acc_ann gyro_bob", "acc_ann gyro_bob", "x"),
        ("walk_1 run_1 light_1 accel_1", "accel_1 light_1 run_1 walk_1", "x"),
        ("maggie acca", "acca maggie", "x"),
        ("ann/acc bob/gyro", "acc gyro", "x"),
    ],
)
def test_only_paths_that_differ_in_a_sensor_alone_are_joined(tmp_path, names, recordings, channels):
    data = cut(tmp_path, names)
    assert (data.recordings.tolist(), data.columns) == (recordings.split(), (*channels.split(),))


@pytest.mark.parametrize(
    ("names", "labels", "subjects"),
    [
        ("run/acc_ann run/gyro_ann sit/acc_ann sit/gyro_ann", "run sit", "ann ann"),
        ("run/acc run/gyro sit/acc sit/gyro", "run sit", "unknown unknown"),
        ("ann/run/acc ann/run/gyro bob/run/acc bob/run/gyro", "run run", "ann bob"),
        ("run/p1/acc run/p1/gyro sit/p1/acc sit/p1/gyro", "run sit", "p1 p1"),
        ("s1/1/acc s1/1/gyro s2/1/acc s2/1/gyro", "1 1", "s1 s2"),
        ("ecg/ann emg/ann", "ecg emg", "ann ann"),
        ("ecg/ecg_ann emg/emg_ann", "ecg emg", "ann ann"),
    ],
)
def test_a_folder_that_is_a_label_stays_one(tmp_path, names, labels, subjects):
    data = cut(tmp_path, names, folder_labels=True)
    assert (data.labels.tolist(), data.groups.tolist()) == (labels.split(), subjects.split())


def test_sensors_that_stay_apart_are_pointed_out(tmp_path):
    for name in ("acc_1201", "gyro_1202"):
        write(tmp_path / f"{name}.csv")
    assert (
        "separate recordings" in write_windows(tmp_path, tmp_path / "a.npz", window="1s").notes[0]
    )


def test_files_whose_labels_differ_are_classes(tmp_path):
    for name in ("ecg", "emg"):
        write(tmp_path / f"{name}_1.csv", label=name)
    data = windows(tmp_path, window="4s")
    assert (data.labels.tolist(), data.columns) == (["ecg", "emg"], ("x",))


@pytest.mark.parametrize(
    ("column", "stamp"),
    [
        ("seconds_elapsed", float),
        ("timestamp", lambda s: round(1.7e12 + s * 1000)),
        ("time", lambda s: (NOON + timedelta(seconds=s)).isoformat(timespec="milliseconds")),
    ],
)
def test_sensors_at_different_rates_meet_on_their_clock(tmp_path, column, stamp):
    write(tmp_path / "acc.csv", np.arange(500) / 50, column, stamp)
    write(tmp_path / "gyro.csv", 2 + np.arange(250) / 25, column, stamp)
    data = windows(tmp_path, window="2s")
    assert (data.rate_hz, data.resampled_from_hz, len(data)) == (50, (25,), 4)
    assert np.allclose(data.x[1:3], wave(4 + np.arange(200) / 50).reshape(2, 1, 100), atol=0.01)


def test_sensors_of_one_nominal_rate_do_not_drift_apart(tmp_path):
    for name, rate_hz in (("acc", 50), ("gyro", 49.5)):
        write(tmp_path / f"{name}.csv", np.arange(1500) / rate_hz, "time", lambda s: s * 1000)
    late = windows(tmp_path, window="2s", rate_hz=50).x[-2]
    assert np.allclose(late[0], late[1], atol=0.01)


def test_a_wristbands_files_meet_at_the_starts_above_their_samples(tmp_path):
    for name, start_s, rate_hz in (("BVP", 0, 64), ("EDA", 10, 4)):
        values = wave(start_s + np.arange((30 - start_s) * rate_hz) / rate_hz)
        np.savetxt(tmp_path / f"{name}.csv", [1.6e9 + start_s, rate_hz, *values], "%.6f")
    (tmp_path / "tags.csv").touch()
    data = windows(tmp_path, window="4s")
    assert (data.columns, len(data)) == (("bvp", "eda"), 5)
    assert np.allclose(data.x[2], wave(18 + np.arange(256) / 64), atol=0.01)


def test_edf_files_meet_at_their_start_times(tmp_path):
    for name, start_s in (("ecg", 0), ("eeg", 2)):
        signal = edfio.EdfSignal(wave(start_s + np.arange(100) / 10), 10, label=name.upper())
        start = (NOON + timedelta(seconds=start_s)).time()
        edfio.Edf([signal], starttime=start).write(tmp_path / f"night1_{name}.edf")
    data = windows(tmp_path, window="8s")
    assert data.columns == ("ECG", "EEG")
    assert np.allclose(data.x, wave(2 + np.arange(80) / 10), atol=1e-3)


def test_labels_and_intervals_follow_the_joined_recording(tmp_path):
    write(tmp_path / "acc_ann.csv", np.arange(40) / 10)
    write(tmp_path / "gyro_ann.csv", 1 + np.arange(40) / 10)
    for name in ("ann", "acc_ann.csv"):
        (table := tmp_path / "table.csv").write_text(f"recording,start,stop\n{name},2,3")
        data = windows(tmp_path, window="1s", intervals=table, subject=r"gyro_(\w)")
        assert data.labels.tolist() == ["background", "event", "background"]
        assert set(data.groups) == {"a"}


def test_a_sensor_that_is_not_asked_for_costs_no_time(tmp_path):
    write(tmp_path / "acc.csv")
    write(tmp_path / "gyro.csv", np.arange(20) / 10)
    summary = write_windows(tmp_path, tmp_path / "set.npz", window="1s")
    assert summary.windows == 2 and "only some of the sensors" in " ".join(summary.notes)
    assert len(windows(tmp_path, window="1s", channels=["acc_x"])) == 4


@pytest.mark.parametrize(
    ("times_s", "column", "cause"),
    [
        (np.arange(80) / 20, None, "they last 4 and 8 s"),
        (60 + np.arange(40) / 10, "time_s", "they start 60 s apart"),
    ],
)
def test_files_that_do_not_cover_one_time_are_refused(tmp_path, times_s, column, cause):
    write(tmp_path / "acc_1.csv", column=column)
    write(tmp_path / "gyro_1.csv", times_s, column)
    with pytest.raises(InputError, match=f"sensors of one recording, but {cause}"):
        windows(tmp_path, window="1s", rate_hz=10)


@settings(max_examples=20)
@given(st.lists(st.lists(st.booleans(), min_size=4, max_size=4), min_size=2, max_size=3))
def test_a_window_is_cut_exactly_where_every_sensor_recorded(tmp_path_factory, recorded):
    folder, seconds = tmp_path_factory.mktemp("gaps"), np.arange(100).reshape(10, 10) / 10
    recorded = np.pad(recorded, [(0, 0), (3, 3)], constant_values=True)
    for name, kept in zip(("acc", "gyro", "mag"), recorded, strict=False):
        write(folder / f"{name}.csv", seconds[kept].ravel())
    data, shared = windows(folder, window="1s", rate_hz=10), seconds[recorded.all(axis=0)]
    assert np.allclose(data.times_s, shared[:, 0])
    assert np.allclose(data.x, wave(shared)[:, None], atol=1e-6)


def test_hapts_layout_needs_no_options(tmp_path):
    for sensor in ("acc", "gyro"):
        for run in ("exp01_user01", "exp02_user01"):
            np.savetxt(tmp_path / f"{sensor}_{run}.txt", wave(np.arange(150).reshape(50, 3)))
    (tmp_path / "labels.txt").write_text("1 1 5 1 10\n1 1 7 11 25\n2 1 4 26 50\n")
    data = windows(sorted(tmp_path.iterdir()), window="5samples", ignore=["background"])
    assert [event[1:] for event in data.events] == [("5", 0, 0.2), ("7", 0.2, 0.5), ("4", 0.5, 1)]
    assert data.columns == tuple(f"{name}_{axis}" for name in ("acc", "gyro") for axis in "xyz")
    assert (data.rate_hz, data.units[::3], set(data.groups)) == (50, ("g", "rad/s"), {"user01"})


def test_hapt_equals_a_reading_with_numpy(real_data):
    folder = real_data / "hapt/RawData"
    table = np.loadtxt(folder / "labels.txt", int)
    data = windows(sorted(folder.glob("*_exp2[12]_*")), window="1sample", background="0")
    for run, user in ((21, 10), (22, 11)):
        name = f"exp{run}_user{user}"
        samples = np.hstack([np.loadtxt(folder / f"{s}_{name}.txt") for s in ("acc", "gyro")])
        labels = np.zeros(len(samples), int)
        for _, _, label, first, last in table[table[:, 0] == run]:
            labels[first - 1 : last] = label
        own = data.subset(data.recordings == name)
        assert np.allclose(own.x[:, :, 0], samples) and set(own.groups) == {f"user{user}"}
        assert np.array_equal(own.labels.astype(int), labels)
