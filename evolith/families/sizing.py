"""For searches that fill a budget of gates or LUTs: how far synthesis finds a design from it."""

from math import floor

from evolith.families.settings import GATES_A_LUT, Settings
from evolith.flows.energy import count_gates
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.synth.luts import count_luts

_COUNTS = {"max_gates": count_gates, "max_luts": count_luts}


def excesses(design: Design, budget: Settings) -> dict[str, int]:
    """Over each of those two limits that is set, by its name; negative if there is room."""
    rtl, limits = emit(design), budget.limits
    return {name: count(rtl) - limits[name] for name, count in _COUNTS.items() if name in limits}


def spare_gates(design: Design, budget: Settings) -> int:
    """About how many more the tighter limit has room for; negative only if the design is over."""
    worth = {"max_gates": 1, "max_luts": GATES_A_LUT}
    return min(floor(-over * worth[name]) for name, over in excesses(design, budget).items())
