import json
import os
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import evolith
from evolith import cli
from evolith.data.builtin import breast_cancer_csv

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _without_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_skip((yield), collector.config)


def _without_skip(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skips are failures here: {report.longrepr}"
    return report


def _named_by(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def real_data():
    return _named_by("EVOLITH_DATA")


@pytest.fixture(scope="session")
def sky130():
    return _named_by("EVOLITH_SKY130")


@pytest.fixture(scope="session")
def osu018():
    path = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
    if not path.exists():
        pytest.skip("needs Debian's qflow-tech-osu018")
    return path


@pytest.fixture(scope="session")
def cancer_table(tmp_path_factory):
    path = tmp_path_factory.mktemp("cancer") / "cancer.csv"
    path.write_text(breast_cancer_csv())
    return path


@pytest.fixture(scope="session")
def cancer_design(cancer_table):
    return evolith.fit(cancer_table, model="fur", rows=4, units=2, generations=1500)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refusal(self):
        """The one line of a clean refusal."""
        lines = [line for line in self.err.splitlines() if not line.endswith(" ...")]
        assert (self.status, self.out, len(lines)) == (2, "", 1), self
        return lines[0]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs `evolith` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def hearing_ctrl_c():
    """Tests that were started in the background inherit an ignored SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
