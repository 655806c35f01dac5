"""A graph with state: it takes each sample once, and keeps a few words instead of a window."""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.bounds import Form
from evolith.model.graph.graph import Graph
from evolith.model.graph.operators import Span
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port
from evolith.model.quantity import Quantity
from evolith.model.stage import Stage, StateRegister
from evolith.model.stages.stream_outline import Outline
from evolith.model.wording import counted

_BLOCK_SAMPLES = 2**15  # whose states are held at once


class StateMachine(Stage):
    """One sample in, one vector out, for ever. `stream_builder.py` makes one.

    `step` takes the sample's words and then the states'. It gives each state's next value, and
    then each one's enable: a state takes its next value where its enable is above 0. `readout`
    gives the outputs from the states after that sample, so the circuit needs no other register.

    Both graphs take every bit pattern of each state's word, and every next value lies within its
    state's range. So nothing overflows, even after an upset.
    """

    kind: Literal["state_machine"] = "state_machine"
    states: tuple[StateRegister, ...] = Field(min_length=1)
    step: Graph
    readout: Graph
    rate_hz: float | None = Field(default=None, gt=0)  # of the samples; only `explain` needs it
    settling_samples: int = Field(default=0, ge=0)  # after which the start hardly matters
    outline: Outline | None = None  # what the search meant; without it `explain` lists the graphs

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not all(low <= start <= high for low, high, start in self.states):
            raise ValueError("a state must start within its range")
        words, count = tuple(state.word for state in self.states), len(self.states)
        if any(graph.is_clocked or graph.inputs.is_stream for graph in (self.step, self.readout)):
            raise ValueError("the graphs of a state machine take vectors, and have no registers")
        if self.step.components:
            raise ValueError("the step of a state machine cannot hold a user's components")
        if len(self.step.inputs.words) <= count or self.step.inputs.words[-count:] != words:
            raise ValueError("the step must take a sample's words and then the states'")
        if self.readout.inputs.words != words:
            raise ValueError("the readout must take the states' words")
        if len(self.step.outputs) != 2 * count:
            raise ValueError("the step must give a next value and an enable for each state")
        for number, (state, output) in enumerate(zip(self.states, self.step.outputs, strict=False)):
            if not _within(self.step.spans[output], state):
                raise ValueError(f"the next value of state {number} can leave its range")
        if self.outline and not self.outline.channels <= set(range(len(self.takes.words))):
            raise ValueError("the outline names a channel that the machine does not take")
        return self

    @property
    def takes(self) -> Port:
        return Port(words=self.step.inputs.words[: -len(self.states)])

    @property
    def gives(self) -> Port:
        return self.readout.gives

    def kept(self) -> tuple[StateRegister, ...]:
        return self.states

    def ranges(self) -> list[tuple[int, int]]:
        whole = super().ranges()
        reaches = [
            (self.outline and self.outline.reach(channel)) or each
            for channel, each in enumerate(whole)
        ]
        return [
            (max(a, low), min(b, high)) for (a, b), (low, high) in zip(reaches, whole, strict=True)
        ]

    def latency(self, form: Form) -> int:
        return 1

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        count, step = len(self.states), self.step.lower(builder, inputs)
        moves = zip(step[count:], step[:count], inputs[-count:], strict=True)
        after = [builder.apply("mux", *move) for move in moves]
        return [*self.readout.lower(builder, after), *after]

    @property
    def state_bits(self) -> int:
        return self.readout.inputs.data_bits

    def run(self, x: Integers) -> Integers:
        """One run from reset: samples × channels gives samples × outputs."""
        outputs = np.empty((len(x), len(self.readout.outputs)), np.int64)
        for first, states in self._blocks(x):
            outputs[first : first + len(states)] = self.readout.run(states)
        return outputs

    def where_raised(self, x: Integers) -> tuple[Integers, Integers]:
        """The samples at which its first output is above 0, and all its outputs at those."""
        builder = Builder(self.readout.inputs)
        flag = builder.graph(self.readout.lower(builder, builder.all_inputs())[:1])
        samples, held = [np.empty(0, np.int64)], [np.empty((0, len(self.states)), np.int64)]
        for first, states in self._blocks(x):
            raised = np.flatnonzero(flag.run(states) > 0)
            samples.append(first + raised)
            held.append(states[raised])
        return np.concatenate(samples), self.readout.run(np.concatenate(held))

    def _blocks(self, x: Integers) -> Iterator[tuple[int, Integers]]:
        """The first sample of each, and the states after all of its samples."""
        start = None
        for first in range(0, len(x), _BLOCK_SAMPLES):
            states = self.states_after(x[first : first + _BLOCK_SAMPLES], start=start)
            start = states[-1]
            yield first, states

    def read(self, x: Integers, at: Integers) -> Integers:
        """`run(x)[at]`, without the memory for the other samples."""
        return self.readout.run(self.states_after(x, at))

    def states_after(
        self, x: Integers, at: Integers | None = None, *, start: Integers | None = None
    ) -> Integers:
        """Samples × states: after every sample of a run, or after those numbered in `at`.

        `start` stands in for the states after reset, to go on with a run or to try an upset.
        """
        from evolith.model.graph import interpreter  # Numba is slow to import

        if x.ndim != 2 or x.shape[1] != len(self.takes.words):
            raise ValueError(f"a run is samples × {len(self.takes.words)} channels, not {x.shape}")
        wanted = np.arange(len(x)) if at is None else np.unique(at)
        if len(wanted) and not 0 <= wanted[0] <= wanted[-1] < len(x):
            raise ValueError(f"a sample to read lies outside the run of {len(x)}")
        states = np.array([s.start for s in self.states] if start is None else start, np.int64)
        if states.shape != (len(self.states),):
            raise ValueError(f"the start needs a value for each of {len(self.states)} states")
        found = interpreter.iterate(self.step, x, states, wanted.astype(np.int64))
        return found if at is None else found[np.searchsorted(wanted, at)]

    def summary(self) -> str:
        if not self.outline:
            work = counted(self.step.operations + self.readout.operations, "integer operation")
            return f"a state machine of {self.state_bits} bits and {work}"
        averages = counted(sum(bool(each.signals) for each in self.outline.sums), "leaky average")
        after = "an event detector" if self.outline.events else averages
        return f"always-on filters and {after}, with {self.state_bits} bits of state"

    def measures(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[Quantity]:
        outlined = self.outline.measures(inputs, labels, self.rate_hz) if self.outline else []
        return (
            outlined if len(outlined) == len(self.gives.words) else super().measures(inputs, labels)
        )

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        if self.outline:
            return self.outline.explain(inputs, labels, self.rate_hz)
        names = [f"state {number}" for number in range(len(self.states))]
        states = [Quantity(name=name) for name in names]
        results = [f"{what} {name}" for what in ("next", "enable of") for name in names]
        return [
            *(
                f"{name} holds {low} to {high}, and starts at {start}"
                for name, (low, high, start) in zip(names, self.states, strict=True)
            ),
            "at each sample:",
            *self.step.equations([*inputs, *states], results),
            "and then, from the new states:",
            *self.readout.equations(states, [each.name for each in self.measures(inputs, labels)]),
        ]

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """A run that holds each extreme until the states saturate, and then swings between them."""
        low, high = self.takes.extremes()
        held = min(max(self.settling_samples, 64), 2048)
        swings = [np.tile(np.repeat([low, high], half, axis=0), (8, 1)) for half in (1, 2, 4, 16)]
        edges = self.step.boundary_inputs(typical, rng)[:, : len(low)]
        return np.concatenate([np.repeat([high, low], held, axis=0), *swings, edges])


def _within(span: Span, state: StateRegister) -> bool:
    return state.low <= span.low and span.high <= state.high
