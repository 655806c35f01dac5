"""`evolith faults`."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Exit, Option

from evolith.cli.circuit_faults import run_on_verilog
from evolith.cli.common import (
    CircuitPaths,
    ClockPort,
    Cluster,
    Decimal,
    FormOption,
    Header,
    Json,
    Label,
    Liberty,
    Library,
    Parameters,
    Port,
    ResetPort,
    Seed,
    StimulusFile,
    Top,
    own_verilog,
    print_json,
    print_lines,
    print_table,
    ranked_so_far,
    refuse_given,
)
from evolith.cli.front import print_terms
from evolith.cli.hardening import Harden
from evolith.errors import InputError
from evolith.families.option import fraction_of

if TYPE_CHECKING:
    from evolith.campaigns.critical import Ranking
    from evolith.campaigns.results import Campaign

_SHOWN = 20  # of a ranking


def _names(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=f"{text} Repeatable, or with commas.")


def faults(
    paths: CircuitPaths,
    test: Annotated[
        Path | None, Option(metavar="DATA", help="Score on this, not on the held-out part.")
    ] = None,
    rates: Annotated[
        str | None, Option(help="Shares of the exposed nets. [default: from one net to 10%]")
    ] = None,
    instances: Annotated[int | None, Option(min=1, help="Chips at each rate. [default: 5]")] = None,
    stuck: Annotated[list[str] | None, _names("NET=0|1", "One chip's faults, by name.")] = None,
    single: Annotated[bool, Option("--single", help="Rank every single stuck net.")] = False,
    upsets: Annotated[bool, Option("--upsets", help="Rank an upset in each flip-flop.")] = False,
    list_nets: Annotated[bool, Option("--list-nets", help="Name the exposed nets.")] = False,
    protect: Annotated[list[str] | None, _names("REGION", "Such as tree3, or an instance.")] = None,
    expose: Annotated[list[str] | None, _names("REGION", "voter, interface or write-port.")] = None,
    harden: Harden = None,
    library: Library = "simple",
    trainers: Annotated[
        list[str] | None, _names("NAME", "unaware, paper or adaptive; all by default.")
    ] = None,
    low_memory: Annotated[
        bool, Option("--low-memory", help="Make `paper` the embedded trainer.")
    ] = False,
    estimate_labels: Annotated[
        bool, Option("--estimate-labels", help="Retrain on the fault-free classifier's labels.")
    ] = False,
    c_trainer: Annotated[
        bool, Option("--c-trainer", help="Both of those, by the C that `export --c` writes.")
    ] = False,
    tmr: Annotated[bool, Option(help="Compare with triple modular redundancy.")] = True,
    simulator: Annotated[
        Literal["gates", "verilator"], Option(help="Ours, or cocotb on the multiplexer netlist.")
    ] = "gates",
    port: Port = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="For a report and the adapted designs."),
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="The plot: SVG, PNG or PDF.")] = None,
    top: Top = None,
    stimulus: StimulusFile = None,
    parameter: Parameters = None,
    clock_port: ClockPort = None,
    reset_port: ResetPort = None,
    liberty: Liberty = None,
    form: FormOption = None,
    label: Label = None,
    header: Header = None,
    decimal: Decimal = None,
    seed: Seed = 0,
    jobs: Annotated[int | None, Option(min=1, help="Processes. [default: one a core]")] = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Break gates, retrain around them, and measure what is left.

    Your own Verilog may take the place of a design and its data.
    """
    modes = {"--single": single, "--upsets": upsets, "--list-nets": list_nets, "--stuck": stuck}
    _refuse_clashes(modes, {"--rates": rates, "--instances": instances})
    del modes["--stuck"]
    given = {
        "rates": None if rates is None else [rate_of(text) for text in rates.split(",")],
        "instances": instances,
        "stuck": _levels(_split(stuck)),
        "trainers": _split(trainers),
    }
    given = {name: value for name, value in given.items() if value}
    retraining = {"--trainers": trainers or None, "--low-memory": low_memory}
    retraining |= {"--estimate-labels": estimate_labels, "--c-trainer": c_trainer}
    on_verilator = {"--simulator verilator": simulator == "verilator"}
    if verilog := own_verilog(paths, top, parameter, clock_port, reset_port, stimulus):
        of_design = {"--test": test, "--no-tmr": not tmr, "--port": port, "--form": form}
        of_design["--harden"] = harden is not None
        of_data = {"--label": label, "--header": header is not None, "--decimal": decimal}
        refuse_given(
            retraining | on_verilator | of_design | of_data,
            "applies only to a design, not to Verilog",
        )
        _refuse_clashes({"--list-nets": list_nets}, {"--plot": plot, "-o": output})
        options = {
            "stimulus": stimulus,
            "library": library,
            "liberty": liberty,
            "protect": _split(protect),
            "expose": _split(expose),
            "seed": seed,
            "jobs": jobs or os.cpu_count(),
        }
        mode = next((name for name, is_given in modes.items() if is_given), None)
        return run_on_verilog(verilog, mode, options, given, output, plot, cluster, as_json)
    design, data = paths
    refuse_given({"--liberty": liberty or None}, "applies only to a netlist in Verilog")
    _refuse_clashes(modes, retraining | {"--plot": plot})
    _refuse_clashes({"--harden": harden}, retraining | {"--port": port})
    _refuse_clashes({"--upsets": upsets}, on_verilator | {"--expose": expose})
    _refuse_clashes({"--port": port}, on_verilator | {"--upsets": upsets, "--list-nets": list_nets})

    from evolith.campaigns import campaign, critical
    from evolith.data.inputs import TableFile, load
    from evolith.flows.hardening import circuit_under_test
    from evolith.report import fault_ranking
    from evolith.report import faults as report
    from evolith.report.plot import plot_kind
    from evolith.tools import parallel
    from evolith.tools.files import check_output

    if plot:
        plot_kind(plot)
        check_output(plot, design, data, test)
    if output:
        report.check_folder(output, design, data, test, for_ranking=single or upsets, plot=plot)
    loaded = load(design).in_form(form)
    table = TableFile(data, label, header=header, decimal=decimal)
    area = False if harden is None else harden
    if list_nets:
        circuit = circuit_under_test(loaded, table, area, library, _split(protect), _split(expose))
        nets = sorted(circuit.netlist.name(site) for site in circuit.exposed.nonzero()[0].tolist())
        return print_json({"nets": nets}) if as_json else print(*nets, sep="\n")
    common: dict[str, Any] = {
        "test": replace(table, path=test) if test else None,
        "harden": area,
        "library": library,
        "protect": _split(protect),
        "jobs": jobs or os.cpu_count(),
    }
    if not upsets:
        common |= {"expose": _split(expose), "simulator": simulator, "port": port}
    if single or upsets:
        rank = critical.single_faults if single else partial(critical.upsets, seed=seed)
        with parallel.cluster(cluster):
            ranking, output = ranked_so_far(partial(rank, loaded, table, **common), output)
        if output:
            fault_ranking.write_ranking(ranking, output, design.stem, loaded)
        _print_ranking(ranking, output, as_json)
        raise Exit(130 if ranking.interrupted else 0)
    common |= given
    with parallel.cluster(cluster):
        result = campaign.faults(
            loaded,
            table,
            low_memory=low_memory,
            estimate_labels=estimate_labels,
            c_trainer=c_trainer,
            tmr=tmr,
            seed=seed,
            **common,
        )
    if output:
        report.write_campaign(result, output, design.stem, plot=plot, design=loaded)
    elif plot:
        report.write_plot(result, plot)
    return print_json(result.as_dict()) if as_json else _print_campaign(result, output, plot)


