"""Many faulty chips on long runs, in one loop over the clocks.

A word holds 64 chips on one run, and the words beside it hold other chips or other runs. A net
that is stuck in some lanes passes through one more gate, whose other input is a mask of them.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from evolith.model.netlist.faults import STATE, FaultNetlist, Faults, Flags
from evolith.model.netlist.gates import ONE, Nets, Op
from evolith.model.port import Bits, Integers
from evolith.sim.faulty import clock, levels, zeroed_values
from evolith.sim.gates import ALL, LANES, Words, pack_lanes, settle
from evolith.sim.harness import Harness

NEVER = -1
WORDS = 16  # that run side by side; with more, the values outgrow the cache
_VECTOR = 8  # words, which `settle` evaluates about as fast as two


class Feed(NamedTuple):
    """A netlist, and how it takes a run's samples."""

    netlist: FaultNetlist
    payload: Integers  # each bit's net, channel, and place in the code
    period: int = 1  # in clocks, from one sample to the next
    valid: int = ONE  # the net that is high in a clock that offers a sample
    ready: int = ONE  # a net that is always high

    @classmethod
    def of(cls, harness: Harness) -> Self:
        inputs, words = harness.netlist.inputs, harness.design.takes.words
        places = [(channel, bit) for channel, word in enumerate(words) for bit in range(word.bits)]
        payload = np.column_stack([inputs["i__payload"], places])
        valid, ready = (int(inputs[name][0]) for name in ("i__valid", "o__ready"))
        return cls(harness.netlist, payload, harness.pace.period, valid, ready)


class Reads(NamedTuple):
    """Moments at which nets are read: a run, and a clock counted from its reset."""

    run: Integers
    clock: Integers


class Strikes(NamedTuple):
    """Upsets. The first of each 64 chips must be sound, since the rest are compared with it."""

    flips: Flags  # chips × flip-flops
    clocks: Integers  # each 64 chips × runs: the clock before which they flip


