"""One run from power-up with every example in symbols: a bounded proof, or a counter-example."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from evolith.proof.frames.algebra import Term, Value
from evolith.proof.frames.bench import Move, SymbolicBench
from evolith.proof.frames.lemmas import Cone, Witness
from evolith.proof.frames.model import kept_after_reset
from evolith.proof.frames.netlist import Cycle
from evolith.proof.frames.refuting import Refuter
from evolith.proof.frames.words import UNKNOWN, Wires
from evolith.proof.solver import UndecidedError
from evolith.proof.verdict import CounterExample

_LATER_RESULTS = 2  # after the given moves, so that a leak from one frame to the next shows
_LATER_SAMPLES = 32  # for a design with state, which must have time to stir
_SPARE_CLOCKS = 64


class Expectation(NamedTuple):
    port: str
    wires: Wires
    value: Value
    symptom: str


class Unrolling:
    """It makes the given moves, and then sends examples back to back to a ready sink."""

    def __init__(self, bench: SymbolicBench, moves: Sequence[Move]) -> None:
        self._bench, self._moves = bench, moves
        self._rng = np.random.default_rng(0)
        self._kept = kept_after_reset(bench.design)
        self._examples: list[list[Term]] = []
        self.clocks: list[dict[str, Wires]] = []
        self.results = 0

    def counter_example(self) -> CounterExample | None:
        """`None` if every result of the run is the model's, whatever the examples are."""
        bench, open_ones = self._bench, []
        for expected in self._expectations():
            if UNKNOWN in expected.wires:
                raise UndecidedError(f"{expected.port} may be undefined")
            word = bench.words.integer(bench.words.matched(expected.wires), False)
            if (wrong := bench.terms.differ(word, expected.value)) != 0:
                open_ones.append((word, expected, len(self.clocks)))
                if not isinstance(wrong, Term) or wrong.samples.any():  # it takes no search
                    open_ones = open_ones[-1:]
                    break
        refuter = Refuter(bench, self._examples)
        for word, (port, _, value, symptom), count in open_ones:
            if (witness := refuter.witness(word, value)) is not None:
                clocks = (self._port_values(each, witness) for each in self.clocks[:count])
                return CounterExample(tuple(clocks), symptom, {port: _value(value, witness)})
        return None

    def _expectations(self) -> Iterator[Expectation]:
        bench, moves = self._bench, self._moves
        registers, classes = bench.netlist.at_power_up, deque[Value]()
        beat = later = still = 0
        is_offered = False
        for number, move in enumerate(chain(moves, repeat(Move(1, 1)))):
            if number <= len(moves) and (number == 0 or moves[number - 1].write):
                patience = 2 * bench.model.design.latency + _SPARE_CLOCKS
            if move.valid and not beat and not is_offered:
                classes.append(self._begin())
            self.clocks.append(self._inputs(move, beat))
            clock = bench.clock(registers, self.clocks[-1])
            takes = move.valid and (yield from self._handshake(clock, "i__ready"))
            gives = move.ready and (yield from self._handshake(clock, "o__valid"))
            if "frame_error" in bench.netlist.outputs and not move.rst:
                symptom = "a frame of the right length raises frame_error"
                yield Expectation("frame_error", clock.output("frame_error"), 0, symptom)
            beat, is_offered = (beat + takes) % bench.beats, move.valid > takes
            still = 0 if takes or gives or number < len(moves) else still + 1
            if still > patience:
                yield Expectation("o__valid", (0,), 1, "it takes no beat and gives no result")
            if gives and len(classes) <= (beat > 0 or is_offered):
                yield Expectation("o__valid", (1,), 0, "it gives a result for no example")
            if gives:
                symptom = "the class is not the model's"
                yield Expectation(
                    "o__payload", clock.output("o__payload"), classes.popleft(), symptom
                )
                self.results, later = self.results + 1, later + (number >= len(moves))
            if later == (_LATER_SAMPLES if bench.design.has_state else _LATER_RESULTS):
                return
            if len(classes) > patience // bench.beats + len(bench.design.stages) + 4:
                yield Expectation("o__valid", (0,), 1, "it takes examples and gives no result")
            registers = clock.following()

    def _handshake(self, clock: Cycle, port: str) -> Generator[Expectation, None, int]:
        """Its usual value, which it must have whatever the data is."""
        wires = clock.output(port)
        value = 0 if UNKNOWN in wires else self._bench.words.integer(wires, False)
        usual = round(value.samples.mean()) if isinstance(value, Term) else value
        yield Expectation(port, wires, usual, "its timing depends on the data")
        return usual

    def _begin(self) -> Value:
        example = self._bench.example(self._rng.permutation(self._bench.trials))
        self._examples.append(example)
        decided, self._kept = self._bench.model.decision(example, self._kept)
        return decided

    def _inputs(self, move: Move, beat: int) -> dict[str, Wires]:
        """Whatever the move leaves open is free."""
        bench = self._bench
        given = bench.inputs(move, bench.beat(self._examples[-1], beat) if move.valid else ())
        ports = {name: bits for name, bits in bench.netlist.input_bits.items() if name != "clk"}
        return {name: given.get(name) or self._noise(bits) for name, bits in ports.items()}

    def _noise(self, bits: int) -> Wires:
        bench, count = self._bench, len(self._bench.trials)
        free = (bench.terms.input(0, 1, self._rng.integers(2, size=count)) for _ in range(bits))
        return tuple(bench.words.wires(bit, 1)[0] for bit in free)

    def _port_values(self, ports: dict[str, Wires], witness: Witness) -> dict[str, int]:
        words = self._bench.words
        return {
            name: sum(_value(words.integer((w,), False), witness) << n for n, w in enumerate(wires))
            for name, wires in ports.items()
        }


def _value(value: Value, witness: Witness) -> int:
    """An input that the witness leaves out does not matter."""
    if not isinstance(value, Term):
        return value
    cone = Cone.whole(value)
    leaves = [np.array([witness.get(leaf, leaf.samples[0])]) for leaf in cone.leaves]
    return int(cone.values(leaves)[0])
