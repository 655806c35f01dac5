"""Row numbers without a name, and names that repeat."""

import numpy as np
import pandas as pd
import pytest

import evolith
from evolith.data.inputs import TableFile, data_for, training_data
from evolith.errors import InputError

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RNG.integers(9, size=40), "b": RNG.integers(9, size=40) / 2})
FRAME["y"] = np.where(FRAME.a > 4, "high", "low")
NOTE = "which has no name and numbers the rows"


def fitted(data, y=None):
    return evolith.fit(data, y, model="fur", generations=5, jobs=1)


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (FRAME, {}),
        (FRAME, {"sep": "\t"}),
        (FRAME.sample(frac=1, random_state=0), {}),
        (FRAME.sample(frac=1, replace=True, random_state=0), {}),
        (FRAME[FRAME.b > 3], {}),
        (pd.concat([FRAME] * 5), {}),
        (FRAME, {"index_label": "Unnamed: 0"}),
        (FRAME.reset_index(names="Unnamed: 0"), {}),
        (FRAME.set_axis(range(3), axis=1), {}),
        (FRAME.rename(lambda row: str(row + 1)), {"quoting": 2}),  # R's write.csv
        (FRAME[::-2], {"sep": " ", "quoting": 2, "index_label": False}),  # R's write.table
        (FRAME, {"sep": " "}),
    ],
    ids=range(12),
)
def test_an_index_is_left_out_with_a_note(tmp_path, capsys, frame, options):
    frame.to_csv(path := tmp_path / "t.csv", **options)
    assert training_data(path)[0].x.tolist() == frame.iloc[:, -3:-1].to_numpy().tolist()
    assert NOTE in capsys.readouterr().err


def test_an_index_may_be_given_a_role_and_a_measurement_is_no_index(tmp_path, capsys):
    FRAME.to_csv(path := tmp_path / "t.csv")
    assert len(training_data(TableFile(path, keep=["1"]))[0].columns) == 3
    assert training_data(TableFile(path, group="1"))[0].subject_count == 40
    assert capsys.readouterr().err == ""
    FRAME.set_index("a").to_csv(path, index_label="")
    with pytest.raises(InputError, match="--ignore 'Unnamed: 1'"):
        training_data(path)
    FRAME.set_index("a").to_csv(path, index_label=False)
    with pytest.raises(InputError, match="row 2 has 3 columns, but row 1 has 2"):
        training_data(path)


@pytest.mark.parametrize("trained_on", ["index", "names", "positions", "frame", "array"])
def test_a_later_table_may_have_an_index_or_not(tmp_path, trained_on):
    path, x = tmp_path / "t.csv", FRAME[["a", "b"]]
    FRAME.to_csv(path, index=trained_on == "index", header=trained_on != "positions")
    given = {"frame": (x, FRAME.y), "array": (x.to_numpy(), FRAME.y)}
    design = fitted(*given.get(trained_on, [path]))
    for index in (True, False):
        for frame in (x, FRAME):
            frame[::-3].to_csv(path, index=index)
            data = data_for(design, path, labelled=frame is FRAME)
            assert data.x.tolist() == x[::-3].to_numpy().tolist()


def test_repeated_names_are_numbered_and_matched_in_order(tmp_path):
    FRAME.to_csv(path := tmp_path / "t.csv", index=False, header=["x", "x", "y"])
    design = fitted(path)
    assert design.columns == ("x", "x#2")
    path.write_text("x,note,x\n1,u,2\n")
    assert data_for(design, path).x.tolist() == [[1, 2]]
    path.write_text("time,a,time,y\n1,2,3,u\n")
    with pytest.raises(InputError, match="--ignore 'time' --ignore 'time#2'"):
        training_data(path)
    path.write_text("y,a,y\n1,2,1\n")
    with pytest.raises(InputError, match="'y' may be a copy of the label 'y#2'"):
        training_data(path)
    np.savez(path := tmp_path / "set.npz", X=np.zeros((1, 2, 3)), channels=["ECG", "ECG"])
    assert training_data(path)[0].columns == ("ECG", "ECG#2")
