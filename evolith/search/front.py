"""The Pareto front of validation merit against energy, over candidates of any family."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from evolith.cost.estimated import estimated
from evolith.data.dataset import Dataset
from evolith.data.decisions import scores_on
from evolith.families.examples import Finalist, Merit
from evolith.families.settings import Pricing
from evolith.flows.measure import Figures, Yardstick
from evolith.flows.score import scored
from evolith.model.design import Design
from evolith.model.training import Front, Point
from evolith.tools import progress


def priced(candidates: list[Finalist], data: Dataset, pricing: Pricing) -> list[Finalist]:
    table, result = pricing.energy_table(), []
    with progress.task("Estimating energies", len(candidates)) as advance:
        for candidate in candidates:
            estimate = estimated(candidate.design, data, table, pricing.clock_hz)
            result.append(
                replace(candidate, energy_pj=estimate.energy_pj, buffer_pj=estimate.buffer_pj)
            )
            advance(1)
    return result


def on_front(candidates: Sequence[Finalist]) -> list[Finalist]:
    """From the cheapest up, those that beat chance and every cheaper one on validation. If none
    beats chance, there is no trade-off to offer, and the front is just the pick."""
    candidates = _trusted(candidates)
    by_merit, front = sorted(candidates, key=_merit, reverse=True), list[Finalist]()
    for candidate in sorted(by_merit, key=lambda each: _rounded(each.total_pj)):
        if not front or _merit(candidate).validation > _merit(front[-1]).validation:
            front.append(candidate)
    informed = [each for each in front if _merit(each).validation > _merit(each).chance]
    return informed or [_pick(front, candidates)]


def _trusted(candidates: Sequence[Finalist]) -> list[Finalist]:
    """Of a search that ranks its own designs, those that seem to beat its first were only lucky."""
    first = _first_ranked(candidates)

    def is_lucky(each: Finalist) -> bool:
        if not first or each is first or each.rank is None or each.total_pj > first.total_pj:
            return False
        return _merit(each).validation >= _merit(first).validation

    return [each for each in candidates if not is_lucky(each)]


def _first_ranked(candidates: Sequence[Finalist]) -> Finalist | None:
    ranked = (each for each in candidates if each.rank is not None)
    return min(ranked, key=lambda each: each.rank or 0, default=None)


def favourites(candidates: Sequence[Finalist]) -> list[Finalist]:
    """Where they are a search's own, the best of them."""
    marked = [each for each in candidates if each.is_favourite]
    return [best] if (best := _first_ranked(marked)) else marked


def _pick(front: list[Finalist], candidates: Sequence[Finalist]) -> Finalist:
    """The best point, among those that cost no more than the favourite if there is one."""
    most_pj = min((each.total_pj for each in favourites(candidates)), default=np.inf)
    return ([each for each in front if _rounded(each.total_pj) <= _rounded(most_pj)] or front)[-1]


def with_front(candidates: Sequence[Finalist], held_out: Dataset) -> Design:
    """The pick, with the front in its training record.

    The held-out examples score the points, and play no part in choosing them.
    """
    front = on_front(candidates)
    chosen = _pick(front, candidates)
    merit, training = _merit(chosen), chosen.design.training
    assert training
    is_slow = chosen.design.has_state and len(held_out)
    with progress.task("Scoring the held-out part") if is_slow else nullcontext():
        scores = [_held_out_figures(each, held_out) for each in front]
    figures = scores[front.index(chosen)]
    record = Front(
        measure=merit.measure,
        split=merit.split,
        trivial=merit.trivial,
        held_out_trivial=figures.trivial if figures else None,
        beats_chance=merit.validation > merit.chance,
        points=tuple(map(_point, front, scores)),
    )
    return chosen.design.replace(training=training.replace(front=record))


def _merit(candidate: Finalist) -> Merit:
    assert candidate.merit
    return candidate.merit


def _rounded(energy_pj: float) -> float:
    return float(f"{energy_pj:.6g}")


def _held_out_figures(candidate: Finalist, held_out: Dataset) -> Figures | None:
    if not len(held_out):
        return None
    design = candidate.design
    yardstick = Yardstick.of(design).by(_merit(candidate).measure)
    if design.events:
        return scored(design, held_out, None, yardstick)
    return yardstick.figures(held_out, scores_on(design, held_out))


def _point(candidate: Finalist, figures: Figures | None) -> Point:
    design, merit, confirmed = candidate.design, _merit(candidate), candidate.confirmed
    assert design.training
    return Point(
        energy_pj=_rounded(candidate.energy_pj),
        buffer_pj=_rounded(candidate.buffer_pj),
        synthesized=candidate.synthesized,
        gates=confirmed.gates if confirmed else None,
        confirmed=confirmed,
        validation=merit.validation,
        held_out=figures.figure if figures else None,
        held_out_auc=figures.auc if figures else None,
        held_out_accuracy=figures.accuracy if figures else None,
        held_out_interval=figures.accuracy_interval if figures else None,
        form=design.form,
        scaling=design.scaling,
        stages=design.stages,
        learning=design.training.learning,
        operating_point=design.training.operating_point,
    )
