"""Dynamic energy with glitches against the first release, which gates no clock, in one run."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import show

RELEASE = "16d2dc7"
CHECKOUT = Path(__file__).parent.parent

# The release fits the designs, so that a change in the searches cannot move the comparison.
FIT = """
from benchmarks import signals
from benchmarks.gp_ecg import fitted
from benchmarks.reference_features import ecg_reference
from evolith.data.builtin import breast_cancer_csv

train, test = signals.mitbih()
np.save(folder / "beats.npy", test.x)
search = {"components": 4, "genes": 3, "gene_depth": 4, "generations": 100}
engine = fitted(train, levels=[1], penalty=1, **search)
evolith.save(engine, folder / "engine.json")
evolith.save(evolith.at_level(engine, 1), folder / "one_gene.json")
for level in engine.stages[0].levels:
    quality = evolith.score(evolith.at_level(engine, level.genes), test).feature_quality
    print(f"  genes: {level.genes}, nodes: {level.nodes}, feature quality: {quality:.1%}")
evolith.save(engine.in_form("fixed"), folder / "datapath.json")
evolith.save(ecg_reference(train), folder / "reference.json")
(folder / "table.csv").write_text(breast_cancer_csv())
trees = evolith.fit(folder / "table.csv", model="boost", trees=10, input_bits=6)
evolith.save(trees, folder / "trees.json")
"""
MEASURE = """
from evolith.flows.stage_energy import feature_energy

beats, energies_pj = np.load(folder / "beats.npy"), {}
for name in ("engine", "one_gene", "datapath", "reference"):
    design = evolith.load(folder / f"{name}.json")
    energies_pj[name] = feature_energy(design, beats).power.dynamic_pj
trees = evolith.load(folder / "trees.json")
energies_pj["trees"] = evolith.energy(trees, folder / "table.csv").dynamic_pj
(folder / "energies.json").write_text(json.dumps(energies_pj))
"""
PREAMBLE = """
import json, pathlib, sys
import evolith, numpy as np

folder = pathlib.Path(sys.argv[1])
"""


def energies_pj(source: Path, folder: Path, first: str = "") -> dict[str, float]:
    """By the version of evolith in `source`."""
    command = [sys.executable, "-c", PREAMBLE + first + MEASURE, folder]
    subprocess.run(command, cwd=source, env=os.environ | {"PYTHONPATH": str(source)}, check=True)
    return json.loads((folder / "energies.json").read_text())


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, release = Path(name), Path(name, "release")
        release.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
        subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
        before, now = energies_pj(release, folder, FIT), energies_pj(CHECKOUT, folder)
    for key, what, most_nj in (
        ("reference", "dwt-pca", None),
        ("engine", "the GP engine's features", 5.0),
        ("one_gene", "the same at one gene of three", None),
        ("datapath", "the GP datapath", 0.9),
        ("trees", "programmable trees for breast cancer", 0.045),
    ):
        show(f"{what}, the release", before[key] / 1e3, "nJ")
        show(f"{what}, now", now[key] / 1e3, "nJ", most=most_nj)
    show("the engine over the gated dwt-pca", now["engine"] / now["reference"], most=1)
    show("one gene over three", now["one_gene"] / now["engine"], most=0.5)
