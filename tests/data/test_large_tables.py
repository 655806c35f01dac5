import struct
import tracemalloc

import numpy as np
import pytest

import evolith
from evolith.data import cells
from evolith.data.dataset import Dataset
from evolith.data.inputs import TableFile, training_data
from evolith.data.plain_rows import PlainRows
from evolith.data.split import hold_out
from evolith.errors import InputError
from evolith.families.examples import Examples
from evolith.model import large_tables
from evolith.model.port import Word

ROWS = "1.5,0,x\n2,7,big cat\n\n3e2, 4 ,x\n0.1,-0,big cat\n"
TABLES = {
    "named": (f"a,b,kind\n{ROWS}", True),
    "nameless": (ROWS * 2, True),
    "from R": ('"","a","b","kind"\n"1",5,0.1,"x"\n"2",6,7,"y"\n"3",9,7,"y"\n', True),
    "tabs": (f"a,b,kind\n{ROWS}".replace(",", "\t"), True),
    "a gap": (f"a,b,kind\n?,,x\n{ROWS}", True),
    "a word": (f"a,b,kind\n1,two,x\n{ROWS}", True),
    "units": (f"a,b,kind\nmm,kg,-\n{ROWS}", True),
    "a title": (f"Results,,\na,b,kind\n{ROWS}", False),
    "ragged": (f"a,b,kind\n1,x\n{ROWS}", False),
    "a quoted comma": (f'a,b,kind\n"1,5",x\n{ROWS}', False),
    "an empty column": ("a,,b,kind\n1,,2,x\n3,,4,y\n", False),
    "decimal commas": ("a;b;kind\n1,5;2;x\n2,25;3;y\n", False),
}


def outcome(file):
    try:
        data, layout = training_data(file)
    except InputError as error:
        return str(error)
    return data.x.dtype, data.x.tobytes(), data.labels.tolist(), data.columns, layout


@pytest.mark.parametrize("fill_missing", [False, True])
@pytest.mark.parametrize(("text", "is_plain"), TABLES.values(), ids=TABLES)
def test_lines_read_in_bulk_give_what_cells_give(
    tmp_path, monkeypatch, text, is_plain, fill_missing
):
    (path := tmp_path / "t.csv").write_text(text)
    file = TableFile(path, fill_missing=fill_missing)
    expected = outcome(file)
    monkeypatch.setattr(cells, "_FEW_CELLS", 0)
    assert outcome(file) == expected
    assert "has 2 columns" in str(expected) or is_plain == isinstance(
        cells.read_cells(path).rows, PlainRows
    )


def test_images_are_read_and_split_in_less_memory_than_their_doubles(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(6000, 784), dtype=np.uint8)
    labels = np.arange(6000, dtype=np.uint8) % 2
    images = tmp_path / "images-idx3"
    images.write_bytes(struct.pack(">4I", 0x803, 6000, 28, 28) + pixels.tobytes())
    (tmp_path / "labels-idx1").write_bytes(struct.pack(">2I", 0x801, 6000) + labels.tobytes())
    hold_out(Dataset.from_arrays(pixels[:99], labels[:99]), 0.25, 0)  # for what it imports
    tracemalloc.start()
    data = training_data(images).dataset
    hold_out(data, 0.25, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(data.x, pixels) and peak < 8 * pixels.size


def test_single_precision_changes_no_split_scaling_or_fingerprint(monkeypatch):
    rng = np.random.default_rng(0)
    x, y = rng.lognormal(size=(300, 20)).astype(np.float32), rng.integers(2, size=300)

    def found():
        data = Dataset.from_arrays(x, y)
        inputs = Examples(data=data, y=y, classes=2, positive=1).scaled(Word(bits=4))
        split = hold_out(data, 0.25, 0).test.tolist()
        return data.x.dtype, inputs.scaling, inputs.run(data).tolist(), split, data.fingerprint()

    _, *expected = found()
    monkeypatch.setattr(large_tables, "_LARGE", 0)
    assert found() == (np.float32, *expected)
    assert Dataset.from_arrays([[0.1, 1.0]]).x.dtype == np.float64


def test_too_many_pixels_are_refused_by_the_header_alone(tmp_path):
    (path := tmp_path / "images-idx3").write_bytes(struct.pack(">4I", 0x803, 400_000, 28, 28))
    with pytest.raises(InputError, match="250,000,000 cells"):
        training_data(path)


def test_a_size_past_the_tallys_limit_is_refused():
    with pytest.raises(InputError, match=r"--size: .* up to 256 gates"):
        evolith.fit([[0], [1], [2], [3]], [0, 0, 1, 1], size=257, holdout=0)
