"""Synthetic footsteps: a signal with events that is nothing like an ECG."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evolith.data.dataset import Dataset
from evolith.data.runs import Beats, StoredRuns

RATE_HZ, WINDOW = 100, 20
KINDS = {"step": 0.8, "stumble": 0.12, "scuff": 0.08}
_TIME_S = np.arange(60) / RATE_HZ


def _thud(after_s: float = 0.0) -> np.ndarray:
    time_s = np.maximum(_TIME_S - after_s, 0)
    return time_s / 0.03 * np.exp(1 - time_s / 0.03)


# A stumble comes early and lands twice. A scuff rattles on.
_SHAPES = {
    "step": _thud(),
    "stumble": _thud() + 0.7 * _thud(0.15),
    "scuff": _thud() + 0.35 * np.sin(2 * np.pi * 20 * _TIME_S) * (abs(_TIME_S - 0.18) < 0.12),
}


def walk(steps: int, rng: np.random.Generator) -> tuple[np.ndarray, Beats]:
    """Whole numbers on three channels. The last has the steps, downwards and about an offset, and
    each wearer has a pace, a weight and an offset of their own."""
    kinds = rng.choice(list(KINDS), steps, p=list(KINDS.values()))
    gaps_s = (
        rng.uniform(0.9, 1.3) * rng.normal(1, 0.04, steps) * np.where(kinds == "stumble", 0.8, 1)
    )
    places = (gaps_s.cumsum() * RATE_HZ).astype(np.int64)
    samples = rng.normal(0, (60, 20, 5), (places[-1] + RATE_HZ, 3))
    time_s = np.arange(len(samples)) / RATE_HZ
    samples[:, 1] += 300 * np.sin(2 * np.pi * 0.7 * time_s)
    samples[:, 2] += rng.uniform(2800, 3200) + 40 * np.sin(2 * np.pi * 0.05 * time_s)
    weight = rng.uniform(250, 500)
    for place, kind in zip(places, kinds, strict=True):
        samples[place : place + len(_TIME_S), 2] -= weight * rng.normal(1, 0.06) * _SHAPES[kind]
    return np.rint(samples), Beats(places, kinds)


def footsteps(wearers: int, steps: int, seed: int) -> Dataset:
    """As `evolith windows --beats` would cut them."""
    rng = np.random.default_rng(seed)
    runs, beats = zip(*(walk(steps, rng) for _ in range(wearers)), strict=True)
    samples, edges = np.concatenate(runs), np.cumsum([0, *map(len, runs)])
    places = np.concatenate([each.places + edge for each, edge in zip(beats, edges, strict=False)])
    labels, firsts = np.concatenate([each.labels for each in beats]), places - WINDOW // 2
    return Dataset(
        x=sliding_window_view(samples, WINDOW, axis=0)[firsts],
        labels=labels,
        columns=("sway", "swing", "heel"),
        groups=np.repeat([f"wearer {seed}.{number}" for number in range(wearers)], steps),
        rate_hz=RATE_HZ,
        hop=len(samples) / len(places),
        beat_at=WINDOW // 2,
        runs=StoredRuns(
            samples=samples,
            edges=edges,
            ends=firsts + WINDOW - 1,
            converters=(None,) * 3,
            beats=Beats(places, labels),
        ),
    )
