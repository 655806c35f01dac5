"""Input past a stated limit is refused quickly, in a process with little memory and time."""

import gzip
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import evolith
from evolith.errors import InputError
from evolith.model import graph_builder
from evolith.model.port import Port, Word

FIXTURES = Path(__file__).parent / "fixtures"
MEMORY, CPU_S = 3 * 2**30, 60

# One process tries them all, since starting it is the slow part.
TRIAL = """
import sys
from evolith.cli import run
for line in sys.argv[1:]:
    assert run(line.split()) == 2, line
"""


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))


def changed(fixture, change):
    fields = json.loads((FIXTURES / f"{fixture}.design.json").read_text())
    change(fields)
    return json.dumps(fields)


def test_refusals(tmp_path):
    for name in ("huge.csv", "huge.json", "huge.lib"):
        with (tmp_path / name).open("wb") as sparse:
            sparse.truncate(2**33)
    texts = {
        "wide.csv": ("1," * 10_000 + "0\n") * 3,
        "long.csv": "1,0\n" * 10_000_002,
        "classes.csv": "".join(f"{n % 7},c{n % 257}\n" for n in range(1028)),
        "deep.lib": "library (a) {" + "g () {" * 10**6 + "}" * (10**6 + 1),
        "deep.json": "[" * 10**6,
        "stages.json": changed("fur", lambda d: d.update(stages=d["stages"] * 65)),
        "samples.json": changed("cgp", lambda d: d["scaling"].update(samples=10**9)),
        "nodes.json": changed(
            "cgp", lambda d: d["stages"][0]["nodes"].extend([["input", [], [0]]] * 200_001)
        ),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "bomb.lib.gz").write_bytes(gzip.compress(bytes(2**24)) * 512)
    np.savez(tmp_path / "long.npz", X=np.zeros((4, 1, 2**16 + 1)), y=[0, 1, 0, 1])
    causes = {
        "fit huge.csv": "1024 MB",
        "fit wide.csv": "10,000 columns",
        "fit long.csv": "10,000,000 rows",
        "fit classes.csv": "256",
        "fit long.npz": "65,536 samples",
        "export huge.json": "64 MB",
        "export deep.json": "damaged",
        "export stages.json": "at most 64",
        "export samples.json": "65536",
        "export nodes.json": "at most 200000",
        "characterize --liberty huge.lib": "1024 MB",
        "characterize --liberty bomb.lib.gz": "1024 MB",
        "characterize --liberty deep.lib": "nested deeper",
    }
    done = subprocess.run(
        [sys.executable, "-c", TRIAL, *(f"{command} -o out" for command in causes)],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=capped,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for line, cause in zip(done.stderr.splitlines(), causes.values(), strict=True):
        assert cause in line
    assert not (tmp_path / "out").exists()


def test_a_graph_stops_growing_at_its_limit(monkeypatch):
    monkeypatch.setattr(graph_builder, "MAX_NODES", 10)
    builder = graph_builder.Builder(Port(words=(Word(bits=8),)))
    with pytest.raises(InputError, match="limit of 10 nodes"):
        [builder.constant(value) for value in range(11)]


def test_a_stage_may_lower_to_more_nodes_than_a_saved_graph_holds(monkeypatch, tmp_path):
    design = evolith.load(Path(__file__).parent / "fixtures/boost.design.json").in_form("fixed")
    monkeypatch.setattr(graph_builder, "MAX_NODES", 3)
    assert len(design.classifier.lowered().nodes) > 3 and evolith.export(design, tmp_path, c=True)
