"""How the studies' tables write a figure."""


def points(fraction: float | None, digits: int = 2) -> str:
    """A fraction in per cent, for a table whose heading names the unit."""
    return "–" if fraction is None else f"{round(100 * fraction, digits) + 0.0:.{digits}f}"


def beside(ours: str, published: str | None) -> str:
    return ours if published is None else f"{ours} ({published})"
