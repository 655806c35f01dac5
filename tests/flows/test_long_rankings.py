"""Default rates, and rankings that show progress, outlive Ctrl-C and resume."""

import signal
from itertools import chain, count
from pathlib import Path
from queue import Queue

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import evolith
from evolith.campaigns import journal
from evolith.campaigns.options import default_rates
from evolith.model.netlist.faults import draw_faults
from evolith.tools import progress

pytestmark = pytest.mark.usefixtures("hearing_ctrl_c")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    x, y = load_breast_cancer(return_X_y=True)
    table = tmp_path_factory.mktemp("rankings") / "table.csv"
    np.savetxt(table, np.c_[x[:, [21, 27]], y], "%g", ",", header="a,b,y", comments="")
    design = evolith.fit(table, input_bits=4, model="boost", trees=3, nodes=1)
    evolith.save(design, table.with_name("design.json"))
    return table.with_name("design.json"), table


@pytest.fixture
def ctrl_c_in_the_second_batch(monkeypatch):
    """Gives the list of the batches that were tried."""
    tried, real = [], journal.parallel_map

    def watched(attempt, batches, *, keep, **options):
        def noting(result):
            keep(result)
            if result[1] is not None:
                tried.append(result[0])
                if len(tried) == 2:
                    signal.raise_signal(signal.SIGINT)

        return real(attempt, batches, keep=noting, **options)

    monkeypatch.setattr(journal, "parallel_map", watched)
    return tried


@pytest.mark.parametrize("nets", [1, 2, 7, 99, 100, 1126, 30_000, 1_234_567])
def test_default_rates_rise_from_one_fault(nets):
    rates, rng = default_rates(nets), np.random.default_rng(nets)
    counts = [len(draw_faults(np.ones(nets, bool), rate, rng)) for rate in rates]
    assert counts[:2] == [0, 1]
    assert counts == sorted(set(counts))
    assert rates[-1] == 0.1 if nets > 40 else rates[-1] <= 1


def test_a_default_campaign_starts_at_one_stuck_net(run, files):
    rates = run("faults", *files, "--trainers", "unaware", "--no-tmr", "--jobs", 1, "--json").json()
    assert [rate["stuck_nets"] for rate in rates["rates"][:2]] == [[0] * 5, [1] * 5]


def test_an_interrupted_ranking_is_kept_and_resumes(run, files, ctrl_c_in_the_second_batch):
    command = "faults", *files, "--upsets", "--jobs", 1, "-o", "out"
    assert run(*command).status == 130
    part = Path("out/ranking.csv").read_text().splitlines()
    assert "interrupted" in Path("out/conditions.txt").read_text()

    resumed = run(*command, "--json").json()
    tried = list(ctrl_c_in_the_second_batch)
    assert tried == list(range(len(tried)))  # none twice
    assert {*part} < {*Path("out/ranking.csv").read_text().splitlines()}
    assert not resumed["interrupted"]
    assert run(*command, "--json").json() == resumed
    assert ctrl_c_in_the_second_batch == tried * 2  # a finished ranking leaves nothing behind


def test_a_part_replaces_no_result_and_serves_no_other_ranking(
    run, files, ctrl_c_in_the_second_batch
):
    command = "faults", *files, "--upsets", "--jobs", 1, "-o", "out"
    ctrl_c_in_the_second_batch += [None] * 2
    assert run(*command).status == 0
    whole = Path("out/ranking.csv").read_text()
    ctrl_c_in_the_second_batch.clear()
    assert run(*command).status == 130
    assert Path("out/ranking.csv").read_text() == whole
    assert len(Path("out-2/ranking.csv").read_text()) < len(whole)
    assert "Resuming" not in run(*command, "--seed", 1).err
    assert "Resuming: 2 of" in run(*command).err


def test_piped_work_of_unknown_length_says_that_it_goes_on(monkeypatch):
    said = Queue()
    monkeypatch.setattr(progress, "_FIRST_SIGN_S", 0.01)
    monkeypatch.setattr(progress, "announce", said.put)
    with progress.shown(), progress.task("Trying"):
        assert [said.get(), said.get(timeout=60)] == ["Trying ...", "Trying, 0:00:00 so far ..."]


def test_piped_progress_gives_the_time_that_is_left(capsys, monkeypatch):
    monkeypatch.setattr(progress, "monotonic", count(0, 6).__next__)
    with progress.shown(), progress.task("Trying", 4) as advance:
        for _ in range(4):
            advance(1)
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["Trying ...", "Trying: 50 % done, about 0:00:12 left"]


def test_a_slow_start_is_not_taken_for_the_pace(capsys, monkeypatch):
    monkeypatch.setattr(progress, "monotonic", chain([0], count(60)).__next__)
    with progress.shown(), progress.task("Trying", 100) as advance:
        for _ in range(6):
            advance(1)
    assert capsys.readouterr().err.endswith("...\nTrying: 6 % done, about 0:01:34 left\n")
