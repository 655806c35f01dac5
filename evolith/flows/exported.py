"""An export on disk, as `verify --rtl` reads it."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from evolith.errors import InputError, ToolError
from evolith.hw.verilog import OPTIONAL_OUTPUTS, Rtl
from evolith.model.bounds import Form, Lean
from evolith.synth import yosys
from evolith.tools.files import read_bytes

Pins = dict[str, tuple[str, int]]  # each port's direction and width


class Exported(NamedTuple):
    """What an export's description says, if there is one."""

    name: str | None
    form: Form | None = None
    ports: tuple[str, ...] = ()
    lean: Lean | None = None
    is_hardened: bool = False


def exported_in(folder: Path, name: str | None) -> Exported:
    found = sorted(folder.glob("*_interface.json"))
    names = [path.name.removesuffix("_interface.json") for path in found]
    if name is None and len(names) > 1:
        raise InputError(f"{folder} holds the exports {', '.join(names)}; choose with --name")
    for path, exported in zip(found, names, strict=True):
        if name in (None, exported):
            try:
                described = json.loads(read_bytes(path, limit_mb=64))
                form = described["form"]
                ports = tuple(port["name"] for port in described.get("ports", ()))
                is_hardened = bool(described.get("hardening"))
                return Exported(exported, form, ports, described.get("lean"), is_hardened)
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{path}: not an export's description") from error
    return Exported(name)


def verilog_in(content: bytes) -> str:
    """Without the byte-order mark that some editors add, and at which Yosys stops."""
    return content.decode("utf-8-sig", errors="replace")


def checked_ports(rtl: Rtl, ports: Pins, exported: Exported) -> Pins:
    """Those of the design's `ports` that the Verilog must have. Any others are refused."""
    wanted = {
        port: shape
        for port, shape in ports.items()
        if port not in OPTIONAL_OUTPUTS
        or port in exported.ports
        or re.search(rf"output[^;]*\b{port}\b", rtl.verilog)
    }
    try:
        found = yosys.ports_of(rtl.verilog, rtl.name)
    except ToolError:
        return wanted  # Verilator reads more, and says why if it cannot read this either
    if found is None:
        raise InputError(f"{rtl.name}.v has no module {rtl.name}")
    for port, (direction, bits) in wanted.items():
        if found.get(port) != (direction, bits):
            raise InputError(
                f"{rtl.name}.v has no port {port} of {bits} bits, an {direction} of this design"
            )
    if others := sorted(found.keys() - wanted.keys()):
        raise InputError(f"{rtl.name}.v has the port {others[0]}, which this design does not")
    return wanted


def netlist_in(folder: Path, name: str, ports: Pins) -> dict[str, bytes]:
    """The files of `export --netlist`, by their names, if both are there."""
    paths = [folder / f"{name}_{part}.v" for part in ("netlist", "cells")]
    if not all(path.is_file() for path in paths):
        return {}
    files = {path.name: read_bytes(path, limit_mb=256) for path in paths}
    found = {}
    for file, content in files.items():
        try:
            found[file] = yosys.ports_of(verilog_in(content), name)
        except ToolError as error:
            raise InputError(f"{file} cannot be read: {error}") from error
    if found[paths[0].name] != ports:
        raise InputError(f"{paths[0].name} has no module {name} with the ports of {name}.v")
    return files
