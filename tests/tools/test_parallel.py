import socket
import sys

import pytest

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
