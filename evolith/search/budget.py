"""Budgets as promises: a design is offered only if synthesis shows that it keeps them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from evolith.data.dataset import Dataset
from evolith.errors import BudgetError
from evolith.families.examples import Finalist
from evolith.families.settings import Settings
from evolith.flows.energy import energy, size
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.model.training import Confirmation
from evolith.model.wording import joined
from evolith.search.front import favourites, on_front
from evolith.synth import yosys
from evolith.synth.liberty import read_liberty
from evolith.synth.luts import lut_size
from evolith.tools.parallel import parallel_map

DOUBT = 8  # the factor by which an estimate may be wrong; 4 has been seen
_WORDS = {
    "energy_pj": "{:,.6g} pJ a decision",
    "power_nw": "{:,.3g} nW",
    "area_um2": "{:,.0f} µm²",
    "gates": "{:,} gates",
    "luts": "{:,} LUTs",
}


def check_tools(budget: Settings) -> None:
    """Fail before the search if the confirmation after it could not run."""
    read_liberty(budget.liberty)
    yosys.version()


def confirmed(candidates: list[Finalist], data: Dataset, budget: Settings) -> list[Finalist]:
    """Those that may fit, with all that are on their front confirmed. Else `BudgetError`.

    The energy is what `energy` gives on `data`, with the library and clock of `budget`.
    """
    cheapest = min(candidates, key=lambda each: each.energy_pj)
    most_pj = DOUBT * (budget.max_energy_pj or float("inf"))
    left = [each for each in candidates if each.energy_pj <= most_pj] or [cheapest]
    misses: list[Confirmation | BudgetError] = []
    while waiting := [each for each in _offered(left) if not each.confirmed]:
        results = synthesized([each.design for each in waiting], data, budget)
        left = [each for each in left if each not in waiting]
        for candidate, found in zip(waiting, results, strict=True):
            if isinstance(found, Confirmation) and budget.share(found) <= 1:
                left.append(_with(candidate, found))
            else:
                misses.append(found)
    if left:
        return left
    over = [found for found in misses if isinstance(found, Confirmation)]
    if not over:
        raise BudgetError(f"no design is fast enough: {misses[0]}")
    nearest = min(over, key=budget.share)
    limits = {name.removeprefix("max_"): most for name, most in budget.limits.items()}
    taken = {name: nearest.used(name) for name in ("energy_pj", "gates", *limits)}
    besides = "" if nearest.flip_flops is None else f", with {nearest.flip_flops:,} flip-flops"
    if nearest.blocks:
        besides += f", once its {', '.join(nearest.blocks)} cells are built of LUTs too"
    is_needless = cheapest.design.form == "programmable" and not budget.form
    advice = "; --form fixed is far smaller" * is_needless
    raise BudgetError(
        f"no design fits the budget of {_in_words(limits)}: the nearest takes {_in_words(taken)}"
        f"{besides}{advice}"
    )


def synthesized(
    designs: list[Design], data: Dataset, budget: Settings
) -> list[Confirmation | BudgetError]:
    """What each takes; or an error, if it is too slow for the clock or for the data's rate."""
    work = partial(_synthesized, data, budget)
    return parallel_map(work, designs, description="Measuring by synthesis", **budget.workers)


def _offered(candidates: list[Finalist]) -> list[Finalist]:
    """With the favourite, which may be on the front once it is measured."""
    if len(candidates) < 2:
        return candidates
    front = on_front(candidates)
    return [each for each in candidates if each in front or each in favourites(candidates)]


def _synthesized(data: Dataset, budget: Settings, design: Design) -> Confirmation | BudgetError:
    """Only the mappings that the budget needs are run."""
    found = Confirmation()
    if budget.clock_hz or budget.limits.keys() - {"max_gates", "max_luts"}:
        try:
            found = _in_cells(design, data, budget)
        except BudgetError as too_slow:
            return too_slow
    elif budget.max_gates:
        found = Confirmation(**size(emit(design))._asdict())
    return found.replace(**vars(lut_size(emit(design)))) if budget.max_luts else found


def _in_cells(design: Design, data: Dataset, budget: Settings) -> Confirmation:
    cost = energy(design, data, liberty=budget.liberty, clock_hz=budget.clock_hz)
    return Confirmation(
        energy_pj=cost.energy_pj,
        gates=cost.gates,
        flip_flops=cost.flip_flops,
        clock_hz=cost.clock_hz,
        power_nw=cost.power_nw if data.rate_hz else None,
        area_um2=cost.total_area_um2,
    )


def _with(candidate: Finalist, found: Confirmation) -> Finalist:
    design = candidate.design
    assert design.training
    design = design.replace(training=design.training.replace(confirmed=found))
    if found.energy_pj is None:
        return replace(candidate, design=design)
    return replace(candidate, design=design, energy_pj=found.energy_pj, synthesized=True)


def _in_words(figures: Mapping[str, float | None]) -> str:
    known = [words.format(value) for name, words in _WORDS.items() if (value := figures.get(name))]
    return joined(known, most=len(_WORDS))
