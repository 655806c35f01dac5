"""Stamps as imperfect clocks write them, against the rate and the losses that made them."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolith.data.recordings.stamps import split_stamps
from evolith.data.windows import windows
from evolith.errors import InputError

N = np.arange(2000)  # 20 s at 100 Hz


def in_packets(sizes, spacing_ms=0.0, delay_ms=0.0):
    """Rows are stamped one after another when the last of their packet has been sampled."""
    ends = np.cumsum(sizes)
    packet = np.searchsorted(ends, N, "right")
    return ((ends - 1) * 10 + delay_ms)[packet] + (N - (ends - sizes)[packet]) * spacing_ms


# Each gives the stamps in ms, and the fewest lost samples that it must notice.
CLOCKS = {
    "exact": (lambda rng: N * 10.0, 1),
    "slight jitter": (lambda rng: N * 10 + rng.uniform(-1, 1, len(N)), 1),
    "jitter": (lambda rng: N * 10 + rng.normal(0, 3, len(N)), 6),
    "jitter that steps back": (lambda rng: N * 10 + rng.normal(0, 8, len(N)), 15),
    "delays": (lambda rng: np.maximum.accumulate(N * 10 + rng.exponential(8, len(N))), 15),
    "a 64 Hz system tick": (lambda rng: N * 10 // 15.625 * 15.625, 10),
    "an 8 ms tick": (lambda rng: N * 10 // 8 * 8, 3),
    "whole seconds": (lambda rng: N // 100 * 1000.0, 100),
    "pairs": (lambda rng: in_packets(np.full(1000, 2)), 2),
    "packets": (lambda rng: in_packets(np.full(500, 4), 1), 4),
    "long packets": (lambda rng: in_packets(np.full(40, 50), 1), 50),
    "a last packet cut short": (lambda rng: in_packets(np.full(34, 60), 0.1), 60),
    "late packets": (lambda rng: in_packets(np.full(100, 20), 0.1, rng.uniform(0, 30, 100)), 20),
    "packets of any size": (lambda rng: in_packets(rng.integers(3, 30, 400), 0.05), 100),
    "a stall": (lambda rng: np.where((N > 700) & (N < 790), 7890 + (N - 789) / 10, N * 10), 1),
    "a clock set back": (lambda rng: N * 10.0 - 300 * (N > 700), 1),
    "a stamp of zero": (lambda rng: (5000 + N * 10.0) * (N != 700), 1),
}


def cut(path, stamps, rows=N, column="time_ms", **options):
    """A sample is its own number, with every other one negated."""
    lines = (f"{stamps[row]},{row * (-1) ** row}" for row in rows.tolist())
    path.write_text("\n".join([f"{column},a", *lines]))
    data = windows(path, **{"window": "50samples"} | options)
    return data, abs(data.x[:, 0]).astype(int)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.csv"


@pytest.mark.parametrize("options", [{}, {"rate_hz": 100, "column": "timestamp"}], ids=len)
@pytest.mark.parametrize("clock", CLOCKS)
def test_uneven_stamps_are_told_from_a_loss(path, clock, options):
    make, least = CLOCKS[clock]
    stamps = make(np.random.default_rng(0))
    data, rows = cut(path, stamps, **options)
    assert data.rate_hz == 100 and rows.ravel().tolist() == N.tolist()
    for lost in (least, 600):
        data, rows = cut(
            path, stamps, np.delete(N, np.s_[1200 : 1200 + lost]), hop="1samples", **options
        )
        assert data.rate_hz == pytest.approx(100, rel=2e-3)
        assert len(rows) == len(N) - lost - 2 * 49 and np.all(np.diff(rows) == 1)
        assert data.times_s[-1] * 100 == pytest.approx(rows[-1, 0], abs=least / 2 + 4)


def test_frequent_losses_do_not_lower_the_rate(path):
    kept = N[np.random.default_rng(0).random(len(N)) > 0.08]
    data, rows = cut(path, N * 10, kept, window="5samples")
    assert data.rate_hz == 100 and np.all(np.diff(rows) == 1)
    assert np.allclose(data.times_s * 100, rows[:, 0])


def test_takes_with_regular_pauses_are_no_packets(path, capsys):
    data, rows = cut(path, N * 10 + N // 50 * 700)
    assert len(rows) == 40 and "pass --rate 41.667Hz" in capsys.readouterr().err
    assert data.rate_hz == 100 and np.allclose(np.diff(data.times_s), 1.2)


def test_the_rate_settles_whether_long_steps_are_pauses(path):
    stamps = N // 125 * 500 + N % 125
    assert [len(cut(path, stamps, rate_hz=hz)[0]) for hz in (None, 250, 1000)] == [40, 40, 32]
    with pytest.raises(InputError, match=r"gives 250 Hz, not 500; .* --time none"):
        cut(path, stamps, rate_hz=500)
    assert cut(path, stamps, rate_hz=500, time="none")[0].columns == ("a",)


def test_a_pause_of_years_takes_no_memory_and_no_filter_crosses_it(path):
    path.write_text("t_ms,a\n" + "\n".join(f"{n * 10 + n // 1000 * 10**11},{n // 1000}" for n in N))
    data = windows(path, window="1s", resample_hz=25)
    assert np.allclose(data.x.ravel(), np.repeat([0, 1], 250)) and data.times_s[10] == 1e8 + 10


def test_windows_start_afresh_where_time_does(path, tmp_path):
    data, rows = cut(path, N % 80 * 10)
    assert (data.rate_hz, rows[:, 0].tolist()) == (100, N[::80].tolist())
    (tmp_path / "fits.csv").write_text("start,stop\n0.1,0.2\n")
    with pytest.raises(InputError, match="row 82: time starts again"):
        windows(path, window="1s", intervals=tmp_path / "fits.csv")


def test_two_sensors_clocks_in_one_column_are_refused(path):
    with pytest.raises(InputError, match="column 'time_ms': time does not go on"):
        cut(path, N // 2 * 10 + N % 2 * 50_000)


def test_a_change_of_pace_is_pointed_out(path, capsys):
    cut(path, np.where(N < 1500, N * 10, 15000 + (N - 1500) * 5))
    assert "pace of column 'time_ms' changes" in capsys.readouterr().err


@pytest.mark.parametrize("per_s", [1, 10**3, 10**6, 10**9])
def test_a_unix_time_shows_its_unit(path, per_s):
    stamps = (1_700_000_000 + N / 100) * per_s
    assert cut(path, stamps, column="time")[0].rate_hz == 100
    with pytest.raises(InputError, match="gives 100 Hz, not 50"):
        cut(path, stamps, column="time", rate_hz=50)


def test_another_clock_without_a_unit_needs_the_rate(path, capsys):
    with pytest.raises(InputError, match="--rate 100Hz if it counts nanoseconds"):
        cut(path, 10**12 + N * 10**7, column="time")
    assert cut(path, N * 328, column="time", rate_hz=100)[0].rate_hz == 100
    assert "No usual unit makes column 'time' agree" in capsys.readouterr().err


@settings(max_examples=60)
@given(st.lists(st.sampled_from([-1e9, -30, -1, 0, 0, 1, 1, 1, 2, 50, 1e15]), max_size=40))
def test_any_stamps_give_rows_in_order_or_our_own_error(tmp_path_factory, steps):
    path, stamps = tmp_path_factory.getbasetemp() / "any.csv", np.cumsum([0, *steps])
    try:
        data, rows = cut(path, stamps, N[: len(stamps)], window="2samples")
    except InputError:
        return
    assert np.all(np.diff(rows) == 1) and np.all(np.diff(data.times_s) > 0)


@given(
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M:%S.%f",
            "%d/%m/%Y %I:%M:%S %p",
            "%H:%M:%S,%f+01:00",
            "%M:%S.%f",
            "%d %b %Y %H:%M:%S",
            "%Y年 %H:%M:%S",
        ]
    ),
    st.lists(st.integers(0, 10**11), min_size=1, max_size=20),
)
def test_stamps_of_one_shape_are_split_as_any_others(form, microseconds):
    moments = [datetime(2024, 1, 31, 11) + timedelta(microseconds=each) for each in microseconds]
    texts = [moment.strftime(form) for moment in moments]
    (minutes, seconds), (uneven, _) = split_stamps(texts), split_stamps([*texts, ""])
    assert minutes == uneven[:-1]
    exact = [float(moment.strftime("%S.%f" if "%f" in form else "%S")) for moment in moments]
    assert seconds.tolist() == exact
