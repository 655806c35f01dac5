"""Beats from the raw ECG: plain fits on MIT-BIH's DS1, scored on whole records of DS2."""

import tempfile
from pathlib import Path

import evolith
from benchmarks.common import data_path, run_evolith, show
from benchmarks.footsteps import footsteps
from benchmarks.recovery import MISHAPS, RECOVERY_S, counts_after
from evolith.data.beat_metrics import BeatMetrics
from evolith.data.dataset import Dataset
from evolith.data.runs import runs_of
from evolith.data.window_file import read_windows
from evolith.model.design import Design

VENTRICULAR = "--map", "V,E=V", "--map", "*=other"
AAMI = "--map", "aami", "--ignore", "Q"


def cut(part: str, labels: tuple[str, ...], folder: Path) -> Path:
    options = "--records", part, "--beats", "--channels", "MLII", *labels
    run_evolith("windows", data_path("mitdb"), *options, "-o", path := folder / f"{part}.npz")
    return path


def fitted(train: Path, gates: int) -> Design:
    options = "--features", "stream", "--max-gates", str(gates), "--holdout", "0"
    seconds, gigabytes = run_evolith(
        "fit", train, *options, "-o", path := train.with_suffix(".json")
    )
    show("the fit", seconds, "s", most=300)
    show("memory of its largest process", gigabytes, "GB", most=3)
    return evolith.load(path)


def scored(design: Design, test: Dataset, least: tuple = (None, None)) -> BeatMetrics:
    beats = evolith.score(design, test).beats
    show("sensitivity to events", 100 * beats.detector.sensitivity, "%", least=least[0])
    show("predictivity", 100 * beats.detector.predictivity, "%", least=least[1])
    for label, own in beats.classes.items() if len(beats.classes) > 1 else ():
        shares = f"sensitivity {own.sensitivity:.1%}, predictivity {own.predictivity or 0:.1%}"
        print(f"  {label}: {shares}, F1 {own.f1:.3f}")
    return beats


def show_size(design: Design, test: Dataset, **most: int) -> None:
    cost = evolith.energy(design, test)
    show("gates", cost.total_gates, most=most.get("gates"))
    show("flip-flops", cost.total_flip_flops, most=most.get("flip_flops"))
    show("power", cost.power_nw, "nW")
    show("LUTs of the Xilinx 7 series", evolith.build(design, "xc7").luts, most=most.get("luts"))


def show_bitstream(design: Design, folder: Path) -> None:
    built = evolith.build(design, "icebreaker", folder / "icebreaker")
    print(f"  iCEBreaker, with the serial link: {built.usage}")
    print(f"  its bitstream: {built.bitstream.stat().st_size:,} bytes")


def show_recovery(design: Design, test: Dataset) -> None:
    print(f"  from {RECOVERY_S} s after a mishap, early in each record:")
    runs = runs_of(test)
    for mishap in MISHAPS:
        pairs = zip(runs.samples, runs.beats, strict=True)
        each = [counts_after(design, samples, beats.places, mishap) for samples, beats in pairs]
        matched, annotated, detected = sum(each)
        poor = sum(2 * right < 0.95 * (true + found) for right, true, found in each)
        shares = f"{matched / annotated:.1%} at {matched / detected:.1%}"
        print(f"    {mishap}: {shares}; {poor} of {len(each)} records have an F1 under 0.95")


def finding(design: Design, test: Dataset) -> None:
    scored(design, test, least=(99, 99.3))
    show_size(design, test, gates=350)
    show_recovery(design, test)


def ventricular(design: Design, test: Dataset, least: float, **most: int) -> None:
    show("F1 of V", scored(design, test).classes["V"].f1, least=least)
    show_size(design, test, **most)


def four_classes(design: Design, test: Dataset) -> None:
    accuracy = 100 * scored(design, test).accuracy_detected
    show("accuracy on the beats found", accuracy, "%", least=94.3)
    show_size(design, test, luts=500)


def steps() -> None:
    print("Synthetic footsteps at 100 Hz within 1,000 gates, on new wearers")
    design = evolith.fit(footsteps(8, 300, 0), features="stream", max_gates=1000, holdout=0)
    scored(design, test := footsteps(8, 300, 1))
    show_size(design, test, gates=1000)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train, test = cut("DS1", VENTRICULAR, folder), read_windows(cut("DS2", VENTRICULAR, folder))
        print("Finding beats within 350 gates")
        finding(fitted(train, 350), test)
        print("V and E against the rest within 800 gates")
        ventricular(design := fitted(train, 800), test, 0.88, gates=800, flip_flops=100)
        show_bitstream(design, folder)
        print("The same within 1,500 gates")
        ventricular(fitted(train, 1500), test, 0.91, gates=1500)
        print("AAMI's N, S, V and F within 1,500 gates")
        train, test = cut("DS1", AAMI, folder), read_windows(cut("DS2", AAMI, folder))
        four_classes(fitted(train, 1500), test)
    steps()
