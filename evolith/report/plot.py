"""One look for all plots, and their embedding in a page."""

import base64
import io
from collections.abc import Callable

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evolith.report.page import Plot

BLUE, ORANGE, GREEN, GREY = "#2166ac", "#d9730d", "#2e8b57", "#7a8594"


def drawn(draw: Callable[[Axes], None], *, height: float = 3.2, kind: str = "svg") -> bytes:
    """An image file's bytes, the same on every run."""
    with matplotlib.rc_context(
        {
            "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, GREY]})",
            "axes.spines.right": False,
            "axes.spines.top": False,
            "legend.frameon": False,
            "svg.hashsalt": "evolith",
        }
    ):
        figure = Figure(figsize=(7.5, height), layout="constrained")
        draw(figure.add_subplot())
        image = io.BytesIO()
        undated = {"Date": None, "Creator": None} if kind == "svg" else {}
        figure.savefig(image, format=kind, dpi=150, metadata=undated)
    return image.getvalue()


def plot(description: str, draw: Callable[[Axes], None], *, height: float = 3.2) -> Plot:
    encoded = base64.b64encode(drawn(draw, height=height)).decode()
    return Plot(description, f"data:image/svg+xml;base64,{encoded}")
