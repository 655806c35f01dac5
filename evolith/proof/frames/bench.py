"""What the proofs share: a circuit, its model, and the two streams as seen from outside."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from evolith.model.design import Design
from evolith.model.lean import TrimmedPort
from evolith.model.port import Integers, Port
from evolith.proof.frames.algebra import Term
from evolith.proof.frames.cells import WordCells
from evolith.proof.frames.matching import Matcher
from evolith.proof.frames.model import SymbolicModel
from evolith.proof.frames.netlist import Cycle, Registers, WordNetlist
from evolith.proof.frames.words import Wires, Words, constant
from evolith.proof.solver import Solver

Write = tuple[int, int | None]  # an address, and a value or `None` for any


class Move(NamedTuple):
    """What the source, the sink and the configuration's writer do in one clock."""

    valid: int = 0
    ready: int = 0
    write: Write | None = None
    rst: int = 0


RESET = Move(rst=1)


class SymbolicBench:
    def __init__(
        self, design: Design, module: Mapping[str, Any], solver: Solver, trials: Integers
    ) -> None:
        self.design, self.solver, self.trials = design, solver, trials
        self.port = design.scaling.gives
        self.beats = self.port.samples or 1
        self.matcher = Matcher(solver)
        self.terms, self.words = self.matcher.terms, Words(self.matcher)
        cells = WordCells(self.words)
        self.netlist = WordNetlist(module, cells)
        self.model = SymbolicModel(design, cells, solver, len(trials))

    def example(self, trials: Integers) -> list[Term]:
        """Free words, in the order that the first stage's graph takes them."""
        columns = zip(self.port.unrolled().words, trials.reshape(len(trials), -1).T, strict=True)
        return [self.terms.input(word.low, word.high, column.copy()) for word, column in columns]

    def payload(self, words: Sequence[Wires], beat: int) -> Wires:
        wires = sum(words, ())
        takes: Port = self.design.takes
        if isinstance(takes, TrimmedPort):
            wires = tuple(wires[place] for place in takes.kept)
        return wires + (int(beat == self.beats - 1),) * takes.is_stream

    def beat(self, example: Sequence[Term], beat: int) -> Wires:
        words = zip(example[beat :: self.beats], self.port.words, strict=True)
        return self.payload([self.words.wires(term, word.bits) for term, word in words], beat)

    def inputs(self, move: Move, payload: Wires) -> dict[str, Wires]:
        """The ports that it leaves out may have any value. A write also goes to the model."""
        ports: dict[str, Wires] = {"i__valid": (move.valid,), "o__ready": (move.ready,)}
        bits = self.netlist.input_bits
        if "config__write" in bits:
            ports["config__write"] = (int(bool(move.write)),)
        if move.write:
            ports["config__address"] = constant(move.write[0], bits["config__address"])
            ports["config__data"] = self.words.wires(
                self.model.write(*move.write), bits["config__data"]
            )
        return ports | {"rst": (move.rst,), "i__payload": payload}

    def clock(self, registers: Registers, inputs: Mapping[str, Wires]) -> Cycle:
        self.solver.check_time()
        return Cycle(self.netlist, registers, inputs)
