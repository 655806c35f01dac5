"""The sections of a design's report."""

from matplotlib.axes import Axes

from evolith.data.beat_metrics import BeatMetrics
from evolith.data.dataset import Dataset
from evolith.flows.energy import Energy
from evolith.flows.measure import Figures
from evolith.flows.score import Score
from evolith.flows.threshold import held_out_alarms
from evolith.flows.verify import Verification
from evolith.model.design import Design
from evolith.model.wording import joined
from evolith.report import beats, wording
from evolith.report.page import Grid, Items, Section
from evolith.report.plot import plot
from evolith.report.proof_wording import proof_lines

_TESTS = {
    "data": "the examples of your data",
    "boundary": "inputs at the ends of their ranges, and at the circuit's thresholds",
    "random": "random inputs",
    "stalls": "inputs with gaps between them",
    "back-pressure": "inputs while the receiver is often not ready",
    "stalls and back-pressure": "both at once",
    "reprogrammed": "inputs after other values were written to the registers",
    "reset": "inputs after a reset in the middle of the work",
    "among wrong frames": "sound windows between windows of a wrong length",
}


def accuracy(score: Score, baseline: Figures | None) -> Section:
    models: dict[str, Figures] = {"The circuit": score}
    if baseline:
        models["Logistic regression, in floating point"] = baseline
    columns = [wording.metric_lines(metrics, score.positive) for metrics in models.values()]
    columns.append(wording.trivial_lines(score))
    figures = [["", *models, "Always one class"]]
    figures += [[name, *(column.get(name, "") for column in columns)] for name in columns[0]]
    confusion = [["True class", *(f"called {label}" for label in score.labels)]]
    confusion += [
        [label, *map("{:,}".format, row)]
        for label, row in zip(score.labels, score.confusion, strict=True)
    ]
    note = f" The fit optimised the {score.measure}."
    if score.measure == "weighted accuracy":
        note += f" Its class weights are {wording.class_weights(score, score.labels)}."
    beside = "The last column is what a circuit scores by ignoring its inputs."
    if baseline:
        beside += " The regression is a plain software model, trained on the same examples."
    counts = "How many examples of each class got each decision. The diagonal holds the right ones."
    grids = [Grid(figures, beside), Grid(confusion, counts)]
    if events := score.events:
        caption = (
            f"By event, over {wording.hours(events.hours)}. An event is an unbroken stretch of "
            f"{score.positive!r}, and a false alarm is an alarm that begins outside any event."
        )
        grids.append(Grid([["", ""], *wording.event_lines(events).items()], caption))
    return Section("Accuracy", [f"On {score.basis()}.{note}", *wording.caveat_lines(score), *grids])


def beat_accuracy(score: Score, found: BeatMetrics) -> Section:
    grids = [Grid(beats.class_rows(found), "Numbers of beats, and the shares that follow.")]
    if lines := beats.overall_lines(score, found):
        grids += [
            Grid([["", ""], *lines.items()], "All classes together."),
            Grid(beats.confusion_rows(found), "How many beats of each class got each decision."),
        ]
    if score.records and len(score.records) > 1:
        grids.append(Grid(beats.comparison_rows("Record", score.records, score.positive)))
    text = f"On {score.basis()}. {beats.matching(score)}"
    return Section("Accuracy", [text, *wording.caveat_lines(score), *grids])


def operating_point(design: Design, scored: Dataset) -> Section | None:
    if not (point := design.training and design.training.operating_point):
        return None
    blocks: list[str | Grid] = [*point.in_words()]
    if (trial := point.hysteresis) and trial.after:
        table = [["", "False alarms an hour", "Events found"]]
        counts = {
            "Validation": (trial.before, trial.after),
            "Scored data": held_out_alarms(design, scored),
        }
        for where, pair in counts.items():
            for how, count in zip(("without", "with"), pair or (), strict=False):
                found = f"{count.detected:,} of {count.events:,}"
                table.append(
                    [f"{where}, {how} hysteresis", f"{count.false_alarms_per_hour:.2f}", found]
                )
        blocks.append(Grid(table))
    return Section("The alarm's threshold", blocks) if blocks else None


def rules(design: Design) -> Section | None:
    lines = design.explain()
    intro = "In order, from the inputs to the decision. `evolith explain` prints the same lines."
    return Section("What the circuit computes", [intro, Items(lines)]) if lines else None


def verification(check: Verification) -> Section:
    kinds = [
        [kind, f"{count:,}", _TESTS.get(kind, "")] for kind, count in check.vectors_by_kind.items()
    ]
    headline, *details = map(str.strip, proof_lines(check))
    tests = Grid([["Test", "Vectors", "What it sends"], *kinds])
    return Section("Verification", [wording.verdict(check), tests, headline, Items(details)])


def energy_breakdown(energy: Energy) -> Section:
    parts = wording.energy_parts(energy)

    def draw(axes: Axes) -> None:
        bars = axes.barh(list(parts), list(parts.values()))
        axes.bar_label(bars, [wording.joules(part) for part in parts.values()], padding=4)
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.set_xlabel("energy for each decision")
        axes.xaxis.set_major_formatter(lambda pj, _: wording.joules(pj) if pj else "0")

    split = wording.split_lines(energy)
    total, largest = wording.joules(energy.energy_pj), max(parts, key=parts.__getitem__)
    caption = (
        f"The {total} of a decision{' in the classifier' * bool(split)} is the sum of "
        f"{joined(list(parts))}. The largest part is the {largest}."
    )
    figures = {"energy for each decision": total} | wording.circuit_lines(energy)
    whole = Grid([["In all", wording.totals(energy)], *split.items()], "The whole, and its parts.")
    return Section(
        "Energy and size",
        [
            wording.energy_conditions(energy),
            *[whole] * bool(split),
            plot("Where the energy goes", draw, caption, height=2),
            Grid([["", ""], *figures.items()], "The classifier alone." * bool(split)),
        ],
    )
