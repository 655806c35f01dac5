"""Yosys turns Verilog into an and-inverter graph, and its ABC decides questions about one."""

import json
import math
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from evolith.errors import TimeLimitError, ToolError
from evolith.proof.aig import FALSE, UNDEFINED, Aig, Automaton, Latch, number_of
from evolith.synth.yosys import UNKEEP
from evolith.tools import programs

CONFLICTS = 100_000  # in one call of the SAT solver, at an effort of 1
SECONDS = 300  # for a whole proof, at an effort of 1

_BDD_LATCHES = 200
_REORDERED = 64  # variables of a diagram, for which ABC may seek a better order
_STEPS_PER_CONFLICT = 2**21  # gates times inputs that are simulated in about the same time

Clocks = list[dict[str, int]]  # the value of each input port, clock by clock

# Yosys is slow on single gates, so the cells that `aigmap` knows stay whole until the last step.
_WHOLE = "mux", "and", "or", "xor", "not", "add", "sub", "eq", "ne", "logic_*", "reduce_*"
_SPLITTING = "techmap t:* t:$_* %d " + " ".join(f"t:${cell} %d" for cell in _WHOLE)
# Yosys drops an address's spare bits, so that it wraps round where Verilog gives an X.
_WIDELY_ADDRESSED = " ".join(f"r:ABITS>{bits} r:SIZE<={1 << bits} %i" for bits in range(24))
# Assertions and `$display` are no hardware, and an `assume` must excuse nothing.
FLATTENING = f"""{UNKEEP}
proc -norom -noopt; flatten; chformal -remove; delete t:$print; opt_clean"""
MEMORIES = f"memory_collect; memory_memx {_WIDELY_ADDRESSED}; memory_map"
# Only dead branches go before each X is made an input: an optimiser would give it whichever value
# suits. AIGER has one clock, so any other is refused.
_LOWERING = f"""{FLATTENING}
opt_muxtree; {MEMORIES}
select -assert-none t:$*latch* t:$sr
async2sync; setundef -undriven -anyseq; opt_expr -keepdc; aigmap t:$gt t:$lt t:$ge t:$le
{_SPLITTING}; {_SPLITTING}
dffunmap; opt_clean; setundef -undriven -anyseq; check -assert
select -assert-none t:$_DFF_* w:clk %a %co1:+$_DFF_P_[C] %d
aigmap; write_aiger -ascii -symbols written
"""


class UndecidedError(Exception):
    """The solver stopped without an answer. The text names the limit that it met."""


