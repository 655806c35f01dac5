"""`evolith export`, `verify` and `energy`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from evolith.cli.common import (
    DataPath,
    DesignPath,
    FormOption,
    Header,
    Json,
    Liberty,
    Seed,
    hertz,
    print_json,
    print_lines,
)
from evolith.report import wording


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


def verify(
    design: DesignPath,
    data: Annotated[Path | None, Argument(metavar="[DATA]", help="Examples to include.")] = None,
    rtl: Annotated[
        Path | None, Option(metavar="DIR", help="Check these exported files, not fresh Verilog.")
    ] = None,
    name: Annotated[str | None, Option(help="The top module, if DIR holds several.")] = None,
    form: FormOption = None,
    header: Header = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Check the Verilog against the model, by cocotb on Verilator."""
    from evolith.flows.inputs import TableFile, load
    from evolith.flows.verify import verify

    table = TableFile(data, header=header) if data else None
    check = verify(load(design), table, rtl=rtl, name=name, form=form, seed=seed)
    if as_json:
        print_json(check)
    else:
        print(wording.verdict(check))
        print_lines({kind: f"{count:,}" for kind, count in check.vectors_by_kind.items()})
    raise Exit(0 if check.passed else 1)


def energy(
    design: DesignPath,
    data: DataPath,
    liberty: Liberty = None,
    clock: Annotated[float, Option(parser=hertz, metavar="HZ", help="The clock.")] = "100MHz",  # type: ignore[assignment]
    rate: Annotated[
        float | None,
        Option(parser=hertz, metavar="HZ", help="Decisions a second. [default: back to back]"),
    ] = None,
    form: FormOption = None,
    header: Header = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Synthesize, and measure the energy of a decision."""
    from evolith.flows.energy import energy
    from evolith.flows.inputs import TableFile, load

    result = energy(
        load(design),
        TableFile(data, header=header),
        liberty=liberty,
        form=form,
        clock_hz=clock,
        rate_hz=rate,
        seed=seed,
    )
    if as_json:
        print_json(result)
        return
    print(f"{wording.joules(result.energy_pj)} a decision:")
    parts = {name: wording.joules(part) for name, part in wording.energy_parts(result).items()}
    print_lines(parts | wording.circuit_lines(result))
    print(wording.energy_conditions(result))
