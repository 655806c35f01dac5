"""When two sampling rates are one."""

# A phone's "100 Hz" is off by up to a per cent either way. The closest rates that are meant to
# differ, such as 250 and 256 Hz, are 2.4 % apart.
_TOLERANCE = 0.02


def same_rate(one_hz: float, other_hz: float) -> bool:
    """Whether they differ no more than two clocks do."""
    return abs(one_hz - other_hz) <= _TOLERANCE * min(one_hz, other_hz)
