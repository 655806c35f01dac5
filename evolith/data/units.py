"""Physical units of channels, as recordings spell them."""

from evolith.errors import InputError

_PREFIXES = {"n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3}
_BASES = ("v", "g", "a", "t", "pa")


def conversion(unit: str, wanted: str, what: str) -> float:
    """The factor that takes values from `unit` to `wanted`. A blank unit is taken on trust."""
    if not unit or not wanted:
        return 1.0
    (scale, base), (wanted_scale, wanted_base) = _parts(unit), _parts(wanted)
    if base != wanted_base:
        raise InputError(f"{what} is in {unit!r}, which cannot be converted to {wanted!r}")
    return scale / wanted_scale


def _parts(unit: str) -> tuple[float, str]:
    unit = unit.lower()  # some recorders write UV and MV, and no sensor gives megavolts
    for prefix, scale in _PREFIXES.items():
        if unit.startswith(prefix) and unit.removeprefix(prefix) in _BASES:
            return scale, unit.removeprefix(prefix)
    return 1.0, unit
