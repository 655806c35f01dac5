"""A fault campaign in words, tables, plots and files."""

import glob
import json
from collections.abc import Sequence
from dataclasses import astuple, fields
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evolith.campaigns.critical import Ranking, StateHarm, StateRanking
from evolith.campaigns.options import TRAINERS
from evolith.campaigns.results import Campaign, RateResult
from evolith.errors import InputError
from evolith.flows.under_test import FaultConditions
from evolith.report.page import Grid, Section, render
from evolith.report.plot import BLUE, GREEN, GREY, ORANGE, drawn, plot
from evolith.report.wording import percent
from evolith.tools.files import AnyPath, replacing
from evolith.tools.result_folder import ResultFolder
from evolith.tools.spreadsheet import csv_text

_COLOURS = {"unaware": GREY, "paper": ORANGE, "adaptive": BLUE, "TMR": GREEN}
_MEASURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "information_bits": "mutual information (bits)",
}
_TRIVIAL = "always one class"
_CAMPAIGN_MARKS = {
    "report.html": b"hen gates break</",
    "results.json": b'"exposed_nets"',
    "accuracy.svg": b"stuck nets .bars: ",
    "rate-*/instance-*.faults.csv": b"^net,level",
    **{f"rate-*/instance-*.{trainer}.json": b'"evolith-design"' for trainer in TRAINERS},
}
_RANKING_MARKS = {"ranking.csv": b"^net,fault,changed", "conditions.txt": b"nets are exposed"}
PLOT_KINDS = ("svg", "png", "pdf")


def conditions_text(c: FaultConditions) -> str:
    protected = f" ({', '.join(c.protected)})" if c.protected else ""
    registers = "exposed" if c.registers_exposed else "protected"
    return (
        f"The {c.form} form, in {c.gates:,} gates ({c.library}) and {c.flip_flops:,} flip-flops "
        f"by Yosys {c.yosys}. Of the gates, {percent(c.protected_share)} are protected{protected}. "
        f"{c.exposed_nets:,} nets are exposed. Configuration registers are "
        f"{'absent' if c.form == 'fixed' else registers}."
    )


def measures(campaign: Campaign) -> dict[str, str]:
    """Fields of `Outcome` and their names, first the one that the fit optimised."""
    others = {field: name for field, name in _MEASURES.items() if name != campaign.measure}
    return {"figure": campaign.measure} | others


def _headline(basis: str, measure: str, sound: float, trivial: float) -> str:
    return (
        f"On {basis}. Without faults: {measure} {percent(sound)}, against {percent(trivial)} for "
        "always giving one class."
    )


def ranking_notes(ranking: Ranking) -> list[str]:
    lines = [
        _headline(ranking.basis, ranking.measure, ranking.fault_free_figure, ranking.trivial),
        conditions_text(ranking.conditions),
    ]
    if ranking.interrupted:
        lines.append("The ranking was interrupted, so faults that were not tried are missing.")
    if isinstance(ranking, StateRanking):
        lines.append(
            "A trial flips one flip-flop once in each run. The state has recovered when every "
            "flip-flop equals a sound chip's again; `never` means not by the run's last decision."
        )
    return lines


def notes(campaign: Campaign) -> list[str]:
    sound, trivial = campaign.fault_free, campaign.always_one_class
    others = ", ".join(
        f"{name} {percent(getattr(sound, field))} (one class: {percent(getattr(trivial, field))})"
        for field, name in measures(campaign).items()
        if field not in ("figure", "information_bits")
    )
    lines = [
        f"{_headline(campaign.basis, campaign.measure, sound.figure, trivial.figure)} Also "
        f"{others}, and {sound.information_bits:.2f} of the class's "
        f"{campaign.class_entropy_bits:.2f} bits.",
        conditions_text(campaign.conditions),
    ]
    if campaign.retrained_off_chip:
        lines.append(
            "The protected classifier is retrained on each chip's faulty features, and its integer "
            "model decides. To do the same, a chip needs a classifier that can be rewritten."
        )
    elif campaign.has_no_trainer:
        lines.append(
            "No model family can train this streaming classifier again, so chips run `unaware`. "
            "For one that retrains on faulty features, fit with --model, as in --model boost."
        )
    elif campaign.conditions.form == "fixed":
        lines.append("A fixed circuit cannot adapt.")
    elif len(campaign.rates[0].figures()) == 1:
        lines.append("Nothing was retrained.")
    if campaign.rates[0].kept():
        kept = ", ".join(f"{sum(r.kept())} at {_rate(r.rate)}" for r in campaign.rates)
        lines.append(
            "`adaptive` keeps a chip's configuration unless it shows a fault and a new one "
            f"validates better. Of {chips(campaign)}, it kept {kept}."
        )
    if "paper" in campaign.rates[0].figures():
        lines.append("`paper` always replaces the configuration, as published, even for the worse.")
    if tmr := campaign.redundancy:
        lines.append(
            f"TMR is the protected majority of three copies ({tmr.copy}), which do not retrain and "
            f"take {tmr.area_ratio:.2f} times the gates' area, with {tmr.flip_flops:,} flip-flops."
        )
    if campaign.low_memory:
        lines.append(f"The paper's trainer is the low-memory one{', in C' * campaign.c_trainer}.")
    if campaign.estimated_labels:
        lines.append("Retraining used the fault-free classifier's labels, not the true ones.")
    return lines


