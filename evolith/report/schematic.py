"""A drawing of a design: its signals or else its stages, and its gates if they are few."""

from collections import defaultdict
from functools import partial
from graphlib import TopologicalSorter
from statistics import fmean
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from evolith.flows.energy import size
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.model.stages.lut import LutNetwork
from evolith.model.wording import counted
from evolith.report import lut_network, sketch
from evolith.report.page import Section
from evolith.report.plot import BLUE, GREEN, GREY, ORANGE, PALE, Draw, plot, save_plot, short
from evolith.synth import yosys
from evolith.tools.files import AnyPath

_MOST_GATES = 400
_STAGES_HEIGHT = 1.2
_KINDS = {
    "AND, NAND": (BLUE, "o", ("$_AND_", "$_NAND_")),
    "OR, NOR": (GREEN, "s", ("$_OR_", "$_NOR_")),
    "XOR, XNOR": (ORANGE, "D", ("$_XOR_", "$_XNOR_")),
    "NOT": (GREY, ">", ("$_NOT_",)),
}


def section(design: Design, gates: int | None) -> Section:
    """`gates` is what synthesis counted, or None if it did not run."""
    caption = sketch.caption(design) if sketch.can_draw(design) else _stages_caption(design)
    blocks = [plot("A block diagram", _diagram(design), caption, height=_STAGES_HEIGHT)]
    for network in design.classifier.classifiers:
        if isinstance(network, LutNetwork):
            draw = partial(lut_network.draw, design, network)
            caption = lut_network.caption(network)
            blocks.append(plot("The network of tables", draw, caption, height=lut_network.HEIGHT))
    is_small = gates and gates <= _MOST_GATES and not design.has_state
    if gates and is_small and (rtl := emit(design)).has_core:
        core = yosys.synthesize(rtl.verilog, f"{rtl.name}_core", yosys.SIMPLE_GATES)
        caption = (
            f"All {gates} gates, from the inputs on the left to the class, y, on the right. "
            "A name with [n] is bit n of that input, where 0 is the lowest; bits that play no part "
            f"are left out. Around the gates stand {size(rtl).flip_flops} flip-flops, not drawn."
        )
        height = min(3 + gates / 50, 9)
        blocks.append(plot("The gates", partial(_draw_gates, design, core), caption, height=height))
    return Section("The circuit", blocks)


def write_diagram(design: Design, path: AnyPath) -> None:
    save_plot(_diagram(design), path, height=_STAGES_HEIGHT)


def _diagram(design: Design) -> Draw:
    return partial(sketch.draw if sketch.can_draw(design) else _draw_stages, design)


def _stages_caption(design: Design) -> str:
    text = "The circuit's stages, from its inputs to its decision."
    if design.scaling.is_needed:
        text += " Each input must first be scaled to an integer, outside the circuit."
    return text


def _inputs(design: Design) -> str:
    word, samples = design.scaling.word, design.takes.samples
    bits = f"{word.bits} bits, {'signed' if word.signed else 'unsigned'}"
    if not (samples or design.has_state):
        return f"{counted(len(design.columns), 'input')} of {bits}"
    return f"{sketch.listed(design.columns, 3)}: {f'{samples} ' * bool(samples)}samples of {bits}"


def _draw_stages(design: Design, axes: Axes) -> None:
    boxes = [_inputs(design), *(stage.summary() for stage in design.stages)]
    boxes.append(f"one of {len(design.labels)} classes")
    if len(design.labels) <= 6:
        boxes[-1] = "class: " + "no event, " * bool(design.events) + sketch.listed(design.labels)
    for place, text in enumerate(boxes):
        colour = PALE if 0 < place < len(boxes) - 1 else "none"
        box = {"boxstyle": "round,pad=0.5", "facecolor": colour, "edgecolor": GREY}
        words = fill(text, 80 // len(boxes))
        axes.text(place, 0, words, ha="center", va="center", size=8, bbox=box, parse_math=False)
        if place:
            axes.text(place - 0.5, 0, "→", ha="center", va="center", color=GREY)
    axes.set(xlim=(-0.5, len(boxes) - 0.5), ylim=(-1, 1))
    axes.set_axis_off()


def _draw_gates(design: Design, core: dict[str, Any], axes: Axes) -> None:
    cells = {c["connections"]["Y"][0]: c for c in core["cells"].values() if "Y" in c["connections"]}
    sources = {
        net: [bits[0] for pin, bits in cell["connections"].items() if pin != "Y"]
        for net, cell in cells.items()
    }
    inputs = {net: bit for bit, net in enumerate(core["ports"]["x"]["bits"])}
    places = _layout(sources, inputs)
    wires = [(places[source], places[net]) for net in cells for source in sources[net]]
    axes.add_collection(LineCollection(wires, colors="#b9c2ce", linewidths=0.7, zorder=0))
    for name, (colour, marker, types) in _KINDS.items():
        if spots := [places[net] for net, cell in cells.items() if cell["type"] in types]:
            x, y = zip(*spots, strict=True)
            axes.scatter(x, y, s=26, color=colour, marker=marker, label=name)
    for net in sorted(inputs.keys() & places.keys()):
        column, bit = divmod(inputs[net], design.scaling.word.bits)
        name = f"{short(design.columns[column]) or column + 1} [{bit}] "
        axes.text(*places[net], name, ha="right", va="center", size=7, parse_math=False)
    for bit, net in enumerate(core["ports"]["y"]["bits"]):
        if net in places:
            axes.annotate(
                f"y[{bit}]", places[net], (6, 0), textcoords="offset points", va="center", size=8
            )
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=len(_KINDS), fontsize=8)
    axes.set_axis_off()


def _layout(
    sources: dict[int, list[int]], inputs: dict[int, int]
) -> dict[int, tuple[float, float]]:
    """A column for each depth of logic, in which a gate sits near what drives it."""
    depth: dict[int, int] = {}
    columns = defaultdict(list)
    for net in TopologicalSorter(sources).static_order():
        depth[net] = 1 + max((depth[source] for source in sources.get(net, [])), default=-1)
        columns[depth[net]].append(net)
    places: dict[int, tuple[float, float]] = {}
    for level, nets in sorted(columns.items()):
        heights = [fmean(places[s][1] for s in sources[n]) if level else -inputs[n] for n in nets]
        for rank, (_, net) in enumerate(sorted(zip(heights, nets, strict=True))):
            places[net] = (level, (rank - (len(nets) - 1) / 2) / len(nets) ** 0.6)
    return places
