"""An export's gate netlist with fault multiplexers, and the list of their addresses."""

import numpy as np

from evolith.flows.under_test import CircuitUnderTest
from evolith.hw.fault_muxes import FaultMuxes


def fault_files(
    circuit: CircuitUnderTest, name: str, count: bool | int, seed: int
) -> dict[str, str]:
    netlist = circuit.netlist
    muxed = np.ones_like(circuit.exposed) if count is True else circuit.drawn(count, seed)
    muxes = FaultMuxes(netlist, muxed)
    rows = (
        f"{netlist.name(site)},{address},{bit},{circuit.exposed[site]:d}\n"
        for site, (address, bit) in muxes.places.items()
    )
    return {
        f"{name}.v": muxes.verilog(name) + muxes.index(),
        f"{name}.csv": "net,address,bit,exposed\n" + "".join(rows),
    }
