"""The machinery of studies, on a small sweep."""

import csv
import errno
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Client

import evolith
from evolith.errors import InputError
from evolith.flows.studies.folder import claimed
from evolith.flows.studies.runner import study
from evolith.tools import files, parallel

SWEEP = """
data = "=table.csv"
repeats = 3
[fit]
model = "fur"
paper = true
generations = 3000
[sweep]
rows = [2, 4]
units = [1, 2]
"""
RUNS = 12


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, cancer_table):
    folder = tmp_path_factory.mktemp("sweep")
    lines = cancer_table.read_text().splitlines()
    (folder / "=table.csv").write_text("\n".join(",".join(n.split(",")[-4:]) for n in lines))
    (folder / "sweep.toml").write_text(SWEEP)
    return folder / "sweep.toml"


@pytest.fixture(scope="module")
def expected(sweep):
    study(sweep, sweep.parent / "one-job")
    return results(sweep.parent / "one-job")


def results(folder):
    return Path(folder, "results.csv").read_bytes()


def stored(folder):
    return sorted(Path(folder).glob("runs/*/[0-9]*.json"))


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


@contextmanager
def process(*arguments, **options):
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def test_a_row_is_what_fit_and_score_give(sweep, expected):
    rows = list(csv.DictReader(expected.decode().splitlines()))
    table = sweep.with_name("=table.csv")
    design = evolith.fit(table, model="fur", paper=True, generations=3000, rows=4, units=2, seed=2)
    assert len(rows) == RUNS and rows[-1]["data"] == "'=table.csv"
    assert float(rows[-1]["auc"]) == pytest.approx(evolith.score(design, table).auc)


def test_two_jobs_give_the_same_bytes_and_a_report(run, sweep, expected):
    assert run("study", sweep, "-o", "out", "--jobs", 2, "--json").json()["runs"] == RUNS
    assert results("out") == expected
    assert "<img" in Path("out/report.html").read_text() and list(Path("out").glob("*.svg"))


def test_it_goes_on_after_a_kill(sweep, expected, tmp_path):
    with process("evolith", "study", sweep, "-o", tmp_path) as child:
        wait_for(lambda: len(stored(tmp_path)) >= 3)
        child.send_signal(signal.SIGKILL)
    damaged, *whole = stored(tmp_path)
    damaged.write_text("[{")
    written = [path.stat().st_mtime_ns for path in whole]
    assert 2 <= study(sweep, tmp_path).resumed == len(whole) < RUNS - 1
    assert [path.stat().st_mtime_ns for path in whole] == written
    assert results(tmp_path) == expected


@pytest.mark.parametrize(
    ("mishap", "status"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_it_goes_on_after_a_full_disk_or_ctrl_c(run, sweep, expected, monkeypatch, mishap, status):
    def fsync(_):
        if len(stored("out")) == 5:
            raise mishap

    with monkeypatch.context() as patch:
        patch.setattr(files, "fsync", fsync)
        assert run("study", sweep, "-o", "out").status == status
    assert study(sweep, "out").resumed == 5
    assert results("out") == expected


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(sweep, expected, tmp_path):
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    found, out = tmp_path / "scheduler.json", tmp_path / "out"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with ThreadPoolExecutor() as beside, ExitStack() as running:

        def start(*arguments):
            arguments = "dask", *arguments, *local, "--scheduler-file", found
            return running.enter_context(process(*arguments, cwd=tmp_path, env=environment))

        start("scheduler", "--port", 0)
        workers = [start("worker", "--no-nanny", "--nthreads", 2, "--name", n) for n in "ab"]
        wait_for(lambda: found.exists() and found.read_text().endswith("}"))
        address = json.loads(found.read_text())["address"]
        client = running.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=300)
        pids = client.run(os.getpid)

        def kill_a_busy_worker():
            wait_for(lambda: stored(out))
            busy = wait_for(lambda: [name for name, tasks in client.processing().items() if tasks])
            next(worker for worker in workers if worker.pid == pids[busy[0]]).kill()
            return len(stored(out))

        killing = beside.submit(kill_a_busy_worker)
        study(sweep, out, cluster=address)
        assert killing.result() < RUNS and len(client.nthreads()) == 1
        assert results(out) == expected

        with parallel.cluster(address):  # any other independent work goes there too
            items = [(len, "a task to Dask"), [1]]
            assert parallel.parallel_map(list, items, jobs=1, description="") == [
                list(item) for item in items
            ]
            (pid,) = parallel.parallel_map(lambda _: os.getpid(), [0], jobs=1, description="")
            assert pid in pids.values()


def test_a_folder_with_other_settings_or_data_or_files_is_refused(run, sweep, expected):
    folder = sweep.parent / "one-job"
    assert "repeats = 3, not 4" in run("study", sweep, "-o", folder, "--set", "repeats=4").refusal()
    Path("sweep.toml").write_text(SWEEP)
    header, *lines = sweep.with_name("=table.csv").read_text().splitlines()
    Path("=table.csv").write_text("\n".join([header, *lines[::-1]]))
    assert "other data" in run("study", "sweep.toml", "-o", folder).refusal()
    assert "no study's" in run("study", sweep, "-o", ".").refusal()
    assert results(folder) == expected


def test_a_folder_serves_one_study_at_a_time(sweep, tmp_path):
    with claimed(tmp_path, {}), pytest.raises(InputError, match="still running"):
        study(sweep, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[2, 4]", "[2, 4000]", "--rows"),
        ("[2, 4]", "[2, 2]", "twice"),
        ("[2, 4]", "[]", "sweep.rows"),
        ("[2, 4]", "[2, ", "not TOML"),
        ("rows", "rose", "--rose"),
        ("repeats", "repeat", "no setting 'repeat'"),
        ("paper = true", "holdout = 0", "held-out"),
        ("paper = true", "rows = 3", "both"),
        ("paper = true", "seed = 3", "top of the file"),
        ('data = "=table.csv"', "", "names no data"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(run, sweep, old, new, cause):
    sweep.with_name("bad.toml").write_text(SWEEP.replace(old, new))
    assert cause in run("study", sweep.with_name("bad.toml"), "-o", "out").refusal()
    assert not Path("out").exists()


def test_an_unknown_study_is_refused_with_the_known_ones(run):
    assert "fur-grid, fur-resize, eacb" in run("study", "fur", "-o", "out").refusal()
