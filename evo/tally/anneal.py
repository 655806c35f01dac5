"""Simulated annealing of a tally: log loss against the teacher, plus a price for each gate.

The price rises while the tally is over its budget and falls while it is under.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.evo.bits import copy
from evolith.evo.tally.propose import GatePrices, propose_change
from evolith.evo.tally.terms import POINTS, Levels, Terms, count_gates, evaluate
from evolith.model.port import Integers
from evolith.model.scaling import Floats

Scores = NDArray[np.int32]
_REACH, _MOST_LOG_ODDS = 1023, 100  # how far from zero a score may lie
_MOVES_A_VISIT = 8
_HOT, _COLD = 0.8, 0.05  # in gates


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
    slopes, rivals, odds = np.empty((examples, 2)), np.empty(examples), np.empty(2 * _REACH + 1)
    compared = np.zeros((len(x), 1 << bits), np.bool_)
    gates = count_gates(terms, starts, bits, compared)

    for visit in range(number * cards, (number + 1) * cards):
        progress = visit / (sweeps * cards)
        card = 1 if classes == 2 else visit % classes
        reach = min(int(_MOST_LOG_ODDS / sharpness), _REACH)
        for points in range(-_REACH, _REACH + 1):
            odds[points + _REACH] = np.exp(sharpness * min(max(points, -reach), reach))
        loss = _loss_and_rivals(scores, chances, card, sharpness, odds, rivals)
        score, wanted = scores[card], chances[card]
        heat = price * _HOT * (_COLD / _HOT) ** progress
        for _ in range(_MOVES_A_VISIT):
            term = terms[card, _slot(terms[card], rng)]
            before, start = term.copy(), starts[card]
            evaluate(term, x, old)
            shift = _slopes_without(old, score, wanted, rivals, sharpness, odds, slopes)
            shift += propose_change(
                term, x, slopes, GatePrices(bits, price, 2 * heat, compared), rng
            )
            if not shift and (term == before).all():
                continue
            evaluate(term, x, new)
            extreme = 0
            for example in range(examples):
                new[example] += score[example] - old[example] + shift
                extreme = max(extreme, abs(new[example]))
            starts[card] += shift
            change = _change(score, new, wanted, rivals, sharpness, odds)
            new_gates = count_gates(terms, starts, bits, compared)
            welcome = change + price * (new_gates - gates) < -heat * np.log(1 - rng.random())
            if welcome and extreme < 0.7 * reach:  # with room for the sharpness to grow
                copy(new, score)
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
def _odds(odds: Floats, score: int) -> float:
    value: float = odds[np.uint32(min(max(score, -_REACH), _REACH) + _REACH)]
    return value


@njit(cache=True)
def _loss_and_rivals(
    scores: Scores, chances: Floats, card: int, sharpness: float, odds: Floats, rivals: Floats
) -> float:
    """The whole loss. Fills `rivals` with the summed odds of the other classes.

    Each class is a fraction of a point behind the one before, since the lower index wins a tie.
    """
    rivals.fill(0)
    loss = 0.0
    for other in range(len(scores)):
        lead = (card - other) / len(scores)
        factor = np.exp(sharpness * lead) if other != card else 0.0
        for example in range(len(rivals)):
            loss -= sharpness * chances[other, example] * (scores[other, example] + lead)
            rivals[example] += factor * _odds(odds, scores[other, example])
    for example in range(len(rivals)):
        loss += np.log(rivals[example] + _odds(odds, scores[card, example]))
    return loss


@njit(cache=True, error_model="numpy")
def _slopes_without(
    term: Scores,
    score: Scores,
    wanted: Floats,
    rivals: Floats,
    sharpness: float,
    odds: Floats,
    slopes: Floats,
) -> int:
    """The loss's derivatives if a term gives way to its mean over the close calls; that mean."""
    weighted = weights = 1e-12
    for example in range(0, len(score), 4):
        own = _odds(odds, score[example])
        closeness = own * rivals[example] / (own + rivals[example]) ** 2
        weighted, weights = weighted + closeness * term[example], weights + closeness
    mean = round(weighted / weights)
    for example in range(len(score)):
        own = _odds(odds, score[example] - term[example] + mean)
        chance = own / (own + rivals[example])
        slopes[example, 0] = sharpness * (chance - wanted[example])
        slopes[example, 1] = sharpness * sharpness * chance * (1 - chance)
    return mean


@njit(cache=True, error_model="numpy")
def _change(
    old: Scores, new: Scores, wanted: Floats, rivals: Floats, sharpness: float, odds: Floats
) -> float:
    change, product = 0.0, 1.0  # a product spares a logarithm for each example
    for example in range(len(old)):
        rest = rivals[example]
        product *= (rest + _odds(odds, new[example])) / (rest + _odds(odds, old[example]))
        change -= sharpness * wanted[example] * (new[example] - old[example])
        if not 1e-100 < product < 1e100:
            change, product = change + np.log(product), 1.0
    return float(change + np.log(product))


@njit(cache=True, error_model="numpy")
def _sharpened(scores: Scores, chances: Floats, sharpness: float, odds: Floats) -> float:
    """One damped Newton step towards the sharpness with the lowest loss."""
    slope, curve = 0.0, 1e-9
    behind = [np.exp(-sharpness * card / len(scores)) for card in range(len(scores))]
    for example in range(scores.shape[1]):
        total = mean = square = 0.0
        for card in range(len(scores)):
            score = scores[card, example] - card / len(scores)
            share = _odds(odds, scores[card, example]) * behind[card]
            total, mean, square = total + share, mean + share * score, square + share * score**2
            slope -= chances[card, example] * score
        slope, curve = slope + mean / total, curve + square / total - (mean / total) ** 2
    return min(max(sharpness - slope / curve, 0.8 * sharpness, 0.02), 1.25 * sharpness, 8.0)
