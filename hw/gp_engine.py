"""The programmable form of GP features: one arithmetic unit and one multiplier, run from memory."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from evolith.hw.arithmetic import multiplexer, shape_of, unpack, wire
from evolith.hw.circuit import Mode, Sequential
from evolith.hw.fixed_point import shifted
from evolith.hw.memory import ram
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.port import Port
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_primitives import ARITY, MOST_BITS, PRIMITIVES, Arithmetic

Tables = dict[tuple[Any, ...], list[Value]]


def arithmetic_unit(
    m: Module, arithmetic: Arithmetic, operation: Value, a: Value, b: Value, narrowing: Value
) -> Value:
    """Only the chosen primitive sees the operands."""
    results: list[Value] = []
    for code, name in enumerate(PRIMITIVES):
        values: list[Value] = [
            wire(m, Mux(operation == code, operand, 0), name=f"{name}_operand")
            for operand in (a, b)[: ARITY[name]]
        ]
        wires = Wires(m, name)
        for operator, parameters in arithmetic.steps(name):
            values = [wires(CIRCUITS[operator](wires, *values, *parameters))]
        results.append(values[0])
    moved = wire(m, Mux(operation == len(PRIMITIVES), a, 0) >> narrowing[:4], name="moved")
    high = wire(m, ~(Const(-1, MOST_BITS) << narrowing[4:8])[:MOST_BITS], name="high")
    low = wire(m, -high - 1, name="low")
    results.append(Mux(moved > high, high, Mux(moved < low, low, moved)))
    words = [wire(m, result, shape_of(arithmetic.word), name="result") for result in results]
    return wire(m, multiplexer(operation, words), shape_of(arithmetic.word), name="node_value")


class GpEngine(Sequential[GpFeatures]):
    """It stores the taps as the frame goes by. Then, site by site, it takes a clock for each node
    of the level and a clock for each weight."""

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
        level = _at_most(m, tables["level",][0], len(stage.levels) - 1)
        levels, models = range(len(stage.levels)), range(stage.models)
        most = len(stage.genes[0])
        running, done = Signal(), Signal()
        site, node = Signal(range(len(stage.sites))), Signal(range(len(stage.nodes) + 1))
        model, gene = Signal(range(stage.models)), Signal(range(most))

        # Operands are looked up from the coming state, to keep that out of the arithmetic's clock.
        state = running, node, model, gene
        will_run, next_node, next_model, next_gene = coming = [Signal.like(s) for s in state]
        m.d.comb += Cat(coming).eq(Cat(state))
        m.d.sync += Cat(state).eq(Cat(coming))

        def pick(index: Value, choices: Sequence[Value]) -> Value:
            return wire(m, multiplexer(index, choices), choices[0].shape(), name="picked")

        def of_model(*key: Any, field: int = 0) -> Value:
            return pick(model, [tables[*key, number][field] for number in models])

        def of_gene(*key: Any, genes: int, model: Value = model, gene: Value = gene) -> Value:
            rows = [[tables[*key, number, n][0] for n in range(genes)] for number in models]
            return pick(gene, [pick(model, column) for column in zip(*rows, strict=True)])

        length = pick(level, [tables["length", k][0] for k in levels])
        will_evaluate = wire(m, next_node < _at_most(m, length, len(stage.nodes)), name="more")
        evaluating = Signal(reset_less=True)
        m.d.sync += evaluating.eq(will_evaluate)
        program = [tables["node", n] for n in range(len(stage.nodes))] or [[Const(0, 8)] * 3]
        operations, firsts, seconds = zip(*program, strict=True)
        operation, b = pick(node, operations), pick(node, seconds)
        result = Signal(shape_of(stage.arithmetic.word))
        taps = [pick(site, copies) for copies in self._taps(m, tables, running | done, will_run)]
        computed = ram(
            m, result.shape(), len(stage.nodes), address=node, data=result,
            write=running & evaluating, name="value",
        )  # fmt: skip
        values = [Const(0, result.shape()), *taps, *computed]

        def read(index: Value) -> Value:
            known = Signal(range(len(values)), name="index")
            m.d.sync += known.eq(Mux(will_run & (index <= len(taps) + next_node), index, 0))
            return pick(known, values)

        weighed = of_gene("gene", genes=most, model=next_model, gene=next_gene)
        first = read(Mux(will_evaluate, pick(next_node, firsts), weighed))
        second = read(Mux(will_evaluate, pick(next_node, seconds), 0))
        operands = Mux(evaluating, first, 0), second
        m.d.comb += result.eq(arithmetic_unit(m, stage.arithmetic, operation, *operands, b))

        weight = pick(level, [of_gene("weight", k, genes=stage.levels[k].genes) for k in levels])
        bias, shift = (pick(level, [of_model("bias", k, field=n) for k in levels]) for n in (0, 1))
        product_bits = len(result) + stage.weight_bits + most.bit_length()
        running_sum = Signal(range(-(1 << max(product_bits, stage.bias_bits)), 0), reset_less=True)
        total = Signal.like(running_sum)
        m.d.comb += total.eq(Mux(gene == 0, bias, running_sum) + weight * Mux(evaluating, 0, first))
        counts = [Const(each.genes - 1, range(most + 1)) for each in stage.levels]
        finishes = wire(m, running & ~evaluating & (gene == pick(level, counts)), name="finishes")
        feature = shifted(m, Mux(finishes, total, 0) >> shift, 0, stage.word, name="feature")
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
                m.d.comb += will_run.eq(0)
                m.d.sync += [site.eq(0), done.eq(1)]
        with m.If(done & self.o.ready):
            m.d.sync += done.eq(0)
        m.d.comb += [self.o.valid.eq(done), self.o.payload.eq(Cat(*features, level))]
        return m

    def _tables(self, m: Module) -> Tables:
        entries = zip(self.stage.entries(), self.configuration(m), strict=True)
        return {
            (entry.table, *entry.place): unpack(register, Port(words=entry.words))
            for entry, register in entries
        }

    def _taps(self, m: Module, tables: Tables, busy: Value, will_run: Signal) -> list[list[Value]]:
        """Each tap's sample at each site. The last beat starts the engine."""
        stage, port = self.stage, self.stage.takes
        channels, extent = unpack(self.i.payload, port), stage.extent
        position = Signal(range(port.samples or 1))
        moves = wire(m, self.i.valid & self.i.ready, name="moves")
        last = self.i.payload[-1] if port.is_stream else Const(1)
        m.d.comb += self.i.ready.eq(~busy)
        with m.If(moves):
            m.d.comb += will_run.eq(last)
            m.d.sync += position.eq(Mux(last, 0, position + 1))
        starts = dict.fromkeys(site.sample for site in stage.sites)
        elapsed = {start: wire(m, position - start, name="elapsed") for start in starts}
        taps: list[list[Value]] = []
        for number in range(len(stage.taps)):
            fields = zip(tables["tap", number], extent, strict=True)
            channel, sample = (_at_most(m, field, count - 1) for field, count in fields)
            taps.append([])
            for site in stage.sites:
                kept = Signal(channels[0].shape(), name=f"tap{number}", reset_less=True)
                with m.If(moves & (elapsed[site.sample] == sample)):
                    reach = channels[site.channel :][: extent.channel]
                    m.d.sync += kept.eq(multiplexer(channel, reach))
                taps[-1].append(kept)
        return taps


def _at_most(m: Module, value: Value, most: int) -> Value:
    return wire(m, Mux(value > most, most, value), value.shape(), name="limited")
