"""A design's mapped circuit, run on the user's data."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.excerpts import excerpts
from evolith.flows.clock import DecisionPace
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.sim.activity import Throughput, throughput
from evolith.sim.gates import LANES
from evolith.synth.mapping import Mapped
from evolith.synth.measure import Measurement, measure_runs, measure_stream
from evolith.synth.timing import Timing

_MOST_BEATS, _FEWEST_EXAMPLES = 2**14, 128
_ESTIMATED = 512  # examples, from which the estimate takes its activities
_COUNTED, _LEAST_WARM_UP, _MOST_WARM_UP = 1024, 256, 2**14  # samples of each stretch of a run
_ESTIMATED_STEP = 4  # the estimate sees one in so many stretches


class Simulated(NamedTuple):
    measured: Measurement  # for one result
    codes: Integers  # some of the stimulus, from which an estimate takes its activities
    examples: int


def throughput_of(design: Design, mapped: Mapped, latency: int) -> Throughput:
    frame = design.takes.to_bits(design.takes.extremes()[:1])[0]
    return throughput(mapped.netlist, frame, latency=latency)


@dataclass(frozen=True, kw_only=True)
class GateRuns:
    design: Design
    mapped: Mapped
    timing: Timing
    latency: int
    glitches: bool

    def on(self, data: Dataset, seed: int, pace: DecisionPace | None, clock_hz: float) -> Simulated:
        """Without a `pace`, beats come back to back."""
        if self.design.has_state:
            return self._on_runs(data, seed, clock_hz / (pace.rate_hz * pace.hop) if pace else 0)
        beats = self.design.takes.samples or 1
        return self._on_examples(data, seed, pace.gaps(beats, clock_hz) if pace else None)

    def _on_examples(self, data: Dataset, seed: int, gaps: list[float] | None) -> Simulated:
        """Shuffled, because a sorted table toggles less than the stream it stands for."""
        design = self.design
        most = max(_FEWEST_EXAMPLES, _MOST_BEATS // (design.takes.samples or 1))
        rows = np.random.default_rng(seed).permutation(len(data))[:most]
        codes = design.scaling.codes(data.x[rows])
        measured = measure_stream(
            self.mapped,
            design.takes.to_bits(codes),
            design.classify(codes),
            latency=self.latency,
            gaps=gaps,
            glitches=self.glitches,
            timing=self.timing,
        )
        return Simulated(measured, codes[:_ESTIMATED], len(codes))

    def _on_runs(self, data: Dataset, seed: int, gap: float) -> Simulated:
        """Each lane takes a stretch of the runs in order, and counts once its state has settled."""
        design = self.design
        warm_up = min(max(design.settling_samples, _LEAST_WARM_UP), _MOST_WARM_UP)
        runs = list(map(design.scaling.codes, excerpts(data, LANES, warm_up + _COUNTED, seed)))
        classes = [design.classify(run)[:, None] for run in runs]
        measured = measure_runs(
            self.mapped,
            np.array([design.takes.to_bits(run)[:, 0] for run in runs]),
            np.array([design.classifier.gives.to_bits(each)[:, 0] for each in classes]),
            warm_up=warm_up,
            gap=gap,
            glitches=self.glitches,
            timing=self.timing,
        )
        typical = np.concatenate([run[warm_up:] for run in runs[::_ESTIMATED_STEP]])
        return Simulated(measured, typical, LANES * _COUNTED)