def rate_of(text: str) -> float:
    return fraction_of("--rates", text, "a rate, such as 3% or 0.03")


def _split(values: Sequence[str] | None) -> list[str]:
    return [name.strip() for value in values or () for name in value.split(",")]


def _levels(entries: Sequence[str]) -> dict[str, int]:
    levels: dict[str, int] = {}
    for entry in entries:
        net, _, level = entry.rpartition("=")
        if not net or level not in ("0", "1"):
            raise InputError(f"--stuck: {entry!r} is not NET=0 or NET=1")
        if levels.setdefault(net, int(level)) != int(level):
            raise InputError(f"--stuck: the net {net!r} cannot be stuck at both 0 and 1")
    return levels


def _refuse_clashes(modes: dict[str, Any], others: dict[str, Any]) -> None:
    """A mode goes with no other mode, and with none of `others`."""
    given = [option for option, value in (modes | others).items() if value]
    if len(given) > 1 and given[0] in modes:
        raise InputError(f"{given[0]} does not go with {given[1]}")


def _print_campaign(result: "Campaign", output: Path | None, plot: Path | None) -> None:
    from evolith.report import faults as report

    print(*report.notes(result), sep="\n")
    print(f"{result.measure.capitalize()} in %, the mean (worst–best) of {report.chips(result)}:")
    print_table(report.table(result))
    print("Mutual information of the output and the class, in bits:")
    print_table(report.table(result, "information_bits"))
    if lines := report.array_lines(result):
        print("The array, with the paper's trainer:")
        print_lines(lines)
    print_terms("stuck nets", report.notes(result), lines)
    if output:
        print(f"Wrote {output / 'report.html'}, and each chip's files beside it.")
    elif not plot:
        print("For the plot, pass --plot FILE, or -o DIR for a whole report.")


def _print_ranking(ranking: "Ranking", output: Path | None, as_json: bool) -> None:
    from evolith.report import fault_ranking as report

    if as_json:
        fields = {key: value for key, value in vars(ranking).items() if key != "netlist"}
        print_json(asdict(fields.pop("conditions")) | fields)
        return
    print(*report.ranking_notes(ranking), sep="\n")
    print(f"{report.ranking_summary(ranking)} The worst:")
    print_table(worst := report.ranking_table(ranking, _SHOWN))
    print_terms(ranking.kind, report.ranking_notes(ranking), worst[0])
    print(report.where_nets_are(output))
    if output:
        print(f"Wrote {output / 'report.html'}.")
