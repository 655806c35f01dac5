"""What evolith would use on this machine, and what is missing."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from find_libpython import find_libpython

from evolith.boards.c import host
from evolith.boards.msp430 import chip
from evolith.errors import ToolError
from evolith.tools import cache, install, programs


@dataclass(frozen=True)
class Finding:
    name: str
    usable: bool
    detail: str
    optional: bool = False  # only one feature needs it


def diagnose() -> list[Finding]:
    """Installs nothing."""
    libpython = find_libpython()
    root = cache.cache_root()
    writable = os.access(next(p for p in (root, *root.parents) if p.exists()), os.W_OK)
    return [
        *map(_program, programs.OLDEST),
        Finding("libpython", bool(libpython), libpython or "missing; cocotb needs it for verify"),
        Finding(
            "cache", writable, f"{root}" + ("" if writable else " is read-only; set EVOLITH_CACHE")
        ),
        _optional("msp430", _msp430),
        _optional("cc", host.compiler),
    ]


def _optional(name: str, describe: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, describe(), optional=True)
    except ToolError as error:
        return Finding(name, False, str(error), optional=True)


def _msp430() -> str:
    return ", ".join(f"{name} {version}" for name, version in chip.versions().items())


def _program(name: str) -> Finding:
    try:
        program = programs.locate(name)
    except ToolError as error:
        return Finding(name, False, str(error))
    if program is None:
        allowed = install.downloads_allowed()
        remedy = (
            "it will be installed on first use" if allowed else "EVOLITH_OFFLINE forbids a download"
        )
        return Finding(name, allowed, f"missing ({programs.OLDEST[name]} or later); {remedy}")
    detail = f"{program.version} at {program.path} (from {program.origin})"
    if name == "verilator" and program.origin != "cache":
        for tool in ("make", "c++"):
            if not shutil.which(tool, path=program.environment["PATH"]):
                return Finding(name, False, f"{detail}, but it needs {tool}")
    return Finding(name, True, detail)
