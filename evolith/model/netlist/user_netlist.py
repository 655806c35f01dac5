"""A user's own circuit as a netlist for faults, in which nets and regions have the user's names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from evolith.errors import InputError
from evolith.model.netlist.faults import FaultNetlist, Flags

INPUTS = "inputs"  # the region of the primary inputs
_LISTED = 12  # instances in a message


@dataclass(frozen=True, kw_only=True)
class UserNetlist(FaultNetlist):
    """A region is the path of an instance, and "" is the top module's own logic. `names` are whole
    paths, and `after_reset` is the state at power-up. `inputs` leaves the clock out.

    Not every row is a site: a cell of several inputs or an asynchronous reset takes more than one.
    """

    clock: str | None
    signed: frozenset[str]  # outputs
    is_site: Flags
    is_gate: Flags  # a site that is no input or flip-flop
    is_named: Flags  # by the user
    by_any_name: Mapping[str, int]  # a site's net may have several

    def name(self, site: int) -> str:
        return self.names[site]

    @cached_property
    def sites(self) -> Mapping[str, int]:
        return self.by_any_name

    def within(self, words: Collection[str]) -> Flags:
        """The rows of these instances, and of all that are inside them."""
        inside = np.zeros(len(self.regions), bool)
        for path in words:
            found = [f"{region}.".startswith(f"{path}.") for region in self.regions]
            if not (path and any(found)):
                outer = sorted({region.partition(".")[0] for region in self.regions} - {""})
                near = get_close_matches(path, self.regions, 1, 0.8)
                known = ", ".join(outer[:_LISTED]) + ", ..." * (len(outer) > _LISTED)
                hint = f"the nearest is {near[0]}" if near else f"the regions are {known or 'none'}"
                raise InputError(f"there is no instance {path!r} with gates of its own; {hint}")
            inside |= found
        return inside[self.region]

    def unprotected(self, protect: Collection[str], expose: Collection[str]) -> Flags:
        """The rows of the instances to `expose`, or else all, but for those to `protect`."""
        return ~self.within(protect) & (self.within(expose) | (not expose))

    def gate_count(self, sites: Flags | slice = slice(None)) -> int:
        return int(np.count_nonzero(self.is_gate[sites]))
