"""Signals that look like bookkeeping, and files that hold more than one run of samples."""

import numpy as np
import pandas as pd
import pytest

from evolith.data.windows import windows
from evolith.errors import InputError

N = np.arange(200)  # 4 s at 50 Hz
X = np.random.default_rng(0).normal(0, 3, (len(N), 2)).round(3)


def read(tmp_path, content, **options):
    text = content if isinstance(content, str) else pd.DataFrame(content).to_csv(index=False)
    (tmp_path / "a.csv").write_text(text)
    return windows(tmp_path / "a.csv", **{"window": "1s"} | options)


def rows(form):
    return "".join(
        form.format(n=n, s=n / 50, min=n / 3000, x=x, y=y) + "\n" for n, (x, y) in enumerate(X)
    )


def joined(data):
    return np.concatenate(list(data.x), axis=1).T


SIGNALS = {
    "skin_temp": 30 + N / 1000,
    "Temperature (°C)": 30 + N // 5 / 50,
    "gsr_us": 2 + N / 1000,
    "tempC": 30 + N / 1000,
    "belt": abs((N + 5) // 10 % 8 - 4),
    "encoder": N % 50,
    "crank": N * 7.3 % 360,
    "activity": abs(X[:, 1] * 100).astype(int),
    "count": abs(X[:, 1] * 100).astype(int),
}
OTHERS = {"CQ_AF3": X[:, 1], "cue": N // 30 % 2, "temp_class": N // 30 % 2, "k": N // 2 % 32}


@pytest.mark.parametrize("name", [*SIGNALS, *OTHERS])
def test_a_signal_may_drift_step_or_wrap_around(tmp_path, name):
    data = read(tmp_path, {"time_s": N / 50, "x": X[:, 0], name: (SIGNALS | OTHERS)[name]})
    assert data.columns == (("x", name) if name in SIGNALS else ("x",))
    assert data.labels is None


def test_a_gloves_index_is_a_finger(tmp_path):
    assert read(tmp_path, "thumb,index\n" + rows("{x},{y}"), rate_hz=50).x.shape[1] == 2
    assert read(tmp_path, "x,index\n" + rows("{x},{y}"), rate_hz=50).x.shape[1] == 1


@pytest.mark.parametrize("start", [[900, 400, 150, 60, 20], [1, -1, 0.5, 900]])
def test_an_impact_at_the_start_is_no_row_of_settings(tmp_path, start):
    values = np.r_[start, X[len(start) :, 0]]
    assert np.allclose(joined(read(tmp_path, {"x": values}, rate_hz=50))[:, 0], values)


@pytest.mark.parametrize("name", ["Activity Label", "label(N)"])
def test_other_names_of_the_label(tmp_path, name):
    data = read(tmp_path, {"x": X[:, 0], name: N // 100}, rate_hz=50)
    assert data.labels.tolist() == list("0011")


@pytest.mark.parametrize("name", ["trial", "series_id", "File name"])
def test_no_window_spans_two_takes_unless_a_clock_runs_through(tmp_path, name):
    columns = {name: [f"t{n // 70}" for n in N], "x": X[:, 0]}
    assert np.allclose(read(tmp_path, columns, rate_hz=50).x[:, 0, 0], X[::70, 0])
    assert len(read(tmp_path, columns | {"time_s": N / 50})) == 4


def test_a_row_with_only_a_remark_is_no_sample(tmp_path, capsys):
    lines = rows("{s},{x},{y},").splitlines(keepends=True)
    lines.insert(70, "1.38,,,/elements/blink\n")
    data = read(tmp_path, "time_s,x,y,Elements\n" + "".join(lines))
    assert data.rate_hz == 50 and np.allclose(joined(data), X)
    assert "only a remark: row 72." in capsys.readouterr().err


LABVIEW = (
    "Channels\t2\t\t\nSamples\t200\t200\t\n"
    + "Date\t2024/01/02\t2024/01/02\t\nY_Unit_Label\tVolts\tVolts\t\nX_Dimension\tTime\tTime\t\n"
    + "X0\t0\t0\t\nDelta_X\t0.02\t0.02\t\n***End_of_Header***\t\t\t\nX_Value\tx\ty\tComment\n"
)
SHAPES = {
    "a time for each channel": ("X[s],x,X[s],y\n" + rows("{s},{x},{s},{y}"), None),
    "a unit for a name": ("min,x,y\n" + rows("{min},{x},{y}"), None),
    "time spans": ("time,x,y\n" + rows("0 days 00:00:{s:09.6f},{x},{y}"), None),
    "LabVIEW": (LABVIEW + rows("{s}\t{x}\t{y}"), None),
    "LabVIEW without times": (LABVIEW + rows("\t{x}\t{y}"), 50),
    "LabVIEW with row numbers": (LABVIEW + rows("{n}\t{x}\t{y}"), 50),
    "a plotter": ("Ready\n" + rows("x:{x},y:{y}") + "x:1", 50),
    "a plotter with spaces": (rows("x={x} y={y} "), 50),
    "a plotter in the monitor": (rows("10:00:{s:06.3f} -> x: {x}\ty: {y}"), None),
    "a remark after a sample": (
        "x\ty\n" + rows("{x}\t{y}").replace(f"\t{X[60, 1]}\n", f"\t{X[60, 1]}\t#* dose\n"),
        50,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_samples_are_found(tmp_path, shape):
    content, rate_hz = SHAPES[shape]
    data = read(tmp_path, content, rate_hz=rate_hz)
    assert (data.rate_hz, data.columns) == (50, ("x", "y"))
    assert np.allclose(joined(data), X)


def test_plotted_rows_with_other_names_are_refused(tmp_path):
    with pytest.raises(InputError, match="is not a number"):
        read(tmp_path, rows("ax:{x},ay:{y}\ngx:{y},gy:{x}"), rate_hz=50)


@pytest.mark.parametrize("name", ["host_ms", "host time (ms)"])
def test_a_hosts_bursts_beside_an_even_clock_are_no_rate_and_no_gaps(tmp_path, name):
    columns = {name: N // 40 * 800 + N % 40, "time_us": N * 20_000, "x": X[:, 0]}
    data = read(tmp_path, columns)
    assert (data.rate_hz, len(data), data.columns) == (50, 4, ("x",))


def test_columns_of_two_rates_are_never_paired(tmp_path):
    slow = {"ACC Time (s)": pd.Series(N[:40] / 10), "acc": pd.Series(X[:40, 1])}
    columns = {"EMG Time (s)": pd.Series(N / 50), "emg": pd.Series(X[:, 0])} | slow
    with pytest.raises(InputError, match=r"at 50 Hz and 'ACC Time \(s\)' at 10 Hz"):
        read(tmp_path, columns)
    data = read(tmp_path, columns, time="ACC Time (s)", channels=["acc"])
    assert data.rate_hz == 10 and np.allclose(joined(data), X[:40, 1:])
