"""What a device writes above its samples: its start, its rate, and the like."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from evolith.data.numerals import number
from evolith.data.recordings.recording import DeviceClock
from evolith.data.recordings.stamps import is_stamp, minutes_s, split_stamps, unix_unit_s

_MOST_ROWS = 8
_FEWEST_SAMPLES = 12  # by which to judge the rows above them
_FAR_OFF = 20  # times the largest sample
_RATE = re.compile(
    r"(?i)(?:sampl(?:e|ing)|update|output|measurement)[ _]?(?:rate|freq(?:uency)?)(?: ?\(hz\))?"
    r"""[\s:="']+(\d+(?:\.\d+)?)(?![.,]?\d|\s*(?:k|m?s\b))"""
    r"|date format .* at (\d+) Hz"  # ActiGraph
)


def settings_rows(before: list[str], rows: list[list[str]], numeric: Sequence[int]) -> int:
    """How many of the first rows hold settings, though they have the shape of samples."""
    if len(rows) < _MOST_ROWS + _FEWEST_SAMPLES:
        return 0
    values = np.array([[number(row[at].replace(",", ".")) for at in numeric] for row in rows])
    leading, samples = values[:_MOST_ROWS], values[_MOST_ROWS:]
    low, high = np.fmin.reduce(samples), np.fmax.reduce(samples)
    largest = np.maximum(abs(low), abs(high))
    has_even_rows = np.any(np.all(samples == samples[:, :1], axis=1))
    count = 0
    for index, row in enumerate(leading):
        far_off = abs(row) / _FAR_OFF > largest
        is_start = any(map(unix_unit_s, row[far_off]))
        # A take may begin with an impact, but that follows a sample or dies away in the next.
        far_off &= ~(abs(row) / _FAR_OFF <= abs(values[index + 1])) & (largest > 0)
        follows_sample = np.all((low <= leading) & (leading <= high), axis=1)[count:index].any()
        is_foreign = 2 * np.sum(far_off) > len(row) and not follows_sample
        is_one_value = np.all(row == row[0]) and row[0] > 0 and not has_even_rows
        is_rate = _rate_hz([before, *rows][index], rows[index])
        if (
            is_start
            or is_foreign
            or is_rate
            or (is_one_value and np.any((row < low) | (row > high)))
        ):
            count = index + 1
    return count


def stated_rate_hz(above: list[list[str]]) -> float | None:
    """None if the rows state none, or several."""
    found = (match for row in above for match in _RATE.finditer(" ".join(row)))
    rates = {float(match[1] or match[2]) for match in found}
    rates |= {_rate_hz(*pair) for pair in pairwise(above)}
    rates = {rate for rate in rates if 0 < rate < 1e12}
    return rates.pop() if len(rates) == 1 else None


def stated_clock(above: list[list[str]]) -> DeviceClock | None:
    """From the start that Empatica writes above its rate."""
    start = next((first[0] for first, second in pairwise(above) if _rate_hz(first, second)), "")
    if is_stamp(start):
        minutes, seconds = split_stamps([start])
        return DeviceClock(float(minutes_s(minutes)[0] + seconds[0]))
    unit_s = unix_unit_s(number(start))
    return DeviceClock(number(start) * unit_s) if unit_s else None


def _rate_hz(first: list[str], second: list[str]) -> float:
    """Empatica gives each column its start and then its rate, as in 32.000000. Otherwise 0."""
    starts, rates = set(filter(None, first)), list(filter(None, second))
    if len(starts) != 1 or len(set(rates)) != 1:
        return 0.0
    start, rate_hz = starts.pop(), number(rates[0])
    is_start = unix_unit_s(number(start)) or (is_stamp(start) and start[0].isdecimal())
    is_rate = 0 < rate_hz < 1e6 and rate_hz.is_integer() and (len(rates) > 1 or "." in rates[0])
    return rate_hz if is_start and is_rate else 0.0
