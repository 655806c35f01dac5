"""A candidate's record in the race."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evolith.cost.estimated import Estimated
from evolith.data.comparison import leads
from evolith.data.dataset import Floats, Indices
from evolith.errors import BudgetError
from evolith.families.examples import Trained
from evolith.families.family import Candidate
from evolith.families.settings import GATES_A_LUT, Race
from evolith.model.training import Confirmation

_WORTH_KEEPING = 1.15  # times a budget of energy or area, since the final differs from a trial


@dataclass(eq=False)
class Entrant:
    """For each example, how often it was validated and how often right."""

    candidate: Candidate
    first_trial: Trained
    estimate: Estimated
    right: Floats
    seen: Floats
    counts_buffer: bool = False  # against every budget, as it must beside a stream
    found: Confirmation | BudgetError | None = field(default=None, init=False)  # by synthesis

    @property
    def energy_pj(self) -> float:
        found = self.found.energy_pj if isinstance(self.found, Confirmation) else None
        return (found or self.estimate.energy_pj) + self.counts_buffer * self.estimate.buffer_pj

    @property
    def buffer_gates(self) -> int:
        return self.counts_buffer * self.estimate.buffer_gates

    def figures(self, slack: float = 1) -> Confirmation:
        """By synthesis, or else by the estimate. One that is made to size has gates to suit."""
        known = self.found if isinstance(self.found, Confirmation) else Confirmation()
        buffer_luts = self.buffer_gates / GATES_A_LUT
        return Confirmation(
            energy_pj=self.energy_pj / slack,
            gates=(0 if self.candidate.size else known.gates or 0) + self.buffer_gates,
            luts=int((not self.candidate.size) * known.used("luts") + buffer_luts),
            power_nw=(known.power_nw or self.estimate.power_nw or 0) / slack,
            area_um2=(known.area_um2 or self.estimate.area_um2) / slack,
        )

    def share_of(self, options: Race) -> float:
        """How much of the tightest budget it takes, as far as that is known."""
        is_too_slow = isinstance(self.found, BudgetError)
        return np.inf if is_too_slow else options.share(self.figures(_WORTH_KEEPING))

    def record(self, rows: Indices, right: NDArray[np.bool_]) -> None:
        self.right[rows] += right
        self.seen[rows] += 1

    def accuracy(self, weights: Floats) -> float:
        return float(np.average(self._shares(), weights=weights[self.seen > 0]))

    def trails(
        self, other: "Entrant", weights: Floats, errors: float, clusters: Indices | None = None
    ) -> bool:
        """By more than so many standard errors of the paired difference."""
        seen, gains = self.seen > 0, other._shares() - self._shares()
        return leads(gains, weights[seen], errors, None if clusters is None else clusters[seen])

    def _shares(self) -> Floats:
        return self.right[self.seen > 0] / self.seen[self.seen > 0]
