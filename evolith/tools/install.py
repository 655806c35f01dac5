"""Installing the pinned conda-forge builds of Verilator and Yosys."""

import asyncio
import os
import tempfile
from pathlib import Path

from evolith.errors import ToolError
from evolith.tools import cache, progress
from evolith.tools.files import is_plain

PINNED = ("verilator=5.052", "yosys=0.69")
_NEEDED = (
    *("bin/verilator", "bin/verilator_bin", "bin/yosys", "bin/yosys-abc"),
    *("share/verilator/include/verilated.h", "share/yosys/techmap.v"),
)
_SHARED_FOLDER = Path("/var/tmp")  # it outlasts a restart


def prefix() -> Path:
    """In the cache, unless its path is one that the tools cannot run from."""
    root = cache.cache_root() if is_plain(cache.cache_root()) else _own_folder()
    # Conda packages record where they were installed, so a moved cache needs a new entry.
    return root / "tools" / cache.entry_path("tools", *PINNED, str(root)).name


def _own_folder() -> Path:
    folder = _SHARED_FOLDER / f"evolith-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise ToolError(
            f"{folder} is not yours alone, so no tool is run from it; "
            "set EVOLITH_CACHE to a path without spaces or other special characters"
        )
    return folder


def downloads_allowed() -> bool:
    return os.environ.get("EVOLITH_OFFLINE", "") in ("", "0")


def is_installed() -> bool:
    return cache.is_complete(prefix(), _NEEDED)


def install() -> Path:
    return cache.ensure(prefix(), _download, _NEEDED)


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
            [rattler.Channel("conda-forge", rattler.ChannelConfig(root_dir=str(staging)))],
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
