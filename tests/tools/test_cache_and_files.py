import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from evolith.tools import cache
from evolith.tools.files import replacing


def interrupted(path):
    path.write_text("half")
    raise KeyboardInterrupt


def test_an_interrupted_build_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        cache.ensure(tmp_path / "entry", lambda folder: interrupted(folder / "file"))
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_concurrent_runs_build_once(tmp_path):
    builds = []

    def build(folder):
        builds.append(folder)
        time.sleep(0.2)
        (folder / "file").write_text("whole")

    def use(_):
        return (cache.ensure(tmp_path / "entry", build) / "file").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, range(4))) == ["whole"] * 4
    assert len(builds) == 1


def test_a_damaged_entry_and_a_killed_build_are_rebuilt(tmp_path):
    def use():
        return cache.ensure(tmp_path / "entry", lambda f: (f / "file").write_text("whole")) / "file"

    use().write_text("wh0le")
    (tmp_path / "entry.partial").mkdir()
    assert use().read_text() == "whole"


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    (tmp_path / "out").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out") as scratch:
        interrupted(scratch)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_entry_that_lost_a_needed_file_is_rebuilt(tmp_path):
    def build(folder):
        (folder / "bin").mkdir()
        (folder / "bin/tool").write_text("whole")

    tool = cache.ensure(tmp_path / "entry", build, ["bin/tool"]) / "bin/tool"
    tool.unlink()
    cache.ensure(tmp_path / "entry", build, ["bin/tool"])
    assert tool.read_text() == "whole"


def test_a_result_is_remembered_until_its_key_or_the_code_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("EVOLITH_CACHE", str(tmp_path))
    work = iter(range(9)).__next__
    assert [cache.remembered("counts", [key], work) for key in "aba"] == [0, 1, 0]
    monkeypatch.setattr(cache, "_code_digest", lambda: b"a later release")
    assert cache.remembered("counts", ["a"], work) == 2
