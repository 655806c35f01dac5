"""A look-up table of what components cost, after Hurta, Mrazek, Drahosova and Sekanina."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolith.cost.cost import Cost
from evolith.errors import InputError

DEFAULT_CLOCK_HZ = 100e6
_ADDERS_A_CLOCK = 2
CALM = 0.25  # the activity at which `calm_pj` is measured
LOGIC = "logic"  # the column that holds a two-input component's gates


class Row(NamedTuple):
    """One component at one size. Energies are for one clock with new, random inputs."""

    energy_pj: float  # `dynamic_pj`, and the leakage during that clock or a longer `delay_ns`
    dynamic_pj: float
    clock_pj: float  # the part of `dynamic_pj` that the clock pins take
    glitch_pj: float  # the part that glitches take
    calm_pj: float  # `dynamic_pj` when the inputs toggle a quarter as often
    leakage_nw: float
    area_um2: float
    delay_ns: float

    @property
    def exponent(self) -> float:
        """Energy grows as the inputs' activity to this power: 1 for wires, less for deep logic."""
        busy, calm = self.dynamic_pj - self.clock_pj, self.calm_pj - self.clock_pj
        return log(calm / busy, CALM) if 0 < calm < busy else 1.0

    def cost(self, activity: float = 1.0) -> Cost:
        data_pj = (self.dynamic_pj - self.clock_pj) * activity**self.exponent
        return Cost(data_pj, self.clock_pj, self.leakage_nw, self.area_um2)


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """How a table was measured. A user's own table may leave the texts empty."""

    library: str = ""
    corner: str = ""
    clock_hz: float = DEFAULT_CLOCK_HZ
    stimulus: str = ""
    tools: str = ""


class EnergyTable:
    def __init__(
        self,
        rows: Mapping[str, Mapping[int, Row]],
        conditions: Conditions,
        texts: Mapping[tuple[str, int], Mapping[str, str]] | None = None,
    ) -> None:
        """`rows` are by component, then by bits. `texts` are the further cells of some rows, by
        column: the `LOGIC` of a user's component, and whatever else the user wrote there."""
        self.rows, self.conditions, self.texts = rows, conditions, texts or {}
        self._between: dict[tuple[str, float], Row] = {}

    def row(self, component: str, bits: float) -> Row:
        """Between and beyond the measured sizes, each figure follows a power of the size."""
        if (found := self._between.get((component, bits))) is None:
            if component not in self.rows:
                raise InputError(f"the energy table has no component {component!r}")
            found = self._between[component, bits] = _interpolated(self.rows[component], bits)
        return found

    def logic(self, component: str) -> dict[int, str]:
        """Its gates, at each width that has them."""
        cells = {bits: self.texts.get((component, bits), {}) for bits in self.rows[component]}
        return {bits: row[LOGIC] for bits, row in sorted(cells.items()) if row.get(LOGIC)}

    def cost(self, component: str, bits: float, activity: float = 1.0) -> Cost:
        """Of one use. `activity` is that of the inputs, as `cost.activity` measures it."""
        cost = self.row(component, bits).cost(activity)
        if cost.clock_pj and self.is_gated:  # then it is clocked only when it is used
            return replace(cost, data_pj=cost.data_pj + cost.clock_pj, clock_pj=0.0)
        return cost

    @cached_property
    def is_gated(self) -> bool:
        """Whether its library stops the clock of a register that holds. Older tables never do."""
        if not {"register", "register_idle"} <= self.rows.keys():
            return False
        return self.row("register_idle", 8).clock_pj < self.row("register", 8).clock_pj / 2

    @cached_property
    def usual_clock_hz(self) -> float:
        """Its own clock, or for slow cells one in which a few adders settle, as `energy` would
        lower it. Printed cells leak for milliseconds a clock."""
        path_ns = _ADDERS_A_CLOCK * self.row("add", 8).delay_ns if "add" in self.rows else 0
        return min(self.conditions.clock_hz, 1e9 / path_ns if path_ns else np.inf)

    def array(
        self, components: Sequence[str], most_bits: int, figure: str = "dynamic_pj"
    ) -> NDArray[np.float64]:
        """For a kernel: one attribute of `Row`, as `array[component's index, bits]`."""
        sizes = range(most_bits + 1)
        return np.array([[getattr(self.row(c, n), figure) for n in sizes] for c in components])


def _interpolated(rows: Mapping[int, Row], bits: float) -> Row:
    sizes = sorted(rows)
    if bits in sizes:
        return rows[int(bits)]
    if bits < sizes[0] or len(sizes) == 1:
        return Row(*(figure * bits / sizes[0] for figure in rows[sizes[0]]))
    upper = min(bisect_left(sizes, bits), len(sizes) - 1)
    low, high = sizes[upper - 1], sizes[upper]
    share = log(bits / low) / log(high / low)
    return Row(
        *(
            a * (b / a) ** share if a and b else max(0.0, a + (b - a) * share)
            for a, b in zip(rows[low], rows[high], strict=True)
        )
    )
