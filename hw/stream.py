"""A state machine as hardware: its states, two pieces of logic, and one flip-flop of handshake."""

from typing import Any

from amaranth import Cat, Module, Signal

from evolith.hw.arithmetic import shape_of, wire
from evolith.hw.circuit import Sequential
from evolith.hw.graph import datapath
from evolith.model.stages.stream import StateMachine


class StateMachineCircuit(Sequential[StateMachine]):
    """Takes a sample every clock, and offers its result a clock later. Only reset clears it.

    The result is read from the states, which hold still until it has been taken.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        states = [
            Signal(shape_of(state.word), init=state.start, name=f"state{number}")
            for number, state in enumerate(self.stage.states)
        ]
        step = datapath(m, self.stage.step, Cat(self.i.payload, *states))
        values, enables = step[: len(states)], step[len(states) :]
        moves = wire(m, self.i.valid & self.i.ready, name="moves")
        for state, value, enable in zip(states, values, enables, strict=True):
            with m.If(moves & (enable > 0)):
                m.d.sync += state.eq(value)
        with m.If(self.i.ready):
            m.d.sync += self.o.valid.eq(self.i.valid)
        m.d.comb += [
            self.i.ready.eq(self.o.ready | ~self.o.valid),
            self.o.payload.eq(Cat(datapath(m, self.stage.readout, Cat(states)))),
        ]
        return m
