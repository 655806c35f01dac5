"""eacb: accuracy against the share of stuck nets, and what each array costs."""

from functools import partial
from statistics import mean

import numpy as np
from matplotlib.axes import Axes

from evolith.report.page import Grid, Section
from evolith.report.plot import GREY, plot
from evolith.report.studies.cells import points
from evolith.studies.eacb import LOW_MEMORY
from evolith.studies.folder import Row, means
from evolith.studies.runner import Study

Chips = dict[str, dict[float, list[float]]]  # figures, by trainer and rate
_TRIVIAL = "always one class"
_TOLERATED_LOSS = 0.02
_PUBLISHED = {
    1: ("> 3", "> 3", "64", "1,169", "74,815", "82.0", "7.2"),
    4: ("> 3", "> 3", "22", "1,250", "27,493", "86.5", "10.4"),
    7: ("> 3", "> 3", "19", "1,575", "28,997", "89.4", "13.6"),
}
_NOTE = (
    "The paper's data is CHB-MIT, so this repeats its method and not its result. Our copy of its "
    "text lacks the plots of Fig. 5. Each pair of figures is the mean and the worst chip."
)


def sections(study: Study) -> list[Section]:
    return [_section(study, data, nodes) for data in study.data for nodes in study.size.nodes]


def _section(study: Study, data: str, nodes: int) -> Section:
    rows = list(study.results.where(data=data, nodes=nodes))
    if not all("figure" in row for row in rows):
        rows = list(map(_by_balanced_accuracy, rows))
    measure, trivial = rows[0]["measure"], rows[0]["trivial"]
    chips: Chips = {}
    for row in rows:
        chips.setdefault(row["trainer"], {}).setdefault(row["rate"], []).append(row["figure"])
    rates = sorted(chips["paper"])
    accuracies = [
        [f"{measure.capitalize()}, %: mean / worst", *(f"{100 * rate:g} % stuck" for rate in rates)]
    ]
    for trainer, by_rate in chips.items():
        cells = (f"{points(mean(by_rate[r]), 1)} / {points(min(by_rate[r]), 1)}" for r in rates)
        accuracies.append([trainer, *cells])
    if trivial is not None:
        accuracies.append([_TRIVIAL, *[points(trivial, 1)] * len(rates)])

    columns = "fault_free_figure", "nand_per_tree", "nand_total", "may_be_faulty"
    found = means(rows, ["trainer", "rate"], *columns, "rounds", "trainer_bytes")
    sound, per_tree, total, exposed, rounds, _ = found["paper", rates[0]].values()

    def tolerated(trainer: str) -> str:
        kept = [mean(chips[trainer][rate]) >= sound - _TOLERATED_LOSS for rate in rates]
        count = [*kept, False].index(False)
        return f"{100 * rates[count - 1]:g}" if count else "none"

    ours = {
        "Highest rate within 2 points of fault-free, %": tolerated("paper"),
        "The same with low memory, %": tolerated(LOW_MEMORY),
        "Rounds to converge, at the lowest rate": f"{rounds:.0f}",
        "NAND equivalents a tree": f"{per_tree:,.0f}",
        "NAND equivalents in all": f"{total:,.0f}",
        "Hardware that may be faulty, %": points(exposed, 1),
        "Trainer memory, kB": f"{found[LOW_MEMORY, rates[0]]['trainer_bytes'] / 1000:.1f}",
    }
    published = _PUBLISHED.get(nodes, "–" * len(ours))
    costs = [("Fig. 6", "The paper", "Ours"), *zip(ours, published, ours.values(), strict=True)]
    if flip_flops := rows[0].get("flip_flops"):
        costs.append(("Flip-flops, besides the NAND equivalents", "–", f"{flip_flops:,}"))
    curves = plot(
        f"{data} {nodes} nodes",
        partial(_draw, chips, rates, measure, trivial),
        "How the score falls as more nets are stuck. A flatter curve is a sturdier circuit.",
    )
    title = f"{data}, {nodes}-node trees; fault-free {points(sound, 1)} %"
    note = _NOTE + (f" Scored on {rows[0]['basis']}." if "basis" in rows[0] else "")
    return Section(title, [note, Grid(accuracies), curves, Grid(costs)])


def _by_balanced_accuracy(row: Row) -> Row:
    """For a folder whose runs did not record the measure of their fit."""
    return row | {
        "measure": "balanced accuracy",
        "figure": row["balanced_accuracy"],
        "fault_free_figure": row["fault_free_balanced_accuracy"],
        "trivial": None,
    }


def _draw(
    chips: Chips, rates: list[float], measure: str, trivial: float | None, axes: Axes
) -> None:
    for trainer, by_rate in chips.items():
        values, stuck = 100 * np.array([by_rate[rate] for rate in rates]), 100 * np.array(rates)
        axes.plot(stuck, values.mean(axis=1), "o-", label=trainer)
        axes.fill_between(stuck, values.min(axis=1), values.max(axis=1), alpha=0.15)
    if trivial is not None:
        axes.axhline(100 * trivial, color=GREY, linestyle="--", linewidth=1, label=_TRIVIAL)
    axes.set(xlabel="stuck nets, %", ylabel=f"{measure}, %")
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
