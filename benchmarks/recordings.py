"""Cutting a day of EEG and a long text file; and the shared window sets under plain models."""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import signals
from benchmarks.common import run_evolith, show

HOURS, CHANNELS, RATE_HZ = 24, 23, 256
FILE_HOURS = 4  # CHB-MIT's longest
TEXT_ROWS, TEXT_CHANNELS, TEXT_BLOCK = 10_000_000, 6, 100_000


def write_noise(path: Path) -> None:
    rng = np.random.default_rng(0)
    noise = (
        rng.integers(-999, 999, FILE_HOURS * 3600 * RATE_HZ, np.int16) for _ in range(CHANNELS)
    )
    channels = [
        edfio.EdfSignal.from_digital(values, RATE_HZ, label=f"E{number}", physical_dimension="uV")
        for number, values in enumerate(noise)
    ]
    edfio.Edf(channels, annotations=[edfio.EdfAnnotation(1000, 60, "seizure")]).write(path)


def write_text(path: Path, dated: bool) -> None:
    """100 Hz, with a time column and a label."""
    noise = np.random.default_rng(0).normal(size=(TEXT_BLOCK, TEXT_CHANNELS))
    samples = [",".join(f"{value:.4f}" for value in row) for row in noise.tolist()]
    with path.open("w") as file:
        file.write(f"time_ms,{','.join(f'a{n}' for n in range(TEXT_CHANNELS))},label\n")
        for block in range(TEXT_ROWS // TEXT_BLOCK):
            times = 10 * (block * TEXT_BLOCK + np.arange(TEXT_BLOCK))
            if dated:
                times = np.datetime_as_string(np.datetime64("2024-03-01", "ms") + times)
            rows = zip(times.tolist(), samples, strict=True)
            file.writelines(f"{t},{row},{('rest', 'walk')[block % 2]}\n" for t, row in rows)


def pandas_seconds(path: Path) -> float:
    start = time.perf_counter()
    pd.read_csv(path)
    return time.perf_counter() - start


def long_text(dated: bool) -> None:
    """The whole command, from its start to the saved set, against pandas' parsing alone."""
    # In another process, since a child's peak memory is never below its parent's.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as other:
        path, output = Path(folder, "long.csv"), Path(folder, "long.npz")
        other.submit(write_text, path, dated).result()
        reference_s = other.submit(pandas_seconds, path).result()
        seconds, gigabytes = run_evolith("windows", path, "--window", "2s", "-o", output)
    stamps = "dates" if dated else "milliseconds"
    show(f"{TEXT_ROWS:,} rows of {TEXT_CHANNELS} channels with {stamps}, wall time", seconds, "s")
    show("the same, pandas' read_csv", reference_s, "s")
    show("the same, the ratio", seconds / reference_s, most=3)
    show("the same, peak memory", gigabytes, "GB", most=2)


def daphnet_auc() -> float:
    """Two band energies an axis and logistic regression, each patient left out in turn."""
    data = signals.daphnet()
    power, hertz = np.abs(np.fft.rfft(data.x)) ** 2, np.fft.rfftfreq(data.samples, 1 / 64)
    bands = [
        power[:, :, (low <= hertz) & (hertz < high)].sum(2) for low, high in ((0.5, 3), (3, 8))
    ]
    x, y = np.log1p(np.hstack(bands)), data.labels == "freeze"
    model = make_pipeline(StandardScaler(), LogisticRegression())
    areas = [
        roc_auc_score(y[test], model.fit(x[train], y[train]).decision_function(x[test]))
        for train, test in LeaveOneGroupOut().split(x, y, data.groups)
        if y[test].any()
    ]
    return float(np.mean(areas))


def main() -> None:
    long_text(dated=False)
    long_text(dated=True)
    with tempfile.TemporaryDirectory() as folder:
        first, *others = (Path(folder, f"{part}.edf") for part in range(HOURS // FILE_HOURS))
        write_noise(first)
        for path in others:
            path.hardlink_to(first)
        output = Path(folder, "day.npz")
        seconds, gigabytes = run_evolith("windows", folder, "--window", "3s", "-o", output)
        show(f"{HOURS} hours of {CHANNELS} channels, peak memory", gigabytes, "GB", most=2)
        show("the same, wall time", seconds, "s")
        show("the same, size of the set", output.stat().st_size / 2**30, "GB")
    show("Daphnet, band energies, mean AUC over the patients who freeze", daphnet_auc())
