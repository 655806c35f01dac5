"""Time columns: their names, their units, and dates and times of day written as text."""

import re
import warnings
from collections.abc import Sequence

import numpy as np

from evolith.data.dataset import Floats
from evolith.data.recordings.channel_roles import is_quantity, words_of
from evolith.data.recordings.stretches import run_edges

DECIMAL_UNITS_S = (1.0, 1e-3, 1e-6, 1e-9)
_UNITS_S = {
    r"ms|msecs?|milli(s|secs?|seconds?)?": 1e-3,
    r"[uµμ]s|usecs?|micro(s|secs?|seconds?)?": 1e-6,
    r"ns|nsecs?|nano(s|secs?|seconds?)?": 1e-9,
    r"s|secs?|seconds?": 1.0,
    r"mins?|minutes?": 60.0,
}
_TIME_WORD = re.compile(
    r"(date|up|run|unix|epoch|sys|host|local)?time(stamps?|s|r|ms|us|ns)?|t?stamps?|epoch?|elapsed"
    r"|unix|utc|date|clock|ticks?|millis|micros|nanos|(milli|micro|nano)?seconds?"
    r"|year|month|day|hours?|minutes?"
)
_SHORT_NAME = re.compile(r"ts?|ms|us|ns|secs?|s")  # `T_skin` is a temperature, `T3` an electrode
_DATE = re.compile(r"\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\1\d{2}|\d [A-Z][a-z]{2}|[a-z]{2} \d")
_TIME_OF_DAY = re.compile(r"\d:\d\d")
# Up to the minute, the seconds, and the rest, such as a zone. Every line matches.
_PARTS = re.compile(r"(?m)^([^:\n]*(?::\d\d?(?![\d.,]))?)(?::(\d\d?(?:[.,]\d+|:\d{3})?))?(.*)")
_AXIS = re.compile(r"(?:.*[(\[]|.*_(?=[mun]s$))?([^\W_]+)[)\]]?")
_DAYS = re.compile(r"\d+ days? ")  # as pandas writes a time span
_EXACT_DIGITS = 15  # in a float
_UNIX_S = (1e9, 2.2e9)  # 2001 to 2039


def has_time_word(name: str) -> bool:
    """As `sensor timestamp [ns]` has. So has `stride time`, which is a measurement."""
    first, *rest = words_of(name) or [""]
    is_short = bool(_SHORT_NAME.fullmatch(first)) and all(map(unit_s, rest))
    return is_short or any(map(_TIME_WORD.fullmatch, (first, *rest)))


def is_time_name(name: str) -> bool:
    """Whether it says nothing but time and a unit."""
    first, *rest = words_of(name) or [""]
    return bool(_TIME_WORD.fullmatch(first)) and all(
        _TIME_WORD.fullmatch(word) or unit_s(word) for word in rest
    )


def unit_s(name: str) -> float | None:
    """The unit that a column's name gives."""
    words = [word.removeprefix("time") for word in words_of(name)]
    words = [word for word in words[:-1] if word != "s"] + words[-1:]  # `S1_time` names a sensor
    units = (s for pattern, s in _UNITS_S.items() for word in words if re.fullmatch(pattern, word))
    return next(units, None)


def axis_unit_s(name: str) -> float | None:
    """Of a name such as `X[s]`, `host_ms` or `min`, which is a time by its unit alone."""
    if name == "X_Value":  # LabVIEW's
        return 1.0
    found = None if is_quantity(name) else _AXIS.fullmatch(name)  # `gsr_us` is in microsiemens
    return unit_s(found[1]) if found and len(words_of(found[1])) == 1 else None


def unix_unit_s(value: float) -> float | None:
    """The unit in which it is a Unix time of our years, if there is one."""
    return next((unit for unit in DECIMAL_UNITS_S if _UNIX_S[0] <= value * unit < _UNIX_S[1]), None)


def is_stamp(cell: str) -> bool:
    return bool(_TIME_OF_DAY.search(cell) or _DATE.search(cell))


