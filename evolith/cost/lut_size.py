"""The LUTs and gates of a network of look-up tables in the fixed form, and those of its parts."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

from evolith.model.netlist.lut_mapping import (
    GATES,
    LUTS,
    VoterShape,
    encoder_netlist,
    voter_netlist,
    votes_netlist,
)
from evolith.model.port import Port, Word
from evolith.model.stages.lut import InputBit, LutNetwork

SizeUnit = Literal["luts", "gates"]

# What each is made of, and how many cells synthesis gives for one: it adds inverters to gates.
_TECHNOLOGIES = {"luts": (LUTS, 1.0), "gates": (GATES, 1.05)}
_TABLE_GATES = (0.0, 0.0, 1.0, 2.5, 5.2, 13.0, 29.0)  # of a random one, by its inputs


def network_size(network: LutNetwork, unit: SizeUnit) -> int:
    """LUTs are exact if some table has five inputs or six. All else is an estimate."""
    technology, cells = _TECHNOLOGIES[unit]
    shape = VoterShape.of(network, is_programmable=False)
    return round(cells * len(votes_netlist(network, technology).luts) + _voter_size(shape, unit))


def table_size(width: int, unit: SizeUnit) -> float:
    return 1.0 if unit == "luts" else _TECHNOLOGIES[unit][1] * _TABLE_GATES[width]


def bit_size(bit: InputBit, word: Word, unit: SizeUnit) -> float:
    """A single bit is free."""
    technology, cells = _TECHNOLOGIES[unit]
    netlist = encoder_netlist([bit._replace(column=0)], Port(words=(word,)), technology)
    return cells * sum(len(lut.reads) > 1 for lut in netlist.luts.values())


def voter_size(counts: Sequence[int], unit: SizeUnit) -> float:
    """The counters and the arg-max, for so many votes for each class, and fair starts."""
    starts = tuple((max(counts) - count) // 2 for count in counts)
    return _voter_size(VoterShape(tuple(counts), starts), unit)


@cache
def _voter_size(shape: VoterShape, unit: SizeUnit) -> float:
    technology, cells = _TECHNOLOGIES[unit]
    return cells * len(voter_netlist(shape, technology).luts)
