"""Real signals, sent to the whole process group as a terminal sends them."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import evolith
from evolith.tools import interrupt, stopping

ENDLESS = ("--generations", "1000000000")


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*arguments):
        process = psutil.Popen(
            [sys.executable, *arguments],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
            preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in stopping.SIGNALS],
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def working(parent):
    """The workers, once both have set themselves to ignore Ctrl-C."""

    def is_deaf(worker):
        status = Path(f"/proc/{worker.pid}/status").read_text()
        return int(status.split("SigIgn:")[1].split()[0], 16) >> signal.SIGINT - 1 & 1

    workers = [child for child in parent.children() if "LokyProcess" in " ".join(child.cmdline())]
    return len(workers) == 2 and all(map(is_deaf, workers)) and workers


def endless_fit(start, table):
    fit = start("-m", "evolith", "fit", table, "--model", "fur", *ENDLESS, "--jobs=2", "-od.json")
    wait_until(lambda: working(fit))
    return fit, fit.children(recursive=True)


def test_ctrl_c_keeps_the_best_design_beside_an_earlier_one(start, cancer_table, tmp_path):
    (tmp_path / "d.json").write_text("earlier")
    fit, children = endless_fit(start, cancer_table)
    os.killpg(fit.pid, signal.SIGINT)
    _, said = fit.communicate(timeout=300)
    assert (fit.returncode, "Traceback" in said) == (130, False), said
    assert "kept the best design so far, as d-2.json" in said
    assert (tmp_path / "d.json").read_text() == "earlier"
    design = evolith.load(tmp_path / "d-2.json")
    assert design.training.interrupted
    assert evolith.score(design, cancer_table).accuracy > 0.85
    wait_until(lambda: not any(map(is_alive, children)))


def test_workers_that_are_still_starting_do_not_hear_ctrl_c(start):
    command = command_of(
        start,
        "from evolith.tools.parallel import parallel_map; print()",
        "parallel_map(time.sleep, [999, 999], jobs=2, description='')",
    )
    workers = wait_until(lambda: [c for c in command.children() if "Loky" in str(c.cmdline())])
    workers[0].send_signal(signal.SIGINT)
    wait_until(lambda: command.poll() is not None or working(command))
    os.killpg(command.pid, signal.SIGINT)
    assert (command.communicate(timeout=300)[1], command.returncode) == ("", 130)


def test_workers_end_when_their_command_is_killed(start, cancer_table):
    fit, children = endless_fit(start, cancer_table)
    fit.kill()
    assert wait_until(lambda: not any(map(is_alive, children)))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_tool_and_its_own_children_end_with_the_command(start, how):
    code = "from evolith.tools.programs import run\n"
    code += "run(['/bin/sh', '-c', '/bin/sleep 999 & wait'], cwd='.', environment={})"
    command = start("-c", code)
    wait_until(lambda: any(child.name() == "sleep" for child in command.children(recursive=True)))
    children = command.children(recursive=True)
    command.send_signal(how)
    assert wait_until(lambda: not any(map(is_alive, children)))


@pytest.mark.parametrize(
    "options",
    [
        {"model": "fur", "paper": True, "generations": 10**9},
        {"model": "tally", "generations": 10**9},
        {"model": "boost", "trees": 1024},
        {"model": "cgp", "generations": 10**9, "budgets": 2, "restarts": 2},
        {"model": "auto", "effort": 20},
    ],
    ids=lambda options: options["model"],
)
def test_every_search_winds_up_with_a_useful_design(options, monkeypatch):
    monkeypatch.setattr(interrupt, "requested", lambda: True)
    x = np.random.default_rng(0).normal(size=(300, 3))
    with pytest.raises(evolith.Interrupted) as stop:
        evolith.fit(x, x[:, 1] > 0, **options)
    assert evolith.score(stop.value.design, x, x[:, 1] > 0).accuracy > 0.85


def command_of(start, *lines):
    """A process whose command is these lines, once it has said that it is under way."""
    code = "import ctypes, subprocess, time\nfrom evolith.tools import programs, stopping\n"
    code += "def sleep(): programs.run(['/bin/sleep', '999'], cwd='.', environment={})\n"
    code += "def command():\n" + "".join(f"    {line}\n" for line in lines)
    process = start("-uc", code + "raise SystemExit(stopping.run_stoppably(command))")
    process.stdout.readline()
    return process


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_tool_in_another_thread_and_a_librarys_child(start, how):
    command = command_of(
        start,
        "subprocess.Popen(['/bin/sleep', '999'])",
        "with programs.beside(sleep): print(); sleep()",
    )
    wait_until(lambda: [child.name() for child in command.children()].count("sleep") == 3)
    children = command.children(recursive=True)
    command.send_signal(how)
    assert (command.communicate(timeout=300)[1], command.returncode) == ("", 128 + how)
    wait_until(lambda: not any(map(is_alive, children)))


def test_a_signal_ends_native_code_that_never_returns(start):
    command = command_of(
        start,
        "lock, take = ctypes.create_string_buffer(64), ctypes.CDLL(None).pthread_mutex_lock",
        "take(lock); print(); take(lock)",
    )
    wait_until(lambda: command.status() == psutil.STATUS_SLEEPING)
    command.terminate()
    assert (command.communicate(timeout=300)[1], command.returncode) == ("", 143)


@pytest.mark.parametrize("module", ["evolith.tools.stopping", "typer", "numpy"])
def test_ctrl_c_during_an_import_is_quiet(start, module):
    code = (
        "import signal, sys\n"
        "def press(event, details):\n"
        f"    if event == 'import' and details[0] == {module!r}: signal.raise_signal(2)\n"
        "sys.addaudithook(press)\nimport evolith.__main__"
    )
    command = start("-c", code, "explain", "absent.json")
    said = command.communicate(timeout=300)[1]
    assert (said.strip(), command.returncode) == ("", 130)
