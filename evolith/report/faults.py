"""A fault campaign in words, tables, plots and files."""

import json
from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evolith.errors import InputError
from evolith.flows.faults.critical import Ranking
from evolith.flows.faults.results import Campaign, RateResult
from evolith.flows.faults.subject import Conditions
from evolith.report.page import Grid, Section, render
from evolith.report.plot import BLUE, GREEN, GREY, ORANGE, drawn, plot
from evolith.report.wording import percent
from evolith.tools.files import AnyPath, replacing, write_files
from evolith.tools.spreadsheet import csv_text

_COLOURS = {"unaware": GREY, "paper": ORANGE, "adaptive": BLUE, "TMR": GREEN}
_MEASURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "information_bits": "mutual information (bits)",
}
PLOT_KINDS = ("svg", "png", "pdf")


def conditions_text(c: Conditions) -> str:
    protected = f" ({', '.join(c.protected)})" if c.protected else ""
    registers = "exposed" if c.registers_exposed else "protected"
    return (
        f"The {c.form} form, in {c.gates:,} gates ({c.library}) by Yosys {c.yosys}, of which "
        f"{percent(c.protected_share)} are protected{protected}. {c.exposed_nets:,} nets are "
        f"exposed. Configuration registers are {'absent' if c.form == 'fixed' else registers}."
    )


def notes(campaign: Campaign) -> list[str]:
    sound = campaign.fault_free
    lines = [
        f"On {campaign.basis}. Without faults: accuracy {percent(sound.accuracy)}, balanced "
        f"{percent(sound.balanced_accuracy)}, and {sound.information_bits:.2f} of the class's "
        f"{campaign.class_entropy_bits:.2f} bits.",
        conditions_text(campaign.conditions),
    ]
    if campaign.retrained_off_chip:
        lines.append(
            "The protected classifier is retrained on each chip's faulty features, and its integer "
            "model decides. To do the same, a chip needs a classifier that can be rewritten."
        )
    elif campaign.conditions.form == "fixed":
        lines.append("A fixed circuit cannot adapt.")
    elif len(campaign.rates[0].figures()) == 1:
        lines.append("Nothing was retrained.")
    if tmr := campaign.redundancy:
        lines.append(
            f"TMR is the protected majority of three copies ({tmr.copy}), which do not retrain and "
            f"take {tmr.area_ratio:.2f} times the area."
        )
    if campaign.low_memory:
        lines.append(f"The paper's trainer is the low-memory one{', in C' * campaign.c_trainer}.")
    if campaign.estimated_labels:
        lines.append("Retraining used the fault-free classifier's labels, not the true ones.")
    return lines


def chips(campaign: Campaign) -> str:
    count = len(campaign.rates[0].instances)
    return f"{count} chips" if count > 1 else "one chip"


def table(campaign: Campaign, measure: str = "accuracy") -> list[list[str]]:
    """The mean over the instances, then the worst and the best."""
    scale, digits = (1, 2) if measure == "information_bits" else (100, 1)

    def cell(values: Sequence[float]) -> str:
        mean, worst, best = (f"{scale * f(values):.{digits}f}" for f in (np.mean, np.min, np.max))
        return f"{mean} ({worst}–{best})"

    return [
        ["stuck nets", *_curves(campaign.rates[0], measure)],
        *([_rate(r.rate), *map(cell, _curves(r, measure).values())] for r in campaign.rates),
    ]


def array_lines(campaign: Campaign) -> dict[str, str]:
    if not (array := campaign.array):
        return {}
    return {
        "rounds to converge": ", ".join(
            f"{rounds:g} at {_rate(result.rate)}"
            for rounds, result in zip(array.rounds_to_converge, campaign.rates, strict=True)
        ),
        "NAND equivalents, a tree": f"{array.nand_per_tree:,.0f}",
        "NAND equivalents in all": f"{array.nand_total:,.0f}",
        "hardware that may be faulty": percent(array.may_be_faulty),
        "trainer memory": f"{array.trainer_memory_bytes / 1000:.1f} kB",
    }


