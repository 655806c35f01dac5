"""From an image to a bitstream, by Amaranth's build plan, Yosys and nextpnr."""

import json
import os
import pkgutil
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amaranth import Elaboratable, Module
from amaranth.lib import io

from evolith.boards.catalogue import XC7, Board, Resources
from evolith.boards.image import Image
from evolith.boards.link import Link
from evolith.boards.protocol import BAUD
from evolith.errors import InputError, ToolError
from evolith.hw.verilog import DEFAULT_NAME
from evolith.tools import extras, programs, progress

TOP = "top"
_COUNT_CELLS = "tee -q -o cells.json stat -json"
_BAUD_TOLERANCE = 0.02


class Top(Elaboratable):
    """The link on a board's UART. The platform adds the clock and the power-on reset."""

    def __init__(self, image: Image) -> None:
        self.image = image

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        clocks_per_bit = platform.default_clk_frequency / BAUD
        if clocks_per_bit < 8 or abs(round(clocks_per_bit) / clocks_per_bit - 1) > _BAUD_TOLERANCE:
            raise InputError(f"the board's clock cannot make {BAUD:,} baud")
        if ("uart", 0) not in platform.resources:
            raise InputError("the board's platform has no `uart` resource")
        uart = platform.request("uart", 0, dir="-")
        m.submodules.rx = rx = io.Buffer(io.Direction.Input, uart.rx)
        m.submodules.tx = tx = io.Buffer(io.Direction.Output, uart.tx)
        m.submodules.link = link = Link(self.image, round(clocks_per_bit))
        m.d.comb += [link.rx.eq(rx.i), tx.o.eq(link.tx)]
        return m


@dataclass(frozen=True)
class Placement:
    """`fmax_mhz` is None if the design does not fit."""

    usage: dict[str, tuple[int, int]]  # for each of nextpnr's kinds of site: used, and available
    fmax_mhz: float | None


class Project:
    """One build, step by step, in an empty folder."""

    def __init__(self, image: Image, board: Board, folder: Path) -> None:
        extras.require("amaranth_boards", "fpga", "amaranth-boards")
        platform = pkgutil.resolve_name(board.platform)()
        self.board, self.folder = board, folder
        self.clock_mhz: float = platform.default_clk_frequency / 1e6
        platform.add_file(f"{DEFAULT_NAME}.v", image.verilog)
        plan = platform.prepare(
            Top(image),
            TOP,
            emit_src=False,
            script_after_synth=_COUNT_CELLS,
            nextpnr_opts="--timing-allow-fail --report report.json",
        )
        plan.extract(folder)
        script = json.loads(plan.files[f"build_{TOP}.json"])
        self._synthesis, self._placement, self._packing = script["commands"]

    def synthesize(self) -> Resources:
        with progress.task("Synthesizing with Yosys"):
            programs.require("yosys").run(*self._synthesis[1:], cwd=self.folder)
        return self.board.fabric.count(_cells(self.folder))

    def place(self) -> Placement:
        log = self.folder / f"{TOP}.tim"
        try:
            with progress.task("Placing and routing with nextpnr"):
                self._run(self._placement)
        except ToolError:
            usage = _usage(log.read_text()) if log.exists() else {}
            if not any(used > available for used, available in usage.values()):
                raise
            return Placement(usage, None)
        clocks = json.loads((self.folder / "report.json").read_bytes())["fmax"]
        return Placement(_usage(log.read_text()), min(c["achieved"] for c in clocks.values()))

    def pack(self) -> bytes:
        self._run(self._packing)
        return (self.folder / f"{TOP}{self.board.fabric.suffix}").read_bytes()

    def _run(self, command: list[str]) -> None:
        environment = programs.require("yosys").environment
        program = locate(command[0], self.board)
        programs.run([program, *command[1:]], cwd=self.folder, environment=environment)


def locate(tool: str, board: Board) -> str:
    """The YoWASP build, unless a variable such as NEXTPNR_ECP5 names another."""
    variable = tool.upper().replace("-", "_")
    if named := os.environ.get(variable):
        if path := shutil.which(named):
            return str(Path(path).absolute())
        raise ToolError(f"{variable} names {named}, which is not a program")
    package = f"yowasp-nextpnr-{board.fabric.name}"
    extras.require(package.replace("-", "_"), "fpga", package)
    return f"yowasp-{tool}"


def estimate_xc7(image: Image) -> Resources:
    """The classifier alone, as Yosys maps it to the Xilinx 7 series."""
    script = f"synth_xilinx -flatten -noiopad -top {DEFAULT_NAME}; {_COUNT_CELLS}"
    with programs.workspace() as work:
        (work / "design.v").write_text(image.verilog, encoding="utf-8")
        with progress.task("Synthesizing with Yosys"):
            programs.require("yosys").run("-q", "-p", script, "design.v", cwd=work)
        return XC7.count(_cells(work))


def _cells(folder: Path) -> Mapping[str, int]:
    statistics = json.loads((folder / "cells.json").read_bytes())
    cells: dict[str, int] = statistics["design"]["num_cells_by_type"]
    return cells


def _usage(log: str) -> dict[str, tuple[int, int]]:
    """From the log, since nextpnr writes no report when a design does not fit."""
    rows = re.findall(r"^Info:\s+(\w+):\s+(\d+)/\s*(\d+)\s+\d+%", log, re.MULTILINE)
    return {kind: (int(used), int(available)) for kind, used, available in rows if int(used)}
