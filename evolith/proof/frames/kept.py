"""The flip-flops that hold what a stage keeps from example to example.

They are found by name. That is only a guess: a proof may assume that they hold the model's values
after one example only if it shows the same after the next.
"""

from collections.abc import Sequence

import numpy as np

from evolith.model.stage import Stage
from evolith.model.stages.stream import StateMachine
from evolith.model.stages.stream_names import state_names
from evolith.proof.frames.algebra import Value
from evolith.proof.frames.bench import SymbolicBench
from evolith.proof.frames.netlist import Registers


class KeptRegisters:
    def __init__(self, bench: SymbolicBench, stage: Stage, instance: str) -> None:
        self._bench, self._states, self._rng = bench, stage.kept(), np.random.default_rng(0)
        self.start: list[Value] = [state.start for state in self._states]
        names = ["last_class"] * len(self._states)  # an alarm's
        if isinstance(stage, StateMachine):
            names = [each.name for each in state_names(stage)]
        self._places = [
            bench.netlist.flip_flops(f"{instance}.{name}", state.word.bits)
            for name, state in zip(names, self._states, strict=True)
        ]

    def symbols(self) -> list[Value]:
        """New ones, for any values that the stage may keep."""
        count, symbols = len(self._bench.trials), list[Value]()
        for low, high, _ in self._states:
            samples = self._rng.integers(low, high, count, endpoint=True)
            samples = np.clip(samples >> 2 * self._rng.integers(4, size=count), low, high)
            symbols.append(low if low == high else self._bench.terms.input(low, high, samples))
        return symbols

    def assumed(self, registers: Registers, values: Sequence[Value]) -> Registers:
        changed = list(map(list, registers))
        for state, places, value in zip(self._states, self._places, values, strict=True):
            wires = self._bench.words.wires(value, state.word.bits)
            for bit, (register, place) in places.items():
                changed[register][place] = wires[bit]
        return tuple(map(tuple, changed))

    def hold(self, registers: Registers, values: Sequence[Value]) -> bool:
        """Whether that was shown."""
        words = self._bench.words
        for state, places, value in zip(self._states, self._places, values, strict=True):
            wires = list(words.wires(value, state.word.bits))
            for bit, (register, place) in places.items():
                wires[bit] = registers[register][place]
            if not words.spell(tuple(wires), value):
                return False
        return True
