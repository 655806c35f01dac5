"""A ranking of a design's single faults in words, a table, a plot and files."""

from dataclasses import astuple, fields
from functools import partial
from pathlib import Path
from typing import cast

from matplotlib.axes import Axes

from evolith.campaigns.critical import Ranking, StateHarm, StateRanking
from evolith.hw.gate_verilog import GateVerilog
from evolith.hw.verilog import DEFAULT_NAME
from evolith.model.design import Design
from evolith.report.circuit_fault_wording import FIRST_TO_PROTECT, ON_THE_PAGE, WORST_LISTED
from evolith.report.fault_plots import draw_bounds
from evolith.report.faults import (
    GATES_FILE,
    SUBTITLE,
    conditions_text,
    result_folder,
    without_faults,
)
from evolith.report.page import Block, Grid, Section, render
from evolith.report.plot import in_per_cent, plot
from evolith.report.purpose import about
from evolith.report.wording import percent
from evolith.tools.files import AnyPath
from evolith.tools.spreadsheet import csv_text


def ranking_notes(ranking: Ranking) -> list[str]:
    lines = [
        without_faults(ranking.basis, ranking.measure, ranking.fault_free_figure, ranking.trivial),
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


def ranking_table(ranking: Ranking, top: int) -> list[list[str]]:
    if isinstance(ranking, StateRanking):
        return _recovery_table(ranking, top)
    return [
        ["net", "fault", ranking.measure, "decisions changed", "feeds"],
        *(
            [h.net, h.fault, percent(h.figure), percent(h.changed), h.feeds or ""]
            for h in ranking.ranked[:top]
        ),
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


def ranking_summary(ranking: Ranking) -> str:
    tried = f"{len(ranking.ranked):,} single {ranking.kind}"
    return f"Of {tried}, {ranking.harmless:,} change no decision."


def _ranking_page(ranking: Ranking, title: str, design: Design) -> str:
    scored, circuit, *others = ranking_notes(ranking)
    lowest = min(harm.figure for harm in ranking.ranked)
    headlines = [
        (percent(ranking.fault_free_figure), f"{ranking.measure} without faults"),
        (percent(lowest), "with the worst single fault"),
        (percent(ranking.harmless / len(ranking.ranked)), "of the faults change no decision"),
    ]
    done = "Each flip-flop in turn had an upset."
    if ranking.kind == "stuck nets":
        done = "Each exposed net in turn was made a stuck net, once at 0 and once at 1."
    summary = about(design) | {
        "What was done": " ".join([done, *others, ranking_summary(ranking)]),
        "On what data": scored,
        "What can break": circuit,
    }
    blocks: list[Block] = [
        plot("The score under each fault", partial(_draw_ranking, ranking), FIRST_TO_PROTECT),
        Grid(ranking_table(ranking, ON_THE_PAGE), WORST_LISTED),
    ]
    return render(title, SUBTITLE, headlines, [Section("The critical faults", blocks)], summary)


def _draw_ranking(ranking: Ranking, axes: Axes) -> None:
    figures = sorted(harm.figure for harm in ranking.ranked)
    axes.plot(figures[:1] + figures, drawstyle="steps-pre", label="with one fault")
    axes.set(xlabel=f"number of single {ranking.kind}, from the worst on", ylabel=ranking.measure)
    axes.locator_params("x", integer=True)
    in_per_cent(axes.yaxis)
    draw_bounds(ranking.fault_free_figure, ranking.trivial, axes)


def write_ranking(ranking: Ranking, folder: AnyPath, title: str, design: Design) -> None:
    rows = [
        (*(field.name for field in fields(ranking.ranked[0])), "measure", "trivial"),
        *((*astuple(harm), ranking.measure, ranking.trivial) for harm in ranking.ranked),
    ]
    notes = " ".join(ranking_notes(ranking)) + "\n"
    files = {"ranking.csv": csv_text(rows), "conditions.txt": notes}
    files["report.html"] = _ranking_page(ranking, title, design)
    result_folder(folder).write(
        files | {GATES_FILE: GateVerilog(ranking.netlist, DEFAULT_NAME).text()}
    )


def where_nets_are(folder: Path | None) -> str:
    if folder:
        return f"Every net is in {folder / GATES_FILE} by that name, and in ranking.csv beside it."
    return f"With -o DIR, every net is in DIR/{GATES_FILE} by that name, and in DIR/ranking.csv."
