"""A result of several files, in a folder that may also hold the user's own."""

import fcntl
import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from evolith.errors import InputError
from evolith.tools import interrupt
from evolith.tools.files import AnyPath, check_writable, encoded, is_among, write_text

_MANIFEST = ".evolith-{}.sha256"
_MANIFEST_LINE = re.compile(r"(?m)^([0-9a-f]{64})  (?!/|.*\.\./)(.+)$")  # as `sha256sum` writes


@dataclass(frozen=True)
class ResultFolder:
    """A new result replaces the whole of the earlier one of its `name`, and no other file.

    A hidden manifest lists the result's files with their checksums. Where there is none, as in
    a folder from version 0.1 or a copy, `marks` tells them: for each glob, an expression that is
    found in such a file if evolith wrote it.
    """

    path: Path
    name: str
    marks: Mapping[str, bytes]

    def check(self, globs: Iterable[str], *inputs: AnyPath | None) -> None:
        """Refuse, before long work starts, if files named like `globs` could not be written."""
        check_writable(self.path, self.path)
        earlier = self._earlier()
        # A glob passes over a link that leads nowhere.
        taken = {file for glob in globs for file in (*self.path.glob(glob), self.path / glob)}
        for file in sorted(earlier | taken):
            if is_among(file, inputs):
                raise InputError(f"cannot replace {file}: it is an input of this command")
        self._refuse_foreign(taken - earlier)

    def name_of(self, file: AnyPath | None) -> str | None:
        """Its name in the result, if it lies in the folder, by whatever path."""
        if file and (folder := self.path.resolve()) in Path(file).resolve().parents:
            return str(Path(file).resolve().relative_to(folder))
        return None

    def write(self, files: Mapping[str, str | bytes]) -> list[Path]:
        with self.replacing() as staging:
            for name, content in files.items():
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).write_bytes(encoded(content))
        return [self.path / name for name in files]

    def amend(self, files: Mapping[str, str]) -> bool:
        """Rewrite some files of the result, if none of those has changed since it was written."""
        try:
            with _locked(self.path), interrupt.held():
                listed, paths = _listed(self.manifest), [self.path / name for name in files]
                if any(listed.get(path) != _digest(path) for path in paths):
                    return False
                for path, text in zip(paths, files.values(), strict=True):
                    write_text(path, text)
                    listed[path] = _digest(path)
                lines = (f"{sha}  {path.relative_to(self.path)}\n" for path, sha in listed.items())
                write_text(self.manifest, "".join(lines))
        except OSError:
            return False
        return True

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield an empty folder, whose files become the result once all are complete."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".evolith-", dir=self.path) as scratch:
                new, old = Path(scratch, "new"), Path(scratch, "old")
                new.mkdir()
                old.mkdir()
                yield new
                names = _seal(new, self.manifest.name)
                with _locked(self.path), interrupt.held():
                    self._swap(names, new, old)
        except OSError as error:
            raise InputError(f"cannot write into {self.path}: {error.strerror}") from error

    @property
    def manifest(self) -> Path:
        return self.path / _MANIFEST.format(self.name)

    def _earlier(self) -> set[Path]:
        """The files of the result that the folder holds now."""
        marked = {
            file
            for glob, mark in self.marks.items()
            for file in self.path.glob(glob)
            if file.is_file() and re.search(mark, file.read_bytes())
        }
        if not self.manifest.exists():
            return marked.difference(*map(_listed, self.path.glob(_MANIFEST.format("*"))))
        listed = _listed(self.manifest)
        intact = {file for file in listed if file.is_file() and _digest(file) == listed[file]}
        # An edit is the user's work, and yet it would be mistaken for a part of the new result.
        # A file that the user named has no mark, so there any change counts as an edit.
        markable = {file for glob in self.marks for file in self.path.glob(glob)}
        unmarkable = set(filter(Path.is_file, listed)) - markable
        if edited := (marked.intersection(listed) | unmarkable) - intact:
            raise InputError(
                f"{min(edited)} has changed since evolith wrote it; move or delete it, "
                "or name another folder"
            )
        return intact

    def _refuse_foreign(self, files: Iterable[Path]) -> None:
        if foreign := [file for file in files if os.path.lexists(file)]:
            raise InputError(
                f"cannot write {min(foreign)}: it exists, and is no earlier result of this "
                "command; move it, or name another folder"
            )

    def _swap(self, names: list[str], new: Path, old: Path) -> None:
        """All that is old leaves before any new file comes, so not even a crash mixes them."""
        earlier = self._earlier()
        self._refuse_foreign({self.path / name for name in names} - earlier)
        leaving = [*earlier, *filter(Path.exists, [self.manifest])]
        moves = [(file, old / str(number)) for number, file in enumerate(leaving)]
        moves += [(new / name, self.path / name) for name in (self.manifest.name, *names)]
        with ExitStack() as undo:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                undo.callback(source.rename(target).rename, source)
            undo.pop_all()
        for folder in {file.parent for file in earlier} - {self.path}:
            with suppress(OSError):  # it is not empty
                folder.rmdir()


def _seal(folder: Path, manifest: str) -> list[str]:
    """List the folder's files in a manifest, and see that all have reached the disk."""
    names = sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())
    lines = "".join(f"{_digest(folder / name)}  {name}\n" for name in names)
    (folder / manifest).write_bytes(os.fsencode(lines))
    for name in (*names, manifest):
        with (folder / name).open("rb") as file:
            os.fsync(file.fileno())
    return names


def _listed(manifest: Path) -> dict[Path, str]:
    lines = _MANIFEST_LINE.findall(os.fsdecode(manifest.read_bytes()))
    return {manifest.parent / name: digest for digest, name in lines}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
