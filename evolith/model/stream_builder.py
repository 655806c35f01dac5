"""Builds state machines as `graph_builder.py` builds graphs."""

from collections.abc import Sequence
from typing import Any

from evolith.model.graph.graph import Graph, Node
from evolith.model.graph_builder import Builder
from evolith.model.port import Port
from evolith.model.stage import StateRegister
from evolith.model.stages.stream import StateMachine


class MachineBuilder(Builder):
    """A state's node is its value before the sample; in an output, its value after it.

    builder = MachineBuilder(Port(words=(Word(bits=8, signed=True),)))
    level = builder.state(0, 2047)
    size = builder.apply("sat_abs", builder.input(0), 8)
    builder.update(level, builder.apply("leak", level, size, 4), builder.once_in(2))
    machine = builder.machine([level])
    """

    def __init__(self, sample: Port) -> None:
        super().__init__(sample)
        self.sample = sample
        self.states: dict[int, StateRegister] = {}  # by node
        self._updates: dict[int, tuple[int, int]] = {}
        self._ticks: dict[int, int] = {}

    def state(self, low: int, high: int, start: int = 0) -> int:
        """A new register. It holds its value until `update` says what comes next."""
        state = StateRegister(int(low), int(high), int(start))
        self.inputs = Port(words=(*self.inputs.words, state.word))
        node = self.input(len(self.inputs.words) - 1)
        self.states[node] = state
        self.update(node, node)
        return node

    def update(self, state: int, value: int, enable: int | None = None) -> None:
        """The state takes `value`, saturated, at each sample; or only where `enable` is above 0."""
        low, high, _ = self.states[state]
        enable = self.constant(1) if enable is None else enable
        self._updates[state] = self.apply("clip", value, low, high), enable

    def delayed(self, value: int, enable: int | None = None) -> int:
        """What `value` was at the last enabled sample; at first, its nearest to zero."""
        low, high = self.spans[value]
        state = self.state(low, high, min(max(0, low), high))
        self.update(state, value, enable)
        return state

    def once_in(self, samples: int) -> int:
        """An enable that is 1 at the last of every so many samples: a power of two.

        All share one binary counter, of which every bit pattern is a valid count.
        """
        if samples.bit_count() != 1 or samples < 1:
            raise ValueError(f"{samples} is not a power of two")
        if samples == 1:
            return self.constant(1)
        if samples not in self._ticks:
            carry, bit = self.once_in(samples // 2), self.state(0, 1)
            self.update(bit, self.apply("xor", bit, self.constant(1)), carry)
            self._ticks[samples] = bit if samples == 2 else self.apply("and", bit, carry)
        return self._ticks[samples]

    def included(self, machine: StateMachine, sample: Sequence[int]) -> list[int]:
        """The outputs of a copy of another machine, which takes the nodes `sample`."""
        states = [self.state(*state) for state in machine.states]
        step = machine.step.lower(self, [*sample, *states])
        for state, value, enable in zip(states, step, step[len(states) :], strict=False):
            self.update(state, value, enable)
        return machine.readout.lower(self, states)

    def machine(self, outputs: Sequence[int], **fields: Any) -> StateMachine:
        """The states and nodes that `outputs` depend on. `fields` are the stage's other ones."""
        kept = self._states_behind(outputs) or [self.state(0, 1)]
        words = tuple(self.states[state].word for state in kept)
        channels = [self.input(index) for index in range(len(self.sample.words))]
        values, enables = zip(*(self._updates[state] for state in kept), strict=True)
        step = Port(words=self.sample.words + words)
        return StateMachine(
            states=tuple(self.states[state] for state in kept),
            step=self._on(step, channels + kept, values + enables),
            readout=self._on(Port(words=words), kept, outputs),
            **fields,
        )

    def _states_behind(self, outputs: Sequence[int]) -> list[int]:
        reached, pending = set[int](), list(outputs)
        while pending:
            if (node := pending.pop()) not in reached:
                reached.add(node)
                pending += self._updates.get(node, self.nodes[node].arguments)
        return sorted(reached & set(self.states))

    def _on(self, port: Port, inputs: Sequence[int], outputs: Sequence[int]) -> Graph:
        """The graph of `outputs`, with the nodes `inputs` as the words of `port`."""
        graph = self.graph(outputs)
        place = {self.nodes[node]: Node("input", (), (n,)) for n, node in enumerate(inputs)}
        if any(node.operator == "input" and node not in place for node in graph.nodes):
            raise ValueError("an output may depend on the sample only through a state")
        return graph.replace(inputs=port, nodes=[place.get(node, node) for node in graph.nodes])
