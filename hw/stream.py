"""A state machine as hardware: its states, two pieces of logic, and one flip-flop of handshake."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Signal

from evolith.hw.arithmetic import shape_of, wire
from evolith.hw.circuit import Sequential
from evolith.hw.graph import datapath
from evolith.hw.notes import named, noted
from evolith.model.graph.names import Lineage, node_names, spelt
from evolith.model.stages.stream import StateMachine
from evolith.model.stages.stream_names import channels_of, state_names, tick_names


class StateMachineCircuit(Sequential[StateMachine]):
    """Takes a sample every clock, and offers its result a clock later. Only reset clears it.

    The result is read from the states, which hold still until it has been taken.
    """

    method = (
        "Each word of a sample is a channel. The registers move only when a sample is taken, and "
        "some only at a tick, which is one sample in so many. The result is read from them."
    )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        machine, names = self.stage, state_names(self.stage)
        states = [
            noted(Signal(shape_of(state.word), init=state.start, name=each.name), each.note)
            for state, each in zip(machine.states, names, strict=True)
        ]
        step_names, readout_names = self._node_names([each.lineage for each in names])
        step = datapath(m, machine.step, Cat(self.i.payload, *states), step_names)
        values, enables = step[: len(states)], step[len(states) :]
        moves = wire(m, self.i.valid & self.i.ready, name="moves")
        for state, value, enable in zip(states, values, enables, strict=True):
            with m.If(moves & (enable > 0)):
                m.d.sync += state.eq(value)
        with m.If(self.i.ready):
            m.d.sync += self.o.valid.eq(self.i.valid)
        outputs = datapath(m, machine.readout, Cat(states), readout_names)
        m.d.comb += [
            self.i.ready.eq(self.o.ready | ~self.o.valid),
            self.o.payload.eq(Cat(map(named, outputs, self._output_names()))),
        ]
        return m

    def _node_names(self, states: Sequence[Lineage]) -> tuple[list[str], list[str]]:
        """Of the step, and of the readout."""
        step, readout = self.stage.step, self.stage.readout
        served = [spelt(state) + role for role in ("", "_enable") for state in states]
        found = node_names(step, [*channels_of(self.stage), *states], served)
        names = [each.name for each in found]
        for node, name in reversed(list(zip(step.outputs, served, strict=True))):
            if step.nodes[node].operator == "leak" or not found[node].lineage:
                names[node] = name if name.endswith("_enable") else f"{name}_next"
        ticks = tick_names(self.stage)
        given = node_names(readout, states, self._output_names())
        return [ticks.get(n, name) for n, name in enumerate(names)], [each.name for each in given]

    def _output_names(self) -> list[str]:
        names = [f"feature{number}" for number in range(len(self.stage.readout.outputs))]
        return (
            ["is_event", *names[1:]] if self.stage.outline and self.stage.outline.events else names
        )
