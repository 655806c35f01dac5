"""Weka's ARFF tables, and KEEL's, which add ranges, `@inputs` and `@outputs`.

No library reads them all: SciPy lacks sparse rows and strings, liac-arff lacks relational
attributes, and neither knows KEEL.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from evolith.data.cells import Row, check_size, read_text_file
from evolith.data.labels import label_key
from evolith.data.names import distinct, listed, position
from evolith.data.table import MISSING, Declared, Table
from evolith.errors import InputError
from evolith.tools.files import AnyPath

_QUOTED = re.compile(r"'(?:[^'\\]|\\.)*+'|" r'"(?:[^"\\]|\\.)*+"')
_TOKEN = re.compile(rf"{_QUOTED.pattern}|%.*|[{{}},]|[^\s{{}},]+")
_MARKUP = re.compile(r"""['"%{]""")
_KIND = re.compile(r"numeric|real|integer|string|date|relational|\{")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

Line = tuple[int, str]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    categories: tuple[str, ...] = ()
    inner: list[str] = field(default_factory=list)  # the attributes of a relational one

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving it out."""
        if self.categories:
            return self.categories[0]
        return "0" if self.kind in ("numeric", "real", "integer") else "?"


def statements(path: AnyPath, comments: str) -> Iterator[Line]:
    """The numbered lines that are neither empty nor start with one of the `comments` marks."""
    text = read_text_file(path)
    check_size(path, text.count("\n"), 0, text.count(","))
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if line and line[0] not in comments:
            yield number, line


def read_arff(path: AnyPath) -> Table:
    source, lines = str(path), statements(path, "%")
    attributes, roles = _header(lines, source)
    body = list(lines)
    if not body:
        raise InputError(f"{source}: there is a header but no rows")
    check_size(path, len(body), len(attributes), len(body) * len(attributes))
    names = distinct([attribute.name for attribute in attributes])
    by_name = dict(zip(names, attributes, strict=True))
    inputs, outputs = (
        tuple(names[position(name, names, "attribute", source)] for name in roles.get(role, ()))
        for role in ("@input", "@output")
    )
    declared = Declared(
        categories={name: each.categories for name, each in by_name.items() if each.categories},
        series={name: tuple(each.inner) for name, each in by_name.items() if each.inner},
        inputs=inputs,
        outputs=outputs,
    )
    omitted = [attribute.omitted for attribute in attributes]
    rows = [_row(text, omitted, f"{source}: row {number}") for number, text in body]
    table = Table(source, names, True, rows, [number for number, _ in body], declared)
    refuse_undeclared(table)
    return table


def plain_rows(table: Table) -> list[Row]:
    """A row for every line, as if the file were CSV with its names just above the values."""
    rows = dict(zip(table.lines, table.rows, strict=True))
    rows[table.lines[0] - 1] = list(table.header)
    return [(line, rows.get(line, [])) for line in range(1, table.lines[-1] + 1)]


def refuse_undeclared(table: Table) -> None:
    """A category that the header lacks is a slip, or the end of a file that was cut short."""
    for column, categories in table.declared.categories.items():
        known = MISSING | {label_key(category).casefold() for category in categories}
        for cell in dict.fromkeys(cells := table.cells(column)):
            if label_key(cell).casefold() not in known:
                cause = f"{cell[:40]!r} is not one of the declared {listed(categories)}"
                raise table.error(table.lines[cells.index(cell)], column, cause)


def _header(lines: Iterator[Line], source: str) -> tuple[list[_Attribute], dict[str, list[str]]]:
    """Reads up to `@data`. The roles are KEEL's lists of inputs and outputs."""
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    is_inside = False  # a relational attribute
    for number, text in lines:
        place = f"{source}: row {number}"
        keyword, *rest = _tokens(text)
        match keyword.lower().removesuffix("s"):
            case "@attribute" if is_inside:
                attributes[-1].inner.append(_attribute(rest, place).name)
            case "@attribute":
                attributes.append(_attribute(rest, place))
                is_inside = attributes[-1].kind == "relational"
            case "@end":
                is_inside = False
            case "@input" | "@output" as role:
                roles[role] = list(filter(None, _values(rest)))
            case "@data" if attributes:
                return attributes, roles
            case word if word.startswith("@") and word != "@relation":  # other text is a remark
                raise InputError(f"{place}: expected @attribute or @data, not {text[:40]!r}")
    raise InputError(f"{source}: there is no @data line")


def _attribute(tokens: list[str], place: str) -> _Attribute:
    kind = _KIND.match(tokens[1].lower()) if len(tokens) > 1 else None
    if kind is None or (kind[0] == "{" and "}" not in tokens):
        raise InputError(
            f"{place}: an attribute needs a name, in quotes if it has spaces, and then numeric, "
            "string, date, relational or its {categories}"
        )
    categories = _values(tokens[2 : tokens.index("}")]) if kind[0] == "{" else []
    return _Attribute(_unquoted(tokens[0]), kind[0], tuple(dict.fromkeys(filter(None, categories))))


def _row(text: str, omitted: list[str], place: str) -> list[str]:
    if "," in text and not _MARKUP.search(text):  # most rows, and ten times as quick
        row = list(map(str.strip, text.split(",")))
    else:
        tokens = _without_weight(_tokens(text), place)
        is_sparse = tokens[:1] == ["{"] and tokens[-1] == "}"
        row = _sparse(tokens[1:-1], omitted, place) if is_sparse else _values(tokens)
    while len(row) > len(omitted) and not row[-1]:
        row.pop()
    if len(row) != len(omitted):
        raise InputError(
            f"{place} has {len(row)} value{'s' * (len(row) != 1)}, "
            f"but the header declares {len(omitted)}"
        )
    return row


def _without_weight(tokens: list[str], place: str) -> list[str]:
    if len(tokens) < 4 or (tokens[-3], tokens[-1]) != ("{", "}"):
        return tokens
    if label_key(tokens[-2]) != "1":
        raise InputError(
            f"{place} has the weight {{{tokens[-2][:40]}}}, but every example counts once; "
            "delete the weights"
        )
    return tokens[: -4 if tokens[-4] == "," else -3]


def _sparse(tokens: list[str], omitted: list[str], place: str) -> list[str]:
    row, seen = omitted.copy(), set()
    for index, *value in filter(None, _between_commas(tokens)):
        column = int(index) if index.isdecimal() and len(index) < 10 else len(row)
        if not value or column >= len(row) or column in seen:
            raise InputError(
                f"{place}: a sparse row gives a value after each of some indices from 0 to "
                f"{len(row) - 1}, once each, not {' '.join([index, *value])[:40]!r}"
            )
        seen.add(column)
        row[column] = _value(value)
    return row


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if not token.startswith("%")]


def _values(tokens: list[str]) -> list[str]:
    """Spaces separate values only where no comma does."""
    return list(map(_value, _between_commas(tokens)) if "," in tokens else map(_unquoted, tokens))


def _between_commas(tokens: list[str]) -> list[list[str]]:
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return groups


def _value(tokens: list[str]) -> str:
    return " ".join(map(_unquoted, tokens))


def _unquoted(token: str) -> str:
    if not _QUOTED.fullmatch(token):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1]).strip()
