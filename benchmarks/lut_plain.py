"""One step of backfitting in plain NumPy, an example a row: the oracle of `evo/lut`."""

from itertools import product

import numpy as np

from evolith.evo.lut.packed import NO_CLASS


def levels(wiring, inputs, inverted=None):
    """Signals × examples, with the output of the table `inverted` inverted."""
    signals = list(inputs)
    for table, (reads, truth) in enumerate(zip(wiring.reads, wiring.truths, strict=True)):
        entries = np.array([int(truth) >> cell & 1 for cell in range(64)], bool)
        signals.append(entries[cells(signals, reads)] ^ (table == inverted))
    return np.array(signals)


def cells(signals, reads):
    return sum(signals[read].astype(int) << slot for slot, read in enumerate(reads))


def losses(wiring, signals, y, softmax):
    scores = np.zeros((len(softmax.starts), len(y))) + softmax.starts[:, None] + softmax.margin
    for output, label in zip(signals[wiring.first :], wiring.votes, strict=True):
        if label != NO_CLASS:
            scores[label] += output
    scores[y, np.arange(len(y))] -= softmax.margin
    return np.log(np.exp(softmax.beta * (scores - scores[y, np.arange(len(y))])).sum(axis=0))


def pulls(wiring, inputs, y, softmax, table):
    """Each example's loss with the table at 0, less that with it at 1, as the kernel bounds it."""
    now, flipped = levels(wiring, inputs), levels(wiring, inputs, table)
    change = losses(wiring, flipped, y, softmax) - losses(wiring, now, y, softmax)
    return 2 * np.tanh(change / 2) * np.where(now[wiring.first + table], 1, -1)


def most_satisfied(signals, reads, pulls, readable):
    """The pulls that a table can satisfy with one of its inputs replaced, by trying them all."""
    sums = (
        np.bincount(cells(signals, [*reads[:slot], signal, *reads[slot + 1 :]]), pulls)
        for slot, signal in product(range(len(reads)), readable)
    )
    return max(each.clip(0).sum() for each in sums)
