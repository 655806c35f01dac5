"""The sections of a design's report."""

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evolith.data.beat_metrics import BeatMetrics
from evolith.data.dataset import Dataset
from evolith.flows.energy import Energy
from evolith.flows.measure import Figures
from evolith.flows.score import Score
from evolith.flows.threshold import held_out_alarms
from evolith.flows.verify import Verification
from evolith.model.design import Design
from evolith.model.training import Learning
from evolith.report import beats, wording
from evolith.report.page import Grid, Items, Section
from evolith.report.plot import GREY, plot
from evolith.report.proof_wording import proof_lines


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
        [label, *map(str, row)] for label, row in zip(score.labels, score.confusion, strict=True)
    ]
    note = f" The fit's measure is {score.measure}."
    if score.measure == "weighted accuracy":
        note += f" Its class weights are {wording.class_weights(score, score.labels)}."
    if baseline:
        note += (
            " The regression has the circuit's training examples and class weights. On a recording"
            " it takes each window's spectrum or shape, whichever validates better."
        )
    grids = [Grid(figures), Grid(confusion)]
    if events := score.events:
        heading = [f"By event of {score.positive!r}, over {events.hours:.3g} hours", ""]
        grids.append(Grid([heading, *wording.event_lines(events).items()]))
    return Section("Accuracy", [f"On {score.basis()}.{note}", *wording.caveat_lines(score), *grids])


def beat_accuracy(score: Score, found: BeatMetrics) -> Section:
    grids = [Grid(beats.class_rows(found))]
    if lines := beats.overall_lines(score, found):
        grids += [Grid([["In all", ""], *lines.items()]), Grid(beats.confusion_rows(found))]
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
    return Section("Operating point", blocks) if blocks else None


def learning_curve(learning: Learning) -> Section:
    points = sorted((point for point in learning.curve if point.step), key=lambda point: point.step)
    validated = any(point.validation is not None for point in points)

    def draw(axes: Axes) -> None:
        steps = [point.step for point in points]
        style = ".-" if len(points) < 30 else "-"
        axes.plot(steps, [point.training for point in points], style, label="training")
        if validated:
            axes.plot(steps, [point.validation or 0 for point in points], style, label="validation")
        axes.axvline(learning.stopped_at, color=GREY, linestyle=":", label="stopped")
        axes.set(xlabel=learning.step, ylabel=learning.measure)
        if steps and steps[-1] > max(200, 20 * steps[0]):
            axes.set_xscale("log")
        if "accuracy" in learning.measure:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend()

    text = f"Trained by {learning.method}, to {learning.step} {learning.stopped_at:,}."
    if validated:
        text += " Validation parts of the training data, shown here, decided where to stop."
    return Section("Learning", [text, plot("The learning curve", draw)])


def rules(design: Design) -> Section | None:
    lines = design.explain()
    return Section("What the circuit computes", [Items(lines)]) if lines else None


def verification(check: Verification) -> Section:
    kinds = [[kind, f"{count:,}"] for kind, count in check.vectors_by_kind.items()]
    headline, *details = map(str.strip, proof_lines(check))
    tests = Grid([["Test", "Vectors"], *kinds])
    return Section("Verification", [wording.verdict(check), tests, headline, Items(details)])


def energy_breakdown(energy: Energy) -> Section:
    parts = wording.energy_parts(energy)

    def draw(axes: Axes) -> None:
        bars = axes.barh(list(parts), list(parts.values()))
        axes.bar_label(bars, [wording.joules(part) for part in parts.values()], padding=4)
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.set_xlabel("the classifier's energy for a decision (pJ)")

    split = wording.split_lines(energy)
    figures = [["energy of a decision", wording.joules(energy.energy_pj)]]
    figures += map(list, wording.circuit_lines(energy).items())
    return Section(
        "Energy and size",
        [
            wording.energy_conditions(energy),
            *[Grid([["In all", wording.totals(energy)], *split.items()])] * bool(split),
            plot("Where the energy goes", draw, height=2),
            Grid([["The classifier alone" if split else "", ""], *figures]),
        ],
    )
