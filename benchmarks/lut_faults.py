"""Programmable networks of look-up tables beside boosted trees of the same area, with stuck nets.

It writes lut_faults.png in the current folder.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from sklearn.datasets import load_breast_cancer

import evolith
from benchmarks.common import data_path
from evolith.campaigns.campaign import faults
from evolith.campaigns.results import Campaign
from evolith.model.design import Design
from evolith.report.plot import BLUE, GREEN, ORANGE, save_plot
from evolith.synth.regions import fault_netlist

RATES, LIBRARY = (0.0, 0.01, 0.03, 0.1), "simple"
GATES = "AND, NAND, OR, NOR, XOR, XNOR and NOT"
FLIP_FLOP = 6  # NAND equivalents
WIDTHS = (3, 4)


def area(design: Design) -> float:
    netlist = fault_netlist(design, LIBRARY)
    return netlist.nand_equivalents() + FLIP_FLOP * len(netlist.flops)


def network_like(trees: Design, data: evolith.Dataset, width: int) -> Design:
    """The number of tables is corrected once, by the area of a first try."""
    tables, wanted = 100, area(trees)
    for generations in (10, None):
        options = {"tables": tables, "table_inputs": width, "generations": generations}
        network = evolith.fit(data, model="lut", noise=0.25, **options).in_form("programmable")
        tables = round(tables * wanted / area(network))
    return network


def campaigns(data: evolith.Dataset, trees: int, chips: int) -> dict[str, Campaign]:
    designs = [evolith.fit(data, model="boost", trees=trees).in_form("programmable")]
    designs += [network_like(designs[0], data, width) for width in WIDTHS]
    found = {}
    for design in designs:
        options = {"rates": RATES, "instances": chips, "library": LIBRARY, "tmr": False}
        run = faults(design, data, trainers=("unaware", "adaptive"), **options)
        print(f"  {design.classifier.summary()}: {area(design):,.0f} NAND equivalents")
        for result in run.rates:
            figures = result.figures().items()
            cells = (f"{name} {np.mean(v):.1%} (worst {min(v):.1%})" for name, v in figures)
            print(f"    {result.rate:.0%}: {', '.join(cells)}", flush=True)
        stage = design.classifier
        is_network = stage.kind == "lut"
        name = (
            f"{len(stage.luts)} tables of {stage.width} inputs" if is_network else stage.summary()
        )
        found[name] = run
    return found


def draw(results: Mapping[str, Mapping[str, Campaign]], whole: Axes) -> None:
    figure = whole.figure
    whole.remove()
    for axes, (title, runs) in zip(figure.subplots(1, len(results)), results.items(), strict=True):
        for colour, (name, run) in zip((ORANGE, BLUE, GREEN), runs.items(), strict=True):
            for trainer, style, label in (("adaptive", "o-", name), ("unaware", ":", None)):
                means = [np.mean(result.figures()[trainer]) for result in run.rates]
                axes.plot(RATES, means, style, color=colour, markersize=3, label=label)
        axes.set(title=title, xlabel="stuck nets", ylabel="accuracy")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), fontsize=8)
    note = f"Solid: retrained through the chip. Dotted: unaware. Gates: {GATES}."
    figure.supxlabel(note, fontsize=8)


def main() -> None:
    pen = np.loadtxt(data_path("pendigits/pendigits.tra"), delimiter=",")[:2000]
    sets = {
        "Breast cancer": (load_breast_cancer(return_X_y=True), 8, 5),
        "Pendigits, 2,000 rows": ((pen[:, :-1], pen[:, -1].astype(int)), 16, 2),
    }
    results = {}
    for title, (table, trees, chips) in sets.items():
        print(f"  {title}, in {GATES}, on {chips} chips a rate")
        results[title] = campaigns(evolith.Dataset.from_arrays(*table), trees, chips)
    save_plot(partial(draw, results), "lut_faults.png", height=4.2)
