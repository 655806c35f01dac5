"""The flip-flops that hold what the first and the last stage keep from example to example.

They are found by name. That is only a guess: the induction assumes that they hold the model's
values after one example, and must show the same after the next.
"""

import numpy as np

from evolith.model.stages.alarm import Alarm
from evolith.proof.frames.bench import SymbolicBench
from evolith.proof.frames.model import Kept, kept_after_reset
from evolith.proof.frames.netlist import Registers
from evolith.proof.solver import UndecidedError


class KeptRegisters:
    """A stage is given as 0 for one that moves when an example is taken, or as -1 for the
    classifier, which moves when a result is given."""

    def __init__(self, bench: SymbolicBench) -> None:
        self._bench, stages, rng = bench, bench.design.stages, np.random.default_rng(0)
        if any(stage.kept() for stage in stages[1:-1]):
            raise UndecidedError("a stage in its middle keeps state")
        self.symbols: Kept = [[] for _ in stages]
        self._places: dict[int, list[tuple[int, dict[int, tuple[int, int]]]]] = {0: [], -1: []}
        for number, stage in enumerate(stages):
            for index, state in enumerate(stage.kept()):
                samples = rng.integers(state.low, state.high, len(bench.trials), endpoint=True)
                samples = np.clip(
                    samples >> rng.integers(4, size=len(bench.trials)) * 2, *state[:2]
                )
                self.symbols[number].append(bench.terms.input(state.low, state.high, samples))
                own = "last_class" if isinstance(stage, Alarm) else f"state{index}"
                places = bench.netlist.flip_flops(f"{stage.kind}{number}.{own}")
                self._places[-(number == len(stages) - 1)].append((state.word.bits, places))

    def assumed(self, registers: Registers, stage: int) -> Registers:
        """With the symbols in that stage's flip-flops."""
        changed = list(map(list, registers))
        for (bits, places), symbol in zip(self._places[stage], self.symbols[stage], strict=False):
            wires = self._bench.words.wires(symbol, bits)
            for bit, (register, place) in places.items():
                changed[register][place] = wires[bit]
        return tuple(map(tuple, changed))

    def equal(self, registers: Registers, stage: int, kept: Kept) -> bool:
        words = self._bench.words
        for (bits, places), value in zip(self._places[stage], kept[stage], strict=False):
            wires = list(words.wires(value, bits))
            for bit, (register, place) in places.items():
                wires[bit] = registers[register][place]
            if not words.spell(tuple(wires), value):
                return False
        return True

    def are_at_start(self, registers: Registers) -> bool:
        start = kept_after_reset(self._bench.design)
        return self.equal(registers, 0, start) and self.equal(registers, -1, start)
