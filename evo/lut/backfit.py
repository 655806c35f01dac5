"""One sweep of discrete backfitting: each table in turn is made the best for the others.

With the other tables fixed, the loss is a sum over examples of what this table's output costs
each. So a histogram of those costs, by the table's cell and by every signal that it might read,
scores all replacements of one input at once, each with its best contents.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolith.evo.bits import Words
from evolith.evo.lut.lanes import (
    LANES,
    above,
    absolute,
    aligned,
    clipped,
    kernel,
    lanes_of,
    load,
    lowest_bit,
    prefetch,
    store,
    where,
)
from evolith.evo.lut.packed import LINE, NO_CLASS, LutWiring, Singles, look_up
from evolith.model.port import Integers

BARRED = 1e30  # the price of a signal that no table may read
MOST_PULL = 127
_BUCKET = 128  # examples; their pulls sum within 16 bits
_DITHERS = 4093
_ONE = np.uint64(1)


class SweepBatch(NamedTuple):
    """The examples of a sweep. Axes of `words × 64` run over them."""

    signals: Words  # and then a row for each table: what it would give if another flipped
    lines: Words  # the signals by example
    members: Words  # of each class
    weights: Singles  # words × 64, in pulls for a unit of loss
    odds: Singles  # classes × words × 64: the terms of the softmax
    total: Singles  # their sum
    step: float  # the factor by which a vote raises its class's odds


class Market(NamedTuple):
    """What each table may read, and at what price."""

    reach: Integers  # a table reads only signals below this
    prices: Singles  # of each signal's first use, in pulls
    uses: Integers  # how many tables read each signal
    homes: Integers  # the class that a table learns to tell while nothing depends on it
    worth: Singles  # filled in: the pulls that would be lost if the table were constant


class Scratch(NamedTuple):
    dither: Singles  # rows of uniform numbers from 0 to 1
    cone: Integers  # the table, and those that depend on it
    voters: Integers  # those of them that vote, by class
    row_of: Integers  # for each signal, its row once the table has flipped
    reads: Integers
    pulls: NDArray[np.int8]  # words × 64: how much each example wants the output to be 1
    pulling: Words  # the examples whose pull is not zero
    cells: NDArray[np.int8]
    buckets: NDArray[np.int32]  # for each cell, examples and their pulls that wait to be added
    waiting: Integers
    sums: Singles  # the pulls in each cell
    histogram: Singles  # cells × words of signals × 64: those in which the signal is 1
    gains: Singles

    @classmethod
    def sized(cls, wiring: LutWiring, words: int, rng: np.random.Generator) -> "Scratch":
        tables, width = wiring.reads.shape
        signals = wiring.first + tables
        dither = aligned((_DITHERS, LANES), np.float32)
        dither[:] = rng.random(dither.shape, np.float32)
        return cls(
            dither=dither,
            cone=np.zeros(tables, np.int64),
            voters=np.zeros(tables, np.int64),
            row_of=np.arange(signals),
            reads=np.zeros(width, np.int64),
            pulls=aligned((words, LANES), np.int8),
            pulling=np.zeros(words, np.uint64),
            cells=aligned((1, LANES), np.int8),
            buckets=aligned((1 << width, _BUCKET + 16), np.int32),  # padded, or cache sets clash
            waiting=np.zeros(1 << width, np.int64),
            sums=np.zeros(1 << width, np.float32),
            histogram=aligned((1 << width, -(-signals // 256) * 4 + 1, LANES), np.float32),
            gains=aligned((1, LANES), np.float32),
        )


@kernel
def sweep(
    wiring: LutWiring, market: Market, batch: SweepBatch, scratch: Scratch, seed: int
) -> None:
    """From the last table to the first, so that the `lines` of what each may read stay true."""
    for table in range(len(wiring.votes) - 1, -1, -1):
        if market.prices[wiring.first + table] < BARRED or market.uses[wiring.first + table]:
            refit(wiring, market, batch, scratch, table, seed + 977 * table)


@kernel
def refit(
    wiring: LutWiring, market: Market, batch: SweepBatch, scratch: Scratch, table: int, seed: int
) -> None:
    """Give one table its best input and contents, and bring the batch up to date."""
    size, voters = _flip(wiring, batch.signals, scratch, table)
    if not voters:
        scratch.voters[0] = table
    _pull(wiring, batch, scratch, max(voters, 1), NO_CLASS if voters else market.homes[table], seed)
    _count_pulls(batch, scratch, wiring.reads[table], market.reach[table])
    _improve(wiring, market, scratch, table)
    _commit(wiring, batch, scratch, size, voters)


@kernel
def _flip(wiring: LutWiring, signals: Words, scratch: Scratch, table: int) -> tuple[int, int]:
    """Run all that depends on the table with its output inverted: so many tables, and voters."""
    first, tables, row_of = wiring.first, len(wiring.votes), scratch.row_of
    for signal in range(first, first + tables):
        row_of[signal] = signal
    size = voters = 0
    for other in range(table, tables):
        depends = other == table
        for slot, signal in enumerate(wiring.reads[other]):
            scratch.reads[slot] = row_of[signal]
            depends |= row_of[signal] != signal
        if not depends:
            continue
        row_of[first + other] = first + tables + other
        output, flipped = signals[first + other], signals[first + tables + other]
        if other == table:
            for word in range(len(output)):
                flipped[word] = ~output[word]
        else:
            look_up(signals, scratch.reads, wiring.truths[other], flipped)
        scratch.cone[size] = other
        size += 1
        if wiring.votes[other] != NO_CLASS:
            place = voters
            while place and wiring.votes[scratch.voters[place - 1]] > wiring.votes[other]:
                scratch.voters[place] = scratch.voters[place - 1]
                place -= 1
            scratch.voters[place] = other
            voters += 1
    return size, voters


@kernel
def _pull(
    wiring: LutWiring, batch: SweepBatch, scratch: Scratch, voters: int, home: int, seed: int
) -> None:
    """Each example's loss with the output at 0, less that at 1, rounded at random to a whole pull.

    The change of loss is the logarithm of a ratio `x`, taken as 2 (x - 1) / (x + 1). With a `home`,
    the table is judged by the vote that it could give that class.
    """
    signals, first, flipped = batch.signals, wiring.first, wiring.first + len(wiring.votes)
    up, down = np.float32(batch.step), np.float32(1 / batch.step)
    for word in range(signals.shape[1]):
        before = load(batch.total, (word,))
        after = before
        for place in range(voters):
            voter = scratch.voters[place]
            label = wiring.votes[voter] if home == NO_CLASS else home
            if place == 0 or label != wiring.votes[scratch.voters[place - 1]]:
                odds = load(batch.odds, (label, word))
            old, new = signals[first + voter, word], signals[flipped + voter, word]
            factor = where(new & ~old, up, where(old & ~new, down, lanes_of(1, np.float32)))
            moved = odds * factor
            after = after + (moved - odds)
            odds = moved
            before = where(batch.members[label, word], before * factor, before)
        change = (after - before) / (after + before) * load(batch.weights, (word,))
        wish = change * where(signals[first + scratch.cone[0], word], 2, lanes_of(-2, np.float32))
        wish = clipped(wish, -MOST_PULL, MOST_PULL - 1) + MOST_PULL
        dithered = wish + load(scratch.dither, ((seed + word) % _DITHERS,))
        pulls = lanes_of(lanes_of(dithered, np.int32) - MOST_PULL, np.int8)
        store(scratch.pulls, (word,), pulls)
        scratch.pulling[word] = above(pulls, 0) | ~above(pulls, -1)


@kernel
def _count_pulls(batch: SweepBatch, scratch: Scratch, reads: Integers, reach: int) -> None:
    """Fill `sums`, and `histogram` for the signals below `reach`."""
    lines, buckets, waiting = batch.lines, scratch.buckets, scratch.waiting
    quads, last = -(-reach // (4 * LANES)), (reach - 1) // (LINE * LANES)
    for cell in range(len(waiting)):
        scratch.sums[cell] = 0
        for group in range(4 * quads):
            store(scratch.histogram, (cell, group), 0)
    for word in range(batch.signals.shape[1]):
        cells = lanes_of(0, np.int8)
        for slot, signal in enumerate(reads):
            cells = where(batch.signals[signal, word], cells + (1 << slot), cells)
        store(scratch.cells, (0,), cells)
        left = scratch.pulling[word]
        while left:
            lane = lowest_bit(left)
            left &= left - _ONE
            cell, example = int(scratch.cells[0, lane]) & 63, word * LANES + lane
            prefetch(lines, (0, example))
            prefetch(lines, (last // 2, example))
            prefetch(lines, (last, example))
            place = np.uint64(waiting[cell])
            buckets[cell, place] = example << 8 | np.uint8(scratch.pulls[word, np.uint64(lane)])
            waiting[cell] += 1
            if place == _BUCKET - 1:
                _empty_bucket(lines, scratch, cell, quads)
    for cell in range(len(waiting)):
        _empty_bucket(lines, scratch, cell, quads)


@kernel
def _empty_bucket(lines: Words, scratch: Scratch, cell: int, quads: int) -> None:
    """Four words of signals at a time, whose sums stay in registers."""
    bucket, histogram = scratch.buckets[cell, : scratch.waiting[cell]], scratch.histogram
    scratch.waiting[cell] = 0
    total = 0
    for place in range(len(bucket)):
        total += int(np.int8(bucket[place]))
    scratch.sums[cell] += total
    for quad in range(quads if len(bucket) else 0):
        block, start = lines[quad >> 1], 4 * (quad & 1)
        a = b = c = d = lanes_of(0, np.int16)
        for place in range(len(bucket)):
            line = block[np.uint64(bucket[place] >> 8)]
            amount = lanes_of(np.int8(bucket[place]), np.int16)
            a = where(line[start], a + amount, a)
            b = where(line[start + 1], b + amount, b)
            c = where(line[start + 2], c + amount, c)
            d = where(line[start + 3], d + amount, d)
        for offset, sums in enumerate((a, b, c, d)):
            at = cell, 4 * quad + offset
            store(histogram, at, load(histogram, at) + sums)


@kernel
def _improve(wiring: LutWiring, market: Market, scratch: Scratch, table: int) -> None:
    """Make the best replacement, which may be of an input by itself, and refill by sign."""
    reads, sums, uses = wiring.reads[table], scratch.sums, market.uses
    best, best_slot, best_signal = -np.inf, 0, reads[0]
    for slot, held in enumerate(reads):
        uses[held] -= 1
        refund = market.prices[held] if uses[held] == 0 or market.prices[held] >= BARRED else 0.0
        gain, signal = _best_signal(market, scratch, slot, held, market.reach[table])
        uses[held] += 1
        if gain + refund > best:
            best, best_slot, best_signal = gain + refund, slot, signal
    uses[reads[best_slot]] -= 1
    uses[best_signal] += 1
    reads[best_slot] = best_signal
    bit, truth, kept, total = 1 << best_slot, np.uint64(0), 0.0, 0.0
    group, lane = divmod(best_signal, LANES)
    for cell in range(len(sums)):
        both = sums[cell] + sums[cell ^ bit]
        ones = scratch.histogram[cell, group, lane] + scratch.histogram[cell ^ bit, group, lane]
        own = ones if cell & bit else both - ones
        # A cell that nothing pulls follows its neighbour, or else stays as it was.
        lean = own or both or (wiring.truths[table] >> np.uint64(cell) & _ONE) - 0.5
        truth |= np.uint64(lean > 0) << np.uint64(cell)
        kept, total = kept + abs(own), total + own
    wiring.truths[table] = truth
    market.worth[table] = (kept - abs(total)) / 2


@kernel
def _best_signal(
    market: Market, scratch: Scratch, slot: int, held: int, reach: int
) -> tuple[float, int]:
    """For one input of the table: the pulls that the best signal satisfies, less its price."""
    histogram, sums, bit = scratch.histogram, scratch.sums, 1 << slot
    best, best_signal = -np.inf, held
    for group in range(-(-reach // LANES)):
        gains = lanes_of(0, np.float32)
        for cell in range(len(sums)):
            if not cell & bit:
                ones = load(histogram, (cell, group)) + load(histogram, (cell | bit, group))
                gains = gains + absolute(ones) + absolute(ones - (sums[cell] + sums[cell | bit]))
        gains = gains * 0.5
        store(scratch.gains, (0,), gains)
        hopeful = ~above(lanes_of(best, np.float32), gains)
        while hopeful:
            lane = lowest_bit(hopeful)
            hopeful &= hopeful - _ONE
            signal = group * LANES + lane
            if signal < reach and market.prices[signal] < BARRED:
                gain = scratch.gains[0, lane] - (market.uses[signal] == 0) * market.prices[signal]
                if gain > best or (gain == best and signal == held):
                    best, best_signal = gain, signal
    return best, best_signal


@kernel
def _commit(wiring: LutWiring, batch: SweepBatch, scratch: Scratch, size: int, voters: int) -> None:
    """Where the table's output has changed, everything is as `_flip` found."""
    signals, first, flipped = batch.signals, wiring.first, wiring.first + len(wiring.votes)
    table, changed = scratch.cone[0], scratch.pulling[: signals.shape[1]]
    look_up(signals, wiring.reads[table], wiring.truths[table], changed)
    output = signals[first + table]
    for word in range(len(changed)):
        changed[word] ^= output[word]
    up, down = np.float32(batch.step), np.float32(1 / batch.step)
    for voter in scratch.voters[:voters]:
        label = wiring.votes[voter]
        for word in range(len(changed)):
            old = signals[first + voter, word]
            moves = changed[word] & (old ^ signals[flipped + voter, word])
            if moves:
                odds = load(batch.odds, (label, word))
                moved = where(moves, odds * where(old, down, lanes_of(up, np.float32)), odds)
                store(batch.odds, (label, word), moved)
                store(batch.total, (word,), load(batch.total, (word,)) + (moved - odds))
    for other in scratch.cone[:size]:
        output, other_output = signals[first + other], signals[flipped + other]
        for word in range(len(changed)):
            output[word] ^= changed[word] & (output[word] ^ other_output[word])
