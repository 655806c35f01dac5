"""What all folds of a search share: the decimation, the integrators' memory, and the forks."""

import numpy as np

from evolith.evo.stream.forks import Fork, forks_of
from evolith.evo.stream.greedy import Selection
from evolith.evo.stream.pool import TermPool
from evolith.evo.stream.prices import SMALLEST
from evolith.evo.stream.sketches import Referee
from evolith.evo.stream.task import StreamTask
from evolith.evo.stream.ticks import Ticks, TickTiming
from evolith.tools import interrupt, progress

_LEAST_LEAK = 4  # to which decimation may bring the integrators
_MOST_ALIASED = 0.3  # of a window's power
_WINDOWS = 400  # whose spectra are taken
_PRODUCTS, _SHARE = 300, 0.6  # of a quick selection's pool, and of the budget


def pilot(task: StreamTask) -> tuple[TickTiming, list[Fork]]:
    """The timing under which a quick selection does best, and the tree of classes."""
    forks, losses = list[Fork](), dict[TickTiming, float]()

    def attempt(timing: TickTiming) -> TickTiming:
        """The best so far."""
        ticks = Ticks(task, timing)
        pool = TermPool(ticks, task.port, np.random.default_rng(task.seed), _PRODUCTS)
        if not forks:
            features = np.hstack([*pool.features(np.arange(len(task.y)), len(pool.terms))])
            forks.extend(forks_of(features, task.y, task.classes))
        referee = Referee(task, ticks, forks)
        least = referee.tariff.share(SMALLEST)
        share = max(_SHARE, least, min(2 * least, 1))  # a tight budget needs a timing that suits it
        selections = (Selection(referee, pool, count) for count in (pool.plain, len(pool.terms)))
        losses[timing] = sum(np.log(s.grown(referee.empty, share)[0].loss) for s in selections)
        return min(losses, key=lambda timing: losses[timing])

    leak, most = max(round(np.log2(task.window)), 1), most_decimation(task)
    slower = range(min(max(leak - _LEAST_LEAK, 0) + 1, most.bit_length()))
    with progress.task("Choosing the rate", len(slower) + 1) as advance:
        for halvings in interrupt.cut_short(slower, least=1):
            best = attempt(TickTiming(1 << halvings, leak - halvings))
            advance(1)
        if best.leak > 1 and not interrupt.requested():
            best = attempt(best._replace(leak=best.leak - 1))
    return best, forks


def most_decimation(task: StreamTask) -> int:
    """The largest power of two that folds little of the signal onto other frequencies.

    The spectrum sets this limit, and not the labels: a few subjects can favour an aliased signal
    by luck, and it then fails on the next.
    """
    drawn = np.random.default_rng(0).choice(len(task.y), _WINDOWS, p=task.weights())
    shares = np.zeros(task.window // 2 + 1)
    for run, end in zip(task.run_of[drawn], task.end_of[drawn] + 1, strict=True):
        x = task.runs[run][max(end - task.window, 0) : end].astype(float)
        power = np.abs(np.fft.rfft(x - x.mean(axis=0), task.window, axis=0)) ** 2
        shares += (power / (power.sum(axis=0) + 1e-9)).sum(axis=1)
    frequencies, decimation = np.fft.rfftfreq(task.window), 1
    allowed = _MOST_ALIASED * shares.sum()
    while decimation < task.window and shares[frequencies > 0.25 / decimation].sum() < allowed:
        decimation *= 2
    return decimation
