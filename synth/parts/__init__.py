"""The circuits behind the rows of the energy table. `evolith.cost` makes estimates from them."""

from functools import cache

from evolith.synth.parts import boost, common, fur, gp, graph, mac, tally
from evolith.synth.parts.part import TablePart


@cache
def all_parts() -> dict[str, dict[int, TablePart]]:
    """By component and bits, both in order."""
    parts = [part for each in (boost, common, fur, gp, graph, mac, tally) for part in each.PARTS]
    found: dict[str, dict[int, TablePart]] = {}
    for part in sorted(parts, key=lambda part: (part.component, part.bits)):
        if found.setdefault(part.component, {}).setdefault(part.bits, part) is not part:
            raise ValueError(f"two parts are named {part.component} at {part.bits} bits")
    return found
