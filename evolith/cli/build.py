"""`evolith build`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evolith.boards.catalogue import BOARDS, ESTIMATE_ONLY
from evolith.cli.common import (
    DesignPath,
    FaultNets,
    FormOption,
    Json,
    Library,
    Seed,
    print_json,
    print_lines,
)
from evolith.report.wording import luts

_BOARDS = f"{', '.join(BOARDS)}; or {ESTIMATE_ONLY} for a Xilinx 7-series estimate."


def build(
    design: DesignPath,
    board: Annotated[str, Option(metavar="NAME", help=_BOARDS)],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="The bitstream's folder.")
    ] = None,
    program: Annotated[bool, Option("--program", help="Then call the board's loader.")] = False,
    form: FormOption = None,
    fault_muxes: Annotated[
        bool, Option("--fault-muxes", help="Put a fault multiplexer on every exposed net.")
    ] = False,
    fault_nets: FaultNets = None,
    library: Library = "simple",
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Make an FPGA bitstream that answers on the board's serial port."""
    from evolith.data.inputs import load
    from evolith.flows.build import build

    built = build(
        load(design),
        board,
        output,
        form=form,
        fault_muxes=fault_nets or fault_muxes,
        library=library,
        seed=seed,
        program=program,
    )
    if as_json:
        print_json(built)
        return
    if built.bitstream:
        done = "Wrote and loaded" if built.programmed else "Wrote"
        print(f"{done} {built.bitstream}: the {built.form} form and the serial link, for {board}.")
    else:
        print(f"Yosys's estimate for the {built.form} form alone, on the Xilinx 7 series:")
    lines = {
        "LUTs": f"{built.luts:,}",
        "Registers": f"{built.registers:,}",
        "Memories": f"{built.memories:,}",
        "Multipliers": f"{built.multipliers:,}",
    }
    if built.budgeted:
        lines["As --max-luts counts"] = luts(built.budgeted)
    if built.fault_nets:
        lines["Fault multiplexers"] = f"{built.fault_nets:,}"
    if built.usage:
        shares = (f"{used / most:.0%} of the {name}" for name, (used, most) in built.usage.items())
        lines["Uses"] = ", ".join(shares)
        lines["Maximum clock"] = f"{built.fmax_mhz:.1f} MHz; the board's is {built.clock_mhz:g} MHz"
    print_lines(lines)
