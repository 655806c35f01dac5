"""What a table of 70,000 × 784 costs apart from training: a small tree stands in for the design."""

import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.common import data_path, run_evolith


def prepare(folder: Path) -> None:
    import numpy as np
    from sklearn.tree import DecisionTreeClassifier

    import evolith
    from evolith.data.idx import read_idx

    files = (data_path(f"mnist/{part}-images-idx3-ubyte.gz") for part in ("train", "t10k"))
    parts = [read_idx(file, None, labelled=True) for file in files]
    x = np.concatenate([part.x for part in parts]).astype(np.uint8)
    y = np.concatenate([part.labels for part in parts]).astype(np.uint8)
    np.savez(folder / "mnist.npz", X=x, y=y)
    np.savetxt(folder / "mnist.csv", np.column_stack([x, y]), fmt="%d", delimiter=",")
    tree = DecisionTreeClassifier(max_leaf_nodes=32, random_state=0).fit(x[:2000], y[:2000])
    evolith.save(evolith.from_sklearn(tree, x[:2000]).design, folder / "tree.json")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as apart:  # a command's peak is never below this process's size
            apart.submit(prepare, folder).result()
        design, arrays = folder / "tree.json", folder / "mnist.npz"
        jobs = {
            "score, IDX": ["score", design, data_path("mnist/train-images-idx3-ubyte.gz")],
            "score, .npz": ["score", design, arrays],
            "score, CSV": ["score", design, folder / "mnist.csv"],
            "predict --json": ["predict", design, arrays, "--json"],
            "verify": ["verify", design, arrays],
            "report": ["report", design, arrays, "-o", folder / "report.html"],
        }
        for job, arguments in jobs.items():
            before = sum(os.times()[2:4])
            _, gigabytes = run_evolith(*arguments)
            seconds = sum(os.times()[2:4]) - before
            print(f"  {job}: {seconds:.1f} s of CPU, {gigabytes:.2f} GB", flush=True)
