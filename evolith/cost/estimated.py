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


def estimated(design: Design, data: Dataset, table: EnergyTable) -> Estimated:
    rate_hz, buffer = data.decisions_hz, buffer_needed(design, data)
    if design.has_state:
        run = np.concatenate(list(excerpts(data, _EXCERPTS, _EXCERPT_SAMPLES)))
        codes, cycles = design.scaling.codes(run), data.hop or data.samples
        cost = design_cost(design, table, codes).used(cycles)
    else:
        rows = np.random.default_rng(0).permutation(len(data))[:_EXAMPLES]
        codes = design.scaling.codes(data.x[rows])
        cycles = data.samples + design.latency + _END_REGISTERS * bool(rate_hz)
        cost = design_cost(design, table, codes, idles=bool(rate_hz))
    ring = buffer_cost(buffer, table) if buffer else Cost()
    seconds = 1 / rate_hz if rate_hz else cycles / table.conditions.clock_hz
    energy_pj, buffer_pj = cost.energy_pj(cycles, seconds), ring.energy_pj(cycles, seconds)
    return Estimated(
        energy_pj=energy_pj,
        buffer_pj=buffer_pj,
        buffer_gates=buffer_gates(buffer) if buffer else 0,
        area_um2=cost.area_um2 + ring.area_um2,
        power_nw=(energy_pj + buffer_pj) * rate_hz * 1e-3 if rate_hz else None,
    )
