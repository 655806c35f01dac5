"""From a user's Verilog or Amaranth to one flat module of Yosys's word-wide cells.

This step is quick and is never cached, so no edit to a file that it reads can go unseen.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from amaranth.back import rtlil  # type: ignore[attr-defined]
from amaranth.lib import wiring

from evolith.data.names import listed
from evolith.errors import InputError, TimeLimitError, ToolError
from evolith.synth.library import Cell, Library
from evolith.synth.netlist_names import identifier
from evolith.synth.user_size import MAX_GATES, cells_when_flat, check_size, estimated_gates
from evolith.synth.user_sources import Sources
from evolith.synth.user_warnings import slips_in
from evolith.synth.yosys import UNKEEP
from evolith.tools import programs

LIMIT_S = 120
LATCH = "is a latch; assign it in every branch, or on a clock's edge"
_HOLDER = "evolith_holder"  # a module that instantiates the top, so that no script has to name it
_ELABORATE = """proc -noopt; chformal -remove; delete t:$print t:$specify* t:$specrule
setattr -set register 1 t:$*dff* %x:+[Q] w:* %i
write_rtlil modules.il"""
_FLATTEN = f"""read_rtlil modules.il
{UNKEEP}; flatten; delete t:$scopeinfo
write_json flat.json; write_rtlil flat.il
opt_expr; opt_clean; wreduce; opt_merge; opt_clean
write_json reduced.json"""
# With a buffer for each `assign`, two drivers of a net stay apart, and dead ones can be dropped.
_DRIVERS = """read_rtlil flat.il; read_verilog -lib buffer.v
insbuf -buf evolith_buffer A Y; opt_clean
tee -q -o drivers.txt check"""
_ATTRIBUTES = ("src", "init", "keep", "register")  # the last marks the wire that a `reg` declares
_BUFFER = "module evolith_buffer(input A, output Y); endmodule\n"
_NUMBER = r"-?(\d[\d_]*(\.\d+)?([eE][-+]?\d+)?|\d*'[sS]?[bodhBODH][\da-fA-F_]+)"


@dataclass(frozen=True, kw_only=True)
class Elaborated:
    name: str
    source: str  # the files, for messages
    module: dict[str, Any]  # as written: nothing is optimised
    driven_twice: list[str]  # wires that matter to an output
    slips: list[str]  # legal, but seldom meant
    has_primitives: bool
    place: Callable[[str], str]  # from a `src` attribute to the user's file and line

    def place_of(self, *parts: Mapping[str, Any]) -> str:
        """Of the first of these cells and wires that has one."""
        places = (self.place(part.get("attributes", {}).get("src", "")) for part in parts)
        return next((place for place in places if place != self.source), self.source)


def elaborate_verilog(
    sources: Sources, top: str | None, parameters: Mapping[str, object], library: Library
) -> Elaborated:
    """The library's cells stay as they are, even where the files have models of them."""
    top = sources.only_top(library.cells) if top is None else top.removeprefix("\\").rstrip()
    mentioned = set[str]().union(*sources.modules.values()) - {top}
    holder = _holder(top, parameters, sources)
    stubs = "".join(_stub(cell) for name, cell in library.cells.items() if name in mentioned)
    files = {**sources.copies, "holder.v": holder, "cells.v": stubs}

    def attempt(order: list[str], all_sv: bool) -> _Flat:
        reads = [
            f"read_verilog -defer -noblackbox {'-sv' * (all_sv or name.endswith('.sv'))} {name}"
            for name in order
        ]
        reads += ["read_verilog -lib cells.v", "read_verilog holder.v"]
        reads += [f"hierarchy -check -top {_HOLDER}", f"delete {_HOLDER}", "hierarchy -auto-top"]
        if quick := sources.without_initial_loops():
            _flattened("\n".join(reads), files | quick, sources.label)  # for its check of the size
        return _flattened("\n".join(reads), files, sources.label)

    try:
        try:
            flat = attempt(sources.given, all_sv=False)
        except ToolError as plain:
            try:  # a `.v` file often holds SystemVerilog, and `*.v` comes in any order
                flat = attempt(sources.definitions_first(), all_sv=True)
            except ToolError as other:
                raise max(plain, other, key=_progress) from None
    except ToolError as error:
        raise InputError(_explained(str(error), sources, top, library)) from None
    return Elaborated(
        name=top,
        source=sources.label,
        module=flat.module,
        driven_twice=flat.driven_twice,
        slips=slips_in(flat.log, sources),
        has_primitives=sources.has_primitives,
        place=sources.place,
    )


def elaborate_component(component: wiring.Component) -> Elaborated:  # type: ignore[type-arg]
    name = type(component).__name__
    try:
        files = {"design.il": rtlil.convert(component)}
        flat = _flattened("read_rtlil design.il; hierarchy -check -top top", files, name)
    except InputError:
        raise
    except Exception as error:  # Amaranth's errors have no common class
        raise InputError(f"{name}: {' '.join(str(error).split())}") from error
    return Elaborated(
        name=name,
        source=name,
        module=flat.module,
        driven_twice=[],
        slips=[],
        has_primitives=False,
        place=lambda src: src.partition("|")[0] or name,
    )


class _Flat(NamedTuple):
    module: dict[str, Any]
    driven_twice: list[str]
    log: str  # of reading it


