import os
import socket
import sys
import warnings

import joblib
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from evolith.errors import InputError, ToolError
from evolith.tools import parallel


def test_work_is_drawn_only_as_it_is_needed():
    items = iter(range(1000))
    results = parallel.as_finished(str, ((n, n) for n in items), jobs=1)
    assert [next(results) for _ in range(3)] == [(0, "0"), (1, "1"), (2, "2")]
    assert next(items) < 10
    list(results)


def test_a_cluster_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ToolError, match=r"pip install.*\[cluster\]"), parallel.cluster("x"):
        pass


def test_an_address_without_a_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(parallel, "_CONNECT_S", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler"), parallel.cluster(address):
            pass


def process_id(_):
    return os.getpid()


def workers_used():
    found = parallel.parallel_map(process_id, range(2), jobs=2, description="")
    return "this one" if set(found) == {os.getpid()} else "others"


@pytest.mark.parametrize("backend", ["threading", "multiprocessing", "sequential"])
def test_the_callers_backend_does_not_choose_our_workers(backend):
    with joblib.parallel_config(backend=backend):
        found = parallel.parallel_map(os.readlink, ["/proc/self"] * 2, jobs=2, description="")
    assert str(os.getpid()) not in found


def test_inside_the_callers_workers_there_are_no_more():
    nested = joblib.Parallel(2, "threading")(joblib.delayed(workers_used)() for _ in range(2))
    assert nested == ["this one"] * 2


def test_scikit_learns_warnings_stay_inside_and_the_callers_filters_stay():
    def fit_badly(_):
        return LogisticRegression(max_iter=1).fit([[0], [9], [20]], [0, 1, 0])

    def work():
        return parallel.parallel_map(fit_badly, range(5), jobs=1, description="")

    with warnings.catch_warnings(action="error"):
        before = list(warnings.filters)
        joblib.Parallel(3, "threading")(joblib.delayed(work)() for _ in range(3))
        assert warnings.filters == before
        with pytest.raises(ConvergenceWarning):
            fit_badly(0)
