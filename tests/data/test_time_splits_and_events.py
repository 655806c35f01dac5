from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from evolith.data.dataset import Dataset, Event
from evolith.data.events import measure_events
from evolith.data.split import hold_out, validation_splits
from evolith.data.windows import windows
from evolith.errors import InputError


def sliding(labels, *, timed=True, groups=None):
    """Windows of 8 samples every 2, at 2 Hz. Each sample's value is its number."""
    x = sliding_window_view(np.arange(2.0 * len(labels) + 6), 8)[::2, None]
    data = Dataset.from_arrays(x, labels, groups)
    return replace(data, rate_hz=2, hop=2, times_s=x[:, 0, 0] / 2) if timed else data


def samples_between(data, split):
    trained, held = (np.unique(data.x[rows]) for rows in (split.train, split.test))
    return np.abs(trained[:, None] - held).min() - 1


EPISODES = np.arange(400) % 50 >= 40
HALVES = np.arange(400) // 200


@pytest.mark.parametrize("labels", [EPISODES, HALVES, np.arange(400) // 100])
@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("groups", [None, ["one"] * 400])
def test_one_group_is_cut_by_time_with_a_gap_inside_and_out(labels, timed, groups):
    data = sliding(labels, timed=timed, groups=groups)
    outer = hold_out(data, 0.25, seed=0)
    assert "gap" in outer.method and len(outer.test) == 100 and len(outer.train) > 240
    assert samples_between(data, outer) >= 8
    assert set(labels[outer.train]) == set(labels[outer.test]) == set(labels)
    training = data.subset(outer.train)
    inner = validation_splits(training, 3, seed=0)
    assert len(inner) == (1 if labels is HALVES else 3)  # only one stretch holds both halves
    assert all(samples_between(training, split) >= 8 for split in inner)


def test_a_cut_by_time_ignores_the_order_of_the_file_and_keeps_events_whole():
    data = sliding(np.roll(EPISODES, 5)).subset(np.random.default_rng(0).permutation(400))
    split = hold_out(data, 0.25, seed=0)
    assert samples_between(data, split) >= 8
    assert np.sum(data.labels[split.test] == "True") % 10 == 0


def test_a_class_too_short_for_both_sides_is_refused():
    with pytest.raises(InputError, match="'True' is too short"):
        hold_out(sliding(np.isin(np.arange(100), [50, 51, 52])), 0.25, seed=0)


def test_validation_by_group_never_repeats_a_split():
    groups = np.arange(400) // 100
    splits = validation_splits(sliding(EPISODES, groups=groups), 5, seed=0)
    assert sorted(np.unique(groups[split.test]).item() for split in splits) == [0, 1, 2, 3]


def test_event_metrics_by_hand():
    events = tuple(Event("", "fit", start, start + 20) for start in (100, 500, 900, 9000))
    data = replace(sliding(["any"] * 1800), events=events)
    # Windows last 4 s. The one from 98 s ends 2 s into an event; the one from 896 s just misses.
    alarms = np.isin(data.times_s, [10, 11, 12, 50, 98, 99, 110, 506, *range(519, 530), 896])
    found = measure_events(data, alarms, "fit")
    assert (found.events, found.detected, found.latency_s) == (3, 2, (2 + 10) / 2)
    assert (found.false_alarms, found.hours, found.false_alarms_per_hour) == (3, 0.5, 6)
    assert measure_events(data, np.ones(1800, bool), "fit").false_alarms == 1
    assert measure_events(data, np.zeros(1800, bool), "fit").sensitivity == 0
    assert measure_events(data.subset(np.arange(0, 1800, 3)), alarms[::3], "fit") is None


def test_without_annotated_events_runs_of_labels_serve():
    data = sliding(EPISODES)
    found = measure_events(data, np.isin(data.times_s, [41, 93]), "True")
    assert (found.events, found.detected, found.latency_s, found.false_alarms) == (8, 2, 6, 0)


def test_event_metrics_on_the_ombao_seizure(real_data, tmp_path):
    names = ["c3", "c4", "cz", "p3", "p4", "t3", "t4", "t5"]
    texts = [(real_data / "ombao-8ch-seizure" / name).read_text().split() for name in names]
    rows = map(",".join, [names, *zip(*texts, strict=True)])
    (tmp_path / "eeg.csv").write_text("\n".join(rows))
    (tmp_path / "labels.csv").write_text("start,stop,label\n163.39,326.78,seizure\n")
    options = {"window": "3s", "hop": "1s", "rate_hz": 100, "intervals": tmp_path / "labels.csv"}
    data = windows(tmp_path / "eeg.csv", **options)
    power = data.x.std(axis=2).mean(axis=1)
    alarms = power > np.quantile(power[data.labels == "background"], 0.9)

    # Window n covers n to n + 3 s, so 161 is the first to reach the seizure.
    latency_s = next(n for n in range(161, 324) if alarms[n]) + 3 - 163.39
    false_alarms = sum(alarms[n] and not (n and alarms[n - 1]) for n in range(161))
    found = measure_events(data, alarms, "seizure")
    assert (data.x.shape, found.events, found.sensitivity) == ((324, 8, 300), 1, 1)
    assert found.latency_s == pytest.approx(latency_s) and false_alarms > 1
    assert found.false_alarms_per_hour == pytest.approx(false_alarms / 324 * 3600)
