"""A user's Verilog files, copied under names of our own so that no path reaches a Yosys script."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from evolith.data.cells import read_text_file
from evolith.data.names import listed
from evolith.errors import InputError
from evolith.tools.files import read_bytes

LIMIT_MB = 64
_STRING, _ESCAPED = r'"(?:[^"\\\n]|\\.)*"', r"\\\S+"
_NOT_CODE = re.compile(rf"{_ESCAPED}|({_STRING})|(//.*|/\*[\s\S]*?(?:\*/|\Z))")
_NAME = rf"{_ESCAPED}|[A-Za-z_][\w$]*"
_PARAMETERS = r"#\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_NO_PORTS = rf"\s*(?:{_PARAMETERS}\s*)?(?:\(\s*\)\s*)?;"
_MODULE = re.compile(
    rf"\b(?:macro)?module\s+(?:automatic\s+)?({_NAME})({_NO_PORTS})?([\s\S]*?)\bendmodule\b"
)
_PRIMITIVE = re.compile(r"(?<![\w$\\.])(n?and|n?or|xn?or|not|buf)\b(?=[^;()]*\()")
_COPY = r"evolith_\d+\.s?v"


class Sources:
    """`copies` has the text of each file by its copy's name, with every line in its place.

    A string that names a file, for `include or $readmemh, names that file's copy instead.
    """

    def __init__(self, files: Sequence[Path]) -> None:
        if not files:
            raise InputError("name at least one Verilog file")
        self.label = ", ".join(map(str, files))
        self.copies: dict[str, str] = {}
        self._paths: dict[str, Path] = {}
        self._folders = [*(file.parent for file in files), Path()]
        self._included: set[str] = set()
        given = dict.fromkeys(map(self._copied, files))
        self.given = [name for name in given if name not in self._included] or list(given)
        code = "\n".join(map(_code_of, self.copies.values()))
        # For each module with ports, the names that it mentions.
        self.modules = {
            found[1].removeprefix("\\"): {n.removeprefix("\\") for n in re.findall(_NAME, found[3])}
            for found in _MODULE.finditer(code)
            if not found[2]
        }
        self.has_primitives = bool(_PRIMITIVE.search(code))

    def only_top(self, cells: Mapping[str, object]) -> str:
        """The one module that no other uses, apart from models of the library's `cells`."""
        own = {name: names for name, names in self.modules.items() if name not in cells}
        used = {each for name, names in own.items() for each in names if each != name}
        tops = [name for name in own if name not in used] or list(own)
        if not tops:
            raise InputError(f"{self.label}: there is no `module ... endmodule` with ports")
        if len(tops) > 1:
            raise InputError(f"{self.label}: choose one of the modules {listed(tops)} with --top")
        return tops[0]

    def definitions_first(self) -> list[str]:
        """`given`, with the files of macros and packages before those of modules."""
        return sorted(
            self.given, key=lambda name: bool(_MODULE.search(_code_of(self.copies[name])))
        )

    def restored(self, text: str) -> str:
        """With the user's paths in the place of the copies' names."""
        return re.sub(_COPY, lambda found: str(self._paths.get(found[0], found[0])), text)

    def place(self, text: str) -> str:
        """The first `FILE:LINE` in a message or a `src` attribute; failing that, the files."""
        found = re.search(rf"{_COPY}:[1-9]\d*", text)
        return self.restored(found[0]) if found else self.label

    def first_use(self, name: str) -> str:
        """The file and line that first have the name of a module or a file."""
        for copy, text in self.copies.items():
            code = _NOT_CODE.sub(lambda found: _blank(found[0]) if found[2] else found[0], text)
            if found := re.search(rf"(?<![\w$.]){re.escape(name)}(?![\w$])", code):
                return f"{self._paths[copy]}:{len(code[: found.end()].splitlines())}"
        return self.label

    def without_initial_loops(self) -> dict[str, str]:
        """The copies that have any, with their `initial` blocks switched off. Yosys takes minutes
        to unroll a loop that clears a huge memory."""
        return {
            name: re.sub(r"(?<![\w$\\.])initial\b", "initial if (0)", text)
            for name, text in self.copies.items()
            if re.search(r"\binitial\b[\s\S]{0,200}?\bfor\b", text)
        }

    def _copied(self, path: Path) -> str:
        for name, known in self._paths.items():
            if known.resolve() == path.resolve():
                return name
        name = f"evolith_{len(self._paths)}.{'sv' if path.suffix.lower() == '.sv' else 'v'}"
        self._paths[name] = path
        read_bytes(path, limit_mb=LIMIT_MB)
        try:
            text = read_text_file(path)
        except InputError:
            raise InputError(f"{path}: not a text file") from None
        self.copies[name] = self._with_copies(_for_synthesis(text), path) + "\n"
        return name

    def copy_of(self, string: str, folder: Path = Path()) -> str | None:
        """The name of the copy of the file that a string names, if it names one."""
        for path in (each / string for each in (folder, *self._folders)):
            try:
                if path.is_file():
                    return self._copied(path)
            except OSError:  # too long for a name
                break
        return None

    def _with_copies(self, text: str, path: Path) -> str:
        def replaced(found: re.Match[str]) -> str:
            before = text[max(found.start() - 40, 0) : found.start()].rstrip()
            is_include = before.endswith("`include")
            is_read = is_include or re.search(r"\$readmem[hb]\s*\($", before)
            # A name may also come by way of a parameter or a macro.
            may_be_read = "." in found[0] and not re.search(r"(\$\w+\s*\(|\bsrc\s*=)$", before)
            if not (found[1] and (is_read or may_be_read)):
                return found[0]
            name = self.copy_of(found[1][1:-1], path.parent)
            if name and is_include:
                self._included.add(name)
            return f'"{name}"' if name else found[0]

        return _NOT_CODE.sub(replaced, text)


def _code_of(text: str) -> str:
    """With spaces in the place of comments and strings."""
    return _NOT_CODE.sub(lambda found: _blank(found[0]) if found.lastindex else found[0], text)


def _blank(text: str) -> str:
    return re.sub(".", " ", text)


def _for_synthesis(text: str) -> str:
    """Without the bodies of test benches, which have no ports and which Yosys cannot parse; and
    with a `+` before the input of each `buf`, which Yosys would otherwise make a mere wire."""
    code = _code_of(text)
    edits = {
        found.span(3): re.sub(r"(?m)^(?!\s*`(define|ifn?def|els|endif)).*", "", found[3])
        for found in _MODULE.finditer(code)
        if found[2]
    }
    benches = list(edits)
    for buffer in re.finditer(r"(?<![\w$\\.])buf\b[^;]*", code):
        if not any(start <= buffer.start() < end for start, end in benches):
            for found in re.finditer(r",(?=[^,(){}]*\)\s*(?:,|\Z))", buffer[0]):
                edits[(buffer.start() + found.end(),) * 2] = "+"
    pieces, done = [], 0
    for (start, end), new in sorted(edits.items()):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])
