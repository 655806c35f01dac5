"""An energy table as a picture: energy against width."""

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from evolith.cost.energy_table import EnergyTable
from evolith.model.graph.operators import CGP_BITS
from evolith.report import wording
from evolith.report.page import Grid, Section, render
from evolith.report.plot import literal, plot
from evolith.synth.table_update import own_names

_SHOWN = ("mul", "square", "sqrt", "register", "add", "max", "compare", "xor", "and")
_MOST_OWN_SHOWN = 7
_STYLES = ("o-", "s--", "^:", "D-.")


def clock_in_words(table: EnergyTable) -> str:
    clock_hz = table.conditions.clock_hz
    rows = (row for sizes in table.rows.values() for row in sizes.values())
    slower = sum(row.delay_ns * clock_hz > 1e9 for row in rows)
    note = f", or for a row that is too slow ({slower} in all) its own fastest" if slower else ""
    return wording.quantity(clock_hz, "Hz") + note


def energy_by_width(table: EnergyTable) -> Section:
    def draw(axes: Axes) -> None:
        own = own_names(table.rows)[-_MOST_OWN_SHOWN:]
        for number, name in enumerate([*(name for name in _SHOWN if name in table.rows), *own]):
            sizes = [bits for bits in table.rows[name] if bits in CGP_BITS or name in own]
            energies = [table.row(name, bits).energy_pj for bits in sizes]
            style, label = _STYLES[number // 4], literal(name)
            axes.plot(
                sizes, energies, style, markersize=4, label=f" {label}"
            )  # even if it begins _
        axes.set(xlabel="width (bits)", ylabel="energy of one use", yscale="log", xticks=CGP_BITS)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda pj, _: wording.joules(pj)))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    known = table.conditions
    text = (
        f"From the energy table of {known.library} ({known.corner}), before layout: "
        f"{known.stimulus}, at {clock_in_words(table)}, by {known.tools}."
    )
    seen = (
        "What one use of each arithmetic operator costs in this cell library, whatever the design. "
        "Estimates of energy add these up. Each step up the axis is a factor of ten."
    )
    picture = plot("Energy against width", draw, seen, height=3.8)
    return Section("Energy against width", [text, picture])


def table_page(table: EnergyTable) -> str:
    rows = [
        [
            name,
            str(bits),
            wording.joules(row.dynamic_pj),
            wording.percent(row.glitch_pj / row.dynamic_pj if row.dynamic_pj else None),
            wording.quantity(row.leakage_nw * 1e-9, "W"),
            f"{row.area_um2:,.0f} µm²",
            wording.duration(row.delay_ns),
        ]
        for name, sizes in table.rows.items()
        for bits, row in sizes.items()
    ]
    header = ["Component", "Bits", "Dynamic energy", "In glitches", "Leakage", "Area", "Delay"]
    sections = [energy_by_width(table), Section("Every row", [Grid([header, *rows])])]
    return render("Energy table", table.conditions.library, [], sections)
