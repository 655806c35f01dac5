"""The faults of a user's circuit in words and tables, the same on the terminal and on a page."""

from collections.abc import Callable, Sequence
from statistics import fmean

from evolith.campaigns.circuit_results import CircuitCampaign, CircuitRanking, NetHarm, UpsetHarm
from evolith.report.wording import percent

Rows = list[list[str]]
ON_THE_PAGE = 30  # rows of a ranking
FIRST_TO_PROTECT = (
    "The faults on the left do the most harm, so their nets are the first to protect."
)
WORST_LISTED = "The worst. All are in ranking.csv, and every net is in gates.v by its name."
_MOST_PORTS = 3  # that tables and plots show; JSON and CSV have all


def share(fraction: float) -> str:
    """A rare change must not read as none, nor a near miss as all."""
    return "> 99.9 %" if 0.9995 <= fraction < 1 else f"{amount(100 * fraction)} %"


def amount(value: float) -> str:
    if value >= 1e9:
        return f"{value:.2e}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def notes(result: CircuitCampaign | CircuitRanking) -> list[str]:
    c = result.conditions
    instances = f" ({', '.join(c.protected)})" if c.protected else ""
    protected = f" Of the gates, {percent(c.protected_share)} are protected{instances}."
    return [
        f"{c.top}, in {c.gates:,} gates ({c.library}) and {c.flip_flops:,} flip-flops "
        f"by Yosys {c.yosys}.{protected * bool(c.protected_share or c.protected)} "
        f"In all, {c.exposed_nets:,} nets are exposed, and {c.named_nets:,} have your names.",
        f"Stimulus: {result.basis}.",
    ]


def shown_ports(result: CircuitCampaign | CircuitRanking) -> list[str]:
    """The widest of those that are read as numbers."""
    first = result.ranked[:1] if isinstance(result, CircuitRanking) else result.rates[0].instances
    ports = list(first[0].errors) if first else []
    return sorted(ports, key=lambda port: -len(result.netlist.outputs[port]))[:_MOST_PORTS]


def chips(campaign: CircuitCampaign) -> str:
    count = len(campaign.rates[0].instances)
    return f"{count:,} chips" if count > 1 else "one chip"


def campaign_tables(campaign: CircuitCampaign) -> dict[str, Rows]:
    """By their captions."""

    def cell(values: Sequence[float], written: Callable[[float], str]) -> str:
        return written(fmean(values)) + f" ({written(max(values))})" * (len(values) > 1)

    starts = [
        [share(each.rate), amount(fmean(len(chip.faults) for chip in each.instances))]
        for each in campaign.rates
    ]
    several = len(campaign.rates[0].instances) > 1
    over = f"the mean (worst) of {chips(campaign)}" if several else "of one chip"
    heads = ["share of nets", "stuck nets"]
    tables = {
        f"Outputs that change, {over}": [
            [*heads, "vectors changed", "bits changed", "chips that show a fault"],
            *(
                [
                    *start,
                    cell([chip.changed for chip in each.instances], share),
                    cell([chip.bits_changed for chip in each.instances], share),
                    share(each.coverage),
                ]
                for start, each in zip(starts, campaign.rates, strict=True)
            ),
        ]
    }
    for port in shown_ports(campaign):
        tables[f"The error of {port} in its own counts, {over}"] = [
            [*heads, "mean absolute", "worst case", "mean relative"],
            *(
                [
                    *start,
                    cell(each.port_figures(port, "mean_absolute"), amount),
                    cell(each.port_figures(port, "worst"), amount),
                    cell(each.port_figures(port, "mean_relative"), share),
                ]
                for start, each in zip(starts, campaign.rates, strict=True)
            ),
        ]
    return tables


def ranking_summary(ranking: CircuitRanking) -> str:
    count, trials = len(ranking.ranked), len(ranking.upset_vectors or ())
    tried = f"{count:,} single stuck nets"
    if ranking.kind == "upsets":
        tried = f"{count:,} flip-flops, each upset in {trials} trials"
    return (
        f"Of {tried}{' so far' * ranking.interrupted}, {ranking.harmless:,} change no output: the "
        f"fault coverage is {share(ranking.coverage)}."
    )


def ranking_table(harms: Sequence[NetHarm], ports: Sequence[str]) -> Rows:
    rows = [_cells(harm) for harm in harms]
    for row, harm in zip(rows, harms, strict=True):
        for port in ports:
            mean, worst = amount(harm.errors[port].mean_absolute), amount(harm.errors[port].worst)
            row[f"error of {port}: mean (worst)"] = f"{mean} ({worst})"
        if any(each.feeds for each in harms):
            row["feeds"] = harm.feeds or ""
    return [list(rows[0] if rows else ()), *(list(row.values()) for row in rows)]


def _cells(harm: NetHarm) -> dict[str, str]:
    if not isinstance(harm, UpsetHarm):
        return {
            "net": harm.net,
            "fault": harm.fault,
            "vectors changed": share(harm.changed),
            "bits changed": share(harm.bits_changed),
        }
    median, longest = (
        "never" if clocks is None else f"{clocks:,}"
        for clocks in (harm.recovery_samples, harm.longest_recovery_samples)
    )
    changed = f"{amount(harm.decisions_changed)} ({harm.most_decisions_changed:,})"
    return {
        "flip-flop": harm.net,
        "vectors an upset changes (most)": changed,
        "clocks to recover: median (longest)": f"{median} ({longest})",
        "never recovers": f"{harm.unrecovered} of {harm.upsets}",
    }
