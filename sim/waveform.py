"""The stimulus of a measurement's 64 lanes, replayed as one run that a chip could make."""

from collections.abc import Iterator

import numpy as np

from evolith.model.netlist.gates import Netlist
from evolith.sim.activity import LaneInputs
from evolith.sim.gates import ALL, LANES, GateSimulator, Words


def single_run(netlist: Netlist, stimulus: LaneInputs) -> Iterator[Words]:
    """Every net's settled value in each cycle: one of reset, those that warm the circuit up, and
    then each lane's counted ones in turn.

    All lanes shake hands in step, so each takes up where the one before left off.
    """
    simulator = GateSimulator(netlist)
    values = simulator.values[:, 0]
    simulator.drive("rst", True)
    simulator.settle()
    yield values
    for lane in range(LANES):
        for words in stimulus.counted if lane else stimulus.warm_up + stimulus.counted:
            simulator.clock()
            values[stimulus.nets] = (words >> np.uint64(lane) & np.uint64(1)) * ALL
            simulator.settle()
            yield values
