"""Small phrases that descriptions of designs share."""

import re
from collections import Counter
from collections.abc import Sequence

# A split's method is short, since design files and JSON hold it. These are its words for a reader.
_SPLIT_PHRASES = {
    r"(\d+) × ": r"\1 splits, each of ",
    r"whole groups, (\d+) of (\d+)": r"the data of \1 of the \2 subjects",
    "whole groups": "whole subjects",
    "one group": "one subject",
    "stretch( of each class)? by the order of the examples": r"block of consecutive examples\1",
    "stretch of each class( by time)?": "stretch of time for each class",
    r"one stretch( by time)?(?! of)": "one stretch of time",
    "stratified by class": "with the classes in proportion",
    r"with a gap of 1\b": "with 1 example beside it unused",
    r"with a gap of (\d+)": r"with \1 examples beside it unused",
    "left out of the weights in turn": "left out in turn while the weights were fitted",
}
_BEFORE_NAMES = re.compile("(?=held out: |too rare to hold out: )")


def split_in_words(text: str) -> str:
    """For any text that holds a split's method. The user's names, which end it, stay the same."""
    ours, *names = _BEFORE_NAMES.split(text, maxsplit=1)
    for pattern, words in _SPLIT_PHRASES.items():
        ours = re.sub(pattern, words, ours)
    return ours + "".join(names).replace("held out: ", "subjects scored: ", 1)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def joined(names: Sequence[str], most: int = 4, word: str = "and") -> str:
    """Such as `a, b and c`, or `a, b, c and 5 more`."""
    *others, last = (
        names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    )
    return f"{', '.join(others)} {word} {last}" if others else last


def told_apart(names: Sequence[str]) -> list[str]:
    """With a number after each name that repeats."""
    totals, so_far, distinct = Counter(names), Counter[str](), []
    for name in names:
        so_far[name] += 1
        distinct.append(f"{name} #{so_far[name]}" if totals[name] > 1 else name)
    return distinct


def class_name(label: str) -> str:
    """In a sentence, a bare number would read as a figure."""
    return f"class {label}" if re.fullmatch(r"[-+]?[\d.]+", label) else label


def time_in_words(samples: float, rate_hz: float | None) -> str:
    if not rate_hz:
        return counted(round(samples), "sample")
    seconds = float(f"{samples / rate_hz:.3g}")
    return f"{seconds:g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def frequency_in_words(cycles_a_sample: float, rate_hz: float | None) -> str:
    value = float(f"{cycles_a_sample * (rate_hz or 1):.3g}")
    return f"{value:g} {'Hz' if rate_hz else 'cycles a sample'}"
