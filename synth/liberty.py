"""Reading Liberty files."""

import gzip
import hashlib
import re
import tempfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from libparse import LibertyParser

from evolith.errors import InputError
from evolith.synth.library import Arc, Cell, FlipFlop, InternalEnergy, Library, Lookup, Pin
from evolith.synth.logic import parse_logic
from evolith.tools.files import AnyPath, read_bytes

DEFAULT_LIBERTY = Path(__file__).with_name("sky130_compact.lib")
LIMIT_MB = 1024

_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0}
_TIMING_TABLES = (
    *("cell_rise", "cell_fall", "rise_transition", "fall_transition"),
    *("rise_constraint", "fall_constraint"),
)
# sky130 does not mark these power-management and test cells.
_UNUSABLE_NAMES = re.compile("lpflow|probe")


def read_liberty(path: AnyPath | None = None) -> Library:
    """Read a library, gzipped or not. Without a path, the compact default."""
    content = read_bytes(path or DEFAULT_LIBERTY, limit_mb=LIMIT_MB)
    try:
        return _parse(gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content)
    except (ValueError, RuntimeError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error


class _Group:
    """A Liberty group, with its quotes removed."""

    def __init__(self, node: Any) -> None:
        self.arguments = [argument.strip('"') for argument in node.args]
        self.name = self.arguments[0] if self.arguments else ""
        self._children: dict[str, list[Any]] = {}
        for child in node.children:
            self._children.setdefault(child.id, []).append(child)

    def groups(self, *kinds: str) -> list["_Group"]:
        return [_Group(node) for kind in kinds for node in self._children.get(kind, [])]

    def text(self, name: str, default: str = "") -> str:
        return str(self._children[name][0].value).strip('"') if name in self._children else default

    def numbers(self, name: str) -> list[float]:
        listed = " ".join(argument for group in self.groups(name) for argument in group.arguments)
        return [float(number) for number in re.findall(r"[^\s,\\\"]+", listed)]


@lru_cache(maxsize=4)
def _parse(content: bytes) -> Library:
    # The parser ends the whole process on a file without a library.
    if not re.search(rb"(?m)^\s*library\s*\(", content):
        raise ValueError("not a Liberty file: it has no `library` group")
    if content.count(b"{") > content.count(b"}"):
        raise ValueError("the Liberty file is truncated: a closing brace is missing")
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        parser = LibertyParser(file)
        return _Reader(_Group(parser.ast)).library(hashlib.sha256(content).hexdigest())


class _Reader:
    def __init__(self, top: _Group) -> None:
        self.top = top
        self.templates = {t.name: t for t in top.groups("lu_table_template", "power_lut_template")}
        load_unit = "".join(
            a for unit in top.groups("capacitive_load_unit") for a in unit.arguments
        )
        self.pf = _unit("capacitive_load_unit", load_unit, "f") * 1e12
        self.ns = _unit("time_unit", top.text("time_unit", "1ns"), "s") * 1e9
        self.nw = _unit("leakage_power_unit", top.text("leakage_power_unit"), "w") * 1e9
        self.volts = _unit("voltage_unit", top.text("voltage_unit", "1V"), "v")
        self.pj = self.pf * self.volts**2  # Liberty derives its energy unit from these two

    def library(self, digest: str) -> Library:
        cells = {cell.name: cell for cell in self._usable_cells()}
        if not any(cell.flip_flop for cell in cells.values()):
            raise ValueError("the library has no usable rising-edge D flip-flop")
        if not any(pin.energies for cell in cells.values() for pin in cell.pins.values()):
            raise ValueError("the library has no `internal_power` tables, so it gives no energy")
        corner = self._default("operating_conditions")
        voltage = (corner and corner.text("voltage")) or self.top.text("nom_voltage")
        if not voltage:
            raise ValueError("the library states no `nom_voltage`")
        return Library(
            name=self.top.name,
            corner=corner.name if corner else "nominal",
            voltage_v=float(voltage) * self.volts,
            cells=cells,
            wire_pf_by_fanout=self._wire_load(),
            digest=digest,
        )

    def _default(self, kind: str) -> _Group | None:
        name = self.top.text(f"default_{kind}")
        return next((group for group in self.top.groups(kind) if group.name == name), None)

    def _wire_load(self) -> Lookup:
        model = self._default("wire_load")
        if model is None:
            return Lookup((0,), (0,), ((0,),))
        listed = model.numbers("fanout_length") or [1, 0]
        fanouts, lengths = listed[::2], listed[1::2]
        fanouts.append(fanouts[-1] + 1)
        lengths.append(lengths[-1] + float(model.text("slope", "0")))
        pf_per_length = float(model.text("capacitance", "0")) * self.pf
        return Lookup((0,), tuple(fanouts), (tuple(n * pf_per_length for n in lengths),))

    def _usable_cells(self) -> Iterator[Cell]:
        """Plain logic and plain flip-flops, less those that the library forbids."""
        for group in self.top.groups("cell"):
            pins = group.groups("pin")
            flags = ("dont_use", "is_isolation_cell", "is_level_shifter", "pad_cell")
            outputs = [pin for pin in pins if pin.text("direction") == "output"]
            flop = next(iter(group.groups("ff")), None)
            if (
                any(group.text(flag) == "true" for flag in flags)
                or _UNUSABLE_NAMES.search(group.name)
                or group.groups("latch", "statetable", "ff_bank", "latch_bank", "bus", "bundle")
                or not outputs
                or any(pin.text("three_state") or not pin.text("function") for pin in outputs)
                or (flop and not _is_plain(flop))
            ):
                continue
            leakages = [
                (g.text("when"), float(g.text("value"))) for g in group.groups("leakage_power")
            ]
            unconditional = sum(value for when, value in leakages if not when)
            default = unconditional or self.top.text("default_cell_leakage_power", "0")
            yield Cell(
                name=group.name,
                area_um2=float(group.text("area", "0")),
                leakage_nw=float(group.text("cell_leakage_power") or default) * self.nw,
                leakage_when=tuple((parse_logic(w), v * self.nw) for w, v in leakages if w),
                pins={
                    name: self._pin(pin)
                    for pin in pins
                    for name in pin.arguments
                    if pin.text("direction") in ("input", "output")
                },
                flip_flop=None
                if flop is None
                else FlipFlop(
                    state=flop.arguments[0],
                    inverted_state=flop.arguments[-1],
                    clock_pin=parse_logic(flop.text("clocked_on")).symbol,
                    next_state=parse_logic(flop.text("next_state")),
                ),
            )

    def _pin(self, pin: _Group) -> Pin:
        is_output = pin.text("direction") == "output"
        default_pf = self.top.text(f"default_{pin.text('direction')}_pin_cap", "0")
        arcs = [
            Arc(
                related_pin=related,
                sense=timing.text("timing_sense", "non_unate"),
                kind=timing.text("timing_type", "combinational"),
                tables={
                    name: self._lookup(table, self.ns)
                    for name in _TIMING_TABLES
                    for table in timing.groups(name)
                },
            )
            for timing in pin.groups("timing")
            for related in timing.text("related_pin").split()
            if is_output or timing.text("timing_type") == "setup_rising"
        ]
        energies = [
            InternalEnergy(
                related_pin=related or None,
                when=parse_logic(power.text("when")) if power.text("when") else None,
                rise_pj=self._energy(power, "rise_power"),
                fall_pj=self._energy(power, "fall_power"),
            )
            for power in pin.groups("internal_power")
            for related in power.text("related_pin").split() or [""]
        ]
        return Pin(
            capacitance_pf=float(pin.text("capacitance", default_pf)) * self.pf,
            function=parse_logic(pin.text("function")) if is_output else None,
            arcs=tuple(arcs),
            energies=tuple(energies),
        )

    def _energy(self, power: _Group, edge: str) -> Lookup | None:
        return next((self._lookup(table, self.pj) for table in power.groups(edge, "power")), None)

    def _lookup(self, table: _Group, unit: float) -> Lookup:
        """Libraries order their axes as they please; ours are slew, then load."""
        template = self.templates.get(table.name, table)
        axes = {"slew": [0.0], "load": [0.0]}
        order = []
        for number in (1, 2):
            if variable := template.text(f"variable_{number}"):
                points = table.numbers(f"index_{number}") or template.numbers(f"index_{number}")
                # A setup table has the clock's slew in the place of the load.
                is_load = "capacitance" in variable or variable == "related_pin_transition"
                scale = self.pf if "capacitance" in variable else self.ns
                order.append("load" if is_load else "slew")
                axes[order[-1]] = [point * scale for point in points]
        values = np.array(table.numbers("values")) * unit
        if values.size != len(axes["slew"]) * len(axes["load"]):
            raise ValueError(f"a table of the template {table.name!r} does not match its axes")
        grid = values.reshape(len(axes["slew"]), -1, order="F" if order[:1] == ["load"] else "C")
        return Lookup(tuple(axes["slew"]), tuple(axes["load"]), tuple(map(tuple, grid.tolist())))


def _is_plain(flop: _Group) -> bool:
    if flop.text("clear") or flop.text("preset"):
        return False
    return not any(parse_logic(flop.text(name)).operands for name in ("clocked_on", "next_state"))


def _unit(attribute: str, text: str, base: str) -> float:
    found = re.fullmatch(rf"([\d.]+)\s*([fpnum]?){base}", text.strip().lower())
    if not found:
        raise ValueError(f"the library states no readable `{attribute}`")
    return float(found[1]) * _PREFIXES[found[2]]
