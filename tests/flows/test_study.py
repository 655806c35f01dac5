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
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from distributed import Client
from hypothesis import given
from hypothesis import strategies as st

import evolith
from evolith.errors import InputError, ToolError
from evolith.families.training import fur
from evolith.studies.folder import Results, claimed
from evolith.studies.runner import StudyRequest, study
from evolith.tools import parallel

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


def test_a_row_is_a_fold_of_the_fit(sweep, expected):
    rows = list(csv.DictReader(expected.decode().splitlines()))
    table = sweep.with_name("=table.csv")
    options = {"model": "fur", "paper": True, "generations": 3000, "rows": 2, "units": 1}
    first, *_ = evolith.cross_validation(evolith.fit(table, folds=3, **options), table).folds
    assert len(rows) == RUNS and rows[-1]["data"] == "'=table.csv"
    assert float(rows[0]["auc"]) == pytest.approx(first.auc)


def test_two_jobs_give_the_same_bytes_and_a_report(run, sweep, expected):
    assert run("study", sweep, "-o", "out", "--jobs", 2, "--json").json()["runs"] == RUNS
    assert results("out") == expected
    assert "<img" in Path("out/report.html").read_text() and list(Path("out").glob("*.svg"))


def test_it_goes_on_after_a_kill(sweep, expected, tmp_path):
    with process("evolith", "study", sweep, "-o", tmp_path, "--jobs", 1) as child:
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
        patch.setattr(os, "fsync", fsync)
        assert run("study", sweep, "-o", "out", "--jobs", 1).status == status
    assert study(sweep, "out").resumed == 5
    assert results("out") == expected


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A scheduler and two workers on loopback. They run in a folder that holds no data."""
    home = tmp_path_factory.mktemp("dask")
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    found = home / "scheduler.json"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with ExitStack() as running:

        def start(*arguments):
            arguments = "dask", *arguments, *local, "--scheduler-file", found
            return running.enter_context(process(*arguments, cwd=home, env=environment))

        start("scheduler", "--port", 0)
        for name in "ab":
            start("worker", "--no-nanny", "--nthreads", 2, "--name", name)
        wait_for(lambda: found.exists() and found.read_text().endswith("}"))
        client = Client(json.loads(found.read_text())["address"], set_as_default=False)
        running.enter_context(client).wait_for_workers(2, timeout=300)
        yield client


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(run, dask, sweep, expected):
    pids = dask.run(os.getpid)

    def kill_a_busy_worker():
        wait_for(lambda: stored("out"))
        busy = wait_for(lambda: [name for name, tasks in dask.processing().items() if tasks])
        os.kill(pids[busy[0]], signal.SIGKILL)
        return len(stored("out"))

    with ThreadPoolExecutor() as beside:
        killing = beside.submit(kill_a_busy_worker)
        assert run("study", sweep, "-o", "out", "--cluster", dask.scheduler.address).status == 0
    assert killing.result() < RUNS and len(dask.nthreads()) == 1
    assert results("out") == expected


def test_fronts_and_campaigns_are_the_same_on_a_cluster(
    run, dask, sweep, cancer_design, cancer_table
):
    evolith.save(cancer_design, "array.json")
    search = "--model", "cgp", "--budgets", 2, "--restarts", 2, "--generations", 100
    chips = "--rates", "0,5%", "--instances", 2, "--no-tmr"  # the four are simulated as one batch
    for tasks, command in (
        (4, ("fit", sweep.with_name("=table.csv"), *search, "-o", "front.json")),
        (1, ("faults", "array.json", cancer_table, *chips)),
    ):
        here, before = run(*command, "--jobs", 1, "--json").json(), tasks_done(dask)
        assert run(*command, "--cluster", dask.scheduler.address, "--json").json() == here
        assert tasks_done(dask) == before + tasks


def test_only_local_work_stays_here_and_an_item_is_never_taken_for_a_task(dask):
    def mapped(function, *items, **options):
        return parallel.parallel_map(function, items, jobs=1, description="", **options)

    with evolith.cluster(dask.scheduler.address):
        assert mapped(list, (len, "a task to Dask")) == [[len, "a task to Dask"]]
        assert mapped(lambda _: os.getpid(), 0)[0] in dask.run(os.getpid).values()
        assert mapped(lambda _: os.getpid(), 0, local=True) == [os.getpid()]
        with pytest.raises(InputError, match="no study"):
            mapped(lambda name: evolith.study(name, "out"), "unknown")


def test_a_cluster_with_another_release_is_refused(dask, monkeypatch):
    with evolith.cluster(dask.scheduler.address):
        monkeypatch.setattr(parallel, "version", lambda _: "0.0")
        with pytest.raises(ToolError, match=r"a worker has evolith .* this is 0\.0"):
            parallel.parallel_map(str, [0], jobs=1, description="")


def test_a_lost_scheduler_is_one_line_and_the_study_goes_on_without_it(run, dask, sweep, expected):
    """The last to use the cluster."""
    pid = dask.run_on_scheduler(os.getpid)
    with ThreadPoolExecutor() as beside:
        beside.submit(lambda: wait_for(lambda: stored("out")) and os.kill(pid, signal.SIGKILL))
        lost = run("study", sweep, "-o", "out", "--cluster", dask.scheduler.address)
    assert "scheduler was lost" in lost.refusal()
    assert 0 < study(sweep, "out").resumed < RUNS and results("out") == expected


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
        ("rows", "rose", "no option 'rose'; it has clock_hz, detector, form, generations"),
        ("paper = true", "label = 'x'", "under [data]"),
        ("paper = true", "holdout = '0'", "held-out"),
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


def test_other_data_for_a_sweep_is_read_as_its_own_is(sweep, cancer_table):
    first = cancer_table.read_text().partition("\n")[0].split(",")[-2]
    source = f"data = {{path = 'gone.csv', ignore = '{first}'}}"
    sweep.with_name("other.toml").write_text(SWEEP.replace('data = "=table.csv"', source))
    changes = {"data": str(sweep.with_name("=table.csv"))}
    request = StudyRequest.of(str(sweep.with_name("other.toml")), quick=False, settings=changes)
    assert request.data["=table.csv"].x.shape[1] == 2


def test_ctrl_c_abandons_a_run_and_does_not_wind_it_up(run, sweep, monkeypatch, hearing_ctrl_c):
    monkeypatch.setattr(fur, "search_as_published", lambda *_: signal.raise_signal(signal.SIGINT))
    assert run("study", sweep, "-o", "out", "--jobs", 1).status == 130
    assert not stored("out") and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_an_unknown_study_is_refused_with_the_known_ones(run):
    assert "fur-grid, fur-resize, eacb" in run("study", "fur", "-o", "out").refusal()


def test_a_folder_in_another_format_is_refused(run, sweep, expected):
    record = json.loads((sweep.parent / "one-job/study.json").read_text())
    Path("out").mkdir()
    Path("out/study.json").write_text(json.dumps(record | {"format": record["format"] + 1}))
    assert "format = 2, not 1" in run("study", sweep, "-o", "out").refusal()


def test_a_study_that_stored_nothing_leaves_its_folder_free(run, sweep):
    bad = "--set", "fit={model='fur', positive='nobody'}", "--jobs", 1
    assert "nobody" in run("study", sweep, "-o", "out", *bad).refusal()
    assert run("study", sweep, "-o", "out", "--quick", "--jobs", 1, "--json").json()["runs"] == 4


def test_a_budget_that_cannot_be_met_is_a_result(run, sweep):
    changes = "--set", "sweep={max_gates=[1, 100000], rows=2}", "--set", "gates=true"
    assert run("study", sweep, "-o", "out", "--quick", "--jobs", 1, *changes).status == 0
    failed, met = csv.DictReader(results("out").decode().splitlines())
    assert failed["failure"] and not failed["accuracy"] and 1 < int(met["gates"]) < 100_000


PIECES = ["", *'[]{}"\n=.,', "-1", "nan", "1979-05-27", "true", "\\u0000"]


@given(st.lists(st.tuples(st.integers(0, len(SWEEP)), st.sampled_from(PIECES)), max_size=3))
def test_a_damaged_sweep_gives_our_own_error_or_a_plan(sweep, damage):
    text = SWEEP
    for place, piece in damage:
        text = text[:place] + piece + text[place + 1 :]
    sweep.with_name("damaged.toml").write_text(text)
    try:
        request = StudyRequest.of(str(sweep.with_name("damaged.toml")), quick=False, settings={})
        assert json.dumps([request.identity(), next(request.tasks())[1]])
    except InputError as error:
        assert damage, error


@given(st.integers(0, 400), st.binary(max_size=3))
def test_a_damaged_folder_is_refused_or_its_run_is_repeated(sweep, expected, place, noise):
    whole, folder = sweep.parent / "one-job", sweep.parent / "damaged"
    (folder / "runs/0").mkdir(parents=True, exist_ok=True)
    for name in ("study.json", "runs/0/0.json"):
        content = (whole / name).read_bytes()
        (folder / name).write_bytes(content[:place] + noise + content[place + 1 :])
    assert Results(folder, 1).stored(0) in (None, Results(whole, 1).stored(0))
    settings = json.loads((whole / "study.json").read_text())
    with suppress(InputError), claimed(folder, settings) as made_by:
        held = json.loads((folder / "study.json").read_bytes())
        assert made_by == str(held.pop("evolith", None))  # so no run is added, if that is damaged
        assert held == {name: value for name, value in settings.items() if name != "evolith"}
