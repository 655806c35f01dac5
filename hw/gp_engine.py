"""The programmable form of GP features: one arithmetic unit and one multiplier, run from memory."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import ceil_log2

from evolith.hw.arithmetic import masked, multiplexer, shape_of, unpack, wire
from evolith.hw.circuit import Mode, Sequential
from evolith.hw.fixed_point import shifted
from evolith.hw.memory import BANK_WORDS, ram, word_at
from evolith.hw.notes import noted
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.port import Port
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_primitives import (
    ARITY,
    MOST_BITS,
    NARROWING_BITS,
    PRIMITIVES,
    Arithmetic,
)

Tables = dict[tuple[Any, ...], list[Value]]

_DIGIT_BITS = 2  # of a sample's position: so short a Gray code counts without an adder


def arithmetic_unit(
    m: Module, arithmetic: Arithmetic, operation: Value, a: Value, b: Value, narrowing: Value
) -> Value:
    """Only the chosen primitive sees the operands."""
    results: list[Value] = []
    for code, name in enumerate(PRIMITIVES):
        values: list[Value] = [
            wire(m, Mux(operation == code, operand, 0), name=f"{name}_operand{side}")
            for side, operand in enumerate((a, b)[: ARITY[name]])
        ]
        wires = Wires(m, name)
        for operator, parameters in arithmetic.steps(name):
            values = [wires(CIRCUITS[operator](wires, *values, *parameters), f"by_{operator}")]
        results.append(values[0])
    moved = wire(m, Mux(operation == len(PRIMITIVES), a, 0) >> narrowing[:4], name="narrow_shifted")
    high = wire(m, ~(Const(-1, MOST_BITS) << narrowing[4:8])[:MOST_BITS], name="narrow_high")
    low = wire(m, -high - 1, name="narrow_low")
    results.append(Mux(moved > high, high, Mux(moved < low, low, moved)))
    words = [
        wire(m, result, shape_of(arithmetic.word), name=f"{name}_result")
        for name, result in zip((*PRIMITIVES, "narrow"), results, strict=True)
    ]
    return wire(m, multiplexer(operation, words), shape_of(arithmetic.word), name="node_value")


class GpEngine(Sequential[GpFeatures]):
    """It stores the taps as the frame goes by. Then, site by site, it takes a clock for each node
    of the level and a clock for each weight.

    The first decision after a reset or a write stores every tap, and notes which are read. Later
    ones store only those.
    """

    method = (
        "It stores some samples of a frame, the taps. Then one arithmetic unit runs the "
        "program, a node a clock, and one multiplier weighs the genes."
    )

    def modes(self) -> list[Mode]:
        """The other levels."""
        return [
            Mode(0, number, (self.stage.clocks(level) + 1,))
            for number, level in enumerate(self.stage.levels)
            if number != self.stage.level
        ]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stage, tables = self.stage, self._tables(m)
        level = _at_most(m, tables["level",][0], len(stage.levels) - 1, "level")
        levels, models = range(len(stage.levels)), range(stage.models)
        most = len(stage.genes[0])
        running = noted(Signal(name="running"), "the frame is in, and the program runs")
        done = noted(Signal(name="done"), "the features wait to be taken")
        m.d.comb += self.i.ready.eq(~running & ~done)
        moves = wire(m, self.i.valid & self.i.ready, name="moves")
        last = self.i.payload[-1] if stage.takes.is_stream else Const(1)
        site = Signal(range(len(stage.sites)), name="site")
        node = Signal(range(len(stage.nodes) + 1), name="node")
        model, gene = Signal(range(stage.models), name="model"), Signal(range(most), name="gene")

        # Operands are looked up from the coming state, to keep that out of the arithmetic's clock.
        state = node, model, gene
        next_node, next_model, next_gene = coming = [
            Signal.like(s, name=f"next_{s.name}") for s in state
        ]
        will_run, ends = Signal(name="will_run"), Signal(name="ends")
        m.d.comb += Cat(coming).eq(Cat(state))
        active = wire(m, running | will_run | done, name="active")
        with m.If(running):
            m.d.sync += Cat(state).eq(Cat(coming))

        def pick(index: Value, choices: Sequence[Value], name: str) -> Value:
            return word_at(m, index, choices, name=name)

        def ahead(value: Value, name: str) -> Signal:
            """In a register, which has no glitches and takes no clock while samples stream in."""
            register = Signal(value.shape(), name=name)
            with m.If(active):
                m.d.sync += register.eq(value)
            return register

        def of_model(*key: Any, field: int = 0) -> Value:
            name = f"level{key[1]}_{('bias', 'shift')[field]}"
            return pick(model, [tables[*key, number][field] for number in models], name)

        def of_next_gene(*key: Any, genes: int) -> Value:
            rows = [[tables[*key, number, n][0] for n in range(genes)] for number in models]
            name = "next_" + "_of_level".join(map(str, key)) + "_value"
            own = [pick(next_gene, row, f"{name}_model{n}") for n, row in enumerate(rows)]
            return pick(next_model, own, name)

        length = pick(level, [tables["length", k][0] for k in levels], "length")
        nodes = _at_most(m, length, len(stage.nodes), "nodes_to_run")
        will_evaluate = wire(m, next_node < nodes, name="will_evaluate")
        evaluating = ahead(will_evaluate, "evaluating")
        program = [tables["node", n] for n in range(len(stage.nodes))] or [[Const(0, 8)] * 3]
        fields = zip(zip(*program, strict=True), ("operation", "source0", "source1"), strict=True)
        next_operation, a, b = (pick(next_node, field, f"next_{name}") for field, name in fields)
        will_narrow = wire(m, next_operation == len(PRIMITIVES), name="will_narrow")
        operation = ahead(next_operation, "operation")
        narrowing = ahead(masked(b[:NARROWING_BITS], will_narrow), "narrowing")
        result = Signal(shape_of(stage.arithmetic.word))
        live = Signal(len(stage.taps))
        stored = self._taps(m, tables, live, moves, last)
        taps = [pick(site, copies, f"tap{n}_at_site") for n, copies in enumerate(stored)]
        computed = ram(
            m, result.shape(), len(stage.nodes), address=node, data=result,
            write=running & evaluating, name="value",
        )  # fmt: skip
        values = [Const(0, result.shape()), *taps, *computed]

        def address(index: Value, name: str) -> Value:
            known = will_run & (index <= len(taps) + next_node)
            return ahead(masked(index, known)[: ceil_log2(len(values))], name)

        addresses = (
            address(Mux(will_evaluate, a, of_next_gene("gene", genes=most)), "source0"),
            address(masked(b, will_evaluate & ~will_narrow), "source1"),
        )
        first, second = (pick(each, values, f"operand{n}") for n, each in enumerate(addresses))
        operands = masked(first, evaluating), second
        m.d.comb += result.eq(arithmetic_unit(m, stage.arithmetic, operation, *operands, narrowing))

        weights = [of_next_gene("weight", k, genes=stage.levels[k].genes) for k in levels]
        weight = ahead(pick(level, weights, "next_weight"), "weight")
        bias, shift = (
            pick(level, [of_model("bias", k, field=n) for k in levels], name)
            for n, name in enumerate(("bias", "shift"))
        )
        product_bits = len(result) + stage.weight_bits + most.bit_length()
        running_sum = Signal(range(-(1 << max(product_bits, stage.bias_bits)), 0), reset_less=True)
        total = Signal.like(running_sum)
        m.d.comb += total.eq(
            Mux(gene == 0, bias, running_sum) + weight * masked(first, ~evaluating)
        )
        counts = [Const(each.genes - 1, range(most + 1)) for each in stage.levels]
        finishes = wire(
            m, running & ~evaluating & (gene == pick(level, counts, "last_gene")), name="finishes"
        )
        feature = shifted(m, Mux(finishes, total, 0) >> shift, 0, stage.word, name="new_feature")
        features = ram(
            m, feature.shape(), stage.features, address=site * stage.models + model, data=feature,
            write=finishes, name="feature",
        )  # fmt: skip

        with m.If(running & evaluating):
            m.d.comb += next_node.eq(node + 1)
        with m.Elif(running & ~finishes):
            m.d.comb += next_gene.eq(gene + 1)
            m.d.sync += running_sum.eq(total)
        with m.Elif(running & (model != stage.models - 1)):
            m.d.comb += [next_gene.eq(0), next_model.eq(model + 1)]
        with m.Elif(running):
            m.d.comb += Cat(next_gene, next_model, next_node).eq(0)
            m.d.sync += site.eq(site + 1)
            with m.If(site == len(stage.sites) - 1):
                m.d.comb += ends.eq(1)
                m.d.sync += site.eq(0)
        m.d.comb += will_run.eq(moves & last | running & ~ends)
        with m.If(active):
            m.d.sync += [running.eq(will_run), done.eq(ends | done & ~self.o.ready)]
        m.d.comb += live.eq(self._live(m, addresses, running, will_run))
        m.d.comb += [self.o.valid.eq(done), self.o.payload.eq(Cat(*features, level))]
        return m

    def _tables(self, m: Module) -> Tables:
        entries = zip(self.stage.entries(), self.configuration(m), strict=True)
        return {
            (entry.table, *entry.place): unpack(register, Port(words=entry.words))
            for entry, register in entries
        }

    def _live(
        self, m: Module, addresses: Sequence[Value], running: Value, will_run: Value
    ) -> Value:
        """A bit for each tap: whether the program may read it. One whole run shows which do."""
        taps = len(self.stage.taps)
        learning = noted(Signal(init=1, name="learning"), "no whole run has shown the live taps")
        saw_start = noted(Signal(name="saw_start"), "this run began after the last write")
        was_read = noted(Signal(taps, name="was_read"), "a bit for each tap that was read")
        with m.If(self.config.write):
            m.d.sync += [learning.eq(1), saw_start.eq(0), was_read.eq(0)]
        with m.Elif(learning & (running | will_run)):
            reads = (Cat(each == 1 + tap for each in addresses).any() for tap in range(taps))
            m.d.sync += [
                learning.eq(will_run | ~saw_start),
                saw_start.eq(saw_start | ~running),
                was_read.eq(was_read | Cat(reads)),
            ]
        return was_read | learning.replicate(taps)

    def _taps(
        self, m: Module, tables: Tables, live: Value, moves: Value, last: Value
    ) -> list[list[Value]]:
        """Each `live` tap's sample at each site."""
        stage, port = self.stage, self.stage.takes
        channels, extent = unpack(self.i.payload, port, "channel"), stage.extent
        position = _position(m, port.samples or 1, moves, last)
        places = [
            [
                _at_most(m, field, count - 1, f"tap{number}_{name}")
                for field, count, name in zip(
                    tables["tap", number], extent, extent._fields, strict=True
                )
            ]
            for number in range(len(stage.taps))
        ]
        banks = []
        for (index, site), start in product(
            enumerate(stage.sites), range(0, len(places), BANK_WORDS)
        ):
            bank, name = slice(start, start + BANK_WORDS), f"site{index}_bank{start // BANK_WORDS}"
            times = [
                wire(m, sample + site.sample, name=f"site{index}_tap{number}_time")
                for number, (_, sample) in enumerate(places[bank], start)
            ]
            banks.append((index, start, name, _matching(m, position, times, live[bank], name)))
        # Every tap's enable implies this, so synthesis can put their clock gates under one.
        stores = wire(m, moves & Cat(due.any() for *_, due in banks).any(), name="stores")
        taps: list[list[Value]] = [[] for _ in places]
        for index, start, name, due in banks:
            awake = wire(m, stores & due.any(), name=f"{name}_awake")
            reach = enumerate(channels[stage.sites[index].channel :][: extent.channel])
            samples = [wire(m, masked(x, awake), name=f"{name}_channel{n}") for n, x in reach]
            for number, is_due in enumerate(due, start):
                kept = Signal(channels[0].shape(), name=f"site{index}_tap{number}", reset_less=True)
                with m.If(awake & is_due):
                    m.d.sync += kept.eq(multiplexer(places[number][0], samples))
                taps[number].append(kept)
        return taps


