"""Whose recording a file is. A wrong guess should merge two subjects, never split one."""

import re
from pathlib import Path

from evolith.data.recording import Recording, WindowOptions
from evolith.errors import InputError

_IN_PUBLIC_NAMES = (
    r"(chb\d\d)[a-z]?_.*",  # CHB-MIT
    r"(S\d\d+)R\d\d",  # Daphnet
    r"(S[CT]\d\d\d)\d[A-Z]\w(-PSG)?",  # Sleep-EDF
)
_MIT_BIH = r"(?:x_)?([12]\d\d)"
_RECORDED_TWICE = {"chb21": "chb01", "202": "201"}
_SPELLED_OUT = (
    r"(?i)(?<![a-z])(sub-[a-z0-9]+|(?:subject|subj|sub|patient|participant|user)[-_ ]?\d+)"
)
_ABBREVIATED = r"(?i)([sp]\d+)[-_ ]"


def subject_of(recording: Recording, options: WindowOptions, *, by_folder: bool) -> tuple[str, str]:
    """The subject, and what told it."""
    path = recording.path.absolute()
    if options.subject:
        return _by_pattern(recording.path, options.subject), "--subject"
    for pattern in (*_IN_PUBLIC_NAMES, _MIT_BIH) if path.suffix == ".hea" else _IN_PUBLIC_NAMES:
        if found := re.fullmatch(pattern, path.stem):
            return _RECORDED_TWICE.get(found[1], found[1]), "the public set's file names"
    if recording.subject:
        return recording.subject, "the files' contents"
    found = re.search(_SPELLED_OUT, "/".join(path.parts[-4:])) or re.match(_ABBREVIATED, path.stem)
    if found:
        return found[1].lower(), "the numbers in their paths"
    if by_folder and not recording.in_class_folder:
        return path.parent.name, "their folders"
    return path.stem, "taking each file for another; if that is wrong, pass --subject"


def _by_pattern(path: Path, pattern: str) -> str:
    try:
        found = re.search(pattern, path.as_posix())
    except re.error as error:
        raise InputError(f"--subject: {pattern!r} is not a regular expression ({error})") from error
    if not found:
        raise InputError(f"{path}: --subject {pattern!r} does not match this path")
    return found[found.lastindex or 0]
