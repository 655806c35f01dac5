"""`evolith characterize`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from evolith.cli.common import Json, Liberty, hertz, print_json, print_lines

Clock = Annotated[float, Option(parser=hertz, metavar="HZ", help="The clock.")]
TableOption = Annotated[
    Path | None,
    Option(metavar="FILE", help="An energy table, for estimates. [default: the library's]"),
]


def characterize(
    output: Annotated[
        Path, Option("--output", "-o", metavar="TABLE.csv", help="Where to save it.")
    ],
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
    """Build the energy table of a cell library."""
    from evolith.report.energy_table import clock_in_words, table_page
    from evolith.synth.energy_tables import characterize
    from evolith.tools.files import check_output, write_text

    if report:
        check_output(report, liberty)
        if report.resolve() == output.resolve():
            raise BadParameter("the table and the report need a file each", param_hint="--report")
    table = characterize(output, liberty=liberty, clock_hz=clock, jobs=jobs)
    if report:
        write_text(report, table_page(table))
    rows, conditions = sum(map(len, table.rows.values())), table.conditions
    if as_json:
        print_json({"table": output, "rows": rows, **asdict(conditions)})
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
