"""`evolith explain`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evolith.cli.common import DesignPath, Json, print_json


def explain(
    design: DesignPath,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw a block diagram, as .png or .svg.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print what the circuit computes: its equations or its rules."""
    from evolith.data.inputs import load

    loaded = load(design)
    if plot:
        from evolith.report.schematic import write_diagram
        from evolith.tools.files import check_output

        check_output(plot, design)
        write_diagram(loaded, plot)
    lines = loaded.explain()
    if as_json:
        print_json({"lines": lines})
    else:
        print(*lines, sep="\n")