class Trace(NamedTuple):
    seen: Bits  # each 8 chips × reads × nets, with the first chip in the lowest bit
    recovery: Integers  # chips × runs: clocks from the strike to a sound state, or NEVER

    def of(self, chip: int) -> Flags:
        """Reads × nets."""
        bits: Flags = self.seen[chip // 8] & 1 << chip % 8 != 0
        return bits


class _MaskedGates(NamedTuple):
    gates: Nets
    moving: int  # from this row on, gates are evaluated at every clock
    late: int  # and from this one on, only for a read
    flops: Nets  # all but the configuration
    valid: int
    payload: Integers  # each bit's net, channel, and place in the code
    period: int
    watched: Nets


class _Batch(NamedTuple):
    """Each field has an entry for each word."""

    first: Integers  # its run's first sample, among all the codes
    samples: Integers
    reads: Integers  # where its run's reads begin and end, among all the reads
    byte: Integers  # of `seen`, for its first chip
    strike: Integers
    flips: Words  # words × flip-flops


def play(
    feed: Feed,
    faults: Sequence[Faults],
    configurations: Flags,
    runs: Sequence[Integers],
    reads: Reads,
    watched: Nets,
    strikes: Strikes | None = None,
) -> Trace:
    """Each chip takes each run from reset, as far as the run's last read. A chip has its `faults`,
    and holds its row of `configurations`."""
    netlist, chips = feed.netlist, len(faults)
    circuit, masks = _masked(feed, faults, watched)
    held = netlist.flops[: netlist.configuration_flops, STATE]
    working = netlist.flops[len(held) :, STATE]
    states = _packed(configurations)
    flips = _packed(strikes.flips if strikes else np.zeros((chips, len(netlist.flops)), bool))
    groups = flips.shape[1]
    struck = strikes.clocks if strikes else np.full((groups, len(runs)), NEVER)

    codes, lengths = np.concatenate(runs), np.array([len(run) for run in runs])
    order = np.lexsort((reads.clock, reads.run))
    clocks, edges = reads.clock[order], np.searchsorted(reads.run[order], np.arange(len(runs) + 1))
    # A batch lasts as long as its longest run, so runs of like length go together.
    needed = np.flatnonzero(np.diff(edges))
    needed = needed[np.argsort(-clocks[edges[needed + 1] - 1], kind="stable")]
    seen = np.zeros((-(-chips // 8), len(order), len(watched)), np.uint8)
    recovery = np.full((groups, len(runs), LANES), NEVER)
    for start in range(0, len(needed) * groups, WORDS):
        tasks = np.arange(start, min(start + WORDS, len(needed) * groups))
        run, group, words = needed[tasks // groups], tasks % groups, len(tasks)
        values = zeroed_values(netlist.nets + len(masks), words + -words % _VECTOR * (words > 2))
        values[[ONE, feed.ready]] = ALL
        values[working] = levels(netlist.after_reset[len(held) :])
        values[held, :words], values[netlist.nets :, :words] = states[:, group], masks[:, group]
        batch = _Batch(
            first=(lengths.cumsum() - lengths)[run],
            samples=lengths[run],
            reads=np.column_stack([edges[run], edges[run + 1]]),
            byte=8 * group,
            strike=struck[group, run],
            flips=np.ascontiguousarray(flips[len(held) :, group].T),
        )
        recovery[group, run] = _play(circuit, batch, values, codes, clocks, order, seen)
    return Trace(seen, recovery.transpose(0, 2, 1).reshape(-1, len(runs))[:chips])


def _packed(flags: Flags) -> Words:
    """From chips × anything to that × words."""
    return pack_lanes(np.pad(flags, ((0, -len(flags) % LANES), (0, 0))).view(np.uint8))


def _masked(feed: Feed, faults: Sequence[Faults], watched: Nets) -> tuple[_MaskedGates, Words]:
    """The masks are nets that follow the netlist's own."""
    netlist = feed.netlist
    rows = [(n, site, level) for n, chip in enumerate(faults) for site, level in chip.items()]
    chip, site, level = np.array(rows, np.int64).reshape(-1, 3).T
    kinds, kind = np.unique(2 * site + level, return_inverse=True)
    stuck = np.zeros((len(faults), len(kinds)), bool)
    stuck[chip, kind] = True
    sites, is_high = kinds // 2, kinds % 2 == 1
    out, mask = netlist.gates[sites, 1], netlist.nets + np.arange(len(kinds))
    added = np.column_stack([np.where(is_high, Op.OR, Op.AND), out, out, mask])
    gates = np.insert(netlist.gates, sites + 1, added, axis=0)
    moving, late = (n + int(np.sum(sites < n)) for n in (netlist.write_gates, netlist.late))
    circuit = _MaskedGates(
        gates=gates if np.isin(watched, gates[late:, 1]).any() else gates[:late],
        moving=moving,
        late=late,
        flops=netlist.flops[netlist.configuration_flops :],
        valid=feed.valid,
        payload=feed.payload,
        period=feed.period,
        watched=watched,
    )
    return circuit, _packed(stuck == is_high)


@njit(cache=True)
def _play(
    circuit: _MaskedGates,
    batch: _Batch,
    values: Words,
    codes: Integers,
    clocks: Integers,
    rows: Integers,
    seen: Bits,
) -> Integers:
    """The reads are at `clocks`, and go to those `rows` of `seen`. Returns each lane's recovery."""
    words, flops = len(batch.first), circuit.flops
    early, late = circuit.gates[circuit.moving : circuit.late], circuit.gates[circuit.late :]
    due, stop = batch.reads[:, 0].copy(), batch.reads[:, 1]
    recovery, unsound = np.full((words, LANES), NEVER), np.zeros(words, np.uint64)
    settle(circuit.gates[: circuit.moving], values)
    for now in range(clocks[stop - 1].max() + 1):
        sample, phase = divmod(now, circuit.period)
        is_read = False
        for word in range(words):
            if due[word] == stop[word]:
                continue
            is_read |= clocks[due[word]] == now
            is_offered = phase == 0 and sample < batch.samples[word]
            values[circuit.valid, word] = ALL * np.uint64(is_offered)
            if is_offered:
                _offer(circuit.payload, codes[batch.first[word] + sample], values, word)
            if now == batch.strike[word]:
                for flop in range(len(flops)):
                    values[flops[flop, STATE], word] ^= batch.flips[word, flop]
                unsound[word] = ALL
            if unsound[word]:
                mended = unsound[word] & ~_differing(flops, values, word)
                unsound[word] ^= mended
                for lane in range(LANES if mended else 0):
                    if mended >> np.uint64(lane) & np.uint64(1):
                        recovery[word, lane] = now - batch.strike[word]
        settle(early, values)
        if is_read:
            settle(late, values)
            for word in range(words):
                while due[word] < stop[word] and clocks[due[word]] == now:
                    _note(circuit.watched, values, word, seen, batch.byte[word], rows[due[word]])
                    due[word] += 1
        clock(flops, values)
    return recovery


@njit(cache=True, inline="always")
def _offer(payload: Integers, sample: Integers, values: Words, word: int) -> None:
    for bit in range(len(payload)):
        values[payload[bit, 0], word] = -(sample[payload[bit, 1]] >> payload[bit, 2] & 1)


@njit(cache=True)
def _differing(flops: Nets, values: Words, word: int) -> np.uint64:
    """The lanes whose state is not the first lane's."""
    lanes = np.uint64(0)
    for flop in range(len(flops)):
        state = values[flops[flop, STATE], word]
        lanes |= state ^ ALL * (state & np.uint64(1))
    return lanes


@njit(cache=True)
def _note(watched: Nets, values: Words, word: int, seen: Bits, first: int, row: int) -> None:
    for byte in range(min(8, len(seen) - first)):
        for index, net in enumerate(watched):
            seen[first + byte, row, index] = values[net, word] >> np.uint64(8 * byte)
