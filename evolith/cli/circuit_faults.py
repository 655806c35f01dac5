"""`evolith faults FILE.v`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

from evolith.cli.common import print_json, print_table, ranked_so_far
from evolith.cli.front import print_terms

if TYPE_CHECKING:
    from evolith.campaigns.circuit_results import CircuitCampaign, CircuitRanking
    from evolith.synth.user_circuit import Verilog

_SHOWN = 20  # of a ranking


def run_on_verilog(
    verilog: "Verilog",
    mode: str | None,
    options: Mapping[str, Any],
    chips: Mapping[str, Any],
    output: Path | None,
    plot: Path | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """`mode` is an option such as `--single`. Without one, `chips` says which to make."""
    from evolith.campaigns.circuit_faults import OwnCircuit
    from evolith.tools import parallel
    from evolith.tools.files import listed

    _check_outputs(
        output, plot, *listed(verilog.files), *listed(options["liberty"]), options["stimulus"]
    )
    circuit = OwnCircuit(verilog, **options)
    if mode == "--list-nets":
        return print_json({"nets": circuit.nets()}) if as_json else print(*circuit.nets(), sep="\n")
    if not mode:
        with parallel.cluster(cluster):
            campaign = circuit.faults(**chips)
        return _deliver(campaign, output, plot, as_json)
    with parallel.cluster(cluster):
        rank = circuit.single_faults if mode == "--single" else circuit.upsets
        ranking, folder = ranked_so_far(rank, output)
    _deliver(ranking, folder, None if ranking.interrupted else plot, as_json)
    raise Exit(130 if ranking.interrupted else 0)


def _check_outputs(output: Path | None, plot: Path | None, *inputs: Path | None) -> None:
    if not (output or plot):
        return
    from evolith.report.circuit_faults import check_folder
    from evolith.report.plot import plot_kind
    from evolith.tools.files import check_output

    if plot:
        plot_kind(plot)
        check_output(plot, *inputs)
    if output:
        check_folder(output, *inputs, plot=plot)


def _deliver(
    result: "CircuitCampaign | CircuitRanking",
    output: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    from evolith.campaigns.circuit_results import CircuitRanking
    from evolith.report import circuit_fault_wording as wording

    if output or plot:
        from evolith.report.circuit_faults import write_circuit_faults, write_plot

        if output:
            write_circuit_faults(result, output, plot=plot)
        elif plot:
            write_plot(result, plot)
    if as_json:
        print_json(result.as_dict())
        return
    print(*wording.notes(result), sep="\n")
    if isinstance(result, CircuitRanking):
        print(f"{wording.ranking_summary(result)} The worst:")
        print_table(wording.ranking_table(result.ranked[:_SHOWN], wording.shown_ports(result)[:1]))
        print_terms(wording.notes(result), wording.ranking_summary(result), "feeds")
    else:
        for caption, rows in wording.campaign_tables(result).items():
            print(f"{caption}:")
            print_table(rows)
        print_terms(wording.notes(result), wording.campaign_tables(result))
    if output:
        print(f"Wrote {output / 'report.html'}. Every net is in gates.v beside it, by its name.")
    else:
        print("Pass -o DIR for a report, and a gate netlist that has every net by its name.")