class Solver:
    """Answers within a limit, or raises `UndecidedError`.

    `effort` scales the limits. That on conflicts gives the same answer on every machine. That on
    time, which all questions to one solver share, is only there so that nothing can hang.
    """

    def __init__(self, effort: float = 1) -> None:
        self.effort = effort
        self.conflicts = max(1, min(round(CONFLICTS * effort), 2**30))
        self.seconds = SECONDS * max(effort, 1)
        self._share_s = math.ceil(
            self.seconds / 15
        )  # model checkers have no limit on all their work
        self._deadline = time.monotonic() + self.seconds
        self._yosys = programs.require("yosys")

    def read(self, verilog: str, top: str, steps: str = "") -> Automaton:
        """Each X and each undriven wire becomes a bit of the input `UNDEFINED`.

        `steps` are commands for Yosys, which come before it flattens the modules."""
        whole = _parsed(self._written(verilog, top, f"{steps}\n{_LOWERING}"))
        return whole.giving(whole.outputs)

    def read_cells(self, verilog: str, top: str, steps: str) -> dict[str, Any]:
        """The module after `steps`, in Yosys's JSON."""
        written = self._written(verilog, top, f"{steps}\nwrite_json written")
        return dict(json.loads(written)["modules"][top])

    def _written(self, verilog: str, top: str, steps: str) -> str:
        """What Yosys's `steps` put in the file `written`."""
        script = f"read_verilog -sv design.v; hierarchy -check -top {top}\n{steps}\n"
        with programs.workspace() as folder:
            (folder / "design.v").write_text(verilog, encoding="utf-8")
            (folder / "script.ys").write_text(script)
            try:
                self._run(self._yosys.path, "-q", "script.ys", cwd=folder)
            except ToolError as error:
                if "selection is not empty" in str(error):
                    raise UndecidedError(
                        "it has a latch, or a flip-flop that is not on the rising edge of clk"
                    ) from error
                raise UndecidedError(str(error)) from error
            return (folder / "written").read_text(encoding="utf-8")

    def check_time(self) -> float:
        """The seconds that are left, if any are."""
        if (left_s := self._deadline - time.monotonic()) <= 0 or programs.is_abandoned():
            raise UndecidedError(f"the solver's limit is {self.seconds:,.0f} s")
        return left_s

    def satisfy(self, aig: Aig, literals: Sequence[int]) -> dict[int, int] | None:
        """Values of the variables that make one of `literals` true, or None if there are none."""
        literals = [literal for literal in dict.fromkeys(literals) if literal != FALSE]
        if not literals:
            return None
        variables = aig.variables(literals)
        if not variables:
            return {}
        problem = aig.to_aiger(variables, {}, literals)

        def attempt(conflicts: int, engine: str) -> dict[int, int] | None:
            sweep = f"&r problem.aig; &fraig -x -C {conflicts // 100 + 1}; &put; orpos"
            said, found = self._abc(f"{sweep}; {engine} -C {conflicts}; write_cex found", problem)
            if "unsatisfiable" in said.lower():
                return None
            if "SATISFIABLE" not in said or not found:
                raise UndecidedError(self.conflict_limit)
            return dict(zip(variables, map(int, re.findall(b"[01]", found)), strict=True))

        with suppress(UndecidedError):
            return attempt(self.conflicts // 20 + 1, "dsat")
        hard = self.swept(aig := aig.clone(), literals)
        if len(aig.cone(hard)) << len(aig.variables(hard)) <= self.conflicts * _STEPS_PER_CONFLICT:
            return aig.exhausted(hard)
        with suppress(UndecidedError):  # Kissat is the stronger, but gives ABC no assignment
            return attempt(self.conflicts, "&get; &kissat")
        return attempt(self.conflicts, "dsat")

    def swept(self, aig: Aig, literals: Sequence[int]) -> list[int]:
        """The same functions, in which the nodes that are easily proved equal have been merged."""
        script = f"&r problem.aig; &fraig -x -C {self.conflicts // 2000 + 1}; &w found"
        return self._rebuilt(aig, literals, aig.variables(literals), script)

    def collapsed(self, aig: Aig, literals: Sequence[int], order: Sequence[int]) -> list[int]:
        """The same functions, from their binary decision diagrams with the variables in `order`."""
        script = "read problem.aig; collapse {} -B {}; muxes; strash; &get; &w found"
        try:
            return self._rebuilt(aig, literals, order, script.format("-r", 3 * self.conflicts))
        except UndecidedError:
            if len(order) > _REORDERED * max(self.effort, 1):
                raise
        return self._rebuilt(aig, literals, order, script.format("", 3 * self.conflicts))

    def _rebuilt(
        self, aig: Aig, literals: Sequence[int], variables: Sequence[int], script: str
    ) -> list[int]:
        _, found = self._abc(script, aig.to_aiger(variables, {}, literals))
        if not found:
            raise UndecidedError(self.conflict_limit)
        return aig.from_aiger(found, variables)

    def search(self, automaton: Automaton, clocks: int) -> Clocks | int:
        """Inputs that raise an output. Otherwise for how many clocks none can, up to `clocks`."""
        said, found = self._sequential(
            automaton, f"bmc3 -T {self._share_s} -F {clocks} -C {self.conflicts}"
        )
        if found:
            return found
        depth = re.search(r"No output asserted in (\d+) frames", said)
        return clocks if "Explored all" in said else int(depth[1]) if depth else 0

    def reach(self, automaton: Automaton) -> Clocks | None:
        """Inputs that raise an output, or None if none ever can."""
        automaton = automaton.giving(automaton.outputs)
        if not any(bit for bits in automaton.outputs.values() for bit in bits):
            return None
        scale = round(16 * max(self.effort, 1))  # clocks that an invariant may take to find
        pdr = f"pdr -T {self._share_s} -C {self.conflicts // 10 + 1}"
        engines = [f"{pdr} -F {scale}"]
        if len(automaton.latches) <= _BDD_LATCHES:  # they count far faster than pdr learns to
            engines.append(f"reach -T {self._share_s} -B {self.conflicts} -F {self.conflicts}")
        engines.append(f"scorr -C {self.conflicts // 100 + 1}; {pdr} -F {8 * scale}")
        for engine in engines:
            said, found = self._sequential(automaton, engine)
            if found or re.search("Property proved|proved unreachable", said):
                return found or None
        raise UndecidedError(f"{self.conflict_limit}, and {self._share_s:,} s for a model checker")

    @property
    def conflict_limit(self) -> str:
        return f"the solver's limit is {self.conflicts:,} conflicts"

    def _abc(self, script: str, aiger: bytes) -> tuple[str, bytes]:
        """What ABC prints, and what it writes to `found`. It may read `problem.aig`."""
        with programs.workspace() as folder:
            (folder / "problem.aig").write_bytes(aiger)
            (folder / "found").touch()
            try:
                abc = self._yosys.path.resolve().with_name("yosys-abc")
                said = self._run(abc, "-s", "-q", script, cwd=folder)
            except ToolError as error:
                raise UndecidedError(str(error)) from error
            return said, (folder / "found").read_bytes()

    def _sequential(self, automaton: Automaton, engine: str) -> tuple[str, Clocks]:
        """ABC's latches start at 0, so one that starts at 1 is stored inverted."""
        aig, automaton = Aig(), automaton.giving(automaton.outputs)
        inputs, stored = automaton.free_inputs(aig), aig.free(len(automaton.latches) + 1)
        start = automaton.start
        outputs, after = automaton.step(aig, inputs, [*map(int.__xor__, stored, start)])
        # The last latch is a spare, since ABC refuses a circuit that has none.
        latches = dict(zip(stored, [*map(int.__xor__, after, start), FALSE], strict=True))
        variables = [bit for bits in inputs.values() for bit in bits]
        raised = aig.some(bit for bits in outputs.values() for bit in bits)
        script = f"read problem.aig; {engine}; write_cex -a found"
        said, found = self._abc(script, aig.to_aiger(variables, latches, [raised]))
        rows = re.findall(r"\n([01]+)", found.decode()) if "was asserted" in said else []
        values = (dict(zip(variables, map(int, row), strict=True)) for row in rows)
        return said, [port_values(inputs, each) for each in values]

    def _run(self, *command: str | Path, cwd: Path) -> str:
        left_s = self._deadline - time.monotonic()
        try:
            return programs.run(
                command, cwd=cwd, environment=self._yosys.environment, limit_s=max(left_s, 0)
            )
        except TimeLimitError as error:
            raise UndecidedError(f"the solver's limit is {self.seconds:,.0f} s") from error


def port_values(ports: Mapping[str, Sequence[int]], values: Mapping[int, int]) -> dict[str, int]:
    """Of ports that are variables, from what `satisfy` gives."""
    return {name: number_of(values.get(bit, 0) for bit in bits) for name, bits in ports.items()}


def _parsed(aiger: str) -> Automaton:
    lines = iter(aiger.splitlines())
    header = next(lines)
    counts = list(map(int, header.split()[2:6]))
    rows = (list(map(int, line.split())) for line in lines)
    inputs, latches, outputs, gates = ([next(rows) for _ in range(count)] for count in counts)
    aig = Aig()
    new = [FALSE, *aig.free(len(inputs) + len(latches))]
    for _, a, b in gates:  # Yosys numbers them in order
        new.append(aig.both(new[a >> 1] ^ a & 1, new[b >> 1] ^ b & 1))

    def renumbered(literal: int) -> int:
        return new[literal >> 1] ^ literal & 1

    # What is left are the symbols, such as `o5 y[2]`. Each port's bits come in order.
    taken, given = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    names = defaultdict[int, tuple[str, ...]](tuple)
    symbols = re.findall(r"(?m)^([iol])(\d+) (.*)$", "\n".join(lines))
    for kind, index, symbol in sorted(symbols, key=lambda each: int(each[1])):
        if kind == "l":
            names[int(index)] = tuple(symbol.split())
        else:
            ports, literals = (taken, inputs) if kind == "i" else (given, outputs)
            ports[symbol.split("[")[0]].append(renumbered(*literals[int(index)]))
    flip_flops = [
        Latch(literal, renumbered(after), int(start == [1]), names[number])
        for number, (literal, after, *start) in enumerate(latches)
    ]
    read = aig.cone([*(latch.next for latch in flip_flops), *chain(*given.values())])
    unnamed = {literal for (literal,) in inputs}.difference(*taken.values())
    return Automaton(aig, {**taken, UNDEFINED: sorted(unnamed & read)}, dict(given), flip_flops)
