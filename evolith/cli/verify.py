"""`evolith verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from evolith.cli.common import (
    Decimal,
    DesignPath,
    FormOption,
    Header,
    Json,
    LeanOption,
    Port,
    Seed,
    print_json,
    print_lines,
)
from evolith.report import wording


def verify(
    design: DesignPath,
    data: Annotated[Path | None, Argument(metavar="[DATA]", help="Examples to include.")] = None,
    rtl: Annotated[
        Path | None, Option(metavar="DIR", help="Check these exported files, not fresh Verilog.")
    ] = None,
    name: Annotated[str | None, Option(help="The top module, if DIR holds several.")] = None,
    port: Port = None,
    form: FormOption = None,
    lean: LeanOption = None,
    header: Header = None,
    decimal: Decimal = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Check the Verilog against the model, by cocotb on Verilator, or on a board."""
    from evolith.data.inputs import TableFile, load
    from evolith.flows.verify import verify

    table = TableFile(data, header=header, decimal=decimal) if data else None
    check = verify(
        load(design), table, rtl=rtl, name=name, port=port, form=form, lean=lean, seed=seed
    )
    if as_json:
        print_json(check)
    else:
        print(wording.verdict(check))
        print_lines({kind: f"{count:,}" for kind, count in check.vectors_by_kind.items()})
    raise Exit(0 if check.passed else 1)
