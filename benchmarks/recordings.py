"""Cutting a day of EEG, file by file; and the shared window sets under plain models."""

import tempfile
from pathlib import Path

import edfio
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import signals
from benchmarks.common import run_evolith, show

HOURS, CHANNELS, RATE_HZ = 24, 23, 256
FILE_HOURS = 4  # CHB-MIT's longest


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
