"""`evolith data`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evolith.cli.common import Json, print_json, print_lines


def data(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="Sets to fetch. [default: list all]")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Where downloads go. [default: the cache]"),
    ] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="A copy of the publisher's folder.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List or fetch public data sets. EVOLITH_DATA is looked in first."""
    from evolith.data.public_data import describe_data, fetch_data, list_data

    listings = [describe_data(name) for name in names] if names else list_data()
    if names:
        listings = [replace(s, path=fetch_data(s.name, output, mirror=mirror)) for s in listings]
    if as_json:
        print_json({listing.name: listing for listing in listings})
        return
    for listing in listings:
        print(f"{listing.name}: {listing.about}")
        where = str(listing.path or f"not here; `evolith data` fetches it from {listing.address}")
        print_lines({"terms": listing.terms, "credit": listing.credit, "folder": where})
