"""The claim that a framed or multi-clock circuit gives the model's class."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.stages.gp import GpFeatures
from evolith.model.trials import close_calls, varied
from evolith.proof.frames.bench import RESET, SymbolicBench, Write
from evolith.proof.frames.induction import Induction, OpenError
from evolith.proof.frames.netlist import LOWERING
from evolith.proof.frames.unrolling import Unrolling
from evolith.proof.solver import Solver, UndecidedError
from evolith.proof.verdict import Claim

_TRIALS = 64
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
    new_bench = partial(SymbolicBench, design, module, solver, trials_for(design, rng))
    shown = None
    try:
        for shown in _by_induction(new_bench(), rng):  # noqa: B007
            pass
    except UndecidedError as error:
        moves, cause = error.moves if isinstance(error, OpenError) else [RESET], str(error)
    else:
        assert shown
        return shown
    try:
        run = Unrolling(new_bench(), moves)
        if found := run.counter_example():
            return Claim("model", _STATEMENT, "refuted", counter_example=found)
    except UndecidedError as error:
        if shown:
            return replace(shown, limit=f"{shown.limit}; for others, {error}")
        raise
    statement = f"{_STATEMENT} for any {run.results} examples from reset, on one pattern of stalls"
    limit = f"the induction did not close, since {cause}"
    return shown or Claim("model", statement, "bounded", len(run.clocks), limit)


def _by_induction(bench: SymbolicBench, rng: np.random.Generator) -> Iterator[Claim]:
    """Ever stronger claims."""
    design, induction = bench.design, Induction(bench)
    statement = f"{_STATEMENT} for every example, after any others and with any stalls"
    induction.close()
    if not design.registers():
        yield Claim("model", statement, "proved")
        return
    yield Claim("model", statement, "bounded", limit="only for the trained configuration")
    programs = list(_programs(design, rng))
    first = len(design.registers()) - len(design.classifier.registers())
    anything: list[Write] = [(address, None) for address in range(first, len(design.registers()))]
    if anything:
        induction.close(anything)
    if not first:
        yield Claim("model", f"{statement}, in every configuration", "proved")
        return
    for writes in programs:
        induction.close(writes)
    limit = f"for the trained program of the features and {len(programs)} more, not for every one"
    yield Claim("model", statement, "bounded", limit=limit)


def _programs(design: Design, rng: np.random.Generator) -> Iterator[list[Write]]:
    """For the registers before the classifier's: a GP engine's other levels, and then noise."""
    first = design.stages[0]
    if isinstance(first, GpFeatures) and first.registers():
        for level in sorted(set(range(len(first.levels))) - {first.level}):
            yield [(0, level)]
    sizes = [register.bits for stage in design.stages[:-1] for register in stage.registers()]
    yield [(n, int.from_bytes(rng.bytes(bits)) % 2**bits) for n, bits in enumerate(sizes)]


def trials_for(design: Design, rng: np.random.Generator) -> Integers:
    """They only suggest which words are equal, so they should stir as many as possible."""
    port = design.scaling.gives
    pool = np.concatenate([varied(port, rng), port.edges(_TRIALS, rng)])
    calls = close_calls(design, pool, _TRIALS // 4, rng)
    return np.concatenate([calls, rng.permutation(pool)])[:_TRIALS]
