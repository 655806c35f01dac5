"""From a classifier to evolved logic that follows its teacher better, in no more gates."""

from collections.abc import Callable
from functools import partial
from itertools import count
from math import ceil

import numpy as np

from evolith.evo.logic.netlist import gate_count, logic_of, netlist_of
from evolith.evo.logic.search import HOT, WARM, Annealed, anneal, blocks_of
from evolith.evo.logic.stakes import BLOCK
from evolith.evo.tally.teacher import DistillationSet, Teacher
from evolith.families.examples import unlabelled
from evolith.flows.energy import count_gates
from evolith.hw.verilog import emit
from evolith.model.design import Design
from evolith.model.netlist.gates import Op, levelized
from evolith.model.scaling import Scaling
from evolith.model.stage import Classifier
from evolith.model.stages.logic import Logic
from evolith.synth import yosys
from evolith.tools import interrupt, progress

_SPREAD, _NOISE = 0.5, 0.15  # wide, since gates are free to do anything where there is no example
_JUDGED = 16_384  # examples
# The accuracy that logic must gain on them. Two classes lose their score as well as their rules,
# and there a gain of half a point did not show on real examples.
_WORTH_THE_RULES, _WORTH_THE_SCORE = 0.002, 0.01
_LEAST_BLOCKS, _MOST_BLOCKS, _GATES_A_BLOCK = 24, 128, 8
_LEAST_SWEEPS, _MOST_SWEEPS, _GATE_SWEEPS = 100, 200, 40_000  # a sweep's time grows with the gates
_MOST_RUNS, _GATES_IN_ALL_RUNS = 4, 200  # small netlists are quick, and end far apart
_INFLATION, _UNINFLATED = 1.09, 20  # synthesis adds inverters to all but the first few gates
_SYNTHESES = 4  # to come near the budget; there are more while nothing fits


def better_logic(
    design: Design, teacher: Teacher, budget: int, effort: float, seed: int
) -> Logic | None:
    """Logic within `budget` that evolved from the design's one stage, if it is clearly better."""
    stage, scaling, unseen = design.classifier, design.scaling, teacher.distillation_set(_JUDGED)
    before = _regret(stage, unseen)
    worth = _WORTH_THE_SCORE if stage.classes == 2 else _WORTH_THE_RULES
    if before < 2 * worth:  # logic seldom halves it
        return None
    sweeps = ceil(effort * min(max(_GATE_SWEEPS // budget, _LEAST_SWEEPS), _MOST_SWEEPS))
    logic = _evolved(stage, scaling, teacher, budget, sweeps, np.random.default_rng(seed))
    return logic if logic and _regret(logic, unseen) < before - worth else None


def _regret(stage: Classifier, unseen: DistillationSet) -> float:
    """The accuracy that the teacher expects it to lose."""
    x, chances = unseen
    return float(np.mean(chances.max(axis=1) - chances[np.arange(len(x)), stage.run(x)[:, 0]]))


def _evolved(
    stage: Classifier,
    scaling: Scaling,
    teacher: Teacher,
    budget: int,
    sweeps: int,
    rng: np.random.Generator,
) -> Logic | None:
    runs = min(max(_GATES_IN_ALL_RUNS // budget, 1), _MOST_RUNS)
    with progress.task("Rewiring the netlist", runs * sweeps) as advance:
        start = as_logic(stage, scaling)
        drawn = (teacher.distillation_set(BLOCK, _SPREAD, _NOISE) for _ in count())
        size = min(max(budget // _GATES_A_BLOCK, _LEAST_BLOCKS), _MOST_BLOCKS)
        blocks = blocks_of(drawn, size, start.takes, rng)
        aim = min(budget, round(_UNINFLATED + (budget - _UNINFLATED) / _INFLATION))
        run = partial(anneal, blocks=blocks, aim=aim, rng=rng)
        ends = [
            run(netlist_of(start), sweeps=sweeps, heat=HOT, advance=advance)
            for _ in interrupt.cut_short(range(runs), least=1)
        ]
    resize = partial(run, sweeps=1 + sweeps // 10, heat=WARM)
    with progress.task("Fitting the budget by synthesis", _SYNTHESES) as advance:
        return _within(budget, min(ends, key=_errors), resize, start, scaling, advance)


def _within(
    budget: int,
    found: Annealed,
    resize: Callable[..., Annealed],
    like: Logic,
    scaling: Scaling,
    advance: Callable[[int], None],
) -> Logic | None:
    """Synthesis finds a few gates more or fewer than we count, so each result corrects the aim."""
    best, fitting = found, list[Annealed]()
    for tried in range(1, 3 * _SYNTHESES):
        logic = logic_of(found.netlist, like)
        spare = budget - count_gates(emit(unlabelled(scaling, (logic,))))
        if spare >= 0:
            fitting.append(found)
        if fitting and (0 <= spare <= budget // 40 or tried >= _SYNTHESES or interrupt.requested()):
            break
        # Synthesis varies from one netlist to the next, so aim a little under the budget.
        aim = gate_count(found.netlist) + spare - budget // 100 - max(tried - _SYNTHESES, 0)
        found = resize(best.netlist, aim=max(aim, 0))
        best = min(best, found, key=_errors)
        advance(1)
    return logic_of(min(fitting, key=_errors).netlist, like) if fitting else None


def _errors(found: Annealed) -> float:
    return found.errors


def as_logic(stage: Classifier, scaling: Scaling) -> Logic:
    """The gates that synthesis makes of a combinational classifier."""
    rtl = emit(unlabelled(scaling, (stage,)))
    core = yosys.synthesize(rtl.verilog, f"{rtl.name}_core", yosys.SIMPLE_GATES)
    found = []
    for cell in core["cells"].values():
        if pins := cell["connections"]:
            op = Op[cell["type"].strip("$_").replace("NOT", "NAND")]
            found.append((op, pins["Y"][0], pins["A"][0], pins.get("B", pins["A"])[0]))
    gates = levelized(found).tolist()
    nets = ["0", "1", *core["ports"]["x"]["bits"], *(gate[1] for gate in gates)]
    place = {net: number for number, net in enumerate(nets)}
    return Logic(
        inputs=len(scaling.columns),
        word=scaling.word,
        class_count=stage.classes,
        gates=tuple((op, place[a], place[b]) for op, _, a, b in gates),
        outputs=tuple(place[net] for net in core["ports"]["y"]["bits"]),
    )
