"""A bounded proof of `NAME_triggered`, whose control follows the data by one wire: the trigger.

That wire is cut. What drives it must be the model's trigger, and what reads it is given a pattern.
"""

import numpy as np

from evolith.model.design import Design
from evolith.model.triggered import Triggered
from evolith.proof.frames.algebra import Value
from evolith.proof.frames.bench import RESET, Move, SymbolicBench
from evolith.proof.frames.claim import trials_for
from evolith.proof.frames.graphs import graph_outputs
from evolith.proof.frames.kept import KeptRegisters
from evolith.proof.frames.model import kept_after_reset
from evolith.proof.frames.netlist import LOWERING, Cycle, Registers
from evolith.proof.frames.words import Wires
from evolith.proof.solver import Solver, UndecidedError
from evolith.proof.verdict import Claim

_STATEMENT = "behind its detector, it gives the model's results"
_SPARE_CLOCKS = 64


def triggered_claim(design: Design, verilog: str, top: str, solver: Solver) -> Claim:
    """It refutes nothing, since no recording need give the pattern of triggers."""
    model, rng = Triggered(design), np.random.default_rng(0)
    # One comes too early, one as soon as the ring is full, and one overlaps that.
    triggers = {model.depth - 1, model.depth, model.depth + 2}
    try:
        steps = f"proc -norom -noopt; expose -cut {top}/w:ends\n{LOWERING}"
        module = solver.read_cells(verilog, top, steps)
        if "ends.i" not in module["ports"]:
            raise UndecidedError("it has no wire named ends")
        run = _CutRun(SymbolicBench(design, module, solver, trials_for(design, rng)), model)
        for sample in range(max(triggers) + 2):
            run.take(is_trigger=sample in triggers)
    except UndecidedError as error:
        return Claim("detector", _STATEMENT, "undecided", limit=str(error))
    limit = f"for any {max(triggers) + 2} samples, with no stalls and one pattern of three triggers"
    return Claim("detector", _STATEMENT, "bounded", run.clocks, limit)


class _CutRun:
    """The detector's state is new symbols after each sample, so that its lemmas repeat."""

    def __init__(self, bench: SymbolicBench, model: Triggered) -> None:
        self._bench, self._model, self._rng = bench, model, np.random.default_rng(0)
        self._kept = KeptRegisters(bench, model.front, "front")
        self._state = self._kept.start
        self._scaled: list[list[Value]] = []  # for each sample so far
        self._registers: Registers = bench.netlist.unknown
        self.clocks = 0
        self._clock(RESET, (), 0)

    def take(self, *, is_trigger: bool) -> None:
        """One sample, and then its result."""
        bench, model = self._bench, self._model
        self._step()
        *scaled, trigger = graph_outputs(bench.matcher, model.front.readout, self._state)
        self._scaled.append(scaled)
        result: Value = 0
        if is_trigger and len(self._scaled) > model.depth:
            window = self._scaled[-model.depth - 1 :][: model.window]
            words = [word for channel in zip(*window, strict=True) for word in channel]
            result = bench.model.decision(words, kept_after_reset(bench.design))[0] + 1
            bench.matcher.adopt(result)
        for _ in range(model.depth + bench.design.latency + _SPARE_CLOCKS):
            clock = self._clock(Move(0, 1), (), int(is_trigger))
            if not bench.words.spell(clock.output("ends"), trigger):
                raise UndecidedError("its trigger could not be matched with the model's")
            if (valid := clock.output("o__valid")) != (0,):
                break
        if valid != (1,) or not bench.words.spell(clock.output("o__payload"), result):
            raise UndecidedError("a result could not be matched with the model's")

    def _step(self) -> None:
        bench, port, count = self._bench, self._model.takes, len(self._bench.trials)
        pairs = zip(port.words, port.random(count, self._rng).T.copy(), strict=True)
        sample = [bench.terms.input(word.low, word.high, column) for word, column in pairs]
        outputs = graph_outputs(bench.matcher, self._model.front.lowered(), [*sample, *self._state])
        wires = map(bench.words.wires, sample, (word.bits for word in port.words))
        clock = self._clock(Move(1, 1), sum(wires, ()), 0)
        if (clock.output("i__ready"), clock.output("o__valid")) != ((1,), (0,)):
            raise UndecidedError("it was not shown to take each sample, and give one result")
        if not self._kept.hold(self._registers, outputs[-len(self._state) :]):
            raise UndecidedError("its detector could not be matched with the model's")
        self._state = self._kept.symbols()
        self._registers = self._kept.assumed(self._registers, self._state)

    def _clock(self, move: Move, payload: Wires, trigger: int) -> Cycle:
        inputs = self._bench.inputs(move, payload) | {"ends.i": (trigger,)}
        clock = self._bench.clock(self._registers, inputs)
        self._registers, self.clocks = clock.following(), self.clocks + 1
        return clock
