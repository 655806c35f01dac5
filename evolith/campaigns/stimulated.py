"""A user's circuit in gates, with its stimulus: what each set of faults does to its outputs."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from evolith.campaigns.output_errors import ErrorMeter, OutputErrors
from evolith.campaigns.recovery import Recovery
from evolith.data.stimulus import ResetInput, Stimulus
from evolith.model.netlist.faults import Faults
from evolith.model.netlist.user_netlist import UserNetlist
from evolith.model.port import Bits, Integers
from evolith.sim.gates import ALL, LANES, Words, pack_lanes
from evolith.sim.lockstep import WORDS, Feed, Reads, Strikes, Trace, play
from evolith.sim.single_faults import SingleFaultSimulator
from evolith.sim.workload import StuckNet, Workload

_TRACE_BYTES = 2**27  # of the outputs that chips side by side may give


class StimulatedCircuit:
    """A circuit with flip-flops takes the vectors as one run. A faulty chip is faulty from
    power-up, so it goes through its own reset. From the end of that, outputs are read once a vector
    has settled, before the edge that ends its clock.
    """

    def __init__(self, netlist: UserNetlist, stimulus: Stimulus, reset: ResetInput | None) -> None:
        bits, resetting = stimulus.from_power_up(reset)
        clocks = max(map(len, bits.values()), default=stimulus.vectors)
        self.netlist, self.vectors = netlist, clocks - resetting
        self._watched = np.concatenate(list(netlist.outputs.values()))
        self._driven = np.concatenate([np.zeros(0, np.int32), *(netlist.inputs[p] for p in bits)])
        self._clocks: Bits = np.hstack([np.zeros((clocks, 0), np.uint8), *bits.values()])
        if not len(netlist.flops):
            self._clocks = self._clocks[resetting:]
        self.simulator = SingleFaultSimulator(netlist, self._workload())
        ports = {
            port: (len(nets), port in netlist.signed) for port, nets in netlist.outputs.items()
        }
        self.meter = ErrorMeter(ports, self.simulator.sound, self.vectors)

    @property
    def chips_at_once(self) -> int:
        """Whole words of them."""
        words = _TRACE_BYTES // (LANES // 8 * self.vectors * len(self._watched))
        return LANES * min(max(words, 1), WORDS)

    def each_stuck(self, faults: Sequence[StuckNet]) -> Iterator[OutputErrors]:
        return map(self.meter.measure, self.simulator.differences(faults))

    def chips(self, faults: Sequence[Faults]) -> list[OutputErrors]:
        """Each chip has any number of stuck nets."""
        wrong = self._differences(self._played(faults), range(len(faults)))
        return list(map(self.meter.measure, wrong))

    def upsets(
        self, flops: Sequence[int], vectors: Integers
    ) -> Iterator[tuple[OutputErrors, Recovery]]:
        """For each of fewer than 64 flip-flops: in each trial it flips before one of `vectors`."""
        lanes = range(1, len(flops) + 1)  # the first stays sound
        flips = np.zeros((LANES, len(self.netlist.flops)), bool)
        flips[lanes, flops] = True
        errors, lasted, at_once = [], [], self.chips_at_once // LANES
        for first in range(0, len(vectors), at_once):
            clocks = self._read_clocks[vectors[first : first + at_once], None]
            strikes = Strikes(np.tile(flips, (len(clocks), 1)), clocks)
            trace = self._played([{}] * len(strikes.flips), strikes)
            for chips in LANES * np.arange(len(clocks))[:, None] + lanes:
                errors.append(list(map(self.meter.measure, self._differences(trace, chips))))
                lasted.append(trace.recovery[chips, 0])
        for trials, clocks in zip(zip(*errors, strict=True), np.transpose(lasted), strict=True):
            counts = np.array([round(trial.changed * self.vectors) for trial in trials])
            yield OutputErrors.over(trials), Recovery.counted(counts, clocks)

    @property
    def _read_clocks(self) -> Integers:
        return np.arange(len(self._clocks) - self.vectors, len(self._clocks))

    def _workload(self) -> Workload:
        if len(self.netlist.flops):
            values, lanes, reads = ALL * self._clocks[:, :, None], 1, self._read_clocks
        else:
            values = pack_lanes(np.pad(self._clocks, ((0, -self.vectors % LANES), (0, 0))))[None]
            lanes, reads = self.vectors, np.zeros(1, np.int64)
        return Workload(
            driven=self._driven,
            values=values,
            lanes=lanes,
            state=self.netlist.after_reset,
            watched=self._watched,
            reads=reads,
        )

    def _played(self, faults: Sequence[Faults], strikes: Strikes | None = None) -> Trace:
        """Without flip-flops, the vectors are cut into runs, which then go side by side."""
        codes = np.packbits(self._clocks, axis=1, bitorder="little").astype(np.int64)
        length = len(codes) if len(self.netlist.flops) else -(-len(codes) // WORDS)
        runs = np.split(codes, range(length, len(codes), length))
        payload = np.column_stack([self._driven, *np.divmod(np.arange(len(self._driven)), 8)])
        reads, held = Reads(*np.divmod(self._read_clocks, length)), np.zeros((len(faults), 0), bool)
        return play(Feed(self.netlist, payload), faults, held, runs, reads, self._watched, strikes)

    def _differences(self, trace: Trace, chips: Sequence[int]) -> Iterator[Words]:
        """Of each chip from the sound one, as the meter takes them."""
        for byte, eight in groupby(chips, lambda chip: chip // 8):
            seen = np.zeros((len(self._watched), self.vectors + -self.vectors % LANES), np.uint8)
            seen[:, : self.vectors] = trace.seen[byte].T
            for chip in eight:
                packed = np.packbits(seen & np.uint8(1 << chip % 8), axis=1, bitorder="little")
                yield packed.view("<u8") ^ self.meter.sound
