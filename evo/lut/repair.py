"""Refilling a network's tables through a faulty chip, of which only the votes can be seen.

A table that is all zeros, and then all ones, shows what its output really does to each example's
votes, by whatever paths still work. Copying each of its inputs in turn then shows which entry the
example really reaches. Each entry takes the value that lowers the loss of its examples.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from evolith.data.dataset import Floats
from evolith.evo.chip import Chip
from evolith.model.port import Integers
from evolith.model.stages.boost import Votes
from evolith.model.stages.lut import Lut, LutNetwork

_SWEEPS = 5
_DOUBT = 0.5  # standard errors by which an entry's examples must speak against its old value

Draw = Callable[[], tuple[Integers, Integers]]  # codes for the chip, and their classes


def repaired(chip: Chip, network: LutNetwork, draw: Draw, weights: Floats) -> LutNetwork:
    """Each sweep draws new examples. `weights` are those of the classes."""
    groups = list(_independent_groups(network))
    for _ in range(_SWEEPS):
        codes, y = draw()
        sweep = _Sweep(chip, network, codes, _Loss(y, weights[y]))
        sweep.move_starts()
        for group in groups:
            sweep.refill(group)
        sweep.move_starts()
        network = sweep.network()
    return network


def _independent_groups(network: LutNetwork) -> Iterator[dict[int, Integers]]:
    """Tables that can be probed at once, each with the votes that it reaches. Voters come first."""
    first = len(network.bits)
    reaches = np.zeros((first + len(network.luts), network.vote_bits), bool)
    reaches[network.voters, range(network.vote_bits)] = True
    for net, lut in reversed(list(enumerate(network.luts, first))):
        reaches[list(lut.reads)] |= reaches[net]
    left = [table for table in reversed(range(len(network.luts))) if reaches[first + table].any()]
    while left:
        group, taken = {}, np.zeros(network.vote_bits, bool)
        for table in left:
            if not (taken & reaches[first + table]).any():
                group[table] = np.flatnonzero(reaches[first + table])
                taken |= reaches[first + table]
        left = [table for table in left if table not in group]
        yield group


@dataclass(frozen=True)
class _Loss:
    """The cross-entropy of a softmax on the counts."""

    y: Integers
    weights: Floats

    def of(self, scores: Integers, rows: Integers | slice = slice(None)) -> Floats:
        """For each of some examples, given their scores as classes × examples."""
        y = self.y[rows]
        leads = (scores - scores[y, np.arange(len(y))]).clip(max=500)
        losses: Floats = self.weights[rows] * np.log(np.exp(leads).sum(axis=0))
        return losses


class _Sweep:
    """A network, with the votes and scores that the chip really gives it on some examples."""

    def __init__(self, chip: Chip, network: LutNetwork, codes: Integers, loss: _Loss) -> None:
        self.chip, self.old, self.codes, self.loss = chip, network, codes, loss
        self.luts, self.starts = list(network.luts), np.array([c.start for c in network.counters])
        self.addresses = np.cumsum([0, *(len(lut.words) for lut in network.luts)]).tolist()
        counts = [len(counter.voters) for counter in network.counters]
        self.labels = np.repeat(range(network.classes), counts)  # of each vote
        chip.set(0, [register.value for register in network.registers()])
        self.votes = self._votes_with({})
        self.scores = np.ascontiguousarray(network.tally(self.votes.T).T)

    def network(self) -> LutNetwork:
        return self.old.replace(luts=self.luts).with_starts(self.starts.tolist())

    def refill(self, group: Mapping[int, Integers]) -> None:
        """A fault can join two entries, so a new table stays only if it really does better."""
        widths = {table: len(self.luts[table].reads) for table in group}
        zeros, ones = (
            self._votes_with({table: level * 2**width for table, width in widths.items()})
            for level in "01"
        )
        copies = [
            self._votes_with({table: _copying(place, width) for table, width in widths.items()})
            for place in range(max(widths.values()))
        ]
        proposed = {}
        for table, own in group.items():
            rows = np.flatnonzero((zeros[own] != ones[own]).any(axis=0))
            cells = np.zeros(len(rows), np.int64)
            for place, votes in enumerate(copies[: widths[table]]):
                cells += (votes[own] == ones[own]).all(axis=0)[rows] << place
            with_zero, with_one = (self._losses(own, votes, rows) for votes in (zeros, ones))
            proposed[table] = _refilled(self.luts[table].entries, cells, with_zero - with_one)
        votes = self._votes_with(proposed)
        for table, own in group.items():
            rows = np.flatnonzero((votes[own] != self.votes[own]).any(axis=0))
            if self._losses(own, votes, rows).sum() < self._losses(own, self.votes, rows).sum():
                self.scores[:, rows] = self._scores(own, votes, rows)
                self.votes[own] = votes[own]
                self.luts[table] = self.luts[table]._replace(entries=proposed[table])
                self._write({table: self.luts[table]})

    def move_starts(self) -> None:
        """A vote at a time, for as long as that helps. It makes up for votes that are stuck."""
        steps = np.eye(len(self.starts), dtype=np.int64)
        while True:
            moves = [
                move
                for move in (0 * steps[0], *steps, *-steps)
                if np.ptp(self.starts + move) <= self.old.start_word.high
            ]
            best = min(moves, key=lambda move: self.loss.of(self.scores + move[:, None]).sum())
            if not best.any():
                return
            self.starts += best - (self.starts + best).min()
            self.scores += best[:, None]  # only their differences count

    def _votes_with(self, entries: Mapping[int, str]) -> Votes:
        """Votes × examples, with other entries in some tables for this one run."""
        self._write({table: self.luts[table]._replace(entries=e) for table, e in entries.items()})
        votes = np.ascontiguousarray(self.chip.votes(self.codes).T)
        self._write({table: self.luts[table] for table in entries})
        return votes

    def _write(self, luts: Mapping[int, Lut]) -> None:
        for table, lut in luts.items():
            self.chip.set(self.addresses[table], lut.words)

    def _scores(self, own: Integers, votes: Votes, rows: Integers) -> Integers:
        """Of some examples, if the votes `own` were those given."""
        scores = self.scores[:, rows]
        for vote in own:
            scores[self.labels[vote]] += 1 * votes[vote, rows] - self.votes[vote, rows]
        return scores

    def _losses(self, own: Integers, votes: Votes, rows: Integers) -> Floats:
        return self.loss.of(self._scores(own, votes, rows), rows)


def _copying(place: int, width: int) -> str:
    """The entries that make one input the output."""
    return "".join(str(address >> place & 1) for address in range(1 << width))


def _refilled(entries: str, cells: Integers, gains: Floats) -> str:
    """`gains` are what each example saves if its cell gives 1."""
    totals, squares = (np.bincount(cells, each, len(entries)) for each in (gains, gains**2))
    is_sure = np.abs(totals) > _DOUBT * np.sqrt(squares)
    return "".join(np.where(is_sure, np.where(totals > 0, "1", "0"), list(entries)))
