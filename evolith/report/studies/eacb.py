"""eacb: accuracy against the share of stuck nets, and what each array costs."""

from functools import partial
from statistics import mean

import numpy as np
from matplotlib.axes import Axes

from evolith.flows.studies.eacb import LOW_MEMORY
from evolith.flows.studies.folder import means
from evolith.flows.studies.runner import Study
from evolith.report.page import Grid, Section
from evolith.report.plot import plot
from evolith.report.studies.output import points

Chips = dict[str, dict[float, list[float]]]  # balanced accuracies, by trainer and rate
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
    chips: Chips = {}
    for row in study.results.where(data=data, nodes=nodes):
        own = chips.setdefault(row["trainer"], {}).setdefault(row["rate"], [])
        own.append(row["balanced_accuracy"])
    rates = sorted(chips["paper"])
    accuracies = [
        ["Balanced accuracy, %: mean / worst", *(f"{100 * rate:g} % stuck" for rate in rates)]
    ]
    for trainer, by_rate in chips.items():
        cells = (f"{points(mean(by_rate[r]), 1)} / {points(min(by_rate[r]), 1)}" for r in rates)
        accuracies.append([trainer, *cells])

    columns = "fault_free_balanced_accuracy", "nand_per_tree", "nand_total", "may_be_faulty"
    rows = study.results.where(data=data, nodes=nodes)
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
    curves = plot(f"{data} {nodes} nodes", partial(_draw, chips, rates))
    title = f"{data}, {nodes}-node trees; fault-free {points(sound, 1)} %"
    return Section(title, [_NOTE, Grid(accuracies), curves, Grid(costs)])


def _draw(chips: Chips, rates: list[float], axes: Axes) -> None:
    for trainer, by_rate in chips.items():
        values, stuck = 100 * np.array([by_rate[rate] for rate in rates]), 100 * np.array(rates)
        axes.plot(stuck, values.mean(axis=1), "o-", label=trainer)
        axes.fill_between(stuck, values.min(axis=1), values.max(axis=1), alpha=0.15)
    axes.set(xlabel="stuck nets, %", ylabel="balanced accuracy, %")
    axes.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
