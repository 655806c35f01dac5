"""Reading users' files and writing results without losing any."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from evolith.errors import InputError

AnyPath = str | os.PathLike[str]
AnyPaths = AnyPath | Sequence[AnyPath]  # one, or several


def listed(paths: AnyPaths | None) -> tuple[Path, ...]:
    return (Path(paths),) if isinstance(paths, str | os.PathLike) else tuple(map(Path, paths or ()))


def read_bytes(path: AnyPath, *, limit_mb: int) -> bytes:
    try:
        if Path(path).stat().st_size > limit_mb * 2**20:
            raise InputError(f"{path}: larger than the limit of {limit_mb} MB")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def is_plain(path: AnyPath) -> bool:
    """Whether it survives Make, ABC and Perl, which put paths into commands unquoted."""
    return bool(re.fullmatch(r"[\w/.+@-]+", str(path), re.ASCII))


def file_and_sheet(path: AnyPath) -> tuple[Path, str]:
    """`book.xlsx:Sheet2` names one sheet of a workbook."""
    book, _, sheet = str(path).rpartition(":")
    return (Path(book), sheet) if book.lower().endswith(".xlsx") else (Path(path), "")


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` only once it is complete."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is a folder or device, not a file")
    scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb") as file:
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_text(path: AnyPath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(encoded(text))


def encoded(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else readable(content).encode()


def readable(text: str) -> str:
    """With an escape for each byte of a file's name that is not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def unused_name(path: Path) -> Path:
    """`path`, or if that is taken, the first free one of `NAME-2.EXT`, `NAME-3.EXT` and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not name.exists())


def check_output(path: AnyPath, *inputs: AnyPaths | None) -> None:
    """Refuse, before long work starts, an output file that cannot be written or is an input."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    check_writable(target.resolve().parent, path)
    if is_among(target, chain(*map(listed, inputs))):
        raise InputError(f"cannot write {path}: it is an input of this command")


def check_writable(folder: Path, output: AnyPath) -> None:
    """`folder` need not exist yet."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot write {output}: {nearest} is not a writable folder")


def is_among(file: Path, inputs: Iterable[AnyPath | None]) -> bool:
    """Whether it is one of them, under any name."""
    sources = (file_and_sheet(each)[0] for each in inputs if each)
    return file.exists() and any(source.exists() and file.samefile(source) for source in sources)
