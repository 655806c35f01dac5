"""A Liberty file's text, with the files that it includes in their places."""

import re
from pathlib import Path

from evolith.errors import InputError
from evolith.synth.liberty_syntax import LIMIT_MB, MAX_NESTING, STRING, plain_text
from evolith.tools.files import read_bytes

MAX_INCLUDES = 10_000
_INCLUDE_OR_STRING = re.compile(rb"\binclude_file\s*\(([^()]*)\)[ \t]*;?|" + STRING)


def text_of(path: Path) -> bytes:
    """A relative name is looked for beside the file that gives it."""
    sizes: list[int] = []

    def expanded(file: Path, within: tuple[Path, ...]) -> bytes:
        try:
            text = plain_text(read_bytes(file, limit_mb=LIMIT_MB))
        except ValueError as error:
            raise InputError(f"{file}: {error}") from error
        sizes.append(len(text))
        if len(sizes) > MAX_INCLUDES or sum(sizes) > LIMIT_MB * 2**20 or len(within) > MAX_NESTING:
            raise InputError(
                f"{path}: its includes pass the limit of {MAX_INCLUDES:,} files, {LIMIT_MB} MB "
                f"or {MAX_NESTING} levels"
            )

        def included(found: re.Match[bytes]) -> bytes:
            if found[1] is None:
                return found[0]
            name, chain = found[1].strip(b' \t\r\n"').decode(), (*within, file)
            other = file.parent / name
            if not other.is_file():
                raise InputError(f"{file}: it includes {name!r}, but there is no file {other}")
            if any(map(other.samefile, chain)):
                names = " → ".join(each.name for each in (*chain, other))
                raise InputError(f"{path}: its includes form a loop: {names}")
            return expanded(other, chain) + b"\n"

        return _INCLUDE_OR_STRING.sub(included, text) if b"include_file" in text else text

    try:
        return expanded(path, ())
    except OSError as error:  # of a name that no file can have
        raise InputError(f"{path}: an included file cannot be read: {error.strerror}") from error
