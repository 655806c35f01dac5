"""What the benchmark `commands` times, and the files that it does so on."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import data_path
from benchmarks.versions import RELEASE, Version
from evolith.tools import cache


class Row(NamedTuple):
    name: str
    command: str
    call: str = ""  # the same in Python
    before: str = ""  # a command that runs first, and is not timed
    is_new: bool = False  # since the release
    most_s: float | None = None
    least_gain: float | None = None
    by_wall: bool = False


# Rows, columns and classes.
_TABLES = {"small.csv": (400, 12, 2), "large.csv": (20_000, 40, 4)}
_TABLES |= {"classes50.csv": (1000, 20, 50), "classes5.csv": (1000, 20, 5)}
_PUBLIC = {"mitdb": "mitdb", "daphnet": "daphnet", "S02R01.txt": "daphnet/S02R01.txt"}
_PUBLIC |= {"pima.csv": "pima/pima-indians-diabetes.data.csv"}
_PUBLIC |= {f"{n}.hea": f"mitdb/{n}.hea" for n in (106, 200, 213)}
_BEATS = "--beats --channels MLII --map N=normal --map *=abnormal"
_GAIT = "--window 4s --hop 0.5s --channels ankle_x,ankle_y,ankle_z --map 1=none,2=freeze"
# The release makes these, so that both versions are given the same circuit.
_MADE = {
    "small.json": "fit small.csv --model boost --trees 3 --form fixed",
    "large.json": "fit large.csv --model boost --trees 9",
    "small-front.json": "fit small.csv",
    "small-fur.json": "fit small.csv --model fur --rows 2",
    "large-fur.json": "fit large.csv --model fur --rows 8 --generations 200",
    "small-svm.json": "fit small.csv --model svm",
    "small-rbf.json": "fit small.csv --model svm --kernel rbf --support-vectors 8",
    "ecg.npz": f"windows 106.hea 200.hea 213.hea {_BEATS}",
    "gp.json": "fit ecg.npz --features gp",
    "engine.json": "fit ecg.npz --features gp --components 4 --genes 3 --gene-depth 3 --levels 1 "
    "--kernel linear --generations 20",
    "gait.npz": f"windows S02R01.txt {_GAIT}",
    "bands.json": "fit gait.npz --features bands --model svm",
}
_MADE_TODAY = {
    "beats.npz": f"windows 106.hea 200.hea 213.hea {_BEATS}",
    "events.json": "fit beats.npz --features stream",
}


def _sized(size: str) -> Iterator[Row]:
    """On a small table and 3 fixed trees, or on a large one and 9 programmable trees."""
    table, file, is_small = f"{size}.csv", f"{size}.json", size == "small"
    design = f"load('{file}')"
    both, given = f"{file} {table}", f"{design}, '{table}'"
    board = "icebreaker" if is_small else "ulx3s-85f"

    def row(name: str, command: str, call: str, **more: bool | float | None) -> Row:
        return Row(f"{name}-{size}", command, call, **more)

    yield row("fit", f"fit {table} --jobs 1 -o d.json", f"fit('{table}')")
    for job in ("predict", "score"):
        yield row(job, f"{job} {both}", f"{job}({given})", least_gain=3 if is_small else None)
    yield row("explain", f"explain {file}", f"{design}.explain()")
    yield row("export", f"export {file} -o out", f"export({design}, 'out')")
    for name in ("netlist", "harden"):
        call = f"export({design}, 'out', {name}=True)"
        yield row(f"export-{name}", f"export {file} -o out --{name}", call, is_new=True)
    yield row("verify", f"verify {both}", f"verify({given})")
    yield row("energy", f"energy {both}", f"energy({given})")
    yield row("faults", f"faults {both} --jobs 1", f"faults({given})")
    yield row("faults-single", f"faults {both} --single --jobs 1", f"single_faults({given})")
    yield row("report", f"report {both}", f"write_report({given}, 'report.html')")
    yield row("build", f"build {file} --board {board} -o out", f"build({design}, '{board}', 'out')")
    array = f"{size}-fur.json"
    call = f"resize(load('{array}'), '{table}', 4, generations=200)"
    yield row("resize", f"resize {array} {table} --rows 4 --generations 200 -o d.json", call)


_GAIT_CALL = (
    "window='4s', hop='0.5s', channels=['ankle_x', 'ankle_y', 'ankle_z'], "
    "map={'1': 'none', '2': 'freeze'}"
)
ROWS = [
    Row("help", "--help"),
    Row("doctor", "doctor", "diagnose()"),
    Row("data", "data", "list_data()"),
    *_sized("small"),
    *_sized("large"),
    *(
        Row(
            f"windows-{size}",
            f"windows {source} {_GAIT} -o set.npz",
            f"write_windows('{source}', 'set.npz', {_GAIT_CALL})",
        )
        for size, source in (("small", "S02R01.txt"), ("large", "daphnet"))
    ),
    Row(
        "front",
        "front small-front.json --point 1 -o d.json",
        "design_at(load('small-front.json'), 1)",
    ),
    Row("level", "level engine.json --genes 1 -o d.json", "at_level(load('engine.json'), 1)"),
    Row(
        "threshold",
        "threshold bands.json gait.npz --sensitivity 90% -o d.json",
        "threshold(load('bands.json'), 'gait.npz', sensitivity=0.9)",
        is_new=True,
    ),
    Row(
        "join",
        "join gp.json events.json -o d.json",
        "join(load('gp.json'), load('events.json'))",
        is_new=True,
    ),
    Row(
        "study",
        "study fur-resize --quick --jobs 1 -o out",
        "study('fur-resize', 'out', quick=True)",
    ),
    Row("characterize", "characterize --jobs 1 -o table.csv", "characterize('table.csv', jobs=1)"),
    Row("fit-pima", "fit pima.csv --jobs 1 -o d.json", "fit('pima.csv')", least_gain=4),
    *(
        Row(
            f"fit-boost-{classes}-classes",
            f"fit classes{classes}.csv --model boost --jobs 1 -o d.json",
            f"fit('classes{classes}.csv', model='boost')",
            most_s=15,
        )
        for classes in (5, 50)
    ),
    Row("demo", "demo", "demo()", least_gain=2, by_wall=True),
    Row("energy-gp", "energy gp.json ecg.npz", "energy(load('gp.json'), 'ecg.npz')", most_s=60),
    Row("energy-bands", "energy bands.json gait.npz", "energy(load('bands.json'), 'gait.npz')"),
    Row(
        "energy-again",
        "energy large.json large.csv --clock 10MHz",
        "energy(load('large.json'), 'large.csv', clock_hz=10e6)",
        before="energy large.json large.csv --clock 20MHz",
        most_s=2,
    ),
]


def provide(words: Iterable[str], today: Version, release: Version) -> None:
    """Put each file that a command names among the inputs. Those that take long are cached."""
    for name in words:
        path = today.inputs / name
        if path.exists():
            continue
        if name in _PUBLIC:
            found = data_path(_PUBLIC[name])
            for file in found.parent.glob(f"{found.stem}.*") if ".hea" in name else [found]:
                path.with_suffix(file.suffix).symlink_to(file)
        elif name in _TABLES:
            path.symlink_to(_cached(name, _TABLES[name], _write_table))
        elif command := _MADE.get(name) or _MADE_TODAY.get(name):
            provide(command.split(), today, release)
            maker = release if name in _MADE else today
            path.symlink_to(_cached(name, command, maker.make))


def _cached(name: str, recipe: object, make: Callable[..., None]) -> Path:
    entry = cache.entry_path("benchmark-inputs", RELEASE, name, repr(recipe))
    return cache.ensure(entry, lambda folder: make(recipe, name, folder)) / name


def _write_table(shape: tuple[int, int, int], name: str, folder: Path) -> None:
    from sklearn.datasets import make_classification

    rows, columns, classes = shape
    x, y = make_classification(
        rows, columns, n_informative=8, n_classes=classes, n_clusters_per_class=1, random_state=0
    )
    np.savetxt(folder / name, np.column_stack([x, y]), fmt="%.5g", delimiter=",")
