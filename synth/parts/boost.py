"""The parts of a tree, the voter and the fault multiplexer."""

from amaranth import Cat, Const, Module, Mux, Signal, Value

from evolith.hw.arithmetic import multiplexer, pieces, total
from evolith.hw.boost import signed_sum
from evolith.model.port import Word
from evolith.synth.parts.part import BIT, TablePart, holding

_WEIGHT = Word(bits=8, signed=True)
_TYPICAL_WEIGHTS = (83, -45, 127, 38, -61, 29, 54, -22) * 4
_TYPICAL_BIAS = 11


def _comparator(bits: int) -> TablePart:
    words = [Word(bits=bits)] * 2
    return TablePart(
        "tree_comparator",
        bits,
        words,
        lambda m, x, limit: x > limit,
        holding({1: 0x9A5A >> 16 - bits}),
    )


def _node(inputs: int) -> TablePart:
    words = [Word.holding(0, inputs - 1), *[BIT] * inputs]
    return TablePart(
        "tree_node",
        inputs,
        words,
        lambda m, select, *above: multiplexer(select, above),
        holding({0: inputs // 3}),
    )


def _tables(nodes: int) -> list[TablePart]:
    address, count = Word(bits=nodes), 1 << nodes
    entries = [int(2 * at.bit_count() > nodes) for at in range(count)]  # a majority is typical
    return [
        TablePart(
            "tree_table",
            count,
            [address, *[BIT] * count],
            lambda m, at, *table: multiplexer(at, table),
            holding(dict(enumerate(entries, 1))),
        ),
        TablePart(
            "tree_table_fixed",
            count,
            [address],
            lambda m, at: multiplexer(at, [Const(e, 1) for e in entries]),
        ),
    ]


def _voter(trees: int) -> TablePart:
    return TablePart(
        "voter",
        trees,
        [Word(bits=trees), *[_WEIGHT] * (trees + 1)],
        lambda m, votes, *terms: signed_sum(votes, terms[:-1], terms[-1]) > 0,
        holding(dict(enumerate((*_TYPICAL_WEIGHTS[:trees], _TYPICAL_BIAS), 1))),
    )


def _fixed_voter(trees: int) -> TablePart:
    weights = _TYPICAL_WEIGHTS[:trees]

    def decide(m: Module, votes: Value) -> Value:
        gains = [Mux(votes[n] == (w > 0), 2 * abs(w), 0) for n, w in enumerate(weights) if w]
        return total(gains) + (_TYPICAL_BIAS - sum(map(abs, weights))) > 0

    return TablePart("voter_fixed", trees, [Word(bits=trees)], decide)


def _fault_muxes(m: Module, write: Value, data: Value, nets: Value) -> Value:
    control = Signal(len(data), name="control", reset_less=True)
    with m.If(write):
        m.d.sync += control.eq(data)
    return Cat(Mux(pair[0], pair[1], nets[n]) for n, pair in enumerate(pieces(control, len(nets))))


PARTS = [
    *map(_comparator, (2, 4, 8, 16)),
    *map(_node, (2, 8, 32)),
    *(part for nodes in (2, 3, 5) for part in _tables(nodes)),
    *map(_voter, (2, 4, 8, 16, 32)),
    *map(_fixed_voter, (4, 8, 16, 32)),
    # So many nets, none of them stuck, with their control bits.
    *(
        TablePart(
            "fault_mux",
            n,
            [BIT, Word(bits=2 * n), Word(bits=n)],
            _fault_muxes,
            holding({0: 0, 1: 0}),
        )
        for n in (1, 16)
    ),
]
