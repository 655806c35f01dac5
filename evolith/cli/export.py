"""`evolith export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evolith.cli.common import (
    DesignPath,
    FormOption,
    Json,
    print_json,
)


def export(
    design: DesignPath,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    name: Annotated[str, Option(help="The top module's name, and its files'.")] = "classifier",
    form: FormOption = None,
    as_json: Json = False,
) -> None:
    """Write Verilog, a self-checking bench and a description."""
    from evolith.flows.export import export
    from evolith.flows.inputs import load

    loaded = load(design).in_form(form)
    files = export(loaded, output, name=name)
    if as_json:
        print_json({"files": files, "form": loaded.form})
    else:
        print(f"Wrote the {loaded.form} form:", *files, sep="\n  ")


COMMANDS = (export,)
