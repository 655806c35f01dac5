"""What `energy` would give for a design on a set, by the table alone."""

from dataclasses import dataclass

import numpy as np

from evolith.cost.buffer import buffer_cost, buffer_gates, buffer_needed
from evolith.cost.cost import Cost
from evolith.cost.design import design_cost
from evolith.cost.energy_table import EnergyTable
from evolith.data.dataset import Dataset
from evolith.data.excerpts import excerpts
from evolith.model.design import Design
from evolith.model.window_buffer import WindowBuffer

_EXAMPLES = 128  # from which an estimate takes its activities
_EXCERPTS, _EXCERPT_SAMPLES = 16, 1024  # likewise, for a streaming design
_END_REGISTERS = 2


@dataclass(frozen=True, kw_only=True)
class Estimated:
    """Energies are for one decision, which for a streaming design is one hop of the windows."""

    energy_pj: float  # of the module `classifier`
    buffer_pj: float  # 0 unless it needs a window buffer, as is the next
    buffer_gates: int
    area_um2: float  # with the buffer
    power_nw: float | None  # with the buffer, at the sensor's rate if that is known


def estimated(
    design: Design, data: Dataset, table: EnergyTable, clock_hz: float | None = None
) -> Estimated:
    """On a clock that runs on: `clock_hz`, or else the slowest that keeps up with the data."""
    rate_hz, buffer, hop = data.decisions_hz, buffer_needed(design, data), data.hop or data.samples
    if design.has_state:
        run = np.concatenate(list(excerpts(data, _EXCERPTS, _EXCERPT_SAMPLES)))
        codes, results, beats = design.scaling.codes(run), hop, hop
    else:
        rows = np.random.default_rng(0).permutation(len(data))[:_EXAMPLES]
        codes, results, beats = design.scaling.codes(data.x[rows]), 1, data.samples
    if rate_hz:
        cycles = clock_hz / rate_hz if clock_hz else hop * _clocks_per_sample(design, buffer)
        waits, seconds = min(hop, beats) / results * (cycles >= 2 * hop), 1 / rate_hz
    else:
        cycles = (
            beats * _clocks_per_sample(design, None) if design.has_state else beats + design.latency
        )
        waits, seconds = 0, cycles / (clock_hz or table.usual_clock_hz)
    cost = design_cost(design, table, codes, waits=waits).used(results)
    ring = buffer_cost(buffer, table) if buffer else Cost()
    energy_pj, buffer_pj = cost.energy_pj(cycles, seconds), ring.energy_pj(cycles, seconds)
    return Estimated(
        energy_pj=energy_pj,
        buffer_pj=buffer_pj,
        buffer_gates=buffer_gates(buffer) if buffer else 0,
        area_um2=cost.area_um2 + ring.area_um2,
        power_nw=(energy_pj + buffer_pj) * rate_hz * 1e-3 if rate_hz else None,
    )


def _clocks_per_sample(design: Design, buffer: WindowBuffer | None) -> int:
    """Without a buffer, a beat is taken to wait for all the steps of the slowest stage."""
    if buffer:
        return buffer.clocks_per_sample(design.latency + _END_REGISTERS)
    return max(1, *(stage.latency(design.form) for stage in design.stages))
