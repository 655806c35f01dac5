"""A design in simple gates, divided into named regions, and the faults that it can have."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evolith.errors import InputError
from evolith.model.netlist.gates import Nets, Op
from evolith.model.port import Integers

Flags = NDArray[np.bool_]
Faults = Mapping[int, bool]  # the level at which each faulty site is stuck

GateLibrary = Literal["simple", "nand"]
GATES: dict[GateLibrary, str] = {"simple": "AND,NAND,OR,NOR,XOR,XNOR", "nand": "NAND"}  # and NOT

# Regions that every design may have. Stages and their parts add their own.
INTERFACE, WRITE_PORT, REGISTERS = "interface", "write-port", "registers"
MAJORITY = "majority"  # the voters of a hardened circuit
PROTECTED = ("voter", INTERFACE, WRITE_PORT)  # unless the user exposes them

DATA, ENABLE, RESET, RESET_LEVEL, STATE = range(5)  # the columns of `flops`
_TRANSISTORS = np.array([6, 4, 6, 4, 12, 12, 0, 2])  # by `Op`, in static CMOS


@dataclass(frozen=True, kw_only=True)
class FaultNetlist:
    """A site is a net that can stick, numbered by the row of the gate that drives it.

    Flip-flops' outputs and parts' data inputs are sites too, by way of a BUF that is no hardware.
    """

    library: GateLibrary
    nets: int
    gates: Nets  # as in `Netlist`: first the write port, then up to `late`, then the rest
    write_gates: int
    late: int  # from this row on, gates feed only the result and the taps
    names: tuple[str, ...]  # of each site, within its region
    regions: tuple[str, ...]
    region: Integers  # of each site
    flops: Nets  # the configuration first
    configuration_flops: int
    flop_sites: Integers
    after_reset: Flags  # each flip-flop's state
    inputs: Mapping[str, Nets]
    outputs: Mapping[str, Nets]
    taps: Mapping[str, Nets]
    aliases: Mapping[str, str]  # "classifier" or "features", for each stage's region

    def name(self, site: int) -> str:
        return f"{self.regions[self.region[site]]}.{self.names[site]}"

    @cached_property
    def sites(self) -> Mapping[str, int]:
        """By name."""
        return {self.name(site): site for site in range(len(self.gates))}

    def sites_named(self, names: Iterable[str]) -> list[int]:
        known = self.sites
        for name in (wanted := list(names)):
            if name not in known:
                near = difflib.get_close_matches(name, known, 1, 0.8)
                hint = f"the nearest is {near[0]}" if near else "`faults --list-nets` lists them"
                raise InputError(f"there is no net {name!r}; {hint}")
        return [known[name] for name in wanted]

    def within(self, words: Collection[str]) -> Flags:
        """The sites of the regions that any of `words` names, as in `tree3`, `tree` or `voter`."""
        known = set(PROTECTED).union([REGISTERS, MAJORITY], *self._words)
        for word in words:
            if word not in known:
                raise InputError(
                    f"there is no region {word!r}; there are {', '.join(self.kinds())}"
                )
        return np.array([not own.isdisjoint(words) for own in self._words])[self.region]

    def kinds(self) -> list[str]:
        """The names of regions, without their numbers."""
        return sorted(
            {word for own in self._words for word in own if not re.search(r"\d$|\.", word)}
        )

    def exposed(
        self,
        protect: Collection[str] = (),
        expose: Collection[str] = (),
        usually_protected: Collection[str] = PROTECTED,
    ) -> Flags:
        return ~self.within(protect) & (~self.within(usually_protected) | self.within(expose))

    def gate_count(self, sites: Flags | slice = slice(None)) -> int:
        return int(np.count_nonzero(self.gates[sites, 0] != Op.BUF))

    def nand_equivalents(self, sites: Flags | slice = slice(None)) -> float:
        """By transistors, four to a NAND. Flip-flops are left out."""
        return float(_TRANSISTORS[self.gates[sites, 0]].sum() / 4)

    @cached_property
    def _words(self) -> list[set[str]]:
        words = []
        for region in self.regions:
            steps = region.split(".")
            paths = (".".join(steps[:depth]) for depth in range(2, len(steps) + 1))
            kinds = (step.rstrip("0123456789") for step in steps)
            words.append({*steps, *paths, *kinds, self.aliases.get(steps[0], steps[0])})
        return words


def draw_faults(exposed: Flags, rate: float, rng: np.random.Generator) -> dict[int, bool]:
    """Stick that share of the exposed sites, each at a random level.

    Generators in the same state give nested sets at different rates. The count is rounded at
    random, so that a small circuit has the right rate on average.
    """
    sites = rng.permutation(np.flatnonzero(exposed))
    levels = rng.random(len(sites)) < 0.5
    count = int(rate * len(sites) + rng.random())
    return dict(zip(sites[:count].tolist(), levels[:count].tolist(), strict=True))
