"""How far apart two files start, by what their headers say."""

from datetime import date, datetime, time

_DAY_S = 24 * 3600


def seconds_between(first: datetime | time, second: datetime | time) -> float:
    """If either lacks its date, the shorter way round the clock."""
    if isinstance(first, datetime) and isinstance(second, datetime):
        return (second - first).total_seconds()
    apart_s = (_on_one_day(second) - _on_one_day(first)).total_seconds()
    return (apart_s + _DAY_S / 2) % _DAY_S - _DAY_S / 2


def _on_one_day(moment: datetime | time) -> datetime:
    return datetime.combine(date.min, moment.time() if isinstance(moment, datetime) else moment)
