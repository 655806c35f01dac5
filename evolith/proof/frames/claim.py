"""The claim that a framed or multi-clock circuit gives the model's class."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.stages.gp import GpFeatures
from evolith.model.trials import close_calls, varied
from evolith.proof.frames.bench import RESET, SymbolicBench
from evolith.proof.frames.induction import Induction, OpenError
from evolith.proof.frames.netlist import LOWERING
from evolith.proof.frames.unrolling import Unrolling
from evolith.proof.solver import Solver, UndecidedError
from evolith.proof.verdict import Claim

_TRIALS = 64
_RANDOM_CONFIGURATIONS = 2
_STATEMENT = "the circuit gives the model's class"


def framed_claim(design: Design, verilog: str, top: str, solver: Solver) -> Claim:
    """By induction if that closes, and otherwise for one run from reset."""
    try:
        return _claim(design, solver.read_cells(verilog, top, LOWERING), solver)
    except UndecidedError as error:
        return Claim("model", _STATEMENT, "undecided", limit=str(error))
    except RecursionError:
        return Claim("model", _STATEMENT, "undecided", limit="its logic is too deep to follow")


def _claim(design: Design, module: Mapping[str, Any], solver: Solver) -> Claim:
    rng = np.random.default_rng(0)
    trials = _trials(design, rng)
    try:
        return _by_induction(SymbolicBench(design, module, solver), trials, rng)
    except UndecidedError as error:
        moves, cause = error.moves if isinstance(error, OpenError) else [RESET], str(error)
    run = Unrolling(SymbolicBench(design, module, solver), trials, moves)
    if found := run.counter_example():
        return Claim("model", _STATEMENT, "refuted", counter_example=found)
    statement = f"{_STATEMENT} for any {run.results} examples from reset, on one pattern of stalls"
    limit = f"the induction did not close, since {cause}"
    return Claim("model", statement, "bounded", len(run.clocks), limit)


def _by_induction(bench: SymbolicBench, trials: Integers, rng: np.random.Generator) -> Claim:
    design, induction = bench.design, Induction(bench, trials)
    induction.close(design)
    statement = f"{_STATEMENT} for every example, after any others and with any stalls"
    if not design.registers():
        return Claim("model", statement, "proved")
    before, others = [register.value for register in design.registers()], 0
    for values in _configurations(design, rng):
        writes = [(n, value) for n, value in enumerate(values) if value != before[n]]
        induction.close(design.configured(values), writes)
        before, others = values, others + 1
    limit = f"for the trained configuration and {others} others, not for every one"
    return Claim("model", statement, "bounded", limit=limit)


def _configurations(design: Design, rng: np.random.Generator) -> Iterator[list[int]]:
    """The other levels of a GP engine, and random values in every register."""
    first, *rest = design.stages
    if isinstance(first, GpFeatures) and first.registers():
        for level in range(len(first.levels)):
            if level != first.level:
                other = design.replace(stages=[first.replace(level=level), *rest])
                yield [register.value for register in other.registers()]
    for _ in range(_RANDOM_CONFIGURATIONS):
        sizes = [register.bits for register in design.registers()]
        yield [int.from_bytes(rng.bytes(bits // 8 + 1)) % (1 << bits) for bits in sizes]


def _trials(design: Design, rng: np.random.Generator) -> Integers:
    """They only suggest which words are equal, so they should stir as many as possible."""
    port = design.scaling.gives
    pool = np.concatenate([varied(port, rng), port.edges(_TRIALS, rng)])
    calls = close_calls(design, pool, _TRIALS // 4, rng)
    return np.concatenate([calls, rng.permutation(pool)])[:_TRIALS]
