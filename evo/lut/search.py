"""Training a network of look-up tables: hidden tables feed voting tables, and votes are counted."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evolith.data.dataset import Floats
from evolith.evo.lut.augment import Blur, supply_of
from evolith.evo.lut.backfit import BARRED, Market, Scratch, SweepBatch, sweep
from evolith.evo.lut.bits import offered_bits
from evolith.evo.lut.lanes import LANES
from evolith.evo.lut.packed import NO_CLASS, LutWiring
from evolith.evo.lut.sample import Drawn, Softmax, batch_of, draw
from evolith.model.port import Integers, Word
from evolith.model.stages.lut import InputBit, Lut, LutNetwork, VoteCounter

_WEANING = 0.35  # of the sweeps
_FIRST_EXAMPLES = 0.1  # of the last sweep's
_SLOTS, _WAITING = 1.25, 0.1  # for each hidden table that there is room for; and of those, unread
_FIRST_USE = 0.05  # of a voting table's worth: the charge for a comparison as large as a table
_KEEPING = 0.04  # and the reward for a hidden table's first reader, without which many stay idle
_COMPARISONS = 0.7  # of the room, at most
_SETTLING_SWEEPS = 3


@dataclass(frozen=True, kw_only=True)
class LutTask:
    x: Integers
    y: Integers
    weights: Floats  # of each class
    word: Word
    blur: Blur
    width: int  # the inputs of a table
    voters: int  # of each class; of two classes, only the second has any
    room: float  # for hidden tables and comparisons, counted in tables
    price: Callable[[InputBit], float]  # likewise
    sweeps: int
    examples: int  # in the last sweep
    seed: int
    threads: int = 1  # a second one draws the examples; the result is the same


class Backfitting:
    """A network in training. Take all its `sweeps`, then `settle` it and read its `network`.

    The first sweeps have few examples, whose noise lets the wiring wander, and the last have many.
    A hidden table learns nothing while no vote depends on it, so each starts as a voter and is
    weaned. From then on the network keeps within `room`.
    """

    def __init__(self, task: LutTask) -> None:
        self.task, self.room = task, task.room
        self._rng = rng = np.random.default_rng(task.seed)
        self._bits = bits = offered_bits(task.x, task.y, task.weights, task.word)
        self._supply = supply_of(task.x, task.y, task.weights, task.word, bits, task.blur, rng)
        self._costs = np.array([task.price(bit) for bit in bits])
        self._hidden = int(_SLOTS * task.room)
        self._wiring, self._market = _untrained(task, self._costs, self._hidden, rng)
        self._scratch = Scratch.sized(self._wiring, task.examples // LANES + 1, rng)
        self._is_barred = np.zeros(len(self._market.uses), bool)
        self._is_barred[len(bits) : self._wiring.first] = True
        self._starts = np.zeros(len(task.weights), np.int64)
        masses = np.bincount(task.y, minlength=len(task.weights)) * task.weights
        self._has_starts = len(masses) == 2 or masses.max() > 2 * masses.min()
        self._progress, self._is_settling = 0.0, False
        self._usual_worth = 1.0  # of a voting table, in pulls for each example drawn

    def sweeps(self) -> Iterator[int]:
        """Yields the number of sweeps that are done."""
        for done in self._sweeping(self.task.sweeps):
            self._progress = done / self.task.sweeps
            yield done

    def settle(self) -> None:
        """A few more sweeps, which end any weaning and take on no new comparison."""
        self._is_settling = True
        for _ in self._sweeping(_SETTLING_SWEEPS):
            pass

    def resize(self, room: float) -> bool:
        """Settle in another room, as far as there are hidden tables for it. False if the same."""
        before, self.room = self.room, min(room, max(self._hidden, self.room))
        if self.room != before:
            self.settle()
        return self.room != before

    def network(self) -> LutNetwork:
        """Without the tables and bits that no vote depends on."""
        first, reads, truths, votes = self._wiring
        live, cells = self._live(), 1 << self.task.width
        nets = np.cumsum(live) - 1
        voters, labels = nets[first + self._hidden :], votes[self._hidden :]
        return LutNetwork(
            inputs=self.task.x.shape[1],
            word=self.task.word,
            bits=tuple(bit for bit, is_live in zip(self._bits, live, strict=False) if is_live),
            luts=tuple(
                Lut(tuple(nets[reads[table]].tolist()), f"{int(truths[table]):0{cells}b}"[::-1])
                for table in np.flatnonzero(live[first:])
            ),
            counters=tuple(
                VoteCounter(tuple(voters[labels == label].tolist()), start)
                for label, start in enumerate(self._starts.tolist())
            ),
        )

    def _sweeping(self, count: int) -> Iterator[int]:
        """Each sweep's examples are chosen by the network as it was a sweep earlier."""
        with ThreadPoolExecutor(1) as thread:

            def started() -> Callable[[], Drawn]:
                work = self._drawing()
                return thread.submit(work).result if self.task.threads > 1 else work

            coming = started()
            for done in range(1, count + 1):
                drawn = coming()
                if done < count:
                    coming = started()
                self._sweep(drawn)
                yield done

    def _drawing(self) -> Callable[[], Drawn]:
        first, reads, truths, votes = self._wiring
        wiring = LutWiring(first, reads.copy(), truths.copy(), votes.copy())
        wanted = max(int(self.task.examples * _FIRST_EXAMPLES ** (1 - self._progress)), LANES)
        return partial(draw, self._supply, wiring, self._loss(), wanted, self._rng.spawn(1)[0])

    def _loss(self) -> Softmax:
        """The more voters, the wider a lead is asked of them, which carries over to new rows."""
        doublings = np.log2(self.task.voters)
        beta = np.interp(doublings, [3, 4.7, 6], [1.3, 0.72, 0.48])
        margin = np.interp(doublings, [0, 3, 4.7, 6], [0.5, 1.5, 4, 6.3])
        return Softmax(float(beta), float(margin), self._starts.copy())

    def _sweep(self, drawn: Drawn) -> None:
        weaned = 1 if self._is_settling else min(self._progress / _WEANING, 1)
        self._wiring.votes[: int(weaned * self._hidden)] = NO_CLASS
        if weaned == 1:
            self._ration_comparisons()
            self._ration_hidden()
        pulls = self._usual_worth * drawn.draws
        self._market.prices[:] = -_KEEPING * pulls
        self._market.prices[: len(self._costs)] = _FIRST_USE * pulls * self._costs
        self._market.prices[self._is_barred] = BARRED
        batch = batch_of(drawn, self._wiring, self._loss())
        sweep(self._wiring, self._market, batch, self._scratch, int(self._rng.integers(1 << 31)))
        self._usual_worth = float(self._market.worth[self._hidden :].mean()) / drawn.draws
        if self._has_starts:
            starts = self._starts + _moves(batch)
            # Every class must stay able to win. Of two, the first has only its start to win by.
            least = starts[1] if len(starts) == 2 else starts.min()
            self._starts = np.clip(starts - least, 0, self.task.voters - 1)

    def _ration_comparisons(self) -> None:
        """Those that are read most stay, as far as their share of the room goes."""
        uses, costs = self._market.uses[: len(self._costs)], self._costs
        order, most = np.argsort(-uses, kind="stable"), _COMPARISONS * self.room
        spent = np.cumsum((costs * (uses > 0))[order])[np.argsort(order)]
        is_over = np.where(uses > 0, spent > most, self._is_settling | (spent + costs > most))
        self._is_barred[: len(costs)] = is_over & (costs > 0)

    def _ration_hidden(self) -> None:
        """Bar the hidden tables that are worth least. A few that nobody reads wait for a reader."""
        hidden, bits = slice(self._wiring.first, self._wiring.first + self._hidden), len(self._bits)
        barred, is_read = self._is_barred[hidden], self._market.uses[hidden] > 0
        compared = self._costs[self._live()[:bits] & ~self._is_barred[:bits]].sum()
        spare = int(np.floor(self.room - compared)) - int(np.count_nonzero(is_read & ~barred))
        worth = np.where(is_read & ~barred, self._market.worth[: self._hidden], np.inf)
        most = self._hidden if self._is_settling else 1 + self._hidden // 30
        barred[np.argsort(worth, kind="stable")[: np.clip(-spare, 0, most)]] = True
        idle = np.flatnonzero(~is_read)
        waiting = max(spare + (0 if self._is_settling else int(_WAITING * self._hidden)), 0)
        barred[idle[np.argsort(barred[idle], kind="stable")]] = np.arange(len(idle)) >= waiting

    def _live(self) -> NDArray[np.bool_]:
        """For each signal, whether a voting table depends on it."""
        first, reads = self._wiring.first, self._wiring.reads
        live = np.arange(first + len(reads)) >= first + self._hidden
        while not live[needed := reads[live[first:]]].all():
            live[needed] = True
        return live


