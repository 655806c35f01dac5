"""A circuit's size on an FPGA, as Yosys maps it to the Xilinx 7 series."""

import re
from collections import Counter
from dataclasses import dataclass

from evolith.hw.verilog import Rtl
from evolith.synth import yosys

_BLOCK = re.compile("DSP|RAM|SRL")
_WITHOUT_BLOCKS = "-nodsp -nobram -nolutram -nosrl"


@dataclass(frozen=True)
class LutSize:
    """Of the combinational core if there is one, else of the whole circuit."""

    luts: int  # the cells LUT1 to LUT6: the recipe by which tools and papers compare
    blocks: dict[str, int]  # multipliers, memories and shift registers, by Xilinx's names
    luts_without_blocks: int  # when those too are built of LUTs and flip-flops


def lut_size(rtl: Rtl) -> LutSize:
    cells = _cells(rtl, "")
    blocks = {kind: number for kind, number in sorted(cells.items()) if _BLOCK.match(kind)}
    return LutSize(_luts(cells), blocks, _luts(_cells(rtl, _WITHOUT_BLOCKS) if blocks else cells))


def count_luts(rtl: Rtl) -> int:
    """What `--max-luts` limits. A design may not hide its logic in blocks."""
    size = lut_size(rtl)
    return max(size.luts, size.luts_without_blocks)


def _luts(cells: Counter[str]) -> int:
    return sum(cells[f"LUT{inputs}"] for inputs in range(1, 7))


def _cells(rtl: Rtl, options: str) -> Counter[str]:
    top = f"{rtl.name}_core" if rtl.has_core else rtl.name
    if rtl.has_core and "keep_hierarchy" in rtl.verilog:
        # Pads take longer than all else on an image's wide port, and change no part kept apart.
        options += " -noiopad"
    module = yosys.synthesize_for_xilinx(rtl.verilog, top, options)
    return Counter(cell["type"] for cell in module["cells"].values())
