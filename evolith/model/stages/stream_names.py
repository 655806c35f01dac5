"""What each register of a state machine holds, told from the shape of its next value."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evolith.model.graph.names import Lineage, node_names, spelt
from evolith.model.stages.stream import StateMachine

_PASSES = 8  # each names the filters that stand one further from the channels
_NEAR = 4  # operators between a register and its next value
_RECODING = ("clip", "shift", "and", "or")  # with a constant, if they take a second argument


class StateName(NamedTuple):
    lineage: Lineage
    note: str = "a state"

    @property
    def name(self) -> str:
        """In the Verilog, where the proof of frames looks for it. No two states share one."""
        return spelt(self.lineage)


def state_names(machine: StateMachine) -> list[StateName]:
    shapes = _Shapes(machine)
    names = [StateName((f"state{number}",)) for number in range(len(machine.states))]
    for _ in range(_PASSES):
        names, before = shapes.named(names), names
        if names == before:
            break
    return names


def tick_names(machine: StateMachine) -> dict[int, str]:
    """For each node of the step that is high once in so many samples."""
    shapes = _Shapes(machine)
    joints = (node for node, each in enumerate(shapes.nodes) if each.operator == "and")
    return {n: f"tick_in_{1 << len(bits)}" for n in joints if (bits := shapes.counter_bits(n))}


def channels_of(machine: StateMachine) -> list[Lineage]:
    return [(f"channel{number}",) for number in range(len(machine.takes.words))]


class _Shapes:
    def __init__(self, machine: StateMachine) -> None:
        self.machine, self.nodes, count = machine, machine.step.nodes, len(machine.states)
        self.values, self.enables = machine.step.outputs[:count], machine.step.outputs[count:]
        first = len(machine.takes.words)
        self.state_at = {
            node: parameters[0] - first
            for node, (operator, _, parameters) in enumerate(self.nodes)
            if operator == "input" and parameters[0] >= first
        }
        finds_events = machine.outline and machine.outline.events
        read = (node.parameters[0] for node in machine.readout.nodes if node.operator == "input")
        self.given = [] if finds_events else sorted(read)
        self.counter = [state for state in range(count) if self._toggles(state)]
        self._counter_bits = {n: {n} for n, state in self.state_at.items() if state in self.counter}
        for node, (operator, arguments, _) in enumerate(self.nodes):
            if operator == "and" and all(parts := list(map(self.counter_bits, arguments))):
                self._counter_bits[node] = set().union(*parts)

    def named(self, earlier: Sequence[StateName]) -> list[StateName]:
        """Better names, from those that the `earlier` ones give to the nodes."""
        inputs = [*channels_of(self.machine), *(each.lineage for each in earlier)]
        found = node_names(self.machine.step, inputs, ["mixture"] * 2 * len(earlier))
        names, seen = list(earlier), Counter[str]()

        def source(node: int) -> Lineage:
            state = self.state_at.get(node)
            return (found[node].lineage or ("mixture",)) if state is None else names[state].lineage

        for state in range(len(names)):
            node, step, note = self._role(state)
            before = () if node is None else source(node)
            if step == "delay":
                is_line = len(before) > 1 and before[-1].startswith(step)
                ticks = int(before[-1].removeprefix(step).partition("_")[0]) + 1 if is_line else 1
                before, step = before[: len(before) - is_line], f"{step}{ticks}"
                note = note.replace("one tick", f"{ticks} ticks") if is_line else note
            if (before, step) == (("timer",), "held"):
                before, step = (), "interval"
            seen[spelt((*before, step))] += 1
            count = seen[spelt((*before, step))]
            lineage = *before, step + f"{'_' * step[-1].isdigit()}{count}" * (count > 1)
            names[state] = StateName(lineage, note.format(spelt(before) or "the timer"))
        return names

    def counter_bits(self, node: int) -> set[int]:
        """Those of the count of the samples, if the node is no more than their AND."""
        return self._counter_bits.get(node, set())

    def _role(self, state: int) -> tuple[int | None, str, str]:
        """The node that the state follows, what it does to that, and a comment."""
        if state in self.counter:
            bit = self.counter.index(state)
            return None, f"sample_count{bit}", f"bit {bit} of the count that spaces the ticks"
        value = self._plain(self.values[state])
        operator, arguments, parameters = self.nodes[value]
        if operator == "leak" and self.state_at.get(arguments[0]) == state:
            leak = f"it adds {{}}, and loses 1/{1 << parameters[0]} of itself"
            if state in self.given:
                name = f"integrator{self.given.index(state)}"
                return None, name, f"a leaky integrator: {leak.format('its input')}"
            if self._is_compared(state, arguments[1]):
                return arguments[1], "threshold", f"a threshold that adapts: {leak}"
            return arguments[1], "lowpass", f"a low-pass filter: {leak}"
        if operator == "xor" and state in map(self.state_at.get, arguments):
            added = next(self._added_to(state, range(len(self.nodes)), constant=False), None)
            return added, "median", "minus the running median of {}"
        near = list(self._behind(value))
        if (added := next(self._added_to(state, near, constant=False), None)) is not None:
            return added, "sum", "a running sum of {}"
        if next(self._added_to(state, near, constant=True), None) is not None:
            return None, "timer", "it counts the ticks since it was last cleared"
        if state in map(self.state_at.get, near):
            return None, f"state{state}", "a state"
        enable = self.enables[state]
        if self.nodes[enable].operator == "constant" or self.counter_bits(enable):
            return value, "delay", "what {} was one tick ago"
        return value, "held", "what {} was when it was last taken"

    def _plain(self, node: int) -> int:
        """Before it was clipped, shifted or masked."""
        while self.nodes[node].operator in _RECODING and len(self._variables(node)) == 1:
            (node,) = self._variables(node)
        return node

    def _variables(self, node: int) -> list[int]:
        return [a for a in self.nodes[node].arguments if self.nodes[a].operator != "constant"]

    def _behind(self, node: int, depth: int = _NEAR) -> Iterator[int]:
        yield node
        for argument in self.nodes[node].arguments if depth else ():
            yield from self._behind(argument, depth - 1)

    def _added_to(self, state: int, nodes: Sequence[int], *, constant: bool) -> Iterator[int]:
        for operator, arguments, _ in (self.nodes[node] for node in nodes):
            if operator == "add" and state in map(self.state_at.get, arguments):
                for each in arguments:
                    is_constant = self.nodes[each].operator == "constant"
                    if self.state_at.get(each) != state and is_constant == constant:
                        yield each

    def _toggles(self, state: int) -> bool:
        value = self.values[state]
        is_own = [self.state_at.get(each) for each in self._variables(value)] == [state]
        return self.nodes[value].operator == "xor" and is_own

    def _is_compared(self, state: int, signal: int) -> bool:
        return any(
            arguments[0] == signal and self.state_at.get(self._plain(arguments[1])) == state
            for operator, arguments, _ in self.nodes
            if operator == "greater"
        )
