"""Simulated annealing of a tally: log loss against the teacher, plus a price for each gate.

The price rises while the tally is over its budget and falls while it is under.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import copy, summing
from evolith.evo.tally.propose import GatePrices, propose_change
from evolith.evo.tally.terms import POINTS, Levels, Terms, count_gates, evaluate
from evolith.model.port import Integers
from evolith.model.scaling import Floats

Scores = NDArray[np.int32]
_REACH, _MOST_LOG_ODDS = 1023, 100  # how far from zero a score may lie
_MOVES_A_VISIT = 8
_HOT, _COLD = 0.8, 0.05  # in gates
_FACTORS = 32  # in one product


class Archive(NamedTuple):
    """The best tally seen for each of some limits on the gates."""

    limits: Integers  # rising
    terms: Terms
    starts: Integers
    gates: Integers
    loss: Floats


class State(NamedTuple):
    """The tally that is being annealed."""

    terms: Terms
    starts: Integers
    scores: Scores  # classes × examples
    tuning: Floats  # the price of a gate, and the sharpness: the log-odds of a point

    @staticmethod
    def empty(best: Archive, examples: int, budget: int, sharpness: float) -> "State":
        scores = np.zeros((best.starts.shape[1], examples), np.int32)
        tuning = np.array([0.1 * examples / budget, sharpness])
        return State(np.zeros_like(best.terms[0]), np.zeros_like(best.starts[0]), scores, tuning)


@njit(cache=True)
def sweep(
    x: Levels,
    chances: Floats,
    bits: int,
    budget: int,
    state: State,
    number: int,
    sweeps: int,
    rng: np.random.Generator,
    best: Archive,
) -> None:
    """Visit each class, and record in `best` any tally that beats the one of its size there.

    `chances` is classes × examples. With two classes the first keeps a score of zero.
    """
    classes, examples = chances.shape
    terms, starts, scores, tuning = state
    price, sharpness, cards = tuning[0], tuning[1], 1 if classes == 2 else classes
    old, new = np.empty(examples, np.int32), np.empty(examples, np.int32)
    slopes, odds = np.empty((2, examples)), np.empty(2 * _REACH + 1)
    own, rivals, after = np.empty(examples), np.empty(examples), np.empty(examples)  # odds
    compared = np.zeros((len(x), 1 << bits), np.bool_)
    gates = count_gates(terms, starts, bits, compared)

    reach = min(int(_MOST_LOG_ODDS / sharpness), _REACH)
    for points in range(-_REACH, _REACH + 1):
        odds[points + _REACH] = np.exp(sharpness * min(max(points, -reach), reach))
    behind = np.exp(-sharpness * np.arange(classes) / classes)  # the lower index wins a tie
    later, earlier = _odds_from_each_class_on(scores, behind, odds), np.zeros(examples)
    loss = _loss(scores, chances, sharpness, later[0])
    _look_up(odds, scores[0], 0, own)

    for visit in range(number * cards, (number + 1) * cards):
        progress = visit / (sweeps * cards)
        card = 1 if classes == 2 else visit % classes
        score, wanted = scores[card], chances[card]
        weight, scale = behind[card - 1] if card else 0.0, 1 / behind[card]
        for example in range(examples):  # `own` is still that of the class before
            earlier[example] += weight * own[example]
            rivals[example] = scale * (earlier[example] + later[card + 1, example])
        _look_up(odds, score, 0, own)
        heat = price * _HOT * (_COLD / _HOT) ** progress
        for _ in range(_MOVES_A_VISIT):
            term = terms[card, _slot(terms[card], rng)]
            before, start = term.copy(), starts[card]
            evaluate(term, x, old)
            shift = _mean_of_close_calls(old, own, rivals)
            for example in range(examples):
                old[example] = score[example] - old[example]
            _look_up(odds, old, shift, after)
            _find_slopes(after, rivals, wanted, sharpness, slopes)
            shift += propose_change(
                term, x, slopes, GatePrices(bits, price, 2 * heat, compared), rng
            )
            if not shift and (term == before).all():
                continue
            evaluate(term, x, new)
            extreme = 0
            for example in range(examples):
                new[example] += old[example] + shift
                extreme = max(extreme, abs(new[example]))
            starts[card] += shift
            _look_up(odds, new, 0, after)
            change = _change(score, new, own, after, rivals, wanted, sharpness)
            new_gates = count_gates(terms, starts, bits, compared)
            welcome = change + price * (new_gates - gates) < -heat * np.log(1 - rng.random())
            if welcome and extreme < 0.7 * reach:  # with room for the sharpness to grow
                copy(new, score)
                own, after = after, own
                loss, gates = loss + change, new_gates
                size = np.searchsorted(best.limits, gates)
                if size < len(best.limits) and loss < best.loss[size]:
                    copy(terms.reshape(-1), best.terms[size].reshape(-1))
                    copy(starts, best.starts[size])
                    best.gates[size], best.loss[size] = gates, loss
            else:
                copy(before, term)
                starts[card] = start
                count_gates(terms, starts, bits, compared)
        if card == classes - 1:
            price *= np.exp(min(max(gates / budget - 1, -0.1), 0.1))
            price = max(price, 1e-6 * examples)
            if classes > 2:  # only differences count, so keep the scores near zero
                drift = round(scores[:, :64].mean())
                scores -= drift
                starts -= drift
            if progress > 0.2:
                sharpness = _sharpened(scores, chances, sharpness, odds)
    tuning[0], tuning[1] = price, sharpness


@njit(cache=True)
def _slot(slots: Terms, rng: np.random.Generator) -> int:
    """A term in use, or now and then an empty one."""
    while True:  # slots outnumber terms, so an empty one is taken only at times
        slot = int(rng.random() * len(slots))
        if slots[slot, POINTS] or rng.random() < 0.25:
            return slot


@njit(cache=True)
def _look_up(odds: Floats, scores: Scores, shift: int, found: Floats) -> None:
    """On its own, so that the loops that use the odds can work on several examples at once."""
    for example in range(len(scores)):
        place = np.uint64(scores[example] + shift + _REACH)
        if place > 2 * _REACH:
            place = np.uint64(2 * _REACH * (scores[example] + shift > 0))
        found[example] = odds[place]


@njit(cache=True)
def _odds_from_each_class_on(scores: Scores, behind: Floats, odds: Floats) -> Floats:
    """So that a class finds the summed odds of its rivals without a pass over all of them."""
    classes, examples = scores.shape
    sums = np.empty((classes + 1, examples))
    sums[classes].fill(0)
    for card in range(classes - 1, -1, -1):
        own, later, weight = sums[card], sums[card + 1], behind[card]
        _look_up(odds, scores[card], 0, own)
        for example in range(examples):
            own[example] = weight * own[example] + later[example]
    return sums


@summing
def _loss(scores: Scores, chances: Floats, sharpness: float, total_odds: Floats) -> float:
    """Each class is a fraction of a point behind the one before."""
    expected = 0.0
    for card in range(len(scores)):
        for example in range(len(total_odds)):
            expected += chances[card, example] * (scores[card, example] - card / len(scores))
    return _log_of_product(total_odds) - sharpness * expected


@summing
def _mean_of_close_calls(term: Scores, own: Floats, rivals: Floats) -> int:
    weighted = weights = 1e-12
    for example in range(0, len(term), 4):
        closeness = own[example] * rivals[example] / (own[example] + rivals[example]) ** 2
        weighted, weights = weighted + closeness * term[example], weights + closeness
    return round(weighted / weights)


@njit(cache=True, error_model="numpy")
def _find_slopes(
    own: Floats, rivals: Floats, wanted: Floats, sharpness: float, slopes: Floats
) -> None:
    """The loss's first and second derivative by each example's score."""
    for example in range(len(own)):
        chance = own[example] / (own[example] + rivals[example])
        slopes[0, example] = sharpness * (chance - wanted[example])
        slopes[1, example] = sharpness * sharpness * chance * (1 - chance)


@summing
def _change(
    old: Scores,
    new: Scores,
    own: Floats,
    after: Floats,
    rivals: Floats,
    wanted: Floats,
    sharpness: float,
) -> float:
    """Of the loss, if the `old` scores with their `own` odds give way to the `new`."""
    rise, ratios = 0.0, np.empty(len(old))
    for example in range(len(old)):
        rise += wanted[example] * np.int32(new[example] - old[example])
        ratios[example] = (rivals[example] + after[example]) / (rivals[example] + own[example])
    return _log_of_product(ratios) - sharpness * rise


@summing
def _log_of_product(factors: Floats) -> float:
    """A product of many spares a logarithm for each, unless it would overflow."""
    total = 0.0
    for start in range(0, len(factors), _FACTORS):
        some, product = factors[start : start + _FACTORS], 1.0
        for index in range(len(some)):
            product *= some[index]
        total += np.log(product) if 1e-200 < product < 1e200 else np.log(some).sum()
    return total


@summing
def _sharpened(scores: Scores, chances: Floats, sharpness: float, odds: Floats) -> float:
    """One damped Newton step towards the sharpness with the lowest loss."""
    classes, examples = scores.shape
    slope, curve = 0.0, 1e-9
    shares, total = np.empty(examples), np.zeros(examples)
    first, second = np.zeros(examples), np.zeros(examples)  # moments of the scores
    for card in range(classes):
        behind = np.exp(-sharpness * card / classes)
        _look_up(odds, scores[card], 0, shares)
        for example in range(examples):
            score, share = scores[card, example] - card / classes, shares[example] * behind
            total[example] += share
            first[example] += share * score
            second[example] += share * score**2
            slope -= chances[card, example] * score
    for example in range(examples):
        mean = first[example] / total[example]
        slope, curve = slope + mean, curve + second[example] / total[example] - mean**2
    return min(max(sharpness - slope / curve, 0.8 * sharpness, 0.02), 1.25 * sharpness, 8.0)
