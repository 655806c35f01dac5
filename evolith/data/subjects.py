"""Whose recording a file is. A wrong guess should merge two subjects, never split one."""

import re
from pathlib import Path
from unicodedata import normalize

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
_RUN = r"(run|ses|session|trial|day|night|visit)[-_ ]?\d"
_BEFORE_A_RUN = rf"(?i)(.+?)[-_ ]{_RUN}"
_NO_SUBJECT = rf"(?i){_RUN}+|\d{{4}}-\d\d-\d\d|train(ing)?|test(ing)?|val(id(ation)?)?"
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
    folders = path.relative_to(root).parts[: -1 - recording.in_class_folder]
    if folder := next((name for name in folders if not re.fullmatch(_NO_SUBJECT, name)), None):
        return folder, f"their folders{_UNSURE}"
    name = path.stem
    if recording.in_class_folder:  # as in walk/ann_walk.csv
        label = re.escape(path.parent.name)
        name = re.sub(rf"(?i)^{label}[-_ ](?=\D)|[-_ ]{label}$", "", name)
    return name, f"the files' names{_UNSURE}"


def name_key(name: str) -> str:
    """The same for `Ann` and `ann`, and for `007`, `7` and `7.0`, as spreadsheets leave them."""
    return re.sub(r"(?<!\d)0+(?=\d)|(?<=\d)\.0$", "", normalize("NFKC", name).casefold())


def _by_pattern(path: Path, pattern: str) -> str:
    try:
        found = re.search(pattern, path.as_posix())
    except re.error as error:
        raise InputError(f"--subject: {pattern!r} is not a regular expression ({error})") from error
    if not found:
        raise InputError(f"{path}: --subject {pattern!r} does not match this path")
    return found[found.lastindex or 0]