def _untrained(
    task: LutTask, costs: Floats, hidden: int, rng: np.random.Generator
) -> tuple[LutWiring, Market]:
    """Empty tables on the cheapest input bits. The classes take turns, in both layers."""
    classes = len(task.weights)
    voting = np.arange(int(classes == 2), classes)
    first, voters = -(-len(costs) // LANES) * LANES, task.voters * len(voting)
    homes = np.concatenate([np.resize(voting, hidden), np.resize(voting, voters)])
    reads = rng.choice(np.flatnonzero(costs == costs.min()), (len(homes), task.width))
    reach = first + hidden * (np.arange(len(homes)) >= hidden)
    uses = np.bincount(reads.ravel(), minlength=first + len(homes))
    prices, worth = np.zeros(len(uses), np.float32), np.zeros(len(homes), np.float32)
    wiring = LutWiring(first, reads, np.zeros(len(homes), np.uint64), homes.copy())
    return wiring, Market(reach, prices, uses, homes, worth)


def _moves(batch: SweepBatch) -> Integers:
    """A vote more or fewer at the start of the one class where that lowers the loss most."""
    weights, total = batch.weights.ravel(), batch.total.ravel()
    members = np.unpackbits(batch.members.view(np.uint8), axis=1, bitorder="little")

    def change(label: int, move: int) -> float:
        factor = np.float32(batch.step**move)
        after = total + batch.odds[label].ravel() * (factor - 1)
        before = np.where(members[label], total * factor, total)
        return float(np.sum(weights * (after - before) / (after + before), dtype=float))

    least, label, move = min((change(c, m), c, m) for c in range(len(members)) for m in (1, -1))
    return np.where(np.arange(len(members)) == label, move * (least < 0), 0)
