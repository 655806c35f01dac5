"""What a genome would cost on a microcontroller, in cycles. It stands in for `energy.py`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evolith.evo.gp.store import Store
from evolith.model.port import Integers
from evolith.model.scaling import Floats
from evolith.model.stages.gp_primitives import PRIMITIVES


class CyclePrices(NamedTuple):
    cycles: Mapping[str, float]  # of each operation, of a `term`, and of the rest of a `feature`
    sites: int


class CycleMeter:
    def __init__(self, store: Store, prices: CyclePrices, features: int) -> None:
        self.store, self.prices, self.features = store, prices, features
        self._operators = np.array([prices.cycles[name] for name in PRIMITIVES])
        self._genes = np.zeros(store.capacity)

    def meet(self, slots: Integers, tokens: Integers, starts: Integers) -> None:
        """Take note of new genes. To fetch the first sample and keep the result costs an `add`."""
        nodes = np.where(tokens < 0, self._operators[np.maximum(~tokens, 0)], 0)
        narrowed = np.array([self.store.genes[slot][1:] != (0, None) for slot in slots])
        ends = self.prices.cycles["add"] + narrowed * self.prices.cycles["narrow"]
        self._genes[slots] = _sums(nodes, starts) + ends

    def energies_pj(self, slots: Integers, starts: Integers, terms: Integers) -> Floats:
        """In cycles: to the search a cycle is the unit of energy."""
        cycles, sites = self.prices
        sums = terms * cycles["term"] + self.features * cycles["feature"]
        return sites * (_sums(self._genes[slots], starts) + sums)


def _sums(values: Floats, starts: Integers) -> Floats:
    return np.diff(np.concatenate([[0], np.cumsum(values)])[starts])
