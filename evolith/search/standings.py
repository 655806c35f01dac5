"""Who stays in a race, who wins it, and who else is worth offering."""

import numpy as np

from evolith.data.comparison import ABOUT_AS_ACCURATE, CLEARLY
from evolith.data.dataset import Floats
from evolith.families.examples import Examples
from evolith.families.settings import Race
from evolith.search.entrant import Entrant


def still_in(entrants: list[Entrant], weights: Floats, options: Race) -> list[Entrant]:
    """A candidate stays unless a cheaper one is clearly better, or no worse at half the energy."""

    def beats(other: Entrant, entrant: Entrant) -> bool:
        no_worse = not other.trails(entrant, weights, 0)
        return (
            other.energy_pj < entrant.energy_pj and entrant.trails(other, weights, CLEARLY)
        ) or (no_worse and 2 * other.energy_pj < entrant.energy_pj and entrant is not entrants[0])

    return [entrant for entrant in entrants if not any(beats(other, entrant) for other in entrants)]


def best_of(entrants: list[Entrant], weights: Floats, options: Race) -> Entrant:
    """The best of many noisy scores is partly luck, so a small lead decides nothing."""
    fitting = [r for r in entrants if options.share(r.figures()) <= 1] or entrants
    best = max(fitting, key=lambda entrant: entrant.accuracy(weights))
    if options.has_budget:  # on a table, the largest tally that fits is usually the best
        first = fitting[0]
        is_safer = first.candidate.size and not first.trails(best, weights, CLEARLY)
        return first if is_safer else best
    enough = best.accuracy(weights) - ABOUT_AS_ACCURATE
    close = [r for r in fitting if r.accuracy(weights) >= enough and not r.trails(best, weights, 1)]
    return min(close, key=lambda entrant: entrant.energy_pj)


def is_as_accurate(stream: Entrant, best: Entrant, weights: Floats, examples: Examples) -> bool:
    is_near = stream.accuracy(weights) >= best.accuracy(weights) - ABOUT_AS_ACCURATE
    return is_near or not stream.trails(best, weights, CLEARLY, examples.data.clusters())


def _is_lucky(entrant: Entrant, pick: Entrant, weights: Floats, options: Race) -> bool:
    """A smaller tally only copies the same teacher less closely, so a slight lead will not last.
    Nor will another family's, over a tally that its final makes better than any trial."""
    size, own = entrant.candidate.size, pick.candidate.size or 0
    is_weaker = size < own if size and size != own else own == options.max_gates
    is_other = not np.array_equal(entrant.right, pick.right)
    return is_weaker and is_other and entrant.accuracy(weights) >= pick.accuracy(weights)


def finalists(
    entrants: list[Entrant], pick: Entrant, stream: Entrant | None, weights: Floats, options: Race
) -> list[Entrant]:
    """The pick first; then any stream, and those that no cheaper one equals."""
    if options.has_budget:
        entrants = [each for each in entrants if not _is_lucky(each, pick, weights, options)]

    def is_equalled(entrant: Entrant) -> bool:
        cheaper = (other for other in entrants if other.energy_pj < entrant.energy_pj)
        return any(other.accuracy(weights) >= entrant.accuracy(weights) for other in cheaper)

    others = (each for each in entrants if each is not pick)
    return [pick, *(each for each in others if each is stream or not is_equalled(each))]
