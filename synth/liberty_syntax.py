"""Liberty's syntax: nested groups of attributes."""

import gzip
import io
import math
import re
import tempfile
from typing import Any

import numpy as np
from libparse import LibertyParser

LIMIT_MB, MAX_NESTING = 1024, 64
_STRING = rb'"[^"]*"'
_STRING_OR_COMMENT = re.compile(rb"(?s)(%b)|/\*.*?(?:\*/|\Z)|//[^\n]*" % _STRING)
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
        return _finite(name, self.text(name)) if name in self._children else default

    def numbers(self, name: str) -> list[float]:
        listed = " ".join(argument for group in self.groups(name) for argument in group.arguments)
        return [_finite(name, number) for number in re.findall(r"[^\s,\\\"]+", listed)]


def parse_library(content: bytes) -> Group:
    """The `library` group of a file, gzipped or not."""
    if content[:2] == b"\x1f\x8b":
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(LIMIT_MB * 2**20 + 1)
        if len(content) > LIMIT_MB * 2**20:
            raise ValueError(f"larger than the limit of {LIMIT_MB} MB when unpacked")
    # The parser ends the whole process on a file without a library, and accepts a cut one.
    content = content.decode("utf-8-sig", "replace").encode("ascii", "replace")
    content = _STRING_OR_COMMENT.sub(lambda c: c[1] or b"\n" * c[0].count(b"\n"), content)
    content = re.sub(rb"\\[ \t]+(?=\r?\n)", rb"\\", content)
    bare = re.sub(_STRING, b"", content)
    if not re.search(rb"(?m)^\s*library\s*\(", bare):
        raise ValueError("not a Liberty file: it has no `library` group")
    if bare.count(b"{") > bare.count(b"}") or b'"' in bare:
        raise ValueError("the Liberty file is truncated: a closing brace or quote is missing")
    braces = np.frombuffer(bare.translate(None, _NOT_BRACES), np.uint8)
    if np.where(braces == ord("{"), 1, -1).cumsum().max(initial=0) > MAX_NESTING:  # it recurses
        raise ValueError(f"groups are nested deeper than the limit of {MAX_NESTING}")
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        parser = LibertyParser(file)
    return Group(parser.ast, parser)


def _finite(name: str, text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError(f"`{name}` holds {text!r}, which is not a number")
