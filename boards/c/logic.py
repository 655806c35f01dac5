"""Evolved logic in C: a line for each gate."""

from evolith.boards.c.function import Function
from evolith.model.graph.operators import Span
from evolith.model.stages.logic import Logic


def write_logic(stage: Logic, f: Function) -> None:
    bit, nets = Span(0, 1), ["0", "1"]
    for word in range(stage.inputs):
        places = range(stage.word.bits)
        nets += [str(f.variable(bit, f"({f.input(word) >> place}) & 1")) for place in places]
    for op, a, b in stage.gates:
        value = f"{nets[a]} {'&|^'[op >> 1]} {nets[b]}"
        nets.append(str(f.variable(bit, f"!({value})" if op & 1 else value)))
    f.add("unsigned best = 0;")
    for place in reversed(range(len(stage.outputs))):
        net, step = nets[stage.outputs[place]], 1 << place
        f.add(f"if ({net} && best + {step} < {stage.classes}) best += {step};")
    f.add(f"y[0] = ({f.y_type})best;")
