"""A network of look-up tables: bits of the inputs, tables that read them, and a count of votes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from evolith.model.bounds import MAX_LUT_INPUTS, MAX_LUT_PIPELINE, Form
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stage import Register, Voting, comparison_in_words
from evolith.model.stages.boost import TABLE_WORD_BITS, Votes
from evolith.model.stages.fur import MAX_INPUTS

MAX_INPUT_BITS = 16_384
MAX_LUTS = 16_384
MAX_VOTERS = 1023  # of one class
MAX_CLASSES = 256
ROWS_AT_ONCE = 4096  # so that the tables' partial results stay in the cache

Packed = NDArray[np.uint8]  # nets × examples, eight examples a byte


class InputBit(NamedTuple):
    """Of one column: whether its code is `above` the constant `value`, or else the `bit` at the
    place `value` of its code less the lowest code. So a signed code's top bit is 1 from zero up."""

    column: int
    test: Literal["bit", "above"]
    value: int

    def of(self, x: Integers, word: Word) -> Votes:
        codes = x[:, self.column]
        if self.test == "above":
            return codes > self.value
        return np.asarray(codes - word.low >> self.value & 1, bool)

    def in_words(self, column: Quantity, word: Word) -> str:
        if self.test == "above":
            return comparison_in_words(column, self.value, greater=True)
        if self.value == word.bits - 1:
            return comparison_in_words(column, word.low + (1 << self.value) - 1, greater=True)
        if self.value == 0 and column.gain == 1 and column.offset.is_integer():  # as of a flag
            is_odd = (word.low + column.offset) % 2 == 0
            return f"{column.name} is {'odd, such as 1' if is_odd else 'even, such as 0'}"
        step, floor = 2**self.value / column.gain, column.boundary_above(word.low - 1)
        steps = f"an odd number of whole steps of {column.amount(step)}"
        return f"{column.name} is {steps} above {column.amount(floor)} (its bit {self.value})"


class Lut(NamedTuple):
    """A look-up table. The first net that it `reads` is the lowest bit of its address."""

    reads: tuple[int, ...]
    entries: str  # of 0 and 1, from address 0

    @property
    def word_bits(self) -> int:
        return min(len(self.entries), TABLE_WORD_BITS)

    @property
    def words(self) -> list[int]:
        """What its registers hold."""
        starts = range(0, len(self.entries), self.word_bits)
        return [int(self.entries[start : start + self.word_bits][::-1], 2) for start in starts]


class VoteCounter(NamedTuple):
    """A class's score: `start`, plus one for each of the nets `voters` that is 1."""

    voters: tuple[int, ...]
    start: int = 0


@dataclass(frozen=True, eq=False)
class _Layer:
    """Tables of one depth and width, which are looked up together. Each has a column."""

    nets: Integers
    reads: Integers
    entries: Packed  # each all ones or all zeros


