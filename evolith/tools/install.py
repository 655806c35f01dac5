"""Installing the pinned conda-forge builds of Verilator and Yosys."""

import asyncio
import os
import tempfile
from pathlib import Path

from evolith.errors import ToolError
from evolith.tools import cache, progress

PINNED = ("verilator=5.052", "yosys=0.69")
_PROGRAMS = ("bin/verilator", "bin/verilator_bin", "bin/yosys", "bin/yosys-abc")


def prefix() -> Path:
    # Conda packages record where they were installed, so a moved cache needs a new entry.
    return cache.entry_path("tools", *PINNED, str(cache.cache_root()))


def downloads_allowed() -> bool:
    return os.environ.get("EVOLITH_OFFLINE", "") in ("", "0")


def is_installed() -> bool:
    return cache.is_complete(prefix(), _PROGRAMS)


def install() -> Path:
    return cache.ensure(prefix(), _download, _PROGRAMS)


def _download(staging: Path) -> None:
    progress.announce(
        f"Installing {' and '.join(PINNED)} from conda-forge into {prefix()} "
        "(once: about 340 MB to fetch, 1.6 GB on disk). EVOLITH_OFFLINE=1 forbids this."
    )
    try:
        asyncio.run(_solve_and_link(staging))
    except Exception as error:  # rattler's errors share no base class
        cause = " ".join(str(error).split())
        raise ToolError(
            f"could not install the tools ({cause}); try again, or set VERILATOR and YOSYS"
        ) from error


async def _solve_and_link(staging: Path) -> None:
    import rattler

    with tempfile.TemporaryDirectory(dir=staging) as downloads:
        records = await rattler.solve(
            ["conda-forge"],
            PINNED,
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index"), show_progress=True),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        progress.announce(f"Fetching {len(records)} packages")
        await rattler.install(
            records,
            staging,
            cache_dir=Path(downloads, "packages"),
            alternative_target_prefix=prefix(),
            show_progress=True,
        )
