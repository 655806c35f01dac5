"""What the simulator of single faults is asked to do."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolith.model.netlist.faults import Flags
from evolith.model.netlist.gates import Nets
from evolith.model.port import Integers
from evolith.sim.gates import LANES, Words


class StuckNet(NamedTuple):
    site: int
    level: bool


@dataclass(frozen=True, kw_only=True)
class Workload:
    """What a circuit is given, and what is read of it. Each lane is an example or a run of its own.

    In each clock the inputs are driven, the gates settle, the watched nets are read if it is one
    of `reads`, and the flip-flops load. An input that is not driven stays at 0. A combinational
    circuit takes one clock, with a vector in each lane; one long run takes one lane.
    """

    driven: Nets
    values: Words  # clocks × driven × words, as `pack_lanes` makes them
    lanes: int  # that are in use
    state: Flags  # of each flip-flop before the first clock, in every lane
    watched: Nets
    reads: Integers  # clocks, ascending
    rows: Integers | None = None  # of `values` for each clock, if some clocks share one

    @property
    def schedule(self) -> Integers:
        """The row of `values` for each clock, as far as the last read."""
        clocks = self.reads[-1] + 1
        return (np.arange(len(self.values)) if self.rows is None else self.rows)[:clocks]

    @property
    def result_shape(self) -> tuple[int, int]:
        """Watched nets × words, with a bit for each lane of each read."""
        return len(self.watched), -(-len(self.reads) * self.lanes // LANES)
