"""`evolith join`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evolith.cli.common import Json, print_json


def join(
    framed: Annotated[Path, Argument(metavar="FRAMED", help="A design on windows around beats.")],
    events: Annotated[Path, Argument(metavar="EVENTS", help="A design that finds those beats.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DESIGN", help="Where to save it.")],
    as_json: Json = False,
) -> None:
    """Put a framed design behind another's detector, so that it takes the raw stream."""
    from evolith.data.inputs import load, save
    from evolith.flows.triggered import join
    from evolith.tools.files import check_output

    check_output(output, framed, events)
    joined = join(load(framed), load(events))
    save(joined, output)
    if as_json:
        print_json({"design": output, "summary": joined.summary()})
    else:
        print(f"Saved {output}: {joined.summary()}.")
    sys.stderr.write(
        "Warning: the classifier was not trained at this detector's triggers, so it may be far "
        "less accurate now. Check it with `evolith score`, or use `evolith fit --detector`.\n"
    )
