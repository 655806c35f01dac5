"""ARFF, KEEL, `.ts` and IDX files, written here from known values."""

import gzip
import os
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.io import arff as scipy_arff

import evolith
from evolith.data.arff import read_arff
from evolith.data.inputs import TableFile, data_for, training_data
from evolith.errors import InputError

QUICK = ("--model", "fur", "--generations", 50, "--jobs", 1)
ARFF = """% A remark
@RELATION 'a study'
@attribute 'größe (m)' NUMERIC % another
@attribute ward {A, 'B, east', NA}
@attribute kind {yes,no}
@DATA
1.5,A,yes
-3,'B, east',no
0,NA,yes
"""
KEEL = """@relation study
@attribute kind{yes, no}
@attribute a real[-3.0,1.5]
@attribute b integer [0, 9]
@attribute c {0, 1}
@inputs a, c
@outputs kind
@data
yes, 1.5, 7, 0
no, -3.0, <null>, 1
"""
TS = """# A remark
@problemName demo
@timeStamps false
@dimensions 2
@classLabel true Up down
@data
1,2,3:4,5,6:Up
7,8,9:1e1,-1,0.5:down
"""
RELATIONAL = r"""@relation demo
@attribute series relational
@attribute att0 numeric
@attribute att1 numeric
@attribute att2 numeric
@end series
@attribute class {Up,down}
@data
'1,2,3\n4,5,6',Up
"7,8,9\n1e1,-1,0.5",down
"""
STAMPED = "@classLabel true a\n@timeStamps true\n@data\n({},1),({},2),({},3):a\n"
WINDOWS = [[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, -1, 0.5]]]
IDX_TYPES = {"u1": 8, "i1": 9, ">i2": 11, ">i4": 12, ">f4": 13, ">f8": 14}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("formats") / "examples.dat"


