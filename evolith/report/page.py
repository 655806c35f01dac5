"""A self-contained HTML page, made of sections. All text is escaped."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from evolith.report.terms import terms_in

_CODE = re.compile(r"`((?:evolith|export)[\w -]*|unaware|paper|adaptive|idle)`")
_LONGEST_FIGURE = 24  # letters; a column with longer cells holds words


@dataclass(frozen=True)
class Plot:
    description: str
    data_uri: str
    width_pt: float  # as drawn. On a narrow screen it scrolls, and does not shrink much below this.
    caption: str = ""  # what to see in it


@dataclass(frozen=True)
class Grid:
    """A table whose first row and first column are headings."""

    rows: Sequence[Sequence[str]]
    caption: str = ""

    def columns_of_words(self) -> set[int]:
        """These are set from the left, and the columns of figures from the right."""
        return {0} | {
            column
            for row in self.rows[1:]
            for column, cell in enumerate(row)
            if len(cell) > _LONGEST_FIGURE or cell[:1].isalpha()
        }


@dataclass(frozen=True)
class Items:
    """Each two spaces before a line set it one level in."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Short answers, each under its question."""

    answers: Mapping[str, str]


Block = str | Plot | Grid | Items | Facts


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def render(
    title: str,
    subtitle: str,
    headlines: Sequence[tuple[str, str]],
    sections: Sequence[Section],
    summary: Mapping[str, str] | None = None,
) -> str:
    """`headlines` are pairs of a figure and what it is. The `summary` stands below them."""
    defined: set[str] = set()

    def new_terms(*blocks: Block) -> dict[str, str]:
        found = terms_in(" ".join(map(_words, blocks)))
        new = {term: meaning for term, meaning in found.items() if term not in defined}
        defined.update(new)
        return new

    templates = Environment(
        loader=PackageLoader("evolith.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["as_html"] = _as_html
    facts = Facts(summary or {})
    return templates.get_template("page.html.jinja").render(
        title=title,
        subtitle=subtitle,
        headlines=headlines,
        summary=facts,
        first_terms=new_terms(subtitle, Facts(dict(headlines)), facts),
        sections=sections,
        new_terms=new_terms,
    )


def _as_html(text: str) -> str:
    """Escaped. Only our own commands and names are set as code, so a user's backticks stay."""
    return _CODE.sub(r"<code>\1</code>", html.escape(text))


def _words(block: Block) -> str:
    match block:
        case Plot():
            return block.caption
        case Grid():
            return " ; ".join([block.caption, *(cell for row in block.rows for cell in row)])
        case Items():
            return " ; ".join(block.lines)
        case Facts():
            return " ; ".join(block.answers.values())
    return block
