"""A sweep: the held-out figures of each combination of options, over its folds."""

from collections import defaultdict
from functools import partial
from statistics import fmean, stdev

from matplotlib.axes import Axes

from evolith.report.page import Grid, Section
from evolith.report.plot import GREY, plot
from evolith.report.studies.cells import points
from evolith.search.folds import SUMMARISED
from evolith.studies.folder import Row
from evolith.studies.runner import Study

Combinations = dict[tuple[str, ...], list[Row]]


def sections(study: Study) -> list[Section]:
    axes, found = list(study.size.sweep), defaultdict(list)
    for row in study.results:
        # A folder's rows need not name a measure; then the one that suits any data leads.
        led = {"measure": "balanced accuracy", "figure": row.get("balanced_accuracy")} | row
        found[tuple(str(row[name]) for name in axes)].append(led)
    table = [dict(zip(axes, values, strict=True)) | _cells(rows) for values, rows in found.items()]
    shown = [name for name in table[0] if any(row[name] != "–" for row in table)]
    first: list[Row] = next(iter(found.values()))
    held_out = "; ".join(str(row["groups"]) for row in first if row.get("groups"))
    notes = [
        f"Held out in turn: {held_out}." if held_out else "Every row has the same held-out parts.",
        "If you pick the best row by these figures, they flatter it: score the options that you "
        "choose on other data.",
    ]
    if any("fold" not in row for row in study.results):
        notes.append(
            "This folder has runs on random held-out parts, which may be the same subjects every "
            "time. Run the sweep in a new folder to cross-validate."
        )
    plots = [
        plot(
            measure[0].upper() + measure[1:],
            partial(_draw, axes, found, measure),
            "How the score changes with the options that were swept.",
        )
        for measure in dict.fromkeys(filter(None, map(_measure, found.values())))
    ]
    grid = Grid([shown, *([row[name] for name in shown] for row in table)])
    return [Section(f"Means over {len(first)} held-out parts", [grid, *notes, *plots])]


def _values(rows: list[Row], name: str) -> list[float]:
    return [row[name] for row in rows if row.get(name) is not None]


def _mean(rows: list[Row], name: str) -> float | None:
    return fmean(values) if (values := _values(rows, name)) else None


def _spread(rows: list[Row]) -> float | None:
    return stdev(values) if len(values := _values(rows, "figure")) > 1 else None


def _measure(rows: list[Row]) -> str | None:
    return next((row["measure"] for row in rows if "failure" not in row), None)


def _cells(rows: list[Row]) -> dict[str, str]:
    cells = {
        "measure": _measure(rows) or "–",
        "mean, %": points(_mean(rows, "figure"), 1),
        "standard deviation": points(_spread(rows), 1),
        "always one class, %": points(_mean(rows, "trivial"), 1),
    }
    for name in SUMMARISED[2:]:
        heading = "AUC" if name == "auc" else name.replace("_", " ")
        cells[f"{heading}, %"] = points(_mean(rows, name), 1)
    for name in ("gates", "flip_flops"):
        count = _mean(rows, name)
        cells[name.replace("_", "-")] = "–" if count is None else f"{count:,.0f}"
    return cells | {"failed, %": points(fmean("failure" in row for row in rows) or None, 0)}


def _draw(axes: list[str], found: Combinations, measure: str, chart: Axes) -> None:
    own = {values: rows for values, rows in found.items() if _measure(rows) == measure}
    lines: dict[str, list[tuple[str, float, float]]] = defaultdict(list)
    for (first, *others), rows in own.items():
        label = ", ".join(f"{n} = {value}" for n, value in zip(axes[1:], others, strict=True))
        if (mean := _mean(rows, "figure")) is not None:
            lines[label or "mean"].append((first, 100 * mean, 100 * (_spread(rows) or 0)))
    for label, line in lines.items():
        names, means, spreads = zip(*line, strict=True)
        chart.errorbar(names, means, spreads, fmt="o-", capsize=3, elinewidth=0.8, label=label)
    if (trivial := _mean(next(iter(own.values())), "trivial")) is not None:
        chart.axhline(100 * trivial, color=GREY, linewidth=1, label="always one class")
    chart.set(xlabel=axes[0], ylabel=f"{measure}, % ± a standard deviation")
    chart.legend()
