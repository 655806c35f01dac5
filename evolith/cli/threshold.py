"""`evolith threshold`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evolith.cli.common import DataPath, Decimal, DesignPath, Header, Json, Label, print_json
from evolith.families.settings import Settings


def threshold(
    design: DesignPath,
    data: DataPath,
    output: Annotated[Path, Option("--output", "-o", metavar="DESIGN", help="Where to save it.")],
    sensitivity: Annotated[
        str | None, Option(metavar="SHARE", help="The share to detect, such as 90%.")
    ] = None,
    specificity: Annotated[
        str | None, Option(metavar="SHARE", help="Or the share of the other class to pass.")
    ] = None,
    label: Label = None,
    header: Header = None,
    decimal: Decimal = None,
    as_json: Json = False,
) -> None:
    """Set a two-class design's threshold on labelled data, such as one wearer's."""
    from evolith.data.inputs import TableFile, load, save
    from evolith.flows.threshold import threshold
    from evolith.tools.files import check_output

    goal = Settings().replace(sensitivity=sensitivity, specificity=specificity).given
    check_output(output, design, data)
    file = TableFile(data, label, header=header, decimal=decimal)
    result = threshold(load(design), file, **goal)
    save(result.design, output)
    if as_json:
        writes = None if result.writes is None else [write._asdict() for write in result.writes]
        point = result.operating_point.model_dump()
        print_json({"design": output, "operating_point": point, "writes": writes})
        return
    print(f"Saved {output}.", *result.operating_point.in_words(), sep="\n")
    if result.writes is None:
        print("No register holds this threshold, so export the new design.")
    for name, address, value in result.writes or ():
        print(f"Write {value} (0x{value:x}) to the register {name}, at address {address}.")
