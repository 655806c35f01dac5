"""`evolith export`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evolith.cli.common import (
    Decimal,
    DesignPath,
    FaultNets,
    FormOption,
    Header,
    Json,
    Label,
    LeanOption,
    Liberty,
    Library,
    Seed,
    hertz,
    print_json,
)
from evolith.cli.hardening import Harden, print_hardening
from evolith.cli.msp430 import TrainerColumns, TrainerExamples, trainer_budget


def export(
    design: DesignPath,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="Examples on which --harden ranks the nets.")
    ] = None,
    name: Annotated[str, Option(help="The top module's name, and its files'.")] = "classifier",
    form: FormOption = None,
    lean: LeanOption = None,
    harden: Harden = None,
    axi: Annotated[
        bool, Option("--axi", help="Add an AXI4-Stream and AXI4-Lite wrapper, and a C header.")
    ] = False,
    buffer: Annotated[
        bool, Option("--buffer", help="Add a wrapper that cuts the windows from a bare stream.")
    ] = False,
    c: Annotated[
        bool, Option("--c", help="Add the design in C99, and a tree array's trainer.")
    ] = False,
    trainer_examples: TrainerExamples = None,
    trainer_columns: TrainerColumns = None,
    netlist: Annotated[
        bool,
        Option("--netlist", help="Add the mapped, gated netlist, its cells' models and its SDC."),
    ] = False,
    liberty: Liberty = None,
    clock: Annotated[
        float | None,
        Option(
            parser=hertz,
            metavar="HZ",
            help="The clock. [default: 100MHz in the SDC, 50MHz for Tiny Tapeout, "
            "or what a slower circuit meets]",
        ),
    ] = None,
    gating: Annotated[
        bool, Option(help="Insert clock gates in the netlist where they save energy.")
    ] = True,
    tiny_tapeout: Annotated[
        bool, Option("--tiny-tapeout", help="Add a Tiny Tapeout project with a byte-wide loader.")
    ] = False,
    author: Annotated[
        str | None, Option(metavar="NAME", help="Of the Tiny Tapeout project.")
    ] = None,
    fault_muxes: Annotated[
        bool, Option("--fault-muxes", help="Add the gate netlist, with a fault multiplexer a net.")
    ] = False,
    fault_nets: FaultNets = None,
    library: Library = "simple",
    label: Label = None,
    header: Header = None,
    decimal: Decimal = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write Verilog, a self-checking bench and a description."""
    from evolith.data.inputs import TableFile, load
    from evolith.flows.export import export

    loaded = load(design).in_form(form)
    files = export(
        loaded,
        output,
        TableFile(data, label, header=header, decimal=decimal) if data else None,
        name=name,
        lean=lean,
        harden=False if harden is None else harden,
        axi=axi,
        buffer=buffer,
        c=c,
        trainer=trainer_budget(trainer_examples, trainer_columns),
        netlist=netlist,
        liberty=liberty,
        clock_hz=clock,
        gating=gating,
        tiny_tapeout=tiny_tapeout,
        author=author,
        fault_muxes=fault_nets or fault_muxes,
        library=library,
        seed=seed,
    )
    hardening = harden and json.loads((output / f"{name}_interface.json").read_bytes())["hardening"]
    if as_json:
        print_json({"files": files, "form": loaded.form, "hardening": hardening})
    else:
        print(f"Wrote the {loaded.form} form:", *files, sep="\n  ")
        if tiny_tapeout:
            print("No layout was run. docs/info.md gives the cells' area, and the tiles it needs.")
        if hardening:
            print_hardening(hardening, has_data=data is not None)
