"""Finding and fetching the public data sets."""

import hashlib
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pooch
from filelock import FileLock

from evolith.data.catalogue import CATALOGUE, PublicSet, ZipArchive
from evolith.errors import InputError, ToolError
from evolith.tools import cache, progress
from evolith.tools.files import AnyPath
from evolith.tools.install import downloads_allowed

_MEMBER_LIMIT_MB = 256
_ADVICE = "try again, or download the set by hand into the folder that EVOLITH_DATA names"


@dataclass(frozen=True, kw_only=True)
class Listing:
    name: str
    about: str
    terms: str
    credit: str
    address: str
    path: Path | None  # where it is, if it is on this computer


def list_data() -> list[Listing]:
    return [describe_data(name) for name in CATALOGUE]


def describe_data(name: str) -> Listing:
    public, part = _look_up(name)
    sign = f"chb??/{public.sign}" if public.parts and not part else public.sign
    roots = [os.environ.get("EVOLITH_DATA") or _default_root(), _default_root()]
    return Listing(
        name=name,
        about=public.about,
        terms=public.terms,
        credit=public.credit,
        address=public.address,
        path=next((Path(root, name) for root in roots if any(Path(root, name).glob(sign))), None),
    )


def fetch_data(name: str, folder: AnyPath | None = None, *, mirror: str | None = None) -> Path:
    """The set's folder: in `EVOLITH_DATA` if it is there, or else downloaded once.

    It goes into `folder`, or the cache. `mirror` stands in for the publisher's address.
    """
    public, part = _look_up(name)
    if found := describe_data(name).path:
        return found
    if public.parts and not part:
        raise InputError(
            f"{name} is large; fetch one part at a time, as in {name}/{public.parts[0]}"
        )
    target = Path(folder or _default_root(), name)
    if any(target.glob(public.sign)):
        return target
    if target.exists():
        raise InputError(f"{target} exists but lacks the data; move it, or name another folder")
    if not downloads_allowed():
        raise ToolError(f"{name} is not in EVOLITH_DATA, and EVOLITH_OFFLINE forbids a download")
    pooch.get_logger().setLevel("WARNING")
    target.parent.mkdir(parents=True, exist_ok=True)
    # The folder gets its name only when it is whole. Until then, a new try resumes it.
    staging = target.with_name(f".{target.name}.partial")
    with FileLock(staging.with_suffix(".lock")):
        if not target.exists():
            _download(public, part, (mirror or public.address).rstrip("/") + "/", staging)
            staging.rename(target)
    return target


def _default_root() -> Path:
    return cache.cache_root() / "data"


def _look_up(name: str) -> tuple[PublicSet, str]:
    base, _, part = name.partition("/")
    if base not in CATALOGUE:
        raise InputError(f"there is no data set {base!r}; there are {', '.join(CATALOGUE)}")
    if part and part not in CATALOGUE[base].parts:
        raise InputError(f"{base} has no part {part!r}")
    return CATALOGUE[base], part


def _download(public: PublicSet, part: str, base: str, staging: Path) -> None:
    files = dict(public.files)
    if public.listed:
        ((name, sha256),) = files.items()
        lines = _fetch(base + name, sha256, public, staging).read_text().splitlines()
        files = {
            name: sha256
            for sha256, name in map(str.split, lines)
            if re.fullmatch(public.listed, name) and name.startswith(part)
        }
    with progress.task("Downloading", len(files) + len(public.archives)) as advance:
        for name, sha256 in files.items():
            _fetch(base + name, sha256, public, staging)
            advance(1)
        for archive in public.archives:
            _unpack(base + archive.address, archive, public, staging / archive.folder)
            advance(1)


def _fetch(address: str, sha256: str, public: PublicSet, folder: Path) -> Path:
    """A file that an earlier try left is only checked. One that fails the check is not kept."""
    file = _retrieve(address, folder)
    if _checksum([file.read_bytes()], public.essence_of) != sha256:
        file.unlink()
        raise ToolError(f"{address} does not match its SHA256 checksum; {_ADVICE}")
    return file


def _checksum(contents: Iterable[bytes], essence: Callable[[bytes], bytes]) -> str | None:
    with suppress(OSError, EOFError, zlib.error):  # it cannot even be unpacked
        return hashlib.sha256(b"".join(map(essence, contents))).hexdigest()
    return None


def _retrieve(address: str, folder: Path) -> Path:
    try:
        return Path(pooch.retrieve(address, None, PurePosixPath(address).name, folder))
    except (OSError, ValueError) as error:  # from the network, and from a malformed address
        raise ToolError(f"could not fetch {address} ({error}); {_ADVICE}") from error


def _unpack(address: str, archive: ZipArchive, public: PublicSet, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        try:
            with zipfile.ZipFile(_retrieve(address, Path(scratch))) as packed:
                contents = {
                    found[1]: packed.read(member)
                    for member in packed.infolist()
                    if (found := re.search(rf"(?:^|/)({archive.members})\Z", member.filename))
                    and member.file_size <= _MEMBER_LIMIT_MB * 2**20
                }
        except (zipfile.BadZipFile, zlib.error) as error:
            raise ToolError(f"{address} is not the expected zip file ({error})") from error
    checked = (contents[name] for name in sorted(contents) if re.fullmatch(archive.checked, name))
    if _checksum(checked, public.essence_of) != archive.sha256:
        raise ToolError(f"{address}: its contents do not match their SHA256 checksum")
    for name, content in contents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
