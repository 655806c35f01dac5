"""A graph on samples, laid out in time: each node runs as soon as its last sample arrives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import NamedTuple, Self

from evolith.model.graph.graph import Graph


class SharedUnit(NamedTuple):
    """An operator's circuit, which serves many nodes in turn.

    Within a clock data flows only to a higher `rank`, so sharing makes no loop.
    """

    rank: int
    operator: str
    parameters: tuple[int, ...]
    copy: int


@dataclass(frozen=True)
class Schedule:
    """Lists are by node. Inputs and constants have no unit, and a constant's time is -1."""

    graph: Graph
    times: list[int]
    units: list[SharedUnit | None]
    kept: dict[int, int]  # the register of each value that a later clock needs
    register_bits: list[int]

    @property
    def flip_flops(self) -> int:
        return sum(self.register_bits)

    @classmethod
    def of(cls, graph: Graph, arrivals: Sequence[int], samples: int) -> Self:
        """Input n arrives with sample `arrivals[n]`. Outputs are kept until after the frame."""
        times: list[int] = []
        units: list[SharedUnit | None] = []
        busy = Counter[tuple[object, ...]]()
        needed_until: dict[int, int] = {}
        for operator, arguments, parameters in graph.nodes:
            if not arguments:
                times.append(arrivals[parameters[0]] if operator == "input" else -1)
                units.append(None)
                continue
            time = max(times[argument] for argument in arguments)
            before = [unit for a in arguments if times[a] == time and (unit := units[a])]
            kind = (1 + max((unit.rank for unit in before), default=0), operator, parameters)
            units.append(SharedUnit(*kind, busy[time, kind]))
            busy[time, kind] += 1
            times.append(time)
            for argument in arguments:
                needed_until[argument] = max(time, needed_until.get(argument, 0))
        needed_until |= dict.fromkeys(graph.outputs, samples)
        lives = [(times[n], end, n) for n, end in needed_until.items() if 0 <= times[n] < end]
        return cls(graph, times, units, *_allotted(sorted(lives), [s.bits for s in graph.spans]))


def _allotted(
    lives: list[tuple[int, int, int]], bits: list[int]
) -> tuple[dict[int, int], list[int]]:
    """Each value gets the free register nearest in width, which grows if it must.

    Values take turns in whole registers, so that each needs only one clock gate.
    """
    kept: dict[int, int] = {}
    widths: list[int] = []
    free: list[int] = []
    ending: list[tuple[int, int]] = []
    for start, end, node in lives:
        while ending and ending[0][0] <= start:
            free.append(kept[heappop(ending)[1]])
        if not free:
            free.append(len(widths))
            widths.append(0)
        kept[node] = register = min((abs(widths[each] - bits[node]), each) for each in free)[1]
        free.remove(register)
        widths[register] = max(widths[register], bits[node])
        heappush(ending, (end, node))
    return kept, widths
