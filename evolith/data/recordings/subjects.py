"""Whose recording a file is. A wrong guess should merge two subjects, never split one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from evolith.data.recordings.recording import Recording, WindowOptions
from evolith.errors import InputError
from evolith.tools.files import readable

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
_RUN = r"(run|ses|session|trial|take|day|night|visit)[-_ ]?\d"
_BEFORE_A_RUN = rf"(?i)(.+?)[-_ ]{_RUN}"
_TWO_NUMBERS = r"(\d{1,3})_\d{1,3}(_\D*)?$"
_NO_SUBJECT = rf"(?i){_RUN}+|\d{{4}}-\d\d-\d\d|train(ing)?|test(ing)?|val(id(ation)?)?"
_UNSURE = "; if that is wrong, pass --subject"


class Subject(NamedTuple):
    name: str
    clue: str  # what told it


_UNKNOWN = Subject("unknown", f"default, since the paths name only labels{_UNSURE}")


def subjects_of(
    recordings: Sequence[Recording], options: WindowOptions, root: Path
) -> list[Subject]:
    """One for each recording. `root` is the deepest folder that holds them all."""
    stated = [_stated(recording, options, root) for recording in recordings]
    guessed = iter(_guessed([r for r, s in zip(recordings, stated, strict=True) if not s], root))
    spellings: dict[str, str] = {}
    return [
        Subject(spellings.setdefault(name_key(name), readable(name)), clue)
        for name, clue in (subject or next(guessed) for subject in stated)
    ]


def name_key(name: str) -> str:
    """The same for `Ann` and `ann`, and for `007`, `7` and `7.0`, as spreadsheets leave them."""
    return re.sub(r"(?<!\d)0+(?=\d)|(?<=\d)\.0$", "", normalize("NFKC", name).casefold())


def names_no_class(folder: str) -> bool:
    """Whether a folder is named for a subject, a session or a side of a split."""
    return any(re.fullmatch(p, folder) for p in (_SPELLED_OUT, r"(?i)[sp]\d+", _NO_SUBJECT))


def _stated(recording: Recording, options: WindowOptions, root: Path) -> Subject | None:
    path = recording.path.absolute()
    if options.subject:
        return Subject(
            by_pattern(recording.joined_from or [recording.path], options.subject), "--subject"
        )
    for pattern in (*_IN_PUBLIC_NAMES, _MIT_BIH) if path.suffix == ".hea" else _IN_PUBLIC_NAMES:
        if found := re.fullmatch(pattern, path.stem):
            return Subject(_RECORDED_TWICE.get(found[1], found[1]), "the public set's file names")
    if recording.subject and recording.part:
        return Subject(recording.subject, "the subject column")
    if numbered := re.findall(_SPELLED_OUT, path.relative_to(root.parent).as_posix()):
        name = re.sub("[-_ ]", "", numbered[-1].lower())
        # Where the task is to tell people apart, they are the classes.
        if name_key(numbered[-1]) not in _labels(recording):
            return Subject(name, "the subjects' numbers in the paths")
    return Subject(recording.subject, "the patient codes") if recording.subject else None


def by_pattern(paths: Sequence[Path], pattern: str) -> str:
    try:
        found = next(filter(None, (re.search(pattern, path.as_posix()) for path in paths)), None)
    except re.error as error:
        raise InputError(f"--subject: {pattern!r} is not a regular expression ({error})") from error
    if not found:
        raise InputError(f"{paths[0]}: --subject {pattern!r} does not match this path")
    return found[found.lastindex or 0]


def _guessed(recordings: Sequence[Recording], root: Path) -> list[Subject]:
    """The first guess for each that is no label. With a label for a subject, no split could have
    that class on both sides."""
    labels = list(map(_labels, recordings))
    if len(recordings) == 1:  # nothing to tell apart
        return [next(_guesses(recordings[0], root, set()))]
    # A number may be a subject's and a class's alike.
    words = {label for label in set().union(*labels) if not label.isdecimal()}
    subjects = [
        next((s for s in _guesses(r, root, words) if name_key(s.name) not in words), _UNKNOWN)
        for r in recordings
    ]
    if _UNKNOWN in subjects:  # beside wave.csv, wave2.csv is another take
        subjects = [
            _UNKNOWN if name_key(s.name).rstrip("0123456789-_ ()") in words else s for s in subjects
        ]
    return [_UNKNOWN] * len(subjects) if _one_a_label(subjects, labels) else subjects


def _labels(recording: Recording) -> set[str]:
    return set(map(name_key, {span.label for span in recording.spans or ()}))


def _guesses(recording: Recording, root: Path, labels: set[str]) -> Iterator[Subject]:
    path = recording.path.absolute()
    name = _without_label(path.stem, labels)
    abbreviated = re.match(_ABBREVIATED, path.stem) or re.match(_ABBREVIATED, name)
    if found := abbreviated or re.match(_BEFORE_A_RUN, name):
        yield Subject(found[1].lower(), f"the start of each file's name{_UNSURE}")
    for folder in path.relative_to(root).parts[: -1 - recording.in_class_folder]:
        if not re.fullmatch(_NO_SUBJECT, folder):
            yield Subject(_without_label(folder, labels), f"their folders{_UNSURE}")
    yield Subject(name, f"the files' names{_UNSURE}")


def _without_label(name: str, labels: set[str]) -> str:
    """As `ann` from `ann_walk` or `walk_ann`, and `3` from `walk_3_1`. `walk_3` may be a take."""
    for mark in re.finditer("[-_ ]", name) if name_key(name) not in labels else ():
        head, tail = name[: mark.start()], name[mark.end() :]
        if head and name_key(tail) in labels:
            return head
        if name_key(head) in labels and re.match(r"\D", tail):
            return tail
        if name_key(head) in labels and (found := re.match(_TWO_NUMBERS, tail)):
            return found[1]
    return name


def _one_a_label(subjects: Sequence[Subject], labels: Sequence[set[str]]) -> bool:
    """Whether the subjects are the classes under other names."""
    of_subject = defaultdict[str, set[str]](set)
    for subject, own in zip(subjects, labels, strict=True):
        of_subject[name_key(subject.name)] |= own
    is_pure = all(len(own) == 1 for own in of_subject.values())
    return is_pure and len(of_subject) == len(set().union(*labels)) > 1