def _flattened(read: str, files: Mapping[str, str], label: str) -> _Flat:
    """In three runs, so that a circuit that is too large is refused before a step that is slow."""
    yosys = programs.require("yosys")
    with programs.workspace() as work:
        for name, text in {**files, "buffer.v": _BUFFER}.items():
            (work / name).write_text(text, encoding="utf-8", errors="replace")

        def run(script: str, result: str, *options: str) -> str:
            (work / "script.ys").write_text(f"{script}\n")
            command = [str(yosys.path), "-q", "-q", *options, "script.ys"]
            try:
                programs.run(command, cwd=work, environment=yosys.environment, limit_s=LIMIT_S)
            except TimeLimitError:
                raise InputError(
                    f"{label}: Yosys took more than {LIMIT_S} s to read it; a loop may not end, "
                    f"or the circuit is over the limit of {MAX_GATES:,} gates"
                ) from None
            return (work / result).read_text("utf-8", "replace")

        modules = run(f"{read}\n{_ELABORATE}", "modules.il", "-l", "read.log")
        log = (work / "read.log").read_text("utf-8", "replace")
        check_size(label, cells_when_flat(modules))
        check_size(label, estimated_gates(_top_of(run(_FLATTEN, "reduced.json"))))
        module = _top_of((work / "flat.json").read_text("utf-8", "replace"))
        report = run(_DRIVERS, "drivers.txt")
    driven_twice = re.findall(r"conflicting drivers for \S*?\.\\(\S+?):?\s", report)
    return _Flat(_plain(module), driven_twice, log)


def _top_of(written: str) -> dict[str, Any]:
    modules: dict[str, dict[str, Any]] = json.loads(written)["modules"]
    return next(module for module in modules.values() if "top" in module["attributes"])


def _plain(module: dict[str, Any]) -> dict[str, Any]:
    """Without the attributes that hold the user's own text, and Amaranth's ports of no width."""
    for each in (module, *module["cells"].values(), *module["netnames"].values()):
        found = each["attributes"].items()
        each["attributes"] = {key: value for key, value in found if key in _ATTRIBUTES}
        if not each["attributes"].get("src", "").isascii():
            del each["attributes"]["src"]
    module.pop("parameter_default_values", None)
    module["ports"] = {name: port for name, port in module["ports"].items() if port["bits"]}
    return module


def _holder(top: str, parameters: Mapping[str, object], sources: Sources) -> str:
    def escaped(name: str) -> str:
        if not re.fullmatch(r"[!-~]+", name) or re.search(r'[`"]|/[/*]', name):
            raise InputError(f"{sources.label}: {name!r} cannot be a name in Verilog")
        return f"\\{name} "

    def literal(value: object) -> str:
        text = str(int(value) if isinstance(value, bool) else value)
        if re.fullmatch(r"-?\d{10,}", text):  # without a width it would be cut to 32 bits
            return (
                f"{'-' * (int(text) < 0)}{max(int(text).bit_length() + 1, 32)}'sd{abs(int(text))}"
            )
        if re.fullmatch(_NUMBER, text):
            return text
        text = text.strip('"')
        text = ("." in text and sources.copy_of(text)) or text
        return '"' + "".join(f"\\{byte:03o}" for byte in text.encode(errors="replace")) + '"'

    given = ", ".join(f".{escaped(name)}({literal(value)})" for name, value in parameters.items())
    return f"module {_HOLDER}; {escaped(top)} {f'#({given})' * bool(given)} top(); endmodule\n"


def _stub(cell: Cell) -> str:
    pins = (
        f"{'output' if pin.function else 'input'} {identifier(name)}"
        for name, pin in cell.pins.items()
    )
    return f"module {identifier(cell.name)} ({', '.join(pins)}); endmodule\n"


def _progress(error: ToolError) -> tuple[int, ...]:
    """How far Yosys came: the file and line of a syntax error, or past them all."""
    found = re.search(r"_(\d+)\.s?v:(\d+).*(syntax error|SystemVerilog)", str(error))
    return (0, int(found[1]), int(found[2])) if found else (1,)


def _explained(failure: str, sources: Sources, top: str, library: Library) -> str:
    place = sources.place(failure)
    cause = failure.partition("ERROR: ")[2] or failure
    if found := re.search(r"Module `\\?(\S+)' referenced in .* is not part of the design", cause):
        if found[1] == top:
            return f"{place}: there is no module {top!r}; there is {listed(list(sources.modules))}"
        return (
            f"{sources.first_use(found[1])}: the module {found[1]!r} is in none of the files, and "
            f"is no usable cell of {library.name}; add its file, or its library with --liberty"
        )
    if found := re.search(r"(?:for defparam|parameter named) [`']\\?([^`']+)", cause):
        return f"{place}: {top!r} or a module in it has no parameter {found[1]!r}"
    if found := re.search(r"Can't open include file `(.*)'", cause):
        return (
            f"{sources.first_use(found[1])}: cannot find the included file {found[1]!r}; "
            "if it is in another folder, name it among the files"
        )
    if found := re.search(r"Latch inferred for signal `.*?\.\\(\S+?)'", cause):
        return f"{place}: {found[1]!r} {LATCH}"
    if found := re.search(r"Can not open file `(.*)` for", cause):
        return f"{place}: cannot find the memory's file {found[1]!r}"
    cause = re.sub(r"(?<=[`' ])(\$abstract)?\\(?=\w)", "", cause).replace("TOK_", "")
    may_be_valid = "syntax error" in cause and re.search(r"(?i)\.svh?:\d+$", place)
    advice = "; if this is valid SystemVerilog, convert it with sv2v" * bool(may_be_valid)
    return f"{place}: {sources.restored(cause).rstrip('.!')}{advice}"
