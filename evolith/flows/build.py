"""Building a design into a bitstream for a board."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evolith.boards import toolchain
from evolith.boards.catalogue import BOARDS, ESTIMATE_ONLY, Board
from evolith.boards.image import Image
from evolith.errors import CheckError, InputError, ToolError
from evolith.flows.board import image_with_muxes
from evolith.hw.verilog import DEFAULT_NAME, emit
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.model.netlist.faults import GateLibrary
from evolith.synth import yosys
from evolith.synth.luts import LutSize, lut_size
from evolith.tools import programs, progress
from evolith.tools.files import AnyPath, unused_name
from evolith.tools.result_folder import ResultFolder

_PREAMBLE = b"\x7e\xaa\x99\x7e|\xff\xff\xbd\xb3"  # of an iCE40's or an ECP5's bitstream
_SITES = {
    "ICESTORM_LC": "logic cells",
    "ICESTORM_RAM": "block memories",
    "TRELLIS_COMB": "LUTs",
    "TRELLIS_FF": "registers",
    "DP16KD": "block memories",
    "MULT18X18D": "multipliers",
}


@dataclass(frozen=True, kw_only=True)
class Build:
    """A bitstream's figures include the serial link. An estimate is of the classifier alone."""

    board: str
    form: Form
    luts: int
    registers: int
    memories: int
    multipliers: int
    fault_nets: int
    yosys: str
    bitstream: Path | None = None
    fmax_mhz: float | None = None
    clock_mhz: float | None = None
    usage: dict[str, tuple[int, int]] | None = None  # used, and available
    programmed: bool = False
    budgeted: LutSize | None = None  # beside an estimate: what `fit --max-luts` counts


def build(
    design: Design,
    board: str,
    folder: AnyPath | None = None,
    *,
    form: Form | None = None,
    fault_muxes: bool | int = False,
    library: GateLibrary = "simple",
    seed: int = 0,
    program: bool = False,
) -> Build:
    """`fault_muxes` puts a multiplexer on every exposed net, or on that many of them.

    A design that does not fit or is too slow raises `CheckError`, and leaves no bitstream.
    """
    design = design.in_form(form)
    if board == ESTIMATE_ONLY:
        if program:
            raise InputError(f"--program: {board} gives an estimate, not a bitstream")
        image = _image(design, fault_muxes, library, seed)
        whole = toolchain.estimate_xc7(image)
        with progress.task("Counting as --max-luts does"):
            return _described(board, image, **whole._asdict(), budgeted=lut_size(emit(design)))
    if board not in BOARDS:
        raise InputError(f"--board: {board!r} is not one of {', '.join([*BOARDS, ESTIMATE_ONLY])}")
    target = BOARDS[board]
    if folder is None or (Path(folder).exists() and not Path(folder).is_dir()):
        raise InputError("-o: name a folder for the bitstream")
    bitstream = Path(folder, DEFAULT_NAME + target.fabric.suffix)
    result = ResultFolder(Path(folder), "build", {bitstream.name: _PREAMBLE})
    result.check([bitstream.name])
    loader = _loader(target) if program else None
    toolchain.locate(f"nextpnr-{target.fabric.name}", target)
    image = _image(design, fault_muxes, library, seed)

    with programs.workspace() as work:
        project = toolchain.Project(image, target, work)
        resources, placement = project.synthesize(), project.place()
        usage = {_SITES.get(kind, kind): pair for kind, pair in placement.usage.items()}
        if problem := _problem(usage, placement.fmax_mhz, project.clock_mhz):
            message = f"on {board}, the design {problem}. {_advice(image, usage)}"
            if bitstream.exists():  # it would pass for this design's
                kept = bitstream.rename(unused_name(Path(f"{bitstream}.earlier")))
                message += f" The earlier bitstream is now {kept}."
            raise CheckError(message)
        result.write({bitstream.name: project.pack()})
    if loader:
        with progress.task("Programming the board"):
            programs.run([*loader, bitstream.absolute()], cwd=Path(), environment=os.environ)
    return _described(
        board,
        image,
        **resources._asdict(),
        bitstream=bitstream,
        fmax_mhz=placement.fmax_mhz,
        clock_mhz=project.clock_mhz,
        usage={name: pair for name, pair in usage.items() if name in _SITES.values()},
        programmed=program,
    )


def _described(board: str, image: Image, **figures: Any) -> Build:
    nets = image.identity.fault_nets
    return Build(
        board=board, form=image.design.form, fault_nets=nets, yosys=yosys.version(), **figures
    )


def _image(design: Design, fault_muxes: bool | int, library: GateLibrary, seed: int) -> Image:
    if fault_muxes is False:
        return Image(design)
    if not 0 <= seed < 1 << 64:
        raise InputError("--seed: a board records only seeds of up to 64 bits")
    return image_with_muxes(design, library, None if fault_muxes is True else fault_muxes, seed)


def _loader(board: Board) -> list[str]:
    name, *options = shlex.split(board.loader)
    if path := shutil.which(name):
        return [path, *options]
    raise ToolError(f"--program needs {name}, which is not on PATH")


def _problem(usage: dict[str, tuple[int, int]], fmax_mhz: float | None, clock_mhz: float) -> str:
    if fmax_mhz is None:
        excess = (
            f"{used:,} {name}, of {available:,}"
            for name, (used, available) in usage.items()
            if used > available
        )
        return f"does not fit: it needs {' and '.join(excess)}"
    if fmax_mhz < clock_mhz:
        return f"misses timing: it reaches {fmax_mhz:.2f} MHz, and the clock is {clock_mhz:g} MHz"
    return ""


def _advice(image: Image, usage: dict[str, tuple[int, int]]) -> str:
    design, (used, available) = image.design, usage.get("block memories", (0, 0))
    if used > available and design.takes.is_stream:
        return f"The link keeps a whole example ({design.takes}): use shorter or narrower windows"
    ways = ["fit it again with fewer --input-bits or a smaller model"]
    if image.muxes:
        ways.insert(0, f"use fewer --fault-nets than {image.identity.fault_nets:,}")
    elif design.form == "programmable":
        ways.insert(0, "use --form fixed")
    return f"To shrink it, {', or '.join(ways)}. It is: {design.summary()}"
