"""What the plots of fault campaigns and rankings share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evolith.data.dataset import Floats
from evolith.report.plot import GREY

_MOST_TICKS = 9


def rate_in_words(rate: float) -> str:
    return f"{100 * rate:.3g} %"


def rate_axis(axes: Axes, rates: Sequence[float], exposed_nets: int) -> Floats:
    """Where each of the sorted rates stands. Those that span a wide range would crowd on a true
    scale, and a logarithmic one has no 0, so they are set evenly apart."""
    lowest = min((rate for rate in rates if rate), default=1)
    is_wide = rates[-1] > 20 * lowest
    places = np.arange(len(rates), dtype=float) if is_wide else np.array(rates)
    if is_wide:
        every = -(-len(rates) // _MOST_TICKS)
        names = [f"{rate_in_words(rate)}\n({rate * exposed_nets:,.0f})" for rate in rates[::every]]
        axes.set_xticks(places[::every], names, size="small")
    else:
        axes.xaxis.set_major_formatter(lambda rate, _: rate_in_words(rate))
    scale = ", not to scale" * is_wide
    axes.set_xlabel(
        f"stuck nets, of {exposed_nets:,} exposed{scale} (bars: the worst to the best chip)"
    )
    return places


def draw_chips(axes: Axes, places: Floats, values: Floats, **style: Any) -> None:
    """`values` are rates × chips: their means, with a bar from the lowest to the highest."""
    mean = np.mean(values, axis=1)
    spread = np.abs([np.min(values, axis=1), np.max(values, axis=1)] - mean)
    axes.errorbar(places, mean, spread, fmt="o-", ms=4, capsize=4, elinewidth=0.7, **style)


def draw_bounds(sound: float, trivial: float, axes: Axes) -> None:
    axes.axhline(sound, color=GREY, linestyle=":", label="without faults")
    axes.axhline(trivial, color=GREY, linestyle="--", linewidth=1, label="always one class")
    axes.figure.legend(loc="outside lower center", ncols=3, fontsize="small")