def read(path, content, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return training_data(TableFile(path, **options))[0]


def idx(values, kind="u1"):
    values = np.asarray(values, kind)
    header = struct.pack(f">2x2B{values.ndim}I", IDX_TYPES[kind], values.ndim, *values.shape)
    return header + values.tobytes()


def ts(x, y):
    rows = (":".join(",".join(map(repr, channel)) for channel in each) for each in x.tolist())
    return "@classLabel true\n@data\n" + "".join(map("{}:{}\n".format, rows, y))


@pytest.mark.parametrize(
    "content",
    [
        ARFF,
        ARFF.replace("\n", "\r\n\r\n").encode("utf-16"),
        ARFF.replace("\n", "\r").encode("cp1252"),
        ARFF.replace("% A", "A").replace("'", '"').encode("utf-8-sig"),
        ARFF.replace("1.5,A,yes", "1.5\tA yes % spaces will do"),
        ARFF.replace("yes\n", "yes,\n").replace("',no", "' , no, {1}"),
        ARFF.replace("1.5,A,yes", "{0 1.5}").replace("0,NA,yes", "{1 'NA'},{1.0}"),
    ],
    ids=range(7),
)
def test_arff_reads_the_same_however_it_was_written(path, content):
    data = read(path, content)
    assert data.columns == ("größe (m)", "ward=A", "ward=B, east", "ward=NA")
    assert data.x.tolist() == [[1.5, 1, 0, 0], [-3, 0, 1, 0], [0, 0, 0, 1]]
    assert data.labels.tolist() == ["yes", "no", "yes"]


def test_missing_values_need_asking_for_and_unused_categories_count(path):
    data = read(path, ARFF.replace("0,NA", "?,?"), fill_missing=True)
    assert np.array_equal(data.x[2], [np.nan, 0, 0, 0], equal_nan=True)


def test_keel_says_which_columns_are_inputs_and_which_is_the_label(path, capsys):
    data = read(path, KEEL)
    assert (data.columns, data.labels.tolist()) == (("a", "c=0", "c=1"), ["yes", "no"])
    assert "left out column 'b', which is not among the @inputs" in capsys.readouterr().err
    assert read(path, KEEL, keep=["b", "c"], fill_missing=True).columns == ("a", "b", "c")
    assert read(path, KEEL, label="c").columns == ("a",)


WORDS = st.text("ab ,'\"%{}\\?@é", min_size=1, max_size=5).map("<{}>".format)


def quoted(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


@given(st.data())
@settings(max_examples=50)
def test_any_names_and_values_survive_dense_and_sparse_rows(path, data):
    names = data.draw(st.lists(WORDS, min_size=1, max_size=4, unique=True))
    kinds = [data.draw(st.lists(WORDS, max_size=3, unique=True)) for _ in names]
    numbers = st.sampled_from(["0", "?"]) | st.floats(-1e9, 1e9).map(repr)
    row = st.tuples(*(st.sampled_from([*kind, "?"]) if kind else numbers for kind in kinds))
    rows = data.draw(st.lists(row, min_size=1, max_size=4))
    lines = [
        f"@attribute {quoted(name)} "
        + ("{" + ",".join(map(quoted, kind)) + "}" if kind else "real")
        for name, kind in zip(names, kinds, strict=True)
    ]
    lines.append("@data")
    for values in rows:
        cells = [quoted(value) if "<" in value else value for value in values]
        pairs = (f"{n} {cell}" for n, cell in enumerate(cells) if values[n] != [*kinds[n], "0"][0])
        lines.append("{" + ", ".join(pairs) + "}" if data.draw(st.booleans()) else ",".join(cells))
    path.write_text("\n".join(lines))
    table = read_arff(path)
    assert (table.header, table.rows) == (tuple(names), list(map(list, rows)))


@pytest.mark.parametrize("content", [TS, RELATIONAL, TS.upper().replace("UP", "Up")[:-5] + "down"])
def test_a_series_file_is_a_set_of_windows(path, content):
    data = read(path, content)
    assert (data.x.tolist(), data.labels.tolist()) == (WINDOWS, ["Up", "down"])


def test_scipy_reads_a_relational_file_alike(path):
    data = read(path, RELATIONAL.replace("'", '"'))
    assert np.array_equal(data.x, [row[0].tolist() for row in scipy_arff.loadarff(path)[0]])


@pytest.mark.parametrize("stamps", [(0, 5, 10), [f"2024-01-01 10:00:0{n}" for n in range(3)]])
def test_even_stamps_are_no_samples(path, stamps):
    assert read(path, STAMPED.format(*stamps)).x.tolist() == [[[1, 2, 3]]]


@given(arrays(float, array_shapes(min_dims=3, max_dims=3), elements=st.floats(-1e30, 1e30)))
@settings(max_examples=30)
def test_any_windows_survive_a_ts_file(path, x):
    assert np.array_equal(read(path, ts(x, "a" * len(x))).x, x)


@given(
    arrays("i1", array_shapes(min_dims=2, max_dims=4), elements=st.integers(0, 127)),
    st.sampled_from(list(IDX_TYPES)),
    st.sampled_from([bytes, gzip.compress]),
)
@settings(max_examples=30)
def test_any_images_survive_an_idx_file(path, images, kind, pack):
    (labels := path.with_name("answers")).write_bytes(pack(idx(range(len(images)))))
    data = read(path, pack(idx(images, kind)), label=labels)
    assert np.array_equal(data.x, images.reshape(len(images), -1))
    assert data.labels.tolist() == list(map(str, range(len(images))))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ARFF.replace("1.5,", ""), "row 7 has 2 values, but the header declares 3"),
        (ARFF.replace("1.5", "1,5"), "row 7 has 4 values"),
        (ARFF.replace("1.5", "?"), "row 7, column 'größe .m.': .*--fill-missing"),
        (ARFF[:-2], "row 9, column 'kind': 'ye' is not one of the declared 'yes', 'no'"),
        (ARFF + "{3 1}", "row 10: a sparse row .* from 0 to 2, once each, not '3 1'"),
        (ARFF + "{0 1, 0 2}", "once each, not '0 2'"),
        (ARFF + "1,A,no,{5}", "row 10 has the weight"),
        (ARFF.replace("@DATA", ""), "no @data line"),
        (ARFF.replace("@attribute ward", "@atribute ward"), "row 4: expected @attribute"),
        (ARFF.replace("'größe (m)'", "größe (m)"), "row 3: .* in quotes if it has spaces"),
        (ARFF.split("1.5")[0], "a header but no rows"),
        (ARFF.replace("ward", "Class"), "any of 'Class', 'kind' may be the label"),
        (KEEL.replace("@outputs kind", "@outputs kind, b"), "any of 'kind', 'b' may be the label"),
        (KEEL.replace("a, c", "a, d"), "there is no attribute 'd'"),
        ("@attribute a real\n" * 10_001 + "@data\n{}", "limit of 10,000 columns"),
        (TS.replace("7,8,9:1e1,", "8,9:"), "row 8 is 2 × 2 .*, but row 7 is 2 × 3"),
        (TS.replace("7,8", "8"), "row 8 has channels of 2 and of 3 samples"),
        (TS.replace("-1", "?"), "row 8, channel 2, sample 2: the value is missing"),
        (TS.replace("-1", "x"), "sample 2: 'x' is not a number"),
        (TS.replace("@dimensions 2", "@seriesLength 4"), "@seriesLength is 4, but this row has 3"),
        (TS.replace(":down", ""), "row 8: @dimensions is 2, but this row has 1"),
        (TS.replace("classLabel", "targetLabel"), "classes are needed"),
        (TS[:-2], "'dow' is not one of the declared"),
        (STAMPED.format(0, 1, 5), "row 4: its samples are not evenly spaced"),
        (RELATIONAL.replace("@attribute att2 numeric", ""), "3 samples, but the header declares 2"),
        (RELATIONAL.replace("att0", "x").replace("att1", "y").replace("att2", "z"), "numbered"),
        (idx([[1, 2]]), "labels are not found; name their file with --label"),
        (idx([1, 2]), "this file holds labels"),
        (idx([[1, 2]])[:-1], "promises 2 bytes of data, and it has only 1"),
        (idx([[1, 2]]) + b"\0", "it has more"),
        (idx([[1, 2]])[:6], "cut short"),
        (gzip.compress(idx([[1, 2]]))[:-3], "cut short"),
        (b"\0\0\x08\2" + b"\xff" * 8, "more than the limit"),
    ],
    ids=range(33),
)
def test_a_bad_file_is_refused_with_its_place_and_cause(path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(path, content)


@given(
    st.sampled_from([ARFF, KEEL, TS, RELATIONAL, STAMPED.format(0, 1, 2)]),
    st.lists(st.tuples(st.integers(0, 220), st.text(",: '\"\n%{}()@\\?1a", max_size=3))),
)
def test_a_damaged_file_gives_our_own_error_or_none(path, content, damage):
    for place, text in damage:
        content = content[:place] + text + content[place + 2 :]
    try:
        assert np.isfinite(read(path, content).x).all()
    except InputError as error:
        assert "\n" not in str(error)


def test_an_arff_table_and_its_csv_twin_are_one_to_every_command(run, tmp_path):
    rows = "".join(f"{n * 7 % 10},{'AB'[n % 3 > 0]},{'yes' * (n % 2) or 'no'}\n" for n in range(60))
    header = "@attribute a real\n@attribute ward {A,B}\n@attribute kind {yes,no}\n@data\n"
    (tmp_path / "t.arff").write_text(header + rows)
    (tmp_path / "t.csv").write_text("a,ward,kind\n" + rows)
    assert "Read 60 rows" in run("fit", "t.arff", "-o", "d.json", *QUICK).out
    for command in ("score", "predict"):
        assert run(command, "d.json", "t.arff").out == run(command, "d.json", "t.csv").out != ""
    reading, writing = os.pipe()  # telling the format must not use it up
    with os.fdopen(writing, "w") as pipe:
        pipe.write("a,ward,kind\n" + rows)
    with os.fdopen(reading):
        assert len(run("predict", "d.json", f"/dev/fd/{reading}").out.split()) == 60


def test_an_arff_table_may_be_a_recording_but_a_series_file_is_cut_already(path):
    rows = "".join(f"{n * 7 % 10},{n % 3},{n // 20}\n" for n in range(40))
    header = "@attribute O1 real\n@attribute O2 real\n@attribute eyes {0,1}\n@data\n% notes\n"
    path.write_text(header + rows)
    data = evolith.windows([path], window="1s", rate_hz=10, label="eyes")
    assert (data.columns, data.labels.tolist()) == (("O1", "O2"), list("0011"))
    assert data.x[0, 0].tolist() == [n * 7 % 10 for n in range(10)]
    path.write_text(TS)
    with pytest.raises(InputError, match="need no cutting"):
        evolith.windows([path], window="1s", rate_hz=10)


def test_images_find_their_labels_and_need_none_to_be_predicted(run, tmp_path):
    labels = np.arange(60) % 2
    pixels = np.random.default_rng(0).integers(50, size=(60, 2, 2)) + 200 * labels[:, None, None]
    (tmp_path / "a-images.idx3-ubyte").write_bytes(idx(pixels))
    (beside := tmp_path / "a-labels.idx1-ubyte.gz").write_bytes(gzip.compress(idx(labels)))
    assert run("fit", "a-images.idx3-ubyte", "--ignore", 4, "-o", "d.json", *QUICK).status == 0
    assert run("score", "d.json", "a-images.idx3-ubyte", "--json").json()["accuracy"] > 0.9
    beside.write_bytes(idx(labels[1:]))
    assert "not the labels of 60 images" in run("score", "d.json", "a-images.idx3-ubyte").refusal()
    beside.unlink()
    assert "as a-labels.idx1-ubyte," in run("score", "d.json", "a-images.idx3-ubyte").refusal()
    assert len(run("predict", "d.json", "a-images.idx3-ubyte").out.split()) == 60


def test_a_design_remembers_which_nameless_channels_it_ignores(path):
    y = np.arange(40) % 2
    x = np.random.default_rng(0).normal(size=(40, 3, 16)) * (1 + 5 * y[:, None, None])
    path.write_text(ts(x, y))
    design = evolith.fit(TableFile(path, ignore=[3]), features="bands", model="svm", rate_hz=16)
    assert np.array_equal(data_for(design, path).x, x[:, :2])
    path.write_text(ts(x, "?" * 40))
    assert len(evolith.predict(design, path).labels) == 40


def test_the_real_files_have_their_published_shapes(real_data):
    for name, shape, classes in (
        ("uea-epilepsy/Epilepsy_TRAIN.ts", (137, 3, 206), 4),
        ("mnist/t10k-images-idx3-ubyte.gz", (10_000, 784), 10),
        ("pendigits/pendigits.tra", (7494, 16), 10),
    ):
        data, _ = training_data(real_data / name)
        assert (data.x.shape, len(set(data.labels))) == (shape, classes)