def chips(campaign: Campaign) -> str:
    count = len(campaign.rates[0].instances)
    return f"{count} chips" if count > 1 else "one chip"


def table(campaign: Campaign, measure: str = "figure") -> list[list[str]]:
    """The mean over the instances, then the worst and the best."""
    scale, digits = (1, 2) if measure == "information_bits" else (100, 1)

    def cell(values: Sequence[float]) -> str:
        mean, worst, best = (f"{scale * f(values):.{digits}f}" for f in (np.mean, np.min, np.max))
        return f"{mean} ({worst}–{best})"

    trivial = f"{scale * getattr(campaign.always_one_class, measure):.{digits}f}"
    return [
        ["stuck nets", *_curves(campaign.rates[0], measure), _TRIVIAL],
        *([_stuck(r), *map(cell, _curves(r, measure).values()), trivial] for r in campaign.rates),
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
        "flip-flops, a tree": f"{array.flip_flops_per_tree:,}",
        "NAND equivalents in all": f"{array.nand_total:,.0f}",
        "flip-flops in all": f"{campaign.conditions.flip_flops:,}",
        "hardware that may be faulty": percent(array.may_be_faulty),
        "trainer memory": f"{array.trainer_memory_bytes / 1000:.1f} kB",
    }


def section(campaign: Campaign, measure: str = "figure") -> Section:
    what = measures(campaign)[measure]
    return Section(
        f"{what.capitalize()} with stuck nets",
        [
            *(notes(campaign) if measure == "figure" else ()),
            plot(f"The {what} against the fault rate", partial(_draw, campaign, measure)),
            f"The mean {what} of {chips(campaign)}, with the worst and the best:",
            Grid(table(campaign, measure)),
        ],
    )


def plot_kind(path: AnyPath) -> str:
    if (kind := Path(path).suffix.lower()[1:]) not in PLOT_KINDS:
        raise InputError(f"{path}: a plot's name must end in .{', .'.join(PLOT_KINDS)}")
    return kind


def _image(campaign: Campaign, path: AnyPath) -> bytes:
    return drawn(partial(_draw, campaign, "figure"), kind=plot_kind(path))


def write_plot(campaign: Campaign, path: AnyPath) -> None:
    image = _image(campaign, path)
    with replacing(path) as scratch:
        scratch.write_bytes(image)


def check_folder(
    folder: AnyPath, *inputs: AnyPath | None, for_ranking: bool, plot: AnyPath | None = None
) -> None:
    result, globs = _folder(folder), list(_RANKING_MARKS if for_ranking else _CAMPAIGN_MARKS)
    if name := result.name_of(plot):
        globs.append(glob.escape(name))
    result.check(globs, *inputs)


def _folder(path: AnyPath) -> ResultFolder:
    return ResultFolder(Path(path), "faults", _CAMPAIGN_MARKS | _RANKING_MARKS)


