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
from evolith.report.proof_wording import proof_lines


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
    effort: Annotated[
        float, Option(metavar="TIMES", help="Scales the limits of the proofs. 0 turns them off.")
    ] = 1,
    waveform: Annotated[
        Path | None,
        Option(metavar="FILE", help="For a counter-example's VCD. [default: counter_example.vcd]"),
    ] = None,
    header: Header = None,
    decimal: Decimal = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Check the Verilog against the model by simulation and proof, or test a board."""
    from evolith.data.inputs import TableFile, load
    from evolith.flows.verify import verify
    from evolith.tools.files import check_output, unused_name

    table = TableFile(data, header=header, decimal=decimal) if data else None
    if waveform:
        check_output(waveform, design, data, *(rtl.glob("*.v") if rtl else ()))
    check = verify(
        load(design),
        table,
        rtl=rtl,
        name=name,
        port=port,
        form=form,
        lean=lean,
        seed=seed,
        effort=effort,
        waveform=waveform or unused_name(Path("counter_example.vcd")),
    )
    if as_json:
        print_json(check)
    else:
        print(wording.verdict(check))
        print_lines({kind: f"{count:,}" for kind, count in check.vectors_by_kind.items()})
        print(*proof_lines(check), sep="\n")
        if rtl and check.proof:
            has = "now has" if check.is_recorded else "could not be given"
            print(f"The export's description {has} this verdict.")
    raise Exit(0 if check.passed else 1)
