"""From a classifier to evolved logic that follows its teacher better, in no more gates."""

import numpy as np

from evolith.evo.logic.search import DISTILLED_EXAMPLES, EvolvingNetlist, shrink, trim
from evolith.evo.tally.teacher import Teacher
from evolith.families.examples import unlabelled
from evolith.hw.verilog import emit
from evolith.model.netlist.gates import Op, levelized
from evolith.model.scaling import Scaling
from evolith.model.stage import Classifier
from evolith.model.stages.logic import Logic
from evolith.synth import yosys
from evolith.tools import interrupt, progress

_SWEEPS = (16, 8)  # synthesis between two rounds finds what single changes cannot
_SPREAD, _NOISE = 0.7, 0.1  # wide, since gates are free to do anything where there is no example
_JUDGED, _WORTH_THE_RULES = 16_384, 0.003  # examples, and the accuracy that logic must gain on them
_MOST_GATES, _MOST_INPUTS = 2500, 256  # the work grows with their square


def best_form(
    stage: Classifier, scaling: Scaling, teacher: Teacher, budget: int, seed: int
) -> Classifier:
    """Logic within `budget` that evolved from `stage`, if it is clearly better; else `stage`."""
    if budget > _MOST_GATES or len(scaling.columns) > _MOST_INPUTS:
        return stage
    logic = _evolved(stage, scaling, teacher, budget, seed)
    unseen, chances = teacher.distillation_set(_JUDGED)
    before, after = (
        chances[np.arange(_JUDGED), each.run(unseen)[:, 0]].mean() for each in (stage, logic)
    )
    return logic if after > before + _WORTH_THE_RULES else stage


def _evolved(
    stage: Classifier, scaling: Scaling, teacher: Teacher, budget: int, seed: int
) -> Logic:
    rng = np.random.default_rng(seed)
    x, y = teacher.labelled(DISTILLED_EXAMPLES, _SPREAD, _NOISE)
    with progress.task("Rewiring the netlist", sum(_SWEEPS)) as advance:
        synthesized, aim = as_logic(stage, scaling), budget
        for sweeps in _SWEEPS:
            circuit = EvolvingNetlist(synthesized, x, y)
            for _ in interrupt.cut_short(shrink(circuit, aim, sweeps, rng), least=1):
                advance(1)
            synthesized = as_logic(circuit.logic(), scaling)
            # Synthesis trades some gates for speed, so aim lower by as much.
            aim = max(budget * len(circuit.order) // max(len(synthesized.gates), 1), 1)
        while (excess := len(synthesized.gates) - budget) > 0:
            trim(circuit, max(len(circuit.order) - 1 - excess // 2, 0), rng)
            synthesized = as_logic(circuit.logic(), scaling)
    return circuit.logic()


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
