"""Which format a file of examples is in. Names do not tell: KEEL's tables end in `.dat`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from evolith.data.idx import is_idx
from evolith.tools.files import AnyPath

Format = Literal["cells", "arff", "relational arff", "ts", "idx", "npz"]

_HEAD_BYTES = 2**20
_TAGS: dict[Format, str] = {
    "relational arff": r"attribute[ \t][^%\n]*[ \t]relational[ \t]*(%|$)",
    "arff": r"attribute[ \t]",
    "ts": r"(problemname|univariate|class_?label)[ \t]",
}


def format_of(path: AnyPath) -> Format:
    if Path(path).suffix.lower() == ".npz":
        return "npz"
    if is_idx(head := _head(Path(path))):
        return "idx"
    # The tags are ASCII, which this leaves of every encoding.
    text = head.replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore")
    found = (name for name, tag in _TAGS.items() if re.search(rf"(?im)^[ \t]*@{tag}", text))
    return next(found, "cells")


def _head(path: Path) -> bytes:
    """Nothing of a pipe, which can be read only once, nor of a file that its reader will refuse."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD_BYTES)
    return b""