def _position(m: Module, samples: int, moves: Value, last: Value) -> list[Signal]:
    """The sample on offer, in digits of Gray code from the lowest. Each rests until a carry."""
    count = -(-ceil_log2(samples) // _DIGIT_BITS)
    digits = [Signal(_DIGIT_BITS, name=f"position{n}") for n in range(count)]
    carry: Value = Const(1)
    for digit in digits:
        with m.If(moves & (carry | last)):
            m.d.sync += digit.eq(masked(Cat(~digit[1], digit[0]), ~last))
        carry = wire(m, carry & (digit == 0b10), name=f"{digit.name}_carry")
    return digits


def _matching(
    m: Module, position: Sequence[Value], times: Sequence[Value], live: Value, name: str
) -> Value:
    """A bit for each of a bank's times: whether it is `live` and equals the position.

    Taps are in the order of time, so the slow digits keep the fast ones from a bank for most of a
    frame.
    """
    near = live
    for number, digit in reversed(list(enumerate(position))):
        seen = wire(m, masked(digit, near.any()), name=f"{name}_position{number}")
        own = ((time >> number * _DIGIT_BITS)[:_DIGIT_BITS] for time in times)
        near = wire(
            m, near & Cat((each ^ each >> 1) == seen for each in own), name=f"{name}_match{number}"
        )
    return near


def _at_most(m: Module, value: Value, most: int, name: str) -> Value:
    return wire(m, Mux(value > most, most, value), value.shape(), name=name)
