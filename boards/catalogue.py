"""The boards that `evolith build` knows, and what Yosys calls their chips' parts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Resources(NamedTuple):
    luts: int
    registers: int
    memories: int
    multipliers: int


@dataclass(frozen=True, kw_only=True)
class Fabric:
    """A family of chips. Each resource is a pattern of cell types."""

    cells: tuple[str, str, str, str]  # as in `Resources`
    luts_in: Mapping[str, int]  # cells that take several LUTs

    def count(self, cells: Mapping[str, int]) -> Resources:
        luts, *others = (
            sum(number for kind, number in cells.items() if re.fullmatch(pattern, kind))
            for pattern in self.cells
        )
        luts += sum(size * cells.get(kind, 0) for kind, size in self.luts_in.items())
        return Resources(luts, *others)


@dataclass(frozen=True, kw_only=True)
class OpenFabric(Fabric):
    """One that nextpnr places and routes."""

    name: str
    packer: str
    suffix: str


ICE40 = OpenFabric(
    name="ice40",
    packer="icepack",
    suffix=".bin",
    cells=("SB_LUT4", "SB_DFF.*", "SB_RAM40.*", "SB_MAC16"),
    luts_in={},
)
ECP5 = OpenFabric(
    name="ecp5",
    packer="ecppack",
    suffix=".bit",
    cells=("LUT4", "TRELLIS_FF", "DP16KD|PDPW16KD", "MULT18X18D"),
    luts_in={"CCU2C": 2, "TRELLIS_DPR16X4": 6},
)
XC7 = Fabric(cells=("LUT[1-6]|INV|SRL.*", "FD.*", "RAMB.*", "DSP48E1"), luts_in={})


class Board(NamedTuple):
    platform: str  # the full name of an Amaranth platform with a default clock and a `uart`
    fabric: OpenFabric
    loader: str  # the command that loads a bitstream, whose path comes last


BOARDS = {
    "icebreaker": Board("amaranth_boards.icebreaker.ICEBreakerPlatform", ICE40, "iceprog"),
    **{
        f"ulx3s-{size}f": Board(
            f"amaranth_boards.ulx3s.ULX3S_{size}F_Platform", ECP5, "openFPGALoader -b ulx3s -m"
        )
        for size in (12, 25, 45, 85)
    },
}
ESTIMATE_ONLY = "xc7"
