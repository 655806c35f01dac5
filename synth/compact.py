"""Writes the default library: `python -m evolith.synth.compact SKY130_HD_TT.lib`."""

import sys
from dataclasses import replace

from evolith.synth.liberty import DEFAULT_LIBERTY, read_liberty
from evolith.synth.liberty_writer import liberty_text
from evolith.synth.library import Cell, Library, Lookup, Pin
from evolith.tools.files import write_text

# The weakest drive of the cells that area-driven mapping uses most.
CELLS = (
    *("inv_1", "buf_1", "nand2_1", "nor2_1", "and2_0", "or2_1", "nand2b_1", "nor2b_1"),
    *("nand3_1", "nor3_1", "nand4_1", "nor4_1", "xor2_1", "xnor2_1", "a21oi_1", "o21ai_0"),
    *("a22oi_1", "o22ai_1", "a211oi_1", "o211ai_1", "mux2_1", "mux2i_1", "mux4_2", "maj3_1"),
    *("dfxtp_1", "dlclkp_1"),
)
CREDIT = """\
/* Written by evolith.synth.compact; do not edit.
   The figures are samples of the SkyWater SKY130 high-density standard cells (sky130_fd_sc_hd),
   typical corner, 25 C, 1.8 V. Copyright 2020 The SkyWater PDK Authors, Apache License 2.0.
   For estimates only: this is not a library to tape out with. */
"""
_SLEWS_NS = (0.02, 0.08, 0.3, 1.2)
_LOADS_PF = (0.001, 0.005, 0.02, 0.08)


def compact_text(sky130: Library) -> str:
    cells = {name: _thinned(sky130.cells[f"sky130_fd_sc_hd__{name}"], name) for name in CELLS}
    return CREDIT + liberty_text(replace(sky130, name="evolith_sky130_compact", cells=cells))


def _thinned(cell: Cell, name: str) -> Cell:
    return replace(cell, name=name, pins={key: _thinned_pin(pin) for key, pin in cell.pins.items()})


def _thinned_pin(pin: Pin) -> Pin:
    def sampled(table: Lookup) -> Lookup:
        loads = _LOADS_PF if pin.function else table.loads_pf
        return Lookup(_SLEWS_NS, loads, tuple(tuple(table(s, c) for c in loads) for s in _SLEWS_NS))

    arcs = [replace(arc, tables={k: sampled(t) for k, t in arc.tables.items()}) for arc in pin.arcs]
    energies = [
        replace(e, rise_pj=tuple(map(sampled, e.rise_pj)), fall_pj=tuple(map(sampled, e.fall_pj)))
        for e in pin.energies
    ]
    return replace(pin, arcs=tuple(arcs), energies=tuple(energies))


if __name__ == "__main__":
    write_text(DEFAULT_LIBERTY, compact_text(read_liberty(sys.argv[1])))
