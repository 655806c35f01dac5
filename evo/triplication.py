"""Which sites of a netlist to triplicate, for the least harm within an area.

A copied site does no harm, but wherever its value leaves the copies it needs a voter, which takes
area and can itself fail. At a given price for area, the best choice is therefore a minimum cut.
Bisection finds the price at which that just outgrows the budget. The two choices on either side of
that price can be far apart, so annealing then searches from both.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from evolith.model.netlist.faults import Flags
from evolith.model.netlist.triplication import SiteGraph
from evolith.model.port import Integers

Floats = NDArray[np.float64]

_CAPACITY = 2**30  # of all finite edges together, since the flow is in 32-bit integers
_HALVINGS = 16
_PRICES = 1e-5, 1e4  # the least and the most, as multiples of all harm over all area
_SWEEPS, _MOST_FLIPS = 20_000, 2 * 10**7


class SiteCosts(NamedTuple):
    """Each has a value for every site."""

    harm: Floats  # if it stays single
    area: Floats  # that its copies add
    voter_harm: Floats  # and these two, if it then leaves the copies
    voter_area: Floats


@dataclass(frozen=True)
class Triplication:
    graph: SiteGraph
    costs: SiteCosts

    def harm(self, chosen: Flags) -> float:
        costs = self.costs
        return float(costs.harm[~chosen].sum() + costs.voter_harm[self.graph.leaving(chosen)].sum())

    def area(self, chosen: Flags) -> float:
        costs = self.costs
        return float(costs.area[chosen].sum() + costs.voter_area[self.graph.leaving(chosen)].sum())

    def best_within(self, budget: float) -> Flags:
        cheap, dear = np.multiply(_PRICES, self.costs.harm.sum() / self.costs.area.sum())
        under, over = np.zeros_like(self.graph.is_pin), self._cheapest(cheap)
        if self.area(over) <= budget:
            return over
        for _ in range(_HALVINGS):
            price = np.sqrt(cheap * dear)
            if self.area(chosen := self._cheapest(price)) <= budget:
                under, dear = chosen, price
            else:
                over, cheap = chosen, price
        found = (self._annealed(start, budget, dear) for start in (under, over))
        return min([under, *found], key=self.harm)

    def _cheapest(self, price: float) -> Flags:
        """Sites on the source's side of the cut are copied. Each has a second node for its voter,
        which is on that side only if all of its readers are."""
        graph, costs, count = self.graph, self.costs, len(self.graph.is_pin)
        sites, source, sink = np.arange(count), 2 * count, 2 * count + 1
        drivers, readers = graph.edges.T
        pins = graph.is_pin[readers]
        arcs: list[tuple[ArrayLike, ArrayLike, ArrayLike]] = [
            (source, sites, costs.harm),
            (sites, sink, np.where(graph.can_be_copied, price * costs.area, np.inf)),
            (sites, count + sites, costs.voter_harm + price * costs.voter_area),
            (count + drivers, readers, np.inf),
            (count + sites[graph.is_output], sink, np.inf),
            (readers[pins], drivers[pins], np.inf),
        ]
        tails, heads, weights = np.hstack([np.broadcast_arrays(*arc) for arc in arcs])
        # No cut costs more than all the harm, so an arc above that is as good as endless.
        capacities = np.minimum(weights / costs.harm.sum() / 2, 1) * (_CAPACITY - 1)
        places = tails.astype(np.int32), heads.astype(np.int32)
        network = coo_array((capacities.astype(np.int32), places), (sink + 1, sink + 1)).tocsr()
        spare = network - maximum_flow(network, source, sink).flow > 0
        return np.isin(sites, breadth_first_order(spare, source, return_predecessors=False))

    def _annealed(self, start: Flags, budget: float, price: float) -> Flags:
        graph, count = self.graph, len(start)
        edges = graph.edges[graph.edges[:, 0] != graph.edges[:, 1]]
        drivers, readers = edges[np.argsort(edges[:, 1], kind="stable")].T
        single_readers = np.bincount(drivers[~start[readers]], minlength=count) + graph.is_output
        copied_pins = np.bincount(drivers[(start & graph.is_pin)[readers]], minlength=count)
        heat = price * self.costs.voter_area.max()
        best: Flags = _anneal(
            start.copy(), self.costs, np.flatnonzero(graph.can_be_copied), graph.is_pin,
            np.searchsorted(readers, np.arange(count + 1)), drivers.copy(), single_readers,
            copied_pins, self.area(start) - budget, 2 * price,
            np.geomspace(heat, heat / 50, min(_SWEEPS, _MOST_FLIPS // count)),
        )  # fmt: skip
        return best


@njit(cache=True)
def _anneal(
    chosen: Flags, costs: SiteCosts, movable: Integers, is_pin: Flags, first: Integers,
    drivers: Integers, single_readers: Integers, copied_pins: Integers, excess: float,
    fine: float, temperatures: Floats,
) -> Flags:  # fmt: skip
    """The best choice within the budget that it comes upon. Area in `excess` of that is fined."""
    np.random.seed(0)
    best, least, harm = np.zeros_like(chosen), np.inf, 0.0
    for temperature in temperatures:
        for site in movable:
            sign, own = -1 if chosen[site] else 1, drivers[first[site] : first[site + 1]]
            if copied_pins[site] or (is_pin[site] and not chosen[own[0]]):
                continue
            more_harm, more_area = -costs.harm[site], costs.area[site]
            if single_readers[site]:
                more_harm += costs.voter_harm[site]
                more_area += costs.voter_area[site]
            for driver in own:  # its voter goes with its last single reader
                if chosen[driver] and single_readers[driver] == (sign > 0):
                    more_harm -= costs.voter_harm[driver]
                    more_area -= costs.voter_area[driver]
            fined = max(excess + sign * more_area, 0) - max(excess, 0)
            if sign * more_harm + fine * fined < temperature * np.random.exponential():
                chosen[site] ^= True
                harm, excess = harm + sign * more_harm, excess + sign * more_area
                for driver in own:
                    single_readers[driver] -= sign
                    copied_pins[driver] += sign * is_pin[site]
                if excess <= 0 and harm < least:
                    best[:], least = chosen, harm
    return best