def has_date(cell: str) -> bool:
    return bool(_DATE.search(cell))


def split_stamps(stamps: Sequence[str]) -> tuple[list[str], Floats]:
    """Each one's minute, as text, and its seconds. Minutes repeat, so few need a date parser."""
    return _split_alike(stamps) or _split_each(stamps)


def _split_alike(stamps: Sequence[str]) -> tuple[list[str], Floats] | None:
    """As a rectangle of characters, if the stamps differ in nothing but their digits."""
    content, found = "\n".join([*stamps, ""]).encode(), _PARTS.fullmatch(stamps[0])
    if not found or not found[2] or len(content) != len(stamps) * (len(stamps[0]) + 1):
        return None
    table = np.frombuffer(content, np.uint8).reshape(len(stamps), -1)
    digits = table - np.uint8(ord("0"))
    shapes, places = np.maximum(digits, 9), np.arange(*found.span(2))
    places = places[digits[0, places] <= 9]
    if not content.isascii() or len(places) > _EXACT_DIGITS or np.any(shapes != shapes[0]):
        return None
    decimals = len("".join(re.split(r"\D", found[2])[1:]))
    seconds = digits[:, places] @ 10 ** np.arange(len(places))[::-1] / 10**decimals
    rest = table.copy()
    rest[:, places] = 0
    edges = run_edges(rest.view(f"V{rest.shape[1]}")[:, 0])
    minutes, _ = _split_each([stamps[row] for row in edges[:-1]])
    return np.repeat(np.array(minutes, object), np.diff(edges)).tolist(), seconds


def _split_each(stamps: Sequence[str]) -> tuple[list[str], Floats]:
    parts = _PARTS.findall("\n".join(stamps))
    if len(parts) != len(stamps):  # a quoted cell runs over several lines
        return _split_each([stamp.replace("\n", " ") for stamp in stamps])
    seconds = " ".join([part[1] or "0" for part in parts]).replace(",", ".").replace(":", ".")
    return [part[0] + part[2] for part in parts], np.array(seconds.split(), float)


def minutes_s(minutes: Sequence[str]) -> Floats:
    """When each minute begins, in seconds. NaN for what is no time.

    They come in the order in which the file first has them.
    """
    texts = [minute.strip("'[] ").replace("_", " ") for minute in minutes]
    if any(map(_DAYS.match, texts)):
        import pandas as pd

        spans = pd.to_timedelta([text and f"{text}:00" for text in texts], errors="coerce")
        times_s = np.array(spans.total_seconds(), float)
    elif any(map(_DATE.search, texts)):
        # 01/02 and 02/02 are a day apart or a month, and a recording takes the shorter way.
        texts = [text if _DATE.search(text) else "" for text in texts]
        orders = [False] if any(re.match(r"\d{4}", text) for text in texts) else [False, True]
        readings = (_parsed(texts, day_first) for day_first in orders)
        times_s = min(readings, key=lambda times: np.nansum(np.abs(np.diff(times))))
    elif any(map(_TIME_OF_DAY.search, texts)):
        times_s = _unwrapped(_parsed([text and f"2000-01-01 {text}" for text in texts]), 24 * 3600)
    else:  # as in 59:58.5
        numbers = [float(text) if text.isdecimal() else np.nan for text in texts]
        times_s = _unwrapped(60 * np.array(numbers), 3600)
    return times_s


def _parsed(texts: list[str], day_first: bool = False) -> Floats:
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):  # of an order that it had to change
        moments = pd.to_datetime(
            texts, format="mixed", dayfirst=day_first, utc=True, errors="coerce"
        )
    since = moments.tz_convert(None).to_numpy("datetime64[s]") - np.datetime64(0, "s")
    return np.array(since / np.timedelta64(1, "s"), float)


def _unwrapped(times_s: Floats, period_s: float) -> Floats:
    known = np.isfinite(times_s)
    times_s[known] = np.unwrap(times_s[known], period=period_s)
    return times_s
