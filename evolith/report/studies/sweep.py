"""A sweep: the mean held-out figures of each combination of options."""

from collections import defaultdict

from matplotlib.axes import Axes

from evolith.flows.studies.folder import means
from evolith.flows.studies.runner import Study
from evolith.flows.studies.sweep import MEASURES
from evolith.report.page import Grid, Section
from evolith.report.plot import plot
from evolith.report.studies.output import points


def sections(study: Study) -> list[Section]:
    axes, columns = list(study.size.sweep), (*MEASURES, "gates", "failed")
    rows = (
        row | {name: str(row[name]) for name in axes} | {"failed": "failure" in row}
        for row in study.results
    )
    found = means(rows, axes, *columns)
    headings = ("AUC" if name == "auc" else name.replace("_", " ") for name in MEASURES)
    table = [[*axes, *(f"{name}, %" for name in headings), "gates", "failed, %"]]
    for values, mean in found.items():
        gates = "–" if mean["gates"] is None else f"{mean['gates']:,.0f}"
        figures = (points(mean[name], 1) for name in MEASURES)
        table.append([*values, *figures, gates, points(mean["failed"] or None, 0)])
    filled = (column for column in zip(*table, strict=True) if set(column[1:]) != {"–"})

    def draw(chart: Axes) -> None:
        lines: dict[str, dict[str, float]] = defaultdict(dict)
        for (first, *others), mean in found.items():
            label = ", ".join(f"{n} = {value}" for n, value in zip(axes[1:], others, strict=True))
            if mean["balanced_accuracy"] is not None:
                lines[label][first] = 100 * mean["balanced_accuracy"]
        for label, line in lines.items():
            chart.plot(list(line), list(line.values()), "o-", label=label)
        chart.set(xlabel=axes[0], ylabel="balanced accuracy, %")
        if len(lines) > 1:
            chart.legend()

    note = (
        "Each repeat holds out another part. If you pick the best row by these figures, they "
        "flatter it: score the options that you choose on other data."
    )
    title = f"Held-out means; repeats: {study.size.repeats}"
    return [
        Section(
            title, [Grid(list(zip(*filled, strict=True))), note, plot("Balanced accuracy", draw)]
        )
    ]
