"""A scheduled graph as hardware: shared units, and registers that values take in turn."""

from collections.abc import Callable, Sequence
from functools import cache

from amaranth import Const, Module, Mux, Shape, Signal, Value

from evolith.hw.arithmetic import any_of, shape_of, wire
from evolith.hw.notes import inner
from evolith.hw.operators import CIRCUITS, Wires
from evolith.model.graph.operators import Span
from evolith.model.graph.schedule import Schedule, SharedUnit

During = Callable[[list[int]], Value]


def scheduled(
    m: Module, schedule: Schedule, inputs: Sequence[Value], during: During, moves: Value
) -> list[Value]:
    """The graph's outputs, which hold once the frame is in.

    `during(times)` says that one of these samples is on offer, and `moves` that it is taken.
    """
    graph, times = schedule.graph, schedule.times
    store = [
        Signal(bits, name=f"kept{n}", reset_less=True)
        for n, bits in enumerate(schedule.register_bits)
    ]
    served: dict[SharedUnit, list[int]] = {}
    for node, unit in enumerate(schedule.units):
        if unit:
            served.setdefault(unit, []).append(node)

    def shape(nodes: Sequence[int]) -> Shape:
        lows, highs = zip(*(graph.spans[node] for node in nodes), strict=True)
        return shape_of(Span(min(lows), max(highs)).word)

    results = {
        unit: Signal(shape(nodes), name=f"unit{number}_{unit.operator}")
        for number, (unit, nodes) in enumerate(served.items())
    }

    @cache
    def stored(register: int, bits: int, signed: bool) -> Value:
        word = store[register][:bits]
        return word.as_signed() if signed else word

    def source(node: int, time: int) -> Value:
        """The very same object for the same wires, so that their uses can be gathered."""
        operator, _, parameters = graph.nodes[node]
        if operator == "constant":
            return Const(parameters[0], shape([node]))
        if times[node] < time:
            return stored(schedule.kept[node], graph.spans[node].bits, shape([node]).signed)
        unit = schedule.units[node]
        return results[unit] if unit else inputs[parameters[0]]

    def steered(reads: Sequence[tuple[Value, int]], into: Shape, name: str) -> Value:
        """Each value at its time, and else zero, so that an idle unit is still."""
        when: dict[int, tuple[Value, list[int]]] = {}
        for value, time in reads:
            when.setdefault(id(value), (value, []))[1].append(time)
        gated = [
            Mux(during(at), inner(wire(m, value, into, name=f"{name}_source")), 0)
            for value, at in when.values()
        ]
        return wire(m, any_of(gated), into, name=name)

    for unit, nodes in served.items():
        name, operands = results[unit].name, []
        sides = zip(*(graph.nodes[node].arguments for node in nodes), strict=True)
        for side, arguments in enumerate(sides):
            pairs = zip(arguments, (times[node] for node in nodes), strict=True)
            reads = [(source(argument, time), time) for argument, time in pairs]
            operands.append(steered(reads, shape(arguments), f"{name}_operand{side}"))
        exact = CIRCUITS[unit.operator](Wires(m, name), *operands, *unit.parameters)
        m.d.comb += results[unit].eq(exact)

    for number, register in enumerate(store):
        nodes = [node for node, each in schedule.kept.items() if each == number]
        writes = [(source(node, times[node]), times[node]) for node in nodes]
        value = steered(writes, register.shape(), f"kept{number}_next")
        with m.If(moves & during([time for _, time in writes])):
            m.d.sync += register.eq(value)
    return [source(output, max(times) + 1) for output in graph.outputs]
