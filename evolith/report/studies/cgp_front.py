"""cgp-front: two Pareto fronts by their hypervolume, and three kinds of width by Mann-Whitney."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from scipy.stats import mannwhitneyu

from evolith.data.dataset import Floats
from evolith.report.page import Grid, Section
from evolith.report.plot import plot
from evolith.report.studies.cells import points
from evolith.report.wording import joules
from evolith.studies.cgp_front import BUDGETED, FIXED, FREE, FROM_8
from evolith.studies.runner import Study

_CHANCE = 0.5
_PUBLISHED = {
    BUDGETED: "dominates most of the space",
    FREE: "better only in the highest AUC",
    FROM_8: "no significant change, but better in two test groups",
}


def front(runs: Floats) -> Floats:
    """Of rows of energy and AUC, those that nothing cheaper equals, from the cheapest up."""
    ordered = runs[np.lexsort((-runs[:, 1], runs[:, 0]))]
    best = np.maximum.accumulate(ordered[:, 1])
    kept: Floats = ordered[np.concatenate([[True], np.diff(best) > 0])]
    return kept


def hypervolume(runs: Floats, least_pj: float, most_pj: float) -> float:
    """The share that the front dominates of the box of log energy, and AUC from 0.5 to 1."""
    energies, areas = front(runs).T
    widths = np.diff(np.log([*energies, most_pj])) / (np.log(most_pj / least_pj) or 1)
    return float(widths @ (areas - _CHANCE).clip(min=0) / (1 - _CHANCE))


def sections(study: Study) -> list[Section]:
    return [_section(study, data) for data in study.data]


def _section(study: Study, data: str) -> Section:
    def found(variant: str) -> Floats:
        rows = study.results.where(data=data, variant=variant)
        return np.array([(row["energy_pj"], row["test_auc"]) for row in rows])

    runs = {variant: found(variant) for variant in (BUDGETED, FREE)}
    energies = np.concatenate([own[:, 0] for own in runs.values()])
    fronts = [["Front", "Runs", "Hypervolume, %", "Cheapest", "Highest AUC", "The paper"]]
    for variant, own in runs.items():
        volume = points(hypervolume(own, energies.min(), energies.max()), 1)
        extremes = joules(own[:, 0].min()), f"{own[:, 1].max():.3f}"
        fronts.append([variant, str(len(own)), volume, *extremes, _PUBLISHED[variant]])

    rivals = found(FIXED), found(FROM_8)
    tests = "p against fixed", "against from 8"
    widths = [["Widths", "Runs", "Median AUC", "Median energy", *tests, "The paper"]]
    for name, own, claim in (
        (FIXED, rivals[0], "–"),
        (FROM_8, rivals[1], _PUBLISHED[FROM_8]),
        ("evolved from random", runs[FREE], "better again in most test groups"),
    ):
        p = (
            "–" if own is rival else f"{mannwhitneyu(own[:, 1], rival[:, 1]).pvalue:.2g}"
            for rival in rivals
        )
        energy, area = np.median(own, axis=0)
        widths.append([name, str(len(own)), f"{area:.3f}", joules(energy), *p, claim])
    note = (
        "The paper's clinical data is not public, so this repeats its method and not its result. "
        "Its text gives no hypervolume and no p-value. As in its Fig. 2, the fronts are drawn on "
        "the held-out subjects, which flatters both. Energy is the table's estimate for a "
        "decision. The Mann-Whitney test is two-sided, on the held-out AUC."
    )
    chart = plot(
        f"{data} fronts",
        partial(_draw, runs),
        "The designs that the searches found. Higher and further left is better.",
    )
    return Section(data, [note, Grid(fronts), chart, Grid(widths)])


def _draw(runs: dict[str, Floats], axes: Axes) -> None:
    for variant, own in runs.items():
        (line,) = axes.step(*front(own).T, "o-", where="post", label=variant)
        axes.scatter(own[:, 0], own[:, 1], s=10, color=line.get_color(), alpha=0.4)
    axes.set(xscale="log", xlabel="energy of a decision, pJ", ylabel="held-out AUC")
    axes.legend()