class LutNetwork(Voting):
    """The nets are numbered: first the input `bits`, and then the outputs of the `luts`, each of
    which reads only earlier nets. A table that some class counts is a voting table, and the others
    are hidden. Here the second class wins if just one of two columns is high:

        LutNetwork(
            inputs=2,
            word=Word(bits=4),
            bits=[InputBit(0, "bit", 3), InputBit(1, "above", 5)],
            luts=[Lut(reads=(0, 1), entries="0110")],  # net 2
            counters=[VoteCounter(voters=()), VoteCounter(voters=(2,))],
        )

    `pipeline` is the number of ranks of registers that cut the logic. It changes no result. In the
    programmable form the entries and the starts are registers, and all else stays wired.
    """

    kind: Literal["lut"] = "lut"
    inputs: int = Field(ge=1, le=MAX_INPUTS)
    word: Word
    bits: tuple[InputBit, ...] = Field(min_length=1, max_length=MAX_INPUT_BITS)
    luts: tuple[Lut, ...] = Field(min_length=1, max_length=MAX_LUTS)
    counters: tuple[VoteCounter, ...] = Field(min_length=2, max_length=MAX_CLASSES)
    pipeline: int = Field(default=0, ge=0, le=MAX_LUT_PIPELINE)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for net, (column, test, value) in enumerate(self.bits):
            low, high = (0, self.word.bits) if test == "bit" else (self.word.low, self.word.high)
            if not (0 <= column < self.inputs and low <= value < high):
                raise ValueError(
                    f"net {net} needs a column from 0 to {self.inputs - 1} "
                    f"and a value from {low} to {high - 1}"
                )
        for net, (reads, entries) in enumerate(self.luts, len(self.bits)):
            if not (1 <= len(reads) <= MAX_LUT_INPUTS and all(0 <= read < net for read in reads)):
                raise ValueError(f"net {net} must read 1 to {MAX_LUT_INPUTS} earlier nets")
            if len(entries) != 1 << len(reads) or entries.strip("01"):
                raise ValueError(f"net {net} needs {1 << len(reads)} entries, each 0 or 1")
        tables = range(len(self.bits), len(self.bits) + len(self.luts))
        for label, (voters, start) in enumerate(self.counters):
            if len(voters) > MAX_VOTERS or not all(voter in tables for voter in voters):
                raise ValueError(
                    f"class {label} may count up to {MAX_VOTERS} tables, "
                    f"which are the nets {tables[0]} to {tables[-1]}"
                )
            if not 0 <= start <= self.start_word.high:
                raise ValueError(f"class {label} must start at 0 to {self.start_word.high}")
        if not self.voters:
            raise ValueError("some class must count a table")
        return self

    @property
    def classes(self) -> int:
        return len(self.counters)

    @property
    def takes(self) -> Port:
        return Port(words=(self.word,) * self.inputs)

    @property
    def width(self) -> int:
        """The most inputs of any table."""
        return max(len(lut.reads) for lut in self.luts)

    @cached_property
    def voters(self) -> tuple[int, ...]:
        """The nets of the votes, class by class."""
        return tuple(voter for counter in self.counters for voter in counter.voters)

    @property
    def vote_bits(self) -> int:
        return len(self.voters)

    @cached_property
    def start_word(self) -> Word:
        """Wide enough for any class to be sure of winning."""
        return Word.holding(0, max(len(counter.voters) for counter in self.counters) + 1)

    @cached_property
    def depths(self) -> tuple[int, ...]:
        """For each net, the most tables on a path from the inputs, with its own."""
        depths = [0] * len(self.bits)
        for lut in self.luts:
            depths.append(1 + max(depths[read] for read in lut.reads))
        return tuple(depths)

    def latency(self, form: Form) -> int:
        return self.pipeline

    def lower_nets(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        nets = [
            builder.compared(inputs[column], value)
            if test == "above"
            else builder.bit(builder.plus(inputs[column], -self.word.low), value)
            for column, test, value in self.bits
        ]
        for reads, entries in self.luts:
            nets.append(builder.lookup([nets[read] for read in reads], list(map(int, entries))))
        return nets

    def lower_votes(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        nets = self.lower_nets(builder, inputs)
        return [nets[voter] for voter in self.voters]

    def lower_voter(self, builder: Builder, votes: Sequence[int]) -> list[int]:
        rest = iter(votes)
        return [
            builder.plus(builder.total(list(islice(rest, len(voters)))), start)
            for voters, start in self.counters
        ]

    def levels(self, x: Integers) -> Votes:
        """Nets × examples."""
        starts = range(0, max(1, len(x)), ROWS_AT_ONCE)
        packed = np.hstack([self._packed(x[start : start + ROWS_AT_ONCE]) for start in starts])
        return np.unpackbits(packed, axis=1, count=len(x)).view(bool)

    def _packed(self, x: Integers) -> Packed:
        nets = np.empty((len(self.depths), -(-len(x) // 8)), np.uint8)
        nets[: len(self.bits)] = np.packbits([bit.of(x, self.word) for bit in self.bits], axis=1)
        for layer in self._layers:
            left = layer.entries[:, :, None]  # each address bit, from the top, halves the entries
            for read in layer.reads[::-1]:
                if_zero, if_one = left[: len(left) // 2], left[len(left) // 2 :]
                left = if_zero ^ (if_zero ^ if_one) & nets[read]
            nets[layer.nets] = left[0]
        return nets

    @cached_property
    def _layers(self) -> list[_Layer]:
        groups: dict[tuple[int, int], dict[int, Lut]] = {}
        for net, lut in enumerate(self.luts, len(self.bits)):
            groups.setdefault((self.depths[net], len(lut.reads)), {})[net] = lut
        return [
            _Layer(
                np.array(list(group)),
                np.array([lut.reads for lut in group.values()]).T,
                np.uint8(255) * (np.array([list(lut.entries) for lut in group.values()]).T == "1"),
            )
            for _, group in sorted(groups.items())
        ]

    def votes(self, x: Integers) -> Votes:
        """Examples × `voters`."""
        return self.levels(x)[list(self.voters)].T

    def scores(self, x: Integers) -> Integers:
        return self.tally(self.votes(x))

    def tally(self, votes: Votes) -> Integers:
        """The scores, given the votes."""
        ends = np.cumsum([len(counter.voters) for counter in self.counters])
        counts = [own.sum(axis=1) for own in np.split(votes, ends[:-1], axis=1)]
        scores: Integers = np.stack(counts, axis=1) + [counter.start for counter in self.counters]
        return scores

    def with_starts(self, starts: Sequence[int]) -> Self:
        pairs = zip(self.counters, starts, strict=True)
        return self.replace(counters=[VoteCounter(old.voters, int(start)) for old, start in pairs])

    def raised(self, by: int) -> Self | None:
        lead = self.counters[1].start - self.counters[0].start - by
        fits = abs(lead) <= self.start_word.high
        return self.with_starts([max(0, -lead), max(0, lead)]) if fits else None

    def thresholds(self) -> list[tuple[int, int]]:
        """Those of the comparisons. Random inputs try the single bits well enough."""
        return sorted({(bit.column, bit.value) for bit in self.bits if bit.test == "above"})

    def summary(self) -> str:
        voting = len(set(self.voters))
        ranks = f", pipelined {self.pipeline} deep" if self.pipeline else ""
        return (
            f"a network of {len(self.luts) - voting} hidden and {voting} voting "
            f"{self.width}-input look-up tables, {self.classes} classes{ranks}"
        )

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        names = [f"b{n}" for n in range(len(self.bits))] + [f"t{n}" for n in range(len(self.luts))]
        lines = ["each b is a bit from the inputs, and each t the output of a table"]
        lines += [
            f"{label} scores {start}"
            + (f", plus 1 for each of {', '.join(names[v] for v in voters)}" if voters else "")
            for label, (voters, start) in zip(labels, self.counters, strict=True)
        ]
        lines.append(f"the highest score wins; ties go in the order {', '.join(labels)}")
        lines += [
            f"{name} is 1 if {bit.in_words(inputs[bit.column], self.word)}"
            for name, bit in zip(names, self.bits, strict=False)
        ]
        lines += [
            f"{name} looks up ({', '.join(names[read] for read in reads)}) in {entries}"
            for name, (reads, entries) in zip(names[len(self.bits) :], self.luts, strict=True)
        ]
        return [
            *lines,
            "a look-up lists its address from the lowest bit, and its table from address 0",
        ]

    def registers(self) -> list[Register]:
        entries = [
            Register(f"table{number}_{part}", lut.word_bits, word)
            for number, lut in enumerate(self.luts)
            for part, word in enumerate(lut.words)
        ]
        return entries + [
            Register(f"start{label}", self.start_word.bits, counter.start)
            for label, counter in enumerate(self.counters)
        ]

    def register_layout(self) -> str:
        return (
            "A table gives the bit of its registers at the address that its inputs spell, and its "
            "registers start with its lowest bits. A class scores its start, which is unsigned, "
            "plus one for each of its voting tables that gives 1. What each table reads is wired."
        )

    def configured(self, values: Sequence[int]) -> Self:
        rest, luts = iter(values), []
        for lut in self.luts:
            words = (f"{word:0{lut.word_bits}b}"[::-1] for word in islice(rest, len(lut.words)))
            luts.append(Lut(lut.reads, "".join(words)))
        return self.replace(luts=luts).with_starts(list(rest))
