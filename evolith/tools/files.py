"""Reading users' files and writing results without losing any."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain, count
from pathlib import Path

from evolith.errors import InputError

AnyPath = str | os.PathLike[str]


def read_bytes(path: AnyPath, *, limit_mb: int) -> bytes:
    try:
        if Path(path).stat().st_size > limit_mb * 2**20:
            raise InputError(f"{path}: larger than the limit of {limit_mb} MB")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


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


def write_files(texts: Mapping[Path, str]) -> None:
    """Files that belong together: none is replaced until all are written."""
    with ExitStack() as pending:
        for path, text in texts.items():
            pending.enter_context(replacing(path)).write_text(text, encoding="utf-8", newline="\n")


def write_text(path: AnyPath, text: str) -> None:
    write_files({Path(path): text})


def unused_name(path: Path) -> Path:
    """`path`, or if that is taken, the first free one of `NAME-2.EXT`, `NAME-3.EXT` and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not name.exists())


def check_output(path: AnyPath, *inputs: AnyPath | None) -> None:
    """Refuse, before long work starts, an output file that cannot be written or is an input."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    folder = next(parent for parent in target.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write {path}: {folder} is not a writable folder")
    for source, _ in map(file_and_sheet, filter(None, inputs)):
        if target.exists() and source.exists() and target.samefile(source):
            raise InputError(f"cannot write {path}: it is an input of this command")
