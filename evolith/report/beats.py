"""How a design finds and classifies beats, as tables for the terminal and for a page."""

from collections.abc import Mapping

from evolith.data.beat_metrics import Agreement, BeatMetrics
from evolith.data.matching import TOLERANCE_S
from evolith.flows.measure import F1
from evolith.flows.score import Score
from evolith.report.wording import against_trivial, figure, percent

Rows = list[list[str]]  # the first holds the headings


def matching(score: Score) -> str:
    rule = (
        f"A detection matches an annotation within {1000 * TOLERANCE_S:g} ms. "
        "Missed and false beats count against each class."
    )
    if not score.beat_interval_s or score.beat_interval_s > 2 * TOLERANCE_S:
        return rule
    return (
        f"{rule} These beats are only {1000 * score.beat_interval_s:.3g} ms apart, so nearly any "
        "moment matches one: the figures for finding them check their number, not their times."
    )


def share(fraction: float | None) -> str:
    """Detectors differ in their hundredths."""
    return "–" if fraction is None else f"{100 * fraction:.2f} %"


def class_rows(beats: BeatMetrics) -> Rows:
    named = [("finding beats", beats.detector), *_classes(beats).items()]
    return [
        ["", "annotated", "detected", "matched", "sensitivity", "predictivity", "F1"],
        *(
            [name, f"{each.annotated:,}", f"{each.detected:,}", f"{each.matched:,}", *_shares(each)]
            for name, each in named
        ),
    ]


def overall_lines(score: Score, beats: BeatMetrics) -> dict[str, str]:
    if not _classes(beats):
        return {}
    low, high = score.accuracy_interval
    return {
        measure_of(score): f"{figure(score.figure, score.measure)}; {against_trivial(score)}",
        "accuracy among detected beats": share(beats.accuracy_detected),
        "with missed and false beats": f"{share(score.accuracy)}; "
        f"its 95 % interval is {100 * low:.1f}–{percent(high)}",
    }


def measure_of(score: Score) -> str:
    if score.measure != F1:
        return score.measure
    return f"F1 of {score.positive!r}" if len(score.labels) > 1 else "F1 of finding beats"


def confusion_rows(beats: BeatMetrics) -> Rows:
    names = ["no beat", *beats.classes]
    rows = [[name, *map(str, row)] for name, row in zip(names, beats.confusion, strict=True)]
    rows[0][1] = "–"
    return [["Annotated", "missed", *(f"called {name}" for name in beats.classes)], *rows]


def comparison_rows(heading: str, named: Mapping[str, BeatMetrics], positive: str) -> Rows:
    """A row for each record or fold. Of two classes, only the positive one is shown."""
    table = []
    for name, beats in named.items():
        sensitivity, predictivity, _ = _shares(beats.detector)
        row = [(heading, name), ("beats", f"{beats.detector.annotated:,}")]
        row += [("sensitivity", sensitivity), ("predictivity", predictivity)]
        for label, each in (classes := _classes(beats)).items():
            cells = f"{each.annotated:,}", *_shares(each)
            if len(classes) > 2:
                row += [(label, cells[0]), ("F1", cells[-1])]
            elif label == positive:
                row += zip((label, "sensitivity", "predictivity", "F1"), cells, strict=True)
        table.append(row + [("accuracy", share(beats.accuracy_detected))] * bool(classes))
    return [[title for title, _ in table[0]], *([cell for _, cell in row] for row in table)]


def _classes(beats: BeatMetrics) -> dict[str, Agreement]:
    """A bare detector's one class would only repeat the detector."""
    return beats.classes if len(beats.classes) > 1 else {}


def _shares(each: Agreement) -> list[str]:
    f1 = "–" if each.f1 is None else f"{each.f1:.3f}"
    return [share(each.sensitivity), share(each.predictivity), f1]
