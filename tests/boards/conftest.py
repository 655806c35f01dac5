from functools import cache

import pytest

from evolith.boards import connection, link
from evolith.boards.image import Image
from tests.boards.designs import SWITCHED
from tests.boards.virtual import VirtualBoard, simulator_of

_netlist = cache(lambda: simulator_of(Image(SWITCHED), "ulx3s-85f", synthesized=True))


@pytest.fixture
def impatient(monkeypatch):
    """For tests in which no reply will ever come."""
    monkeypatch.setattr(connection, "PATIENCE_S", 0.1)


@pytest.fixture
def ecp5(monkeypatch):
    """The port of an ECP5 netlist of `SWITCHED`. Yosys's model of its block memory is empty, so
    the link's buffer is a small one in LUTs."""
    monkeypatch.setenv("AMARANTH_synth_opts", "-nobram")
    for module in (link, connection):
        monkeypatch.setattr(module, "BUFFER_BYTES", 64)
    with VirtualBoard(_netlist()) as virtual:
        yield virtual.port
