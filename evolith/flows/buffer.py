"""A framed design's window buffer: its files in an export, and its share of size and power."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolith.cost.buffer import buffer_cost, buffer_flip_flops, buffer_gates, window_buffer
from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable
from evolith.data.dataset import Dataset
from evolith.data.excerpts import excerpts
from evolith.errors import InputError
from evolith.hw.buffer import BufferedWrapper, framer_verilog
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.port import Port
from evolith.model.window_buffer import WindowBuffer
from evolith.sim.gates import LANES
from evolith.synth import yosys
from evolith.synth.library import Library
from evolith.synth.mapping import map_to_library
from evolith.synth.measure import measure_runs

SMALL_BUFFER_BITS = 256  # up to which synthesis is quick, and the table less exact
_RESTING_CLOCKS = 4  # beyond those that a buffer needs, so that it is also seen at rest
_BENCH_BEATS, _FEWEST_WINDOWS, _MOST_WINDOWS = 2048, 4, 64


def buffered(design: Design, rtl: Rtl) -> BufferedWrapper:
    """With the hop that the design was trained on."""
    if design.has_state:
        raise InputError("a streaming design takes a bare stream as it is, and needs no --buffer")
    if not design.takes.is_stream:
        raise InputError("--buffer cuts windows, but this design takes the rows of a table")
    if design.detector:
        raise InputError("a design behind a detector gets its own buffer, and needs no --buffer")
    if design.framing and design.framing.beat_at is not None:
        raise InputError(
            "--buffer cuts sliding windows, but this design's windows lie around beats, "
            "which only a detector can place; add one with `fit --detector` or `evolith join`"
        )
    hop = design.framing.hop if design.framing else None
    return BufferedWrapper(design, rtl, window_buffer(design, hop))


def buffered_files(wrapper: BufferedWrapper) -> dict[str, str]:
    design, buffer = wrapper.design, wrapper.buffer
    windows = _BENCH_BEATS // max(buffer.window, buffer.hop)
    length = buffer.span(min(max(windows, _FEWEST_WINDOWS), _MOST_WINDOWS))
    rng, sample = np.random.default_rng(0), Port(words=design.takes.words)
    # Noise whose strength changes from window to window, so that the classes do.
    shifts = rng.integers(design.scaling.word.bits, size=(length, len(sample.words)))
    recording = sample.random(length, rng) >> shifts[np.arange(length) // buffer.window]
    classes = design.classify(buffer.windows(recording))
    return {
        f"{wrapper.name}.v": wrapper.verilog(),
        f"{wrapper.name}_tb.v": wrapper.bench(recording, classes),
    }


@dataclass(frozen=True, kw_only=True)
class BufferEnergy:
    """What the window buffer adds to the module `classifier`."""

    bits: int  # in its ring
    gates: int
    flip_flops: int
    area_um2: float
    energy_pj: float  # for one decision
    ungated_clock_pj: float  # the part of that which is spent while the classifier is idle
    power_nw: float
    clocks_per_sample: int  # at which no sample waits for a replay
    synthesized: bool  # or else priced from the energy table


class BufferPrice(NamedTuple):
    """What a buffer costs at any rate."""

    buffer: WindowBuffer
    gates: int
    flip_flops: int
    cost: Cost  # for one window
    synthesized: bool

    def running(
        self, rtl: Rtl, *, cycles: float, idle_cycles: float, rate_hz: float
    ) -> BufferEnergy:
        """On the clock of the classifier `rtl`, which takes `cycles` for a decision."""
        energy_pj = self.cost.energy_pj(cycles + idle_cycles, 1 / rate_hz)
        return BufferEnergy(
            bits=self.buffer.bits,
            gates=self.gates,
            flip_flops=self.flip_flops,
            area_um2=self.cost.area_um2,
            energy_pj=energy_pj,
            ungated_clock_pj=self.cost.clock_pj * idle_cycles,
            power_nw=energy_pj * rate_hz * 1e-3,
            clocks_per_sample=self.buffer.clocks_per_sample(rtl.longest_latency),
            synthesized=self.synthesized,
        )


def estimated_buffer(buffer: WindowBuffer, table: EnergyTable) -> BufferPrice:
    cost = buffer_cost(buffer, table)
    return BufferPrice(buffer, buffer_gates(buffer), buffer_flip_flops(buffer), cost, False)


def synthesized_buffer(
    buffer: WindowBuffer,
    design: Design,
    library: Library,
    data: Dataset,
    *,
    gating: bool = True,
    glitches: bool = True,
) -> BufferPrice:
    """By the gates of the buffer that `export` writes, on stretches of the set's runs."""
    verilog = framer_verilog(buffer, design.takes.data_bits, "framer")
    counted = min(max(_BENCH_BEATS // LANES // buffer.hop, 1), _FEWEST_WINDOWS)
    runs = [design.scaling.codes(run) for run in excerpts(data, LANES, buffer.span(1 + counted))]
    sample = design.takes.replace(samples=None)
    read = np.isin(np.arange(sample.data_bits), buffer.stored)
    frame = sample.replace(samples=buffer.window)
    frames = [frame.to_bits(buffer.windows(run)) * np.append(read, True) for run in runs]
    measured = measure_runs(
        map_to_library(verilog, "framer", library, gating=gating),
        np.array([sample.to_bits(run)[:, 0] * read for run in runs]),
        np.array([np.concatenate(beats) for beats in frames]),
        warm_up=buffer.window,
        gap=buffer.clocks_per_sample(_RESTING_CLOCKS),
        glitches=glitches,
    )
    power, idle = measured.power, measured.activity.idle
    assert idle
    clock_pj = power.idle_pj / idle.cycles
    data_pj = (power.dynamic_pj - clock_pj * (measured.cycles + idle.cycles)) * buffer.window
    cost = Cost(data_pj, clock_pj, power.leakage_nw, measured.area_um2)
    cells = yosys.count_cells(yosys.synthesize(verilog, "framer", yosys.SIMPLE_GATES))
    return BufferPrice(buffer, *cells, cost, True)
