"""Building Verilog with Verilator, and running a cocotb bench on it."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

import cocotb_tools.config as cocotb_config
from find_libpython import find_libpython

from evolith.errors import CheckError, ToolError
from evolith.tools import cache, programs

_EXECUTABLE = "simulator"
_TRACING = "--trace", "--public-flat-rw"


def build(verilog: str, top: str, *, traces: bool = False) -> Path:
    """A simulator that cocotb can drive. Only the top module's signals are visible to it, unless
    it `traces`: then all are, and with the argument `--trace` it writes them to `dump.vcd`."""
    verilator = programs.require("verilator")
    # The program links against cocotb's library, so that is part of its identity.
    toolchain = (str(verilator.path), verilator.version, str(cocotb_config.libs_dir))
    options = _TRACING * traces

    def compile_into(entry: Path) -> None:
        with programs.workspace() as work:
            _verilate(verilator, verilog, top, work, options)
            runtime = cache.entry_path("verilator-runtime", *toolchain, *options)
            # Verilator's own runtime is most of a small build, and the same for every design.
            if cache.is_complete(runtime):
                _copy_runtime(runtime, work)
            programs.run(
                ["make", "-j", str(os.cpu_count()), "-f", "Vtop.mk", "OPT_FAST=", "OPT_GLOBAL=-O1"],
                cwd=work,
                environment=verilator.environment,
            )
            cache.ensure(runtime, lambda staging: _copy_runtime(work, staging))
            shutil.copy(work / _EXECUTABLE, entry)

    entry = cache.entry_path("simulators", verilog, top, *toolchain, *options)
    return cache.ensure(entry, compile_into) / _EXECUTABLE


def run_bench(simulator: Path, top: str, module: str, folder: Path, *arguments: str) -> None:
    """Run the cocotb tests of `module` in `folder`. At least one must run, and none may fail."""
    libpython = find_libpython()
    if libpython is None:
        raise ToolError("cocotb needs Python's shared library; install the package libpython3")
    results = folder / "results.xml"
    libraries = str(cocotb_config.libs_dir), os.environ.get("LD_LIBRARY_PATH")
    environment = programs.require("verilator").environment | {
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries)),
        "GPI_USERS": f"{libpython};{cocotb_config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "COCOTB_TOPLEVEL": top,
        "COCOTB_TEST_MODULES": module,
        "COCOTB_RESULTS_FILE": results.name,
        "COCOTB_TRUST_INERTIAL_WRITES": "1",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
    }
    try:
        programs.run([simulator, *arguments], cwd=folder, environment=environment)
    except ToolError as error:
        if "Assertion failed" in str(error):  # one in the Verilog, so the circuit is at fault
            raise CheckError(str(error).partition("%Error: ")[2]) from error
        raise
    # The exit status says nothing about the tests; only the results file does.
    cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    if all(case.find("skipped") is not None for case in cases):
        raise CheckError(f"the bench {module} ran no test")
    for case in cases:
        for failure in (*case.iter("failure"), *case.iter("error")):
            cause = (failure.get("message") or "no message").splitlines()[0]
            raise CheckError(f"the bench {module} failed: {cause}")


def _verilate(
    verilator: programs.Program, verilog: str, top: str, work: Path, options: Sequence[str]
) -> None:
    shutil.copy(cocotb_config.share_dir / "lib" / "verilator" / "verilator.cpp", work / "main.cpp")
    (work / "cocotb").symlink_to(cocotb_config.libs_dir)  # Make never sees the user's path
    sources: Mapping[str, str] = {
        "public.vlt": f'`verilator_config\npublic_flat_rw -module "{top}" -var "*"\n',
        f"{top}.v": verilog,
    }
    for name, text in sources.items():
        (work / name).write_text(text, encoding="utf-8")
    verilator.run(
        *("--cc", "--exe", "--vpi", "--Mdir", ".", "--prefix", "Vtop", "-o", _EXECUTABLE),
        *("--top-module", top, "--timescale", "1ns/1ns", "--no-timing", "-Wno-fatal"),
        *("-LDFLAGS", "-Lcocotb -Wl,-rpath-link,cocotb -lcocotbvpi_verilator"),
        *options,
        "main.cpp",
        *sources,
        cwd=work,
    )


def _copy_runtime(source: Path, target: Path) -> None:
    for compiled in source.glob("verilated*.o"):
        shutil.copy(compiled, target)
