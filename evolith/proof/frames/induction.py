"""Every state that the circuit can reach, with every stall, while one example is watched.

The watched example's words are symbols, and those of all others are unknown. Control does not
depend on data, so the states are few, and they close. Any example of any run may be the watched
one. So if its result is always the model's, and no unknown wire reaches it, then every result is.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

from evolith.proof.frames.algebra import Value
from evolith.proof.frames.bench import RESET, Move, SymbolicBench, Write
from evolith.proof.frames.kept import KeptRegisters
from evolith.proof.frames.model import Kept
from evolith.proof.frames.netlist import Registers
from evolith.proof.frames.words import UNKNOWN, Wires
from evolith.proof.solver import UndecidedError

_STATES_PER_CLOCK = 100  # of a decision; an intact circuit has up to 40

Role = Literal["other", "before", "watched"]  # the one before leaves what the stages keep


class ControlState(NamedTuple):
    registers: Registers
    flight: tuple[Role, ...] = ()  # the examples that were begun, and have no result yet
    beat: int = 0  # of the example that is being sent
    is_offered: bool = False  # that beat waits, so the source must hold it
    is_due: bool = False  # the next example is the watched one
    configuration: int = 0  # how often the registers were rewritten


class OpenError(UndecidedError):
    """The induction did not close. `moves` lead from reset to where it failed."""

    def __init__(self, cause: str, moves: Sequence[Move]) -> None:
        super().__init__(cause)
        self.moves = moves


class Induction:
    def __init__(self, bench: SymbolicBench) -> None:
        self.bench, self._example = bench, bench.example(bench.trials)
        stages = enumerate(bench.design.stages)
        self._kept = [KeptRegisters(bench, stage, f"{stage.kind}{n}") for n, stage in stages]
        self._symbols = [kept.symbols() for kept in self._kept]
        if any(self._symbols[1:-1]):
            raise UndecidedError("a stage in its middle keeps state")
        unknown = [(UNKNOWN,) * word.bits for word in bench.port.words]
        self._other = [bench.payload(unknown, beat) for beat in range(bench.beats)]
        self._watched = [bench.beat(self._example, beat) for beat in range(bench.beats)]
        self._paths: dict[ControlState, tuple[ControlState | None, Sequence[Move]]] = {}
        self._quiet: list[ControlState] = []
        self._class: Value = 0
        self._next: Kept = []
        self._most = 0

    def close(self, writes: Sequence[Write] = ()) -> None:
        """From reset; or if called again, after `writes` between any two decisions so far."""
        bench = self.bench
        self._most = round(
            _STATES_PER_CLOCK * (bench.beats + bench.design.latency + 8) * bench.solver.effort
        )
        self._most += len(self._paths)
        waiting = deque(self._after(writes) if self._paths else self._after_reset())
        self._class, self._next = bench.model.decision(self._example, self._symbols)
        self._quiet, stalled = [], dict[ControlState, ControlState]()
        while waiting:
            state = waiting.popleft()
            if not state.flight:
                self._quiet.append(state)
            for move, offering in self._moves(state):
                following, has_moved = self._step(state, move, offering)
                if following and self._is_new(following, state, [move]):
                    waiting.append(following)
                is_needed = state.is_offered or state.beat > 0 or not state.flight
                if following and move == Move(is_needed, 1) and not has_moved:
                    stalled[state] = following
        self._check_progress(stalled)

    def _after_reset(self) -> Iterator[ControlState]:
        bench = self.bench
        registers = bench.clock(bench.netlist.unknown, bench.inputs(RESET, ())).following()
        self._paths[ControlState(registers)] = None, [RESET]
        yield ControlState(registers)
        if bench.design.has_state:
            if not all(kept.hold(registers, kept.start) for kept in self._kept):
                raise OpenError("reset was not shown to clear what it keeps", [RESET])
            for kept, symbols in zip(self._kept, self._symbols, strict=True):
                registers = kept.assumed(registers, symbols)
            first = ControlState(registers, is_due=True)
            self._paths[first] = None, [RESET]
            yield first

    def _after(self, writes: Sequence[Write]) -> Iterator[ControlState]:
        moves = [Move(write=write) for write in writes]
        clocks = [self.bench.inputs(move, ()) for move in moves]
        for state in self._quiet:
            registers = state.registers
            for inputs in clocks:
                registers = self.bench.clock(registers, inputs).following()
            following = state._replace(registers=registers, configuration=state.configuration + 1)
            if self._is_new(following, state, moves):
                yield following

    def _moves(self, state: ControlState) -> Iterator[tuple[Move, ControlState]]:
        """Each with the state in which any example that it begins has its role."""
        roles: tuple[Role, ...] = ("other", "before" if self.bench.design.has_state else "watched")
        if state.is_due or "watched" in state.flight:
            roles = ("watched" if state.is_due else "other",)
        for valid, ready in product((1,) if state.is_offered else (1, 0), (1, 0)):
            if not valid or state.is_offered or state.beat:
                yield Move(valid, ready), state
                continue
            for role in roles:
                flight = *state.flight, role
                yield Move(valid, ready), state._replace(flight=flight, is_due=role == "before")

    def _step(
        self, origin: ControlState, move: Move, state: ControlState
    ) -> tuple[ControlState | None, bool]:
        """No state follows the watched result. The flag says whether either stream moved."""
        bench, (registers, flight, beat, _, is_due, configuration) = self.bench, state

        def require(condition: object, cause: str) -> None:
            if not condition:
                raise OpenError(cause, [*self._moves_to(origin), move])

        beats = self._watched if flight[-1:] == ("watched",) else self._other
        clock = bench.clock(registers, bench.inputs(move, beats[beat] if move.valid else ()))
        (takes,) = clock.output("i__ready") if move.valid else (0,)
        (gives,) = clock.output("o__valid") if move.ready else (0,)
        require(max(takes, gives) < UNKNOWN, "its handshake may depend on the data")
        if "frame_error" in bench.netlist.outputs:
            require(clock.output("frame_error") == (0,), "it may raise frame_error")
        registers, beat = clock.following(), (beat + takes) % bench.beats
        is_offered = move.valid > takes
        ended = [(0, flight[-1])] if takes and not beat and len(self._kept) > 1 else []
        if gives:
            require(len(flight) > (beat > 0 or is_offered), "it may give a result too many")
            ended.append((-1, flight[0]))
        for stage, role in ended:  # the first stage moves with an input, the last with a result
            if role == "before":
                registers = self._kept[stage].assumed(registers, self._symbols[stage])
            elif role == "watched":
                is_kept = self._kept[stage].hold(registers, self._next[stage])
                require(is_kept, "what it keeps was not shown to be the model's")
        if gives and flight[0] == "watched":
            self._check_result(clock.output("o__payload"), origin, move)
            return None, True
        following = ControlState(registers, flight[gives:], beat, is_offered, is_due, configuration)
        return following, bool(takes or gives)

    def _check_result(self, wires: Wires, origin: ControlState, move: Move) -> None:
        if UNKNOWN in wires:
            cause = "a class may depend on an earlier example, or on the state before reset"
        elif not self.bench.words.spell(wires, self._class):
            cause = "its arithmetic could not be matched with the model's"
        else:
            return
        raise OpenError(cause, [*self._moves_to(origin), move])

    def _check_progress(self, stalled: dict[ControlState, ControlState]) -> None:
        """With a ready sink, and a source that gives what is needed, some beat must move."""
        while stalled:
            start, state = stalled.popitem()
            seen = {start}
            while state in stalled:
                seen.add(state)
                state = stalled.pop(state)
            if state in seen:
                raise OpenError("it may hang", self._moves_to(state))

    def _is_new(self, state: ControlState, origin: ControlState, moves: Sequence[Move]) -> bool:
        known = len(self._paths)
        self._paths.setdefault(state, (origin, moves))
        if known > self._most:
            raise OpenError(f"it has more than {self._most:,} states of control", [RESET])
        return len(self._paths) > known

    def _moves_to(self, state: ControlState | None) -> list[Move]:
        backwards: list[Move] = []
        while state:
            state, moves = self._paths[state]
            backwards += reversed(moves)
        return backwards[::-1]
