"""How a GP model lies in the programmable engine's memory."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from evolith.model.port import Word
from evolith.model.stage import Register
from evolith.model.stages.gp_primitives import NARROWING_BITS, OPERATIONS

if TYPE_CHECKING:
    from evolith.model.stages.gp import GpFeatures

SHIFT_BITS = 4


class Entry(NamedTuple):
    """One register: the table that it belongs to, its index there, and its fields from bit 0."""

    table: str
    place: tuple[int, ...]
    words: tuple[Word, ...]
    values: tuple[int, ...]


def formats(stage: "GpFeatures") -> dict[str, dict[str, Word]]:
    """For each table, the fields of its registers."""
    value = Word.holding(0, len(stage.taps) + len(stage.nodes))
    channels, samples = stage.extent
    return {
        "level": {"level": Word.holding(0, len(stage.levels) - 1)},
        "tap": {"channel": Word.holding(0, channels - 1), "sample": Word.holding(0, samples - 1)},
        "node": {
            "operation": Word.holding(0, len(OPERATIONS) - 1),
            "a": value,
            "b": Word(bits=max(value.bits, NARROWING_BITS)),
        },
        "gene": {"value": value},
        "length": {"nodes": Word.holding(0, len(stage.nodes))},
        "weight": {"weight": Word(bits=stage.weight_bits, signed=True)},
        "bias": {"bias": Word(bits=stage.bias_bits, signed=True), "shift": Word(bits=SHIFT_BITS)},
    }


def entries(stage: "GpFeatures") -> Iterator[Entry]:
    """In the order of their addresses."""
    words = {table: tuple(fields.values()) for table, fields in formats(stage).items()}

    def entry(table: str, place: tuple[int, ...], *values: int) -> Entry:
        return Entry(table, place, words[table], values)

    yield entry("level", (), stage.level)
    yield from (entry("tap", (n,), *tap) for n, tap in enumerate(stage.taps))
    for n, (operation, a, b) in enumerate(stage.nodes):
        yield entry("node", (n,), OPERATIONS.index(operation), a, b)
    for model, genes in enumerate(stage.genes):
        yield from (entry("gene", (model, n), value) for n, value in enumerate(genes))
    for number, level in enumerate(stage.levels):
        yield entry("length", (number,), level.nodes)
        for model, weights in enumerate(level.weights):
            yield entry("bias", (number, model), level.biases[model], level.shifts[model])
            yield from (entry("weight", (number, model, n), w) for n, w in enumerate(weights))


def contents(stage: "GpFeatures") -> list[Register]:
    registers = []
    for table, place, words, values in entries(stage):
        name, bits, packed = "_".join(["gp", table, *map(str, place)]), 0, 0
        for word, value in zip(words, values, strict=True):
            if not word.low <= value <= word.high:
                raise ValueError(f"{name}: {value} does not fit in {word.bits} bits")
            bits, packed = bits + word.bits, packed | word.encode(value) << bits
        registers.append(Register(name, bits, packed))
    return registers


def decoded(stage: "GpFeatures", registers: Sequence[int]) -> dict[str, Any]:
    """The stage's fields after these values are written. A count too high acts as the highest."""
    read: dict[tuple[Any, ...], list[int]] = {}
    for (table, place, words, _), packed in zip(entries(stage), registers, strict=True):
        read[table, *place] = []
        for word in words:
            read[table, *place].append(word.decode(packed))
            packed >>= word.bits
    models, (channels, samples) = range(stage.models), stage.extent
    taps = (read["tap", n] for n in range(len(stage.taps)))
    nodes = (read["node", n] for n in range(len(stage.nodes)))
    return {
        "level": min(read["level",][0], len(stage.levels) - 1),
        "taps": [(min(channel, channels - 1), min(at, samples - 1)) for channel, at in taps],
        "nodes": [(OPERATIONS[operation], a, b) for operation, a, b in nodes],
        "genes": [[read["gene", m, n][0] for n in range(len(stage.genes[m]))] for m in models],
        "levels": [
            level.replace(
                nodes=min(read["length", k][0], len(stage.nodes)),
                weights=[[read["weight", k, m, n][0] for n in range(level.genes)] for m in models],
                biases=[read["bias", k, m][0] for m in models],
                shifts=[read["bias", k, m][1] for m in models],
            )
            for k, level in enumerate(stage.levels)
        ],
    }


def layout(stage: "GpFeatures") -> str:
    tables = "; ".join(
        f"gp_{table}: " + ", ".join(f"{name} ({word.bits})" for name, word in fields.items())
        for table, fields in formats(stage).items()
    )
    counts = ", ".join(str(level.genes) for level in stage.levels)
    return (
        f"Fields from bit 0, with their bits: {tables}. The levels, from 0, weigh {counts} genes "
        f"a feature. The operations, from 0, are {', '.join(OPERATIONS)}; `narrow` shifts right by "
        "the low four bits of b, and saturates to one bit more than the next four say. Value 0 is "
        "zero, the taps follow, and then the nodes. Write only between decisions."
    )