def write_campaign(
    campaign: Campaign,
    folder: AnyPath,
    title: str = "Fault campaign",
    *,
    plot: AnyPath | None = None,
) -> None:
    """A page, the plot, the figures, and each chip's faults and adapted designs.

    `plot` names one more file for the plot. Inside `folder`, it is a part of the result.
    """
    sections = [section(campaign, measure) for measure in measures(campaign)]
    if lines := array_lines(campaign):
        sections.append(Section("The array", [Grid([["", ""], *map(list, lines.items())])]))
    files: dict[str, str | bytes] = {
        "report.html": render(title, "When gates break", [], sections),
        "results.json": json.dumps(campaign.as_dict(), indent=1) + "\n",
        "accuracy.svg": _image(campaign, "accuracy.svg"),
    }
    for result in campaign.rates:
        for number, chip in enumerate(result.instances):
            stem = f"rate-{result.rate:g}/instance-{number}"
            files[f"{stem}.faults.csv"] = csv_text([("net", "level"), *chip.faults.items()])
            for trainer, outcome in chip.outcomes.items():
                if outcome.design:
                    files[f"{stem}.{trainer}.json"] = outcome.design.to_json()
    target = _folder(folder)
    inside = target.name_of(plot)
    if plot and inside:
        files[inside] = _image(campaign, plot)
    target.write(files)
    if plot and not inside:
        write_plot(campaign, plot)


def ranking_table(ranking: Ranking, top: int) -> list[list[str]]:
    if isinstance(ranking, StateRanking):
        return _recovery_table(ranking, top)
    return [
        ["net", "fault", ranking.measure, "decisions changed"],
        *([h.net, h.fault, percent(h.figure), percent(h.changed)] for h in ranking.ranked[:top]),
    ]


def _recovery_table(ranking: StateRanking, top: int) -> list[list[str]]:
    def span(samples: int | None) -> str:
        if samples is None:
            return "never"
        return f"{samples / ranking.rate_hz:.3g} s" if ranking.rate_hz else f"{samples:,} samples"

    heads = "decisions an upset changes (most)", "recovery: median (longest)", "never recovers"
    return [
        ["flip-flop", ranking.measure, *heads],
        *(
            [
                harm.net,
                percent(harm.figure),
                f"{harm.decisions_changed:.2f} ({harm.most_decisions_changed:,})",
                f"{span(harm.recovery_samples)} ({span(harm.longest_recovery_samples)})",
                f"{harm.unrecovered} of {harm.upsets}",
            ]
            for harm in cast(list[StateHarm], ranking.ranked[:top])
        ),
    ]


def write_ranking(ranking: Ranking, folder: AnyPath) -> None:
    rows = [
        (*(field.name for field in fields(ranking.ranked[0])), "measure", "trivial"),
        *((*astuple(harm), ranking.measure, ranking.trivial) for harm in ranking.ranked),
    ]
    notes = " ".join(ranking_notes(ranking)) + "\n"
    _folder(folder).write({"ranking.csv": csv_text(rows), "conditions.txt": notes})


def _curves(result: RateResult, measure: str) -> dict[str, list[float]]:
    tripled = result.redundant(measure)
    return result.figures(measure) | ({"TMR": tripled} if tripled else {})


def _rate(rate: float) -> str:
    return f"{100 * rate:.3g} %"


def _stuck(result: RateResult) -> str:
    count = np.mean([len(chip.faults) for chip in result.instances])
    return f"{_rate(result.rate)} ({round(count, 1 if count < 10 else 0):,g})"


def rate_axis(axes: Axes, rates: Sequence[float]) -> None:
    """Logarithmic from the lowest rate up, if the rates span so much that they would crowd."""
    lowest = min((rate for rate in rates if rate), default=1)
    if max(rates) > 20 * lowest:
        axes.set_xscale("symlog", linthresh=lowest, linscale=0.4)
        powers = 10.0 ** np.arange(np.ceil(np.log10(lowest)), np.log10(max(rates)) + 1e-9)
        axes.set_xticks([0, *powers] if min(rates) == 0 else powers)
    axes.xaxis.set_major_formatter(lambda rate, _: _rate(rate))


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
    trivial = getattr(campaign.always_one_class, measure)
    axes.axhline(trivial, color=GREY, linestyle="--", linewidth=1, label=_TRIVIAL)
    axes.set_xlabel("stuck nets (bars: the worst to the best chip)")
    axes.set_ylabel(measures(campaign)[measure])
    axes.set_title(
        f"{conditions.form} form; {conditions.library}; "
        f"{percent(conditions.protected_share)} protected"
        + ("; registers exposed" if conditions.registers_exposed else ""),
        fontsize="small",
    )
    rate_axis(axes, rates)
    if measure != "information_bits":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
