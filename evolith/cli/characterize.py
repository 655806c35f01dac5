"""`evolith characterize`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from evolith.cli.common import (
    ClockPort,
    Json,
    Liberty,
    Parameters,
    ResetPort,
    Top,
    hertz,
    print_json,
    print_lines,
    refuse_given,
    verilog_of,
)
from evolith.errors import InputError

if TYPE_CHECKING:
    from evolith.cost.energy_table import EnergyTable

Clock = Annotated[float, Option(parser=hertz, metavar="HZ", help="The clock.")]
TableOption = Annotated[
    Path | None,
    Option(metavar="FILE", help="An energy table, for estimates. [default: the library's]"),
]


def characterize(
    output: Annotated[
        Path, Option("--output", "-o", metavar="TABLE.csv", help="Where to save it.")
    ],
    verilog: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE.v", help="Add your own component to the table. Repeat for more files."
        ),
    ] = None,
    top: Top = None,
    widths: Annotated[
        str | None,
        Option(
            metavar="PARAMETER=4,8,12", help="Verilog: a row for each value. [default: one row]"
        ),
    ] = None,
    parameters: Parameters = None,
    clock_port: ClockPort = None,
    reset_port: ResetPort = None,
    liberty: Liberty = None,
    clock: Clock = "100MHz",  # type: ignore[assignment]
    report: Annotated[
        Path | None, Option(metavar="PAGE.html", help="Also plot the table, on a page.")
    ] = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Processes to use. [default: one for each core]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Build the energy table of a cell library, or add your own Verilog to one."""
    from evolith.report.energy_table import clock_in_words, table_page
    from evolith.synth.energy_tables import characterized
    from evolith.tools.files import check_output, write_text

    if not verilog:
        ports = {"--clock-port": clock_port, "--reset-port": reset_port}
        refuse_given({"--top": top, "--parameter": parameters or None} | ports, "needs --verilog")
    source = verilog_of(verilog, top, parameters, clock_port, reset_port) if verilog else None
    if report:
        check_output(report, liberty, verilog)
        if report.resolve() == output.resolve():
            raise BadParameter("the table and the report need a file each", param_hint="--report")
    sizes = None if widths is None else _widths(widths)
    table, added = characterized(output, source, sizes, liberty, clock, jobs)
    if report:
        write_text(report, table_page(table))
    rows, conditions = sum(map(len, table.rows.values())), table.conditions
    if as_json:
        new = {"added": _added_rows(added)} if added else {}
        print_json({"table": output, "rows": rows, **asdict(conditions), **new})
        return
    print(f"Saved {output}: {len(table.rows)} components, {rows} rows.")
    print_lines(
        {
            "library": f"{conditions.library} ({conditions.corner})",
            "clock": clock_in_words(table),
            "stimulus": conditions.stimulus,
            "tools": conditions.tools,
        }
    )
    if added:
        _print_added(added, table)


def _widths(text: str) -> dict[str, list[int]]:
    if not (found := re.fullmatch(r"\s*([^=\s]+)\s*=((?:\s*[0-9]{1,9}\s*(?:,|$))+)", text)):
        raise InputError(f"--widths takes PARAMETER=4,8,12, not {text!r}")
    return {found[1]: [int(value) for value in found[2].replace(",", " ").split()]}


def _added_rows(added: "EnergyTable") -> list[dict[str, object]]:
    return [
        {"component": name, "bits": bits, **row._asdict(), "for_cgp": bits in added.logic(name)}
        for name, sizes in added.rows.items()
        for bits, row in sizes.items()
    ]


def _print_added(added: "EnergyTable", table: "EnergyTable") -> None:
    from evolith.report import wording

    ((name, sizes),) = added.rows.items()
    print(f"Measured {name}:")
    print_lines(
        {
            f"{bits} bits": f"{wording.joules(row.energy_pj)}, {row.area_um2:,.0f} µm², "
            + wording.duration(row.delay_ns)
            for bits, row in sizes.items()
        }
    )
    if kept := [str(bits) for bits in table.rows[name] if bits not in sizes]:
        print(f"Its earlier rows at {', '.join(kept)} bits are kept as they were.")
    if added.logic(name):
        print(f"CGP can use it: give `fit --model cgp` this --table, and --components {name}.")
