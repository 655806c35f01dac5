"""What a piece of circuit is estimated to cost, and how busy a signal is."""

from dataclasses import dataclass, replace

import numpy as np

from evolith.model.port import Integers, Port


@dataclass(frozen=True, slots=True)
class Cost:
    """Costs add, and `cost * n` is that of n copies. `Cost()` is nothing."""

    data_pj: float = 0.0  # spent on use: because data changes, or a gated clock pulses
    clock_pj: float = 0.0  # spent at every clock, whatever the data does
    leakage_nw: float = 0.0
    area_um2: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.data_pj + other.data_pj,
            self.clock_pj + other.clock_pj,
            self.leakage_nw + other.leakage_nw,
            self.area_um2 + other.area_um2,
        )

    def __sub__(self, other: "Cost") -> "Cost":
        return self + other * -1

    def __mul__(self, copies: float) -> "Cost":
        return Cost(
            self.data_pj * copies,
            self.clock_pj * copies,
            self.leakage_nw * copies,
            self.area_um2 * copies,
        )

    def used(self, times: float) -> "Cost":
        """One copy that is given new data so many times."""
        return replace(self, data_pj=self.data_pj * times)

    def leaking(self, share: float) -> "Cost":
        return replace(self, leakage_nw=self.leakage_nw * share)

    def energy_pj(self, cycles: float, seconds: float) -> float:
        """For a decision that takes `cycles` clocks, when decisions are `seconds` apart."""
        return self.data_pj + self.clock_pj * cycles + self.leakage_nw * seconds * 1e3


def activity(values: Integers, bits: int) -> float:
    """How often the low `bits` bits toggle from one value to the next: 1 if they are random.

    `values` is examples, or examples × samples, in the order in which the circuit sees them.
    """
    flat = np.ravel(values)
    changes = (flat[1:] ^ flat[:-1]) & (1 << bits) - 1
    return 2 * int(np.bitwise_count(changes).sum()) / (bits * max(len(changes), 1))


def occupancy(values: Integers, bits: int) -> float:
    """The share of the low `bits` bits that are in use around a toggle: 1 if they are random.

    A bit that stays at zero shuts off a whole row of a multiplier, and not just its own wire.
    """
    flat = np.ravel(values) & (1 << bits) - 1
    toggles = np.bitwise_count(flat[1:] ^ flat[:-1]).astype(float)
    ones = toggles @ np.bitwise_count(flat[1:] | flat[:-1]) / (toggles.sum() or 1)
    # Beside the bit that toggles, a random bit is 1 before or after with a chance of 3 in 4.
    return float(min((1 + (ones - 1) / 0.75) / bits, 1)) if ones else 1.0


def activities(x: Integers, port: Port) -> list[float]:
    return [activity(x[:, index], word.bits) for index, word in enumerate(port.words)]
