"""The numbers of a GP model, and how they lie in the programmable engine's memory."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from evolith.model.frozen import Frozen
from evolith.model.port import Port, Word
from evolith.model.stage import Register, Stage
from evolith.model.stages.fixed_point import Matrix
from evolith.model.stages.gp_primitives import MOST_BITS, NARROWING_BITS, OPERATIONS, Operation

Index = Annotated[int, Field(ge=0, lt=2**24)]
SHIFT_BITS = 4


class Place(NamedTuple):
    channel: Index
    sample: Index


class GeneNode(NamedTuple):
    """An operation on the values `a` and `b`. For `narrow`, `b` is a `narrowing` instead."""

    operation: Operation
    a: Index
    b: Index = 0


class Level(Frozen):
    """It computes the first `nodes` nodes, and weighs the first `genes` genes of each model."""

    nodes: Index
    weights: Matrix = Field(min_length=1)  # models × genes
    biases: tuple[int, ...]
    shifts: tuple[Annotated[int, Field(ge=0, lt=2**SHIFT_BITS)], ...]

    @property
    def genes(self) -> int:
        return len(self.weights[0])


class Entry(NamedTuple):
    """One register: the table that it belongs to, its index there, and its fields from bit 0."""

    table: str
    place: tuple[int, ...]
    words: tuple[Word, ...]
    values: tuple[int, ...]


class GpMemory(Stage):
    """The base of `GpFeatures`, which says what these numbers compute."""

    inputs: Port
    sites: tuple[Place, ...] = Field(default=(Place(0, 0),), min_length=1)
    taps: tuple[Place, ...] = Field(min_length=1)
    nodes: tuple[GeneNode, ...]
    genes: tuple[tuple[Index, ...], ...] = Field(min_length=1)  # models × genes: their values
    levels: tuple[Level, ...] = Field(min_length=1)
    level: Index = 0
    word: Word  # of a feature
    weight_bits: int = Field(ge=2, le=MOST_BITS)
    bias_bits: int = Field(ge=2, le=40)

    @property
    def extent(self) -> Place:
        """How many channels and samples the taps of every site can reach."""
        channel, sample = np.max(self.sites, axis=0).tolist()
        return Place(len(self.inputs.words) - channel, (self.inputs.samples or 1) - sample)

    @property
    def models(self) -> int:
        return len(self.genes)

    def _formats(self) -> dict[str, dict[str, Word]]:
        """For each table, the fields of its registers."""
        value = Word.holding(0, len(self.taps) + len(self.nodes))
        channels, samples = self.extent
        return {
            "level": {"level": Word.holding(0, len(self.levels) - 1)},
            "tap": {
                "channel": Word.holding(0, channels - 1),
                "sample": Word.holding(0, samples - 1),
            },
            "node": {
                "operation": Word.holding(0, len(OPERATIONS) - 1),
                "a": value,
                "b": Word(bits=max(value.bits, NARROWING_BITS)),
            },
            "gene": {"value": value},
            "length": {"nodes": Word.holding(0, len(self.nodes))},
            "weight": {"weight": Word(bits=self.weight_bits, signed=True)},
            "bias": {
                "bias": Word(bits=self.bias_bits, signed=True),
                "shift": Word(bits=SHIFT_BITS),
            },
        }

    def entries(self) -> Iterator[Entry]:
        """In the order of their addresses."""
        words = {table: tuple(fields.values()) for table, fields in self._formats().items()}

        def entry(table: str, place: tuple[int, ...], *values: int) -> Entry:
            return Entry(table, place, words[table], values)

        yield entry("level", (), self.level)
        yield from (entry("tap", (n,), *tap) for n, tap in enumerate(self.taps))
        for n, (operation, a, b) in enumerate(self.nodes):
            yield entry("node", (n,), OPERATIONS.index(operation), a, b)
        for model, genes in enumerate(self.genes):
            yield from (entry("gene", (model, n), value) for n, value in enumerate(genes))
        for number, level in enumerate(self.levels):
            yield entry("length", (number,), level.nodes)
            for model, weights in enumerate(level.weights):
                yield entry("bias", (number, model), level.biases[model], level.shifts[model])
                yield from (entry("weight", (number, model, n), w) for n, w in enumerate(weights))

    def registers(self) -> list[Register]:
        registers = []
        for table, place, words, values in self.entries():
            name, bits, packed = "_".join(["gp", table, *map(str, place)]), 0, 0
            for word, value in zip(words, values, strict=True):
                if not word.low <= value <= word.high:
                    raise ValueError(f"{name}: {value} does not fit in {word.bits} bits")
                bits, packed = bits + word.bits, packed | word.encode(value) << bits
            registers.append(Register(name, bits, packed))
        return registers

    def configured(self, values: Sequence[int]) -> Self:
        """A count too high acts as the highest."""
        read: dict[tuple[Any, ...], list[int]] = {}
        for (table, place, words, _), packed in zip(self.entries(), values, strict=True):
            read[table, *place] = []
            for word in words:
                read[table, *place].append(word.decode(packed))
                packed >>= word.bits
        models, (channels, samples) = range(self.models), self.extent
        taps = (read["tap", n] for n in range(len(self.taps)))
        nodes = (read["node", n] for n in range(len(self.nodes)))
        return self.replace(
            level=min(read["level",][0], len(self.levels) - 1),
            taps=[(min(channel, channels - 1), min(at, samples - 1)) for channel, at in taps],
            nodes=[(OPERATIONS[operation], a, b) for operation, a, b in nodes],
            genes=[[read["gene", m, n][0] for n in range(len(self.genes[m]))] for m in models],
            levels=[
                level.replace(
                    nodes=min(read["length", k][0], len(self.nodes)),
                    weights=[
                        [read["weight", k, m, n][0] for n in range(level.genes)] for m in models
                    ],
                    biases=[read["bias", k, m][0] for m in models],
                    shifts=[read["bias", k, m][1] for m in models],
                )
                for k, level in enumerate(self.levels)
            ],
        )

    def register_layout(self) -> str:
        tables = "; ".join(
            f"gp_{table}: " + ", ".join(f"{name} ({word.bits})" for name, word in fields.items())
            for table, fields in self._formats().items()
        )
        counts = ", ".join(str(level.genes) for level in self.levels)
        return (
            f"Fields from bit 0, with their bits: {tables}. The levels, from 0, weigh {counts} "
            f"genes a feature. The operations, from 0, are {', '.join(OPERATIONS)}; `narrow` "
            "shifts right by the low four bits of b, and saturates to one bit more than the next "
            "four say. Value 0 is zero, the taps follow, and then the nodes. Write only between "
            "decisions."
        )
