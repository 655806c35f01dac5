"""The simulated chip: building a program that fits it, and running that."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from evolith.errors import InputError, ToolError
from evolith.tools import programs

PACKAGES = {"clang": "clang", "ld.lld": "lld", "mspdebug": "mspdebug"}  # Debian's, by program
MULTIPLIER = "the 16-bit hardware multiplier"

# The GP paper's processor has 16 kB of data memory. The rest of the address space holds code.
RAM, FLASH = range(0x0200, 0x4200), range(0x4200, 0xFFE0)
_PAINT = 0xA5  # what the stack has never reached still holds it
_CALLS_BYTES = 16  # return addresses, which the compiler's frame sizes leave out
_COMPILE = (
    *("--target=msp430", "-mhwmult=16bit", "-std=c99", "-O2", "-ffreestanding", "-c"),
    *("-fomit-frame-pointer", "-ffunction-sections", "-fdata-sections", "-fstack-usage"),
    "-DEVOLITH_MSP430_MULTIPLIER",
)


class TooLargeError(InputError):
    """The program does not fit the chip."""


def missing_tools() -> list[str]:
    return [package for name, package in PACKAGES.items() if not shutil.which(name)]


def require_tools() -> None:
    if missing := missing_tools():
        raise ToolError(
            f"the MSP430 target needs {', '.join(missing)}; "
            f"on Debian or Ubuntu: sudo apt install {' '.join(missing)}"
        )


def versions() -> dict[str, str]:
    require_tools()
    banners = {name: _run(Path.cwd(), name, "--version") for name in ("clang", "mspdebug")}
    return {name: re.findall(r"version (\S+)", banner)[0] for name, banner in banners.items()}


def require_fit(code_bytes: int, ram_bytes: int) -> None:
    if code_bytes > len(FLASH) or ram_bytes > len(RAM):
        raise TooLargeError(
            f"too large for the MSP430: it needs at least {code_bytes:,} bytes of code and "
            f"constants and {ram_bytes:,} of RAM, and the chip has {len(FLASH):,} and {len(RAM):,}"
        )


@dataclass(frozen=True)
class Firmware:
    """A built program. Files that the simulator loads and saves lie in `folder`."""

    folder: Path
    code_bytes: int  # constants included
    static_bytes: int

    def simulate(self, breakpoints: Sequence[str], script: Sequence[str]) -> tuple[list[int], int]:
        """Runs mspdebug commands. Gives the cycles so far after each `run`, and the RAM used."""
        free = RAM[self.static_bytes :]
        commands = [
            "simio add tracer clock",
            "simio add hwmult multiplier",
            f"fill {RAM.start} {len(RAM)} 0",
            "load program.elf",
            "sym import program.elf",
            f"fill {free.start} {len(free)} {_PAINT:#x}",
            *(f"setbreak {symbol}" for symbol in breakpoints),
            *(f"{line}\nsimio info clock" if line == "run" else line for line in script),
            f"save_raw {free.start} {len(free)} stack.bin",
        ]
        (self.folder / "script").write_text("\n".join(commands) + "\n")
        printed = _run(self.folder, "mspdebug", "-n", "sim", "read script")
        untouched = (self.folder / "stack.bin").read_bytes()
        stack_bytes = len(untouched.lstrip(bytes([_PAINT])))
        cycles = [int(count) for count in re.findall(r"^MCLK: +(\d+)", printed, re.MULTILINE)]
        return cycles, self.static_bytes + stack_bytes


@contextmanager
def built(sources: Mapping[str, str], *flags: str) -> Iterator[Firmware]:
    """`sources` are texts by file name. Every `.c` among them is compiled."""
    require_tools()
    with programs.workspace() as folder:
        texts = {name: own_text(name) for name in ("runtime.c", "memory.ld")} | dict(sources)
        for name, text in texts.items():
            (folder / name).write_text(text)
        units = [name for name in texts if name.endswith(".c")]
        _run(folder, "clang", *_COMPILE, *flags, *units)
        places = {"ram_start": RAM.start, "stack_top": RAM.stop, "flash_start": FLASH.start}
        # A program that is too large still links, so that its sizes can be told.
        complaints = _run(
            folder,
            *("ld.lld", "--nmagic", "--gc-sections", "--noinhibit-exec", "-Map=map"),
            *(f"--defsym={name}={address}" for name, address in places.items()),
            *("-T", "memory.ld", "-o", "program.elf", *(f"{name[:-2]}.o" for name in units)),
        )
        layout = (folder / "map").read_text()
        code, static = _size(layout, "text"), _size(layout, "data") + _size(layout, "bss")
        require_fit(code, static + _deepest_stack(folder))
        if complaints:
            raise ToolError(f"ld.lld failed: {complaints.splitlines()[0]}")
        yield Firmware(folder, code, static)


def own_text(name: str) -> str:
    return files(__package__).joinpath(name).read_text()


def _size(layout: str, section: str) -> int:
    sizes = re.findall(rf"(\w+) +\d+ \.{section}$", layout, re.MULTILINE)
    return sum(int(size, 16) for size in sizes)


def _deepest_stack(folder: Path) -> int:
    """A bound: nothing is recursive, so at worst every function is active at once."""
    lines = [line for file in folder.glob("*.su") for line in file.read_text().splitlines()]
    return sum(int(line.split("\t")[1]) for line in lines) + _CALLS_BYTES


def _run(folder: Path, *command: str) -> str:
    return programs.run(command, cwd=folder, environment=os.environ)
