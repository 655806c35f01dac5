"""A drawing of a network of look-up tables: a column for each layer, and every wire."""

from itertools import groupby
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from evolith.model.design import Design
from evolith.model.stages.lut import LutNetwork
from evolith.model.wording import class_name
from evolith.report.plot import BLUE, CLASS_COLOURS, GREY, INK, ORANGE, short

HEIGHT = 4.6
_MOST_NAMES = 32  # in a column
_Place = tuple[float, float]


def caption(network: LutNetwork) -> str:
    compared = sum(bit.test == "above" for bit in network.bits)
    columns = len({bit.column for bit in network.bits})
    return (
        "Signals flow from the inputs, through any hidden tables, to the voting tables. "
        f"The tables read {len(network.bits):,} bits from {columns:,} of the {network.inputs:,} "
        f"inputs. Of those bits, {compared:,} compare an input with a constant, and the others are "
        "just wires. Each voting table adds 1 to the count of its class, and the highest count "
        "wins. `evolith explain` lists every table."
    )


def draw(design: Design, network: LutNetwork, axes: Axes) -> None:
    first, places = len(network.bits), _places(network)
    last = max(x for x, _ in places.values()) + 1
    classes = [(last, _height(label, network.classes)) for label in range(network.classes)]
    wires = [(places[r], places[n]) for n, lut in enumerate(network.luts, first) for r in lut.reads]
    faint = float(np.clip(12 / np.sqrt(len(wires)), 0.1, 0.8))
    axes.add_collection(LineCollection(wires, colors=GREY, linewidths=0.4, alpha=faint, zorder=0))
    area = float(np.clip(3000 / len(places), 3, 30))

    def dots(nets: list[int], colour: str, marker: str, label: str | None = None) -> None:
        if nets:
            x, y = zip(*(places[net] for net in nets), strict=True)
            axes.scatter(x, y, s=area, color=colour, marker=marker, linewidths=0, label=label)

    for test, colour, name in (("bit", BLUE, "single bit"), ("above", ORANGE, "comparison")):
        dots([net for net, bit in enumerate(network.bits) if bit.test == test], colour, "o", name)
    dots(sorted(set(range(first, len(places))) - set(network.voters)), INK, "s", "hidden table")
    for label, (voters, start) in enumerate(network.counters):
        colour = CLASS_COLOURS[label % len(CLASS_COLOURS)]
        dots(list(voters), colour, "D", "voting table" if network.voters[0] in voters else None)
        votes = [(places[voter], classes[label]) for voter in voters]
        axes.add_collection(LineCollection(votes, colors=colour, linewidths=0.5, alpha=0.6))
        if network.classes <= _MOST_NAMES:
            name = short(class_name(design.labels[label]), 16) + f" (starts at {start})" * bool(
                start
            )
            axes.text(last + 0.04, classes[label][1], name, va="center", size=8, parse_math=False)
    used, inputs = sorted({bit.column for bit in network.bits}), design.quantities()[-1]
    for column in used if len(used) <= _MOST_NAMES else ():
        y = fmean(places[net][1] for net, bit in enumerate(network.bits) if bit.column == column)
        name = short(inputs[column].name, 40)
        axes.text(-0.06, y, name, ha="right", va="center", size=7, parse_math=False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, fontsize=8)
    axes.set_axis_off()


def _places(network: LutNetwork) -> dict[int, _Place]:
    """Bits go by their input, voting tables by their class, and hidden ones by what they read."""
    first, voters = len(network.bits), list(dict.fromkeys(network.voters))
    hidden = sorted(set(range(first, len(network.depths))) - set(voters))
    depths = sorted({network.depths[net] for net in hidden})
    places: dict[int, _Place] = {}

    def line_up(nets: list[int], x: int) -> None:
        places.update({net: (x, _height(rank, len(nets))) for rank, net in enumerate(nets)})

    def lowness(net: int) -> float:
        return -fmean(places[read][1] for read in network.luts[net - first].reads)

    columns = sorted({bit.column for bit in network.bits})
    by_bit = sorted(range(first), key=network.bits.__getitem__)
    for rank, (_, group) in enumerate(groupby(by_bit, lambda net: network.bits[net].column)):
        own = list(group)  # each input gets as much room, so that the names do not collide
        for place, net in enumerate(own):
            places[net] = 0, (_height(place, len(own)) - rank) / len(columns)
    line_up(voters, len(depths) + 1)
    for x, depth in enumerate(depths, 1):
        line_up(sorted((net for net in hidden if network.depths[net] == depth), key=lowness), x)
    return places


def _height(rank: int, count: int) -> float:
    return -(rank + 0.5) / count
