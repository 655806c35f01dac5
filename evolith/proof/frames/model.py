"""What the circuit should decide, under the values that its registers have been given."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evolith.model.design import Design
from evolith.model.stages.alarm import Alarm
from evolith.proof.frames.algebra import Term, Terms, Value
from evolith.proof.frames.cells import WordCells
from evolith.proof.frames.graphs import graph_outputs
from evolith.proof.frames.netlist import LOWERING, Cycle, WordNetlist
from evolith.proof.frames.words import Wires
from evolith.proof.functions import alarm_raised, results
from evolith.proof.solver import Solver
from evolith.proof.terms import PlainModule

Kept = list[list[Value]]  # for each stage


def kept_after_reset(design: Design) -> Kept:
    return [[state.start for state in stage.kept()] for stage in design.stages]


class SymbolicModel:
    """The classifier's registers may be given symbols, so that one proof covers all values."""

    def __init__(self, design: Design, cells: WordCells, solver: Solver, trials: int) -> None:
        self._trained, self._cells, self._solver, self._trials = design, cells, solver, trials
        self._registers = design.registers()
        self._values: list[Value] = [register.value for register in self._registers]
        self._rng = np.random.default_rng(0)

    @property
    def design(self) -> Design:
        """With the trained value in place of each symbol."""
        pairs = zip(self._values, self._registers, strict=True)
        values = [own.value if isinstance(value, Term) else value for value, own in pairs]
        return self._trained.configured(values) if values else self._trained

    def write(self, address: int, value: int | None) -> Value:
        """`None` is any value."""
        _, bits, trained = self._registers[address]
        written: Value | None = value
        if written is None:
            noise = (int.from_bytes(self._rng.bytes(bits)) % 2**bits for _ in range(self._trials))
            samples = [each if n % 2 else trained for n, each in enumerate(noise)]
            written = self._cells.terms.input(0, 2**bits - 1, np.array(samples))
        self._values[address] = written
        return written

    def decision(self, words: Sequence[Value], kept: Kept) -> tuple[Value, Kept]:
        """The class of one unrolled example, and what the stages keep after it."""
        matcher, following = self._cells.words.matcher, []
        for stage, own in zip(self.design.stages, kept, strict=True):
            taken = [*words, *own]
            outputs = graph_outputs(matcher, stage.lowered(), taken)
            words = outputs[: len(outputs) - len(own)]
            following.append(outputs[len(words) :])
        if any(isinstance(value, Term) for value in self._values):
            index = self._programmed(taken)
            following[-1] = [index] * len(own)  # only an alarm keeps anything: its decision
        else:
            _, index = _winner(matcher.terms, words, range(len(words)))
        matcher.adopt(index)
        return index, following

    def _programmed(self, taken: Sequence[Value]) -> Value:
        """A graph has its registers' values folded in, so this runs the plain Verilog of the
        classifier that has them as wires."""
        words, netlist = self._cells.words, self._classifier
        values = *taken, *self._values[-len(self._trained.classifier.registers()) :]
        inputs: dict[str, Wires] = {
            f"x{n}": words.wires(value, netlist.input_bits[f"x{n}"])
            for n, value in enumerate(values)
        }
        with words.matcher.learning():
            return words.integer(Cycle(netlist, (), inputs).output("y"), False)

    @cached_property
    def _classifier(self) -> WordNetlist:
        stage, module = self._trained.classifier, PlainModule("classifier")
        words = *stage.takes.words, *(state.word for state in stage.kept())
        taken = [module.input(f"x{n}", word.bits).word(word) for n, word in enumerate(words)]
        sizes = enumerate((register.bits for register in stage.registers()), len(taken))
        registers = [module.input(f"x{n}", bits) for n, bits in sizes]
        if isinstance(stage, Alarm) and stage.hysteresis:
            decided = [alarm_raised(stage, taken[:-1], registers, taken[-1])]
        else:
            decided = results(stage, taken, registers)
        module.output("y", decided, stage.gives.words)
        cells = self._solver.read_cells(module.verilog(), module.name, LOWERING)
        return WordNetlist(cells, self._cells)


def _winner(terms: Terms, scores: Sequence[Value], among: range) -> tuple[Value, Value]:
    """The highest score and its index. The lower index wins a tie."""
    if len(among) == 1:
        return scores[among[0]], among[0]
    halves = among[: len(among) // 2], among[len(among) // 2 :]
    (score, index), (other, later) = (_winner(terms, scores, half) for half in halves)
    is_beaten = terms.less(score, other)
    return terms.choice(is_beaten, other, score), terms.choice(is_beaten, later, index)
