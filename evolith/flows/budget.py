"""Budgets as promises: a design is returned only if synthesis shows that it keeps them."""

from evolith.data.dataset import Dataset
from evolith.errors import CheckError
from evolith.flows.energy import count_gates, energy
from evolith.flows.front import design_at, front_of, place_of
from evolith.flows.settings import Settings
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.model.training import Confirmation
from evolith.synth import yosys
from evolith.synth.liberty import read_liberty
from evolith.tools import progress

_WORTH_TRYING = 1.5  # times the budget: an estimate can be too high


def check_tools(budget: Settings) -> None:
    """Fail before the search if the confirmation after it could not run."""
    read_liberty(budget.liberty)
    yosys.version()


def within_budget(design: Design, data: Dataset, budget: Settings) -> Design:
    """The design itself or, if it has a front, the best point that fits. Else `CheckError`.

    The energy is what `energy` gives on `data`, with the library of `budget` and its own defaults.
    """
    candidates, found = _best_first(design, budget), []
    with progress.task("Confirming the budget by synthesis", len(candidates)) as advance:
        for candidate in candidates:
            found.append(_synthesized(candidate, data, budget))
            if _share(found[-1], budget) <= 1:
                assert candidate.training
                return candidate.replace(training=candidate.training.replace(confirmed=found[-1]))
            advance(1)
    nearest = min(found, key=lambda each: _share(each, budget))
    raise CheckError(
        f"no design fits the budget of {_in_words(budget.max_energy_pj, budget.max_gates)}: "
        f"the nearest takes {_in_words(nearest.energy_pj, nearest.gates)}"
    )


def _best_first(design: Design, budget: Settings) -> list[Design]:
    if not design.training or not design.training.front:
        return [design]
    most_pj = _WORTH_TRYING * (budget.max_energy_pj or float("inf"))
    points, own = front_of(design).points, place_of(design)
    likely = [n for n, point in enumerate(points, 1) if point.energy_pj <= most_pj] or [1]
    likely.sort(key=lambda n: (n == own, points[n - 1].validation), reverse=True)
    return [design_at(design, number) for number in likely]


def _synthesized(design: Design, data: Dataset, budget: Settings) -> Confirmation:
    if budget.max_energy_pj is None:
        return Confirmation(gates=count_gates(emit(design)))
    cost = energy(design, data, liberty=budget.liberty)
    return Confirmation(energy_pj=cost.energy_pj, gates=cost.gates)


def _share(found: Confirmation, budget: Settings) -> float:
    """How much of the tighter budget is used."""
    pairs = ((found.energy_pj, budget.max_energy_pj), (found.gates, budget.max_gates))
    return max((used or 0) / most for used, most in pairs if most)


def _in_words(energy_pj: float | None, gates: int | None) -> str:
    parts = [f"{energy_pj:,.6g} pJ a decision"] if energy_pj else []
    return " and ".join(parts + ([f"{gates:,} gates"] if gates else []))
