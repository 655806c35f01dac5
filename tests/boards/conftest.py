import pytest

from evolith.boards import connection


@pytest.fixture
def impatient(monkeypatch):
    """For tests in which no reply will ever come."""
    monkeypatch.setattr(connection, "PATIENCE_S", 0.1)
