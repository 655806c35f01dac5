"""A self-contained HTML page, made of sections. All text is escaped."""

from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined


@dataclass(frozen=True)
class Plot:
    description: str
    data_uri: str


@dataclass(frozen=True)
class Grid:
    """A table whose first row and first column are headings."""

    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Items:
    lines: Sequence[str]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | Plot | Grid | Items]


def render(
    title: str, subtitle: str, headlines: Sequence[tuple[str, str]], sections: Sequence[Section]
) -> str:
    """`headlines` are pairs of a figure and what it is."""
    templates = Environment(
        loader=PackageLoader("evolith.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html.jinja")
    return page.render(title=title, subtitle=subtitle, headlines=headlines, sections=sections)
