import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolith.data.dataset import Dataset
from evolith.data.split import folds_of, hold_out, validation_splits
from evolith.errors import InputError


def repeated(shape, *, levels=None, groups=None, seed=0):
    """60 examples with coin-flip labels, each four times, shuffled."""
    rng = np.random.default_rng(seed)
    x = rng.integers(levels, size=(60, *shape)) if levels else rng.normal(size=(60, *shape))
    rows = rng.permutation(240) % 60
    return Dataset.from_arrays(x[rows], rng.integers(2, size=60)[rows], groups)


def shared(data, split):
    train, test = ({row.tobytes() for row in data.x[rows]} for rows in split[:2])
    return train & test


@pytest.mark.parametrize(
    "data",
    [
        repeated((5,)),
        repeated((1,)),
        repeated((4,), levels=8),
        repeated((2, 16)),
        repeated((5,), groups=np.arange(240) // 20),
        repeated((5,), groups=np.zeros(240)),
    ],
    ids=["table", "one column", "coarse", "windows", "subjects", "one subject"],
)
def test_no_split_has_a_copy_on_both_sides(data):
    splits = [hold_out(data, 0.25, 0), *validation_splits(data, 3, 0), *folds_of(data, 4, 0)]
    assert len(splits) > 6
    assert not any(shared(data, split) for split in splits)


def near_copies(kind):
    """Examples, and which of 80 originals each came from."""
    rng = np.random.default_rng(0)
    origin, rows = rng.permutation(np.arange(2000) % 80), rng.normal(size=(80, 8))
    noise = rng.normal(size=(2000, 8))
    return origin, {
        "jittered": rows[origin] + 0.01 * noise,
        "rounded": np.where(noise[:, :1] > 0, rows[origin], rows[origin].round(4)),
        "two columns differ": np.column_stack([rows[origin], noise[:, :2]]),
        "flags": (rng.permutation(256)[:80, None] >> np.arange(8) & 1)[origin],
        "windows": rng.normal(size=(80, 2, 32))[origin] + rng.normal(0, 0.005, (2000, 2, 32)),
    }[kind]


@pytest.mark.parametrize("kind", ["jittered", "rounded", "two columns differ", "flags", "windows"])
def test_near_copies_stay_together(kind):
    origin, x = near_copies(kind)
    split = hold_out(Dataset.from_arrays(x, origin % 2), 0.25, 0)
    assert not set(origin[split.train]) & set(origin[split.test])
    assert len(split.train) > 1200


@pytest.mark.parametrize("columns", [1, 2, 3, 30])
def test_neighbours_by_chance_and_tight_classes_are_no_copies(columns):
    x = np.random.default_rng(0).normal(size=(300, columns))
    assert np.array_equal(Dataset.from_arrays(x).twins, np.arange(300))
    x[:20] += 1000
    assert np.array_equal(Dataset.from_arrays(x, np.arange(300) < 20).twins[:20], np.arange(20))


def test_a_loggers_rows_are_split_by_time_and_a_sorted_table_is_not():
    rng = np.random.default_rng(0)
    steps, y = rng.normal(size=(1500, 6)), np.repeat(rng.integers(2, size=30), 50)
    test = hold_out(Dataset.from_arrays(steps.cumsum(axis=0), y), 0.25, 0).test
    assert np.ptp(test) == len(test) - 1
    by_class = Dataset.from_arrays(steps + 50 * np.sort(y)[:, None], np.sort(y))
    by_column = Dataset.from_arrays(steps[steps[:, 0].argsort()], y)
    assert not by_class.is_ordered and not by_column.is_ordered


def test_a_number_names_one_subject_however_it_is_spelled():
    groups = [f"{n % 12:{('d', '.1f', '03d')[n // 12 % 3]}}" for n in range(144)]
    data = Dataset.from_arrays(np.arange(144.0)[:, None], np.arange(144) // 72, groups)
    train, test, _ = hold_out(data, 0.25, 0)
    assert data.subject_count == 12 and not set(train % 12) & set(test % 12)


def test_copies_with_other_labels_stay_together_and_none_is_lost():
    x = repeated((5,)).x
    data = Dataset.from_arrays(x, np.arange(240) % 3)
    split = hold_out(data, 0.25, 0)
    assert not shared(data, split)
    assert len(split.train) + len(split.test) == 240 and 48 <= len(split.test) <= 72


def test_copies_widen_the_interval():
    assert np.bincount(repeated((5,)).clusters()).tolist() == [4] * 60


def test_a_truth_table_keeps_all_its_cases_in_training():
    x = np.random.default_rng(0).integers(2, size=(200, 3))
    data = Dataset.from_arrays(x, x.sum(axis=1) % 2)
    assert len(np.unique(x[hold_out(data, 0.25, 0).train], axis=0)) == 8


@pytest.mark.parametrize("groups", [None, np.arange(101) // 10, np.zeros(101)])
def test_a_class_of_one_example_is_trained_on_and_stops_no_split(groups):
    y = np.append(np.arange(100) % 2, 2)
    data = Dataset.from_arrays(np.arange(101.0)[:, None], np.roll(y, 1), groups)
    splits = validation_splits(data, 2, 0)
    assert len(splits) == 2
    assert all(0 in split.train and "too rare to hold out: '2'" in split.method for split in splits)


@given(st.integers(2, 7), st.sampled_from(["rows", "subjects", "time"]), st.integers(0, 99))
def test_folds_hold_out_each_example_once(count, kind, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(140, 1, 4) if kind == "time" else (140, 2)), np.arange(140) // 70
    groups = rng.permutation(140) % 7 if kind == "subjects" else None
    splits = folds_of(Dataset.from_arrays(x, y, groups), count, seed)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(140))
    for train, test, _ in splits:
        assert len(test) and set(y[train]) == {0, 1} and not set(train) & set(test)
        if kind == "subjects":
            assert not set(groups[train]) & set(groups[test])
        if kind == "time":
            assert np.abs(train[:, None] - test).min() > 1


@pytest.mark.parametrize(
    ("groups", "folds", "cause"),
    [
        (None, "subjects", "--group"),
        (np.arange(20) % 3, 5, "3 subjects are too few for 5 folds"),
        (np.arange(20) % 2, 2, "fewer than two classes"),
        (None, 21, "too few"),
    ],
)
def test_impossible_folds_are_refused(groups, folds, cause):
    with pytest.raises(InputError, match=cause):
        folds_of(Dataset.from_arrays(np.arange(20.0)[:, None], np.arange(20) % 2, groups), folds, 0)


@pytest.mark.parametrize("kept", [1, 0.6])
@pytest.mark.parametrize("hop", [3, 16])
def test_shuffled_windows_share_no_sample_across_a_split(hop, kept):
    rng = np.random.default_rng(0)
    windows = np.lib.stride_tricks.sliding_window_view(rng.normal(size=4000), 32)[::hop]
    rows = rng.permutation(len(windows))[: int(kept * len(windows))]
    data = Dataset.from_arrays(windows[rows, None], rows * hop // 200 % 2)
    for split in (hold_out(data, 0.25, 0), *folds_of(data, 3, 0)):
        assert len(split.train) > len(data) / 2
        # With windows missing, two may share too few samples to be linked.
        assert np.isin(data.x[split.test], data.x[split.train]).mean() <= 0.002 * (kept < 1)
