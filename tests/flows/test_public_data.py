"""Downloads, from a server of our own on loopback."""

import gzip
import hashlib
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from evolith.data.catalogue import CATALOGUE, ZipArchive


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The folder that is served. Every address in the catalogue points at it."""
    folder = tmp_path / "site"
    folder.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    for name, public in CATALOGUE.items():
        address = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setitem(CATALOGUE, name, replace(public, address=address))
    monkeypatch.setenv("EVOLITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for variable in ("EVOLITH_DATA", "EVOLITH_OFFLINE"):
        monkeypatch.delenv(variable, raising=False)
    yield folder
    server.shutdown()
    server.server_close()


def test_a_part_is_checked_resumed_and_fetched_once(site, run, tmp_path):
    files = {"chb01/a.edf": b"a", "chb01/b+.edf": b"b", "chb02/c.edf": b"c"}
    sums = "".join(f"{sha256(content)} {name}\n" for name, content in files.items()).encode()
    (site / "chb01").mkdir()
    for name, content in {
        "SHA256SUMS.txt": sums,
        "chb01/a.edf": b"a",
        "chb01/b+.edf": b"!",
    }.items():
        (site / name).write_bytes(content)
    CATALOGUE["chbmit"] = replace(CATALOGUE["chbmit"], files={"SHA256SUMS.txt": sha256(sums)})
    assert "one part at a time" in run("data", "chbmit").refusal()
    assert "does not match" in run("data", "chbmit/chb01").refusal()
    assert run("data", "--json").json()["chbmit"]["path"] is None

    (site / "chb01/a.edf").unlink()
    (site / "chb01/b+.edf").write_bytes(b"b")
    printed = run("data", "chbmit/chb01").out
    folder = tmp_path / "cache/data/chbmit/chb01"
    assert {file.name: file.read_bytes() for file in folder.glob("*.edf")} == {
        "a.edf": b"a",
        "b+.edf": b"b",
    }
    assert "ODC-By" in printed and "Guttag" in printed and str(folder) in printed
    (site / "SHA256SUMS.txt").unlink()
    assert run("data", "chbmit/chb01").out == printed


def test_an_archive_is_checked_by_its_contents(site, run, tmp_path):
    archive = ZipArchive(address="a.zip", members=r"S\w*\.txt", checked=".*", sha256=sha256(b"12"))
    CATALOGUE["daphnet"] = replace(CATALOGUE["daphnet"], archives=(archive,))
    assert "404" in run("data", "daphnet").refusal()
    (site / "a.zip").write_text("<html>")
    assert "not the expected zip" in run("data", "daphnet").refusal()
    for second, status in (("3", 2), ("2", 0)):
        with zipfile.ZipFile(site / "a.zip", "w") as packed:
            for name, text in {"x/S02R01.txt": second, "x/S01R01.txt": "1", "doc.pdf": ""}.items():
                packed.writestr(name, text)
        assert run("data", "daphnet", "-o", "sets").status == status
    assert sorted(f.name for f in (tmp_path / "sets/daphnet").iterdir()) == [
        "S01R01.txt",
        "S02R01.txt",
    ]


def test_evolith_data_comes_first_and_offline_forbids_the_rest(site, run, tmp_path, monkeypatch):
    (tmp_path / "mine/pima").mkdir(parents=True)
    (tmp_path / "mine/pima/pima.csv").touch()
    monkeypatch.setenv("EVOLITH_DATA", str(tmp_path / "mine"))
    monkeypatch.setenv("EVOLITH_OFFLINE", "1")
    assert run("data", "pima", "--json").json()["pima"]["path"] == str(tmp_path / "mine/pima")
    assert "EVOLITH_OFFLINE" in run("data", "mitdb").refusal()
    assert "there are pima" in run("data", "nothing").refusal()


def test_a_file_is_checked_by_what_it_holds_however_it_was_packed(site, run, tmp_path):
    CATALOGUE["mnist"] = replace(CATALOGUE["mnist"], files={"a-ubyte.gz": sha256(b"pixels")})
    for wrong in (b"<html>", gzip.compress(b"pixels")[:-5], gzip.compress(b"others")):
        (site / "a-ubyte.gz").write_bytes(wrong)
        assert "does not match" in run("data", "mnist").refusal()
    (site / "a-ubyte.gz").write_bytes(packed := gzip.compress(b"pixels", 1))
    assert "LeCun" in run("data", "mnist").out
    assert (tmp_path / "cache/data/mnist/a-ubyte.gz").read_bytes() == packed


def test_hapt_keeps_its_folder_whatever_its_line_ends(site, run, tmp_path):
    archive = replace(CATALOGUE["hapt"].archives[0], address="a.zip", sha256=sha256(b"12\n"))
    CATALOGUE["hapt"] = replace(CATALOGUE["hapt"], archives=(archive,))
    with zipfile.ZipFile(site / "a.zip", "w") as packed:
        for name in ("RawData/labels.txt", "activity_labels.txt", "Train/y_train.txt"):
            packed.writestr(f"../HAPT/{name}", "1 2\r\n")
    assert "no commercial use" in run("data", "hapt", "-o", "sets").out
    found = sorted(str(file.relative_to(tmp_path)) for file in tmp_path.rglob("*.txt"))
    assert found == ["sets/hapt/RawData/labels.txt", "sets/hapt/activity_labels.txt"]


@pytest.mark.parametrize("name", [name for name, public in CATALOGUE.items() if not public.parts])
def test_the_checksums_are_those_of_the_real_files(real_data, site, run, tmp_path, name):
    public = CATALOGUE[name]
    for file in () if public.archives else (real_data / name).iterdir():
        (site / file.name).symlink_to(file)
    for archive in public.archives:
        (site / archive.address).parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(site / archive.address, "w") as packed:
            for file in (folder := real_data / name / archive.folder).rglob("*"):
                packed.write(file, f"release/{file.relative_to(folder)}")
    mirror, CATALOGUE[name] = public.address, replace(public, address=f"{public.address}gone/")
    assert run("data", name, "-o", "sets", "--mirror", mirror).status == 0
    found, real = (
        {file.name: file.read_bytes() for file in (root / name).glob(public.sign)}
        for root in (tmp_path / "sets", real_data)
    )
    assert found == real and found