def section(
    campaign: Campaign, title: str = "With stuck nets", measure: str = "accuracy"
) -> Section:
    what = _MEASURES[measure]
    return Section(
        title,
        [
            *(notes(campaign) if measure == "accuracy" else ()),
            plot(f"The {what} against the fault rate", partial(_draw, campaign, measure)),
            f"The mean {what} of {chips(campaign)}, with the worst and the best:",
            Grid(table(campaign, measure)),
        ],
    )


def plot_kind(path: AnyPath) -> str:
    if (kind := Path(path).suffix.lower()[1:]) not in PLOT_KINDS:
        raise InputError(f"{path}: a plot's name must end in .{', .'.join(PLOT_KINDS)}")
    return kind


def write_plot(campaign: Campaign, path: AnyPath) -> None:
    image = drawn(partial(_draw, campaign, "accuracy"), kind=plot_kind(path))
    with replacing(path) as scratch:
        scratch.write_bytes(image)


def write_campaign(campaign: Campaign, folder: AnyPath, title: str = "Fault campaign") -> None:
    """A page, the plot, the figures, and each chip's faults and adapted designs."""
    sections = [
        section(campaign),
        section(campaign, "Balanced accuracy", "balanced_accuracy"),
        section(campaign, "Information left in the output", "information_bits"),
    ]
    if lines := array_lines(campaign):
        sections.append(Section("The array", [Grid([["", ""], *map(list, lines.items())])]))
    texts = {
        "report.html": render(title, "Accuracy when gates break", [], sections),
        "results.json": json.dumps(campaign.as_dict(), indent=1) + "\n",
    }
    for result in campaign.rates:
        for number, chip in enumerate(result.instances):
            stem = f"rate-{result.rate:g}/instance-{number}"
            texts[f"{stem}.faults.csv"] = csv_text([("net", "level"), *chip.faults.items()])
            for trainer, outcome in chip.outcomes.items():
                if outcome.design:
                    texts[f"{stem}.{trainer}.json"] = outcome.design.to_json()
    for name, text in texts.items():
        write_files({Path(folder, name): text})
    write_plot(campaign, Path(folder, "accuracy.svg"))


def ranking_table(ranking: Ranking, top: int) -> list[list[str]]:
    return [
        ["net", "fault", "decisions changed", "accuracy"],
        *([h.net, h.fault, percent(h.changed), percent(h.accuracy)] for h in ranking.ranked[:top]),
    ]


def write_ranking(ranking: Ranking, folder: AnyPath) -> None:
    rows = [("net", "fault", "changed", "accuracy"), *map(astuple, ranking.ranked)]
    write_files(
        {
            Path(folder, "ranking.csv"): csv_text(rows),
            Path(
                folder, "conditions.txt"
            ): f"On {ranking.basis}. {conditions_text(ranking.conditions)}\n",
        }
    )


def _curves(result: RateResult, measure: str) -> dict[str, list[float]]:
    tripled = result.redundant(measure)
    return result.figures(measure) | ({"TMR": tripled} if tripled else {})


def _rate(rate: float) -> str:
    return f"{100 * rate:.3g} %"


def _draw(campaign: Campaign, measure: str, axes: Axes) -> None:
    results = sorted(campaign.rates, key=lambda result: result.rate)
    rates, conditions = [result.rate for result in results], campaign.conditions
    for name in _curves(results[0], measure):
        values = np.array([_curves(result, measure)[name] for result in results])
        label, colour = name, _COLOURS[name]
        if name == "TMR" and campaign.redundancy:
            label += f", {campaign.redundancy.area_ratio:.2g} × the area"
        mean = values.mean(axis=1)
        spread = np.abs([values.min(axis=1), values.max(axis=1)] - mean)
        axes.errorbar(
            rates,
            mean,
            spread,
            fmt="o-",
            color=colour,
            label=label,
            ms=4,
            capsize=4,
            elinewidth=0.7,
        )
    axes.axhline(
        getattr(campaign.fault_free, measure), color=GREY, linestyle=":", label="fault-free"
    )
    axes.set(xlabel="stuck nets (bars: the worst to the best chip)", ylabel=_MEASURES[measure])
    axes.set_title(
        f"{conditions.form} form; {conditions.library}; "
        f"{percent(conditions.protected_share)} protected"
        + ("; registers exposed" if conditions.registers_exposed else ""),
        fontsize="small",
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if measure != "information_bits":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
