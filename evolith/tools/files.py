"""Reading users' files and writing results without losing any."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain, count
from os import PathLike, fsync
from pathlib import Path

from evolith.errors import InputError

AnyPath = str | PathLike[str]


def read_bytes(path: AnyPath, *, limit_mb: int) -> bytes:
    try:
        if Path(path).stat().st_size > limit_mb * 2**20:
            raise InputError(f"{path}: larger than the limit of {limit_mb} MB")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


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
                fsync(file.fileno())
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
    """Refuse, before long work starts, an output file that is a folder or one of the inputs."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    for source in filter(None, inputs):
        if target.exists() and Path(source).exists() and target.samefile(source):
            raise InputError(f"cannot write {path}: it is an input of this command")
