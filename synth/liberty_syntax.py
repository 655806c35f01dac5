"""Liberty's syntax: nested groups of attributes."""

import gzip
import io
import math
import re
import tempfile
import zlib
from functools import lru_cache
from typing import Any

import numpy as np
from libparse import LibertyParser

LIMIT_MB, MAX_NESTING = 1024, 64
STRING = rb'"[^"]*"'
_STRING_OR_COMMENT = re.compile(rb"(?s)(%b)|/\*.*?(?:\*/|\Z)|//[^\n]*" % STRING)
_NOT_BRACES = bytes(set(range(256)) - set(b"{}"))


class Group:
    """A Liberty group, with its quotes removed."""

    def __init__(self, node: Any, parser: Any) -> None:
        self._parser = parser  # it owns the nodes
        self.arguments = [argument.strip('"') for argument in node.args]
        self.name = self.arguments[0] if self.arguments else ""
        self._children: dict[str, list[Any]] = {}
        for child in node.children:
            self._children.setdefault(child.id, []).append(child)

    def groups(self, *kinds: str) -> list["Group"]:
        nodes = (node for kind in kinds for node in self._children.get(kind, []))
        return [Group(node, self._parser) for node in nodes]

    def text(self, name: str, default: str = "") -> str:
        return str(self._children[name][0].value).strip('"') if name in self._children else default

    def number(self, name: str, default: float = 0.0) -> float:
        return finite(name, self.text(name)) if name in self._children else default

    def numbers(self, name: str) -> list[float]:
        listed = " ".join(argument for group in self.groups(name) for argument in group.arguments)
        return [finite(name, number) for number in re.findall(r"[^\s,\\\"]+", listed)]


@lru_cache(maxsize=8)
def plain_text(content: bytes) -> bytes:
    """A file, gzipped or not, in ASCII and without its comments."""
    if content[:2] == b"\x1f\x8b":
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(LIMIT_MB * 2**20 + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(str(error)) from error
        if len(content) > LIMIT_MB * 2**20:
            raise ValueError(f"larger than the limit of {LIMIT_MB} MB when unpacked")
    content = content.decode("utf-8-sig", "replace").encode("ascii", "replace")
    content = _STRING_OR_COMMENT.sub(lambda c: c[1] or b"\n" * c[0].count(b"\n"), content)
    return re.sub(rb"\\[ \t]+(?=\r?\n)", rb"\\", content)


def parse_libraries(text: bytes) -> list[Group]:
    """The `library` groups of a `plain_text`. Files that were joined end to end have several."""
    # The parser ends the whole process on a file without a library, and accepts a cut one.
    bare = re.sub(STRING, b"", text)
    if not re.search(rb"(?m)^\s*library\s*\(", bare):
        raise ValueError("not a Liberty file: it has no `library` group")
    if bare.count(b"{") > bare.count(b"}") or b'"' in bare:
        raise ValueError("the Liberty file is truncated: a closing brace or quote is missing")
    braces = np.frombuffer(bare.translate(None, _NOT_BRACES), np.uint8)
    if np.where(braces == ord("{"), 1, -1).cumsum().max(initial=0) > MAX_NESTING:  # it recurses
        raise ValueError(f"groups are nested deeper than the limit of {MAX_NESTING}")
    with tempfile.TemporaryFile() as file:
        file.writelines([b"file () {", text, b"\n}"])  # the parser reads only one group
        file.seek(0)
        parser = LibertyParser(file)
    whole = Group(parser.ast, parser)
    if stray := whole.groups("cell"):
        raise ValueError(f"the cell {stray[0].name} lies outside the library: a brace is misplaced")
    if not (libraries := whole.groups("library")):
        raise ValueError("not a Liberty file: its `library` group is inside another")
    return libraries


def finite(name: str, text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError(f"`{name}` holds {text!r}, which is not a number")
