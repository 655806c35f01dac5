"""One look for all plots, and their embedding in a page."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evolith.errors import InputError
from evolith.report.page import Plot
from evolith.tools import progress
from evolith.tools.files import AnyPath, replacing

BLUE, ORANGE, GREEN, GREY = "#2166ac", "#d9730d", "#2e8b57", "#7a8594"
INK, PALE = "#1c2430", "#eef3f8"
CLASS_COLOURS = (BLUE, ORANGE, GREEN, "#8856a7", "#c0392b", "#17a2b8", "#8c6d31", "#d670ad")
WIDTH = 7.5  # inches
PLOT_KINDS = ("svg", "png", "pdf")

Draw = Callable[[Axes], None]
_NO_GLYPH = r"Glyph \d+ .* missing from|Matplotlib currently does not support"


def drawn(draw: Draw, *, height: float = 3.2, kind: str = "svg") -> bytes:
    """An image file's bytes, the same on every run. `draw` may resize or divide the figure."""
    style = matplotlib.rc_context(
        {
            "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, GREY]})",
            "axes.spines.right": False,
            "axes.spines.top": False,
            "legend.frameon": False,
            "svg.fonttype": "none",  # the viewer has fonts for letters that ours lacks
            "svg.hashsalt": "evolith",
        }
    )
    with style, _lacking_letters(kind):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        draw(figure.add_subplot())
        image = io.BytesIO()
        undated = {"Date": None, "Creator": None} if kind == "svg" else {}
        figure.savefig(image, format=kind, dpi=150, metadata=undated)
    return image.getvalue()


def plot(description: str, draw: Draw, caption: str = "", *, height: float = 3.2) -> Plot:
    """The `caption` says what to see in it."""
    image = drawn(draw, height=height)
    width_pt = float(re.findall(rb'width="([\d.]+)pt"', image)[0])
    encoded = base64.b64encode(image).decode()
    return Plot(description, f"data:image/svg+xml;base64,{encoded}", width_pt, caption)


def in_per_cent(axis: Axis) -> None:
    """For an axis of fractions."""
    axis.set_major_formatter(PercentFormatter(1, symbol=" %"))


def plot_kind(path: AnyPath) -> str:
    if (kind := Path(path).suffix.lower()[1:]) not in PLOT_KINDS:
        raise InputError(f"{path}: a plot's name must end in .{', .'.join(PLOT_KINDS)}")
    return kind


def save_plot(draw: Draw, path: AnyPath, *, height: float = 3.2) -> None:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise InputError(f"{path}: a plot's name must end in .png or .svg")
    image = drawn(draw, height=height, kind=kind)
    with replacing(path) as temporary:
        temporary.write_bytes(image)


def short(name: str, most: int = 28) -> str:
    """A user's name, fit for one line of a plot. An SVG cannot hold control characters."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= most else f"{name[: most // 2]}…{name[most // 2 - most + 1 :]}"


def literal(text: str) -> str:
    """So that Matplotlib takes no dollar sign for mathematics."""
    return text.replace("$", r"\$")


@contextmanager
def _lacking_letters(kind: str) -> Iterator[None]:
    """One line in place of a warning for each letter, and none if the viewer sets the text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _NO_GLYPH)
        yield
    others = [each for each in caught if not re.match(_NO_GLYPH, str(each.message))]
    for each in others:
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
    if kind != "svg" and len(others) < len(caught):
        progress.announce("The plot's font lacks some letters of your names; a .svg keeps them.")
