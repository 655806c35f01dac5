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
_BEFORE_A_RUN = r"(?i)(.+?)[-_ ](run|ses|session|trial|day|night|visit)[-_ ]?\d"
_UNSURE = "; if that is wrong, pass --subject"


def subject_of(recording: Recording, options: WindowOptions, root: Path) -> tuple[str, str]:
    """The subject, and what told it. `root` is the deepest folder that holds all recordings."""
    path = recording.path.absolute()
    if options.subject:
        return _by_pattern(recording.path, options.subject), "--subject"
    for pattern in (*_IN_PUBLIC_NAMES, _MIT_BIH) if path.suffix == ".hea" else _IN_PUBLIC_NAMES:
        if found := re.fullmatch(pattern, path.stem):
            return _RECORDED_TWICE.get(found[1], found[1]), "the public set's file names"
    if recording.subject and recording.part:
        return recording.subject, "the subject column"
    if numbered := re.findall(_SPELLED_OUT, path.relative_to(root.parent).as_posix()):
        return re.sub("[-_ ]", "", numbered[-1].lower()), "the subjects' numbers in the paths"
    if recording.subject:
        return recording.subject, "the patient codes"
    if found := re.match(_ABBREVIATED, path.stem) or re.match(_BEFORE_A_RUN, path.stem):
        return found[1].lower(), f"the start of each file's name{_UNSURE}"
    if path.parent != root and not recording.in_class_folder:
        return path.relative_to(root).parts[0], f"their folders{_UNSURE}"
    return path.stem, f"taking each file for another{_UNSURE}"


def _by_pattern(path: Path, pattern: str) -> str:
    try:
        found = re.search(pattern, path.as_posix())
    except re.error as error:
        raise InputError(f"--subject: {pattern!r} is not a regular expression ({error})") from error
    if not found:
        raise InputError(f"{path}: --subject {pattern!r} does not match this path")
    return found[found.lastindex or 0]
