"""`evolith level`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evolith.cli.common import DesignPath, Json, print_json


def level(
    design: DesignPath,
    genes: Annotated[int, Option(help="The genes a feature of one of the design's levels.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DESIGN", help="Where to save it.")],
    as_json: Json = False,
) -> None:
    """Turn a GP design up or down, so as to score, measure or export it at that level."""
    from evolith.data.inputs import load, save
    from evolith.flows.approximation import at_level
    from evolith.tools.files import check_output

    check_output(output, design)
    turned = at_level(load(design), genes)
    save(turned, output)
    if as_json:
        print_json({"design": output, "summary": turned.summary()})
    else:
        print(f"Saved {output}: {turned.summary()}.")
