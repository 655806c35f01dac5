"""GP features in C, at the design's level: the genes, and then each feature's weighted sum."""

from evolith.boards.c.function import Function
from evolith.boards.c.operators import apply
from evolith.boards.c.value import Value, as_value, span_of
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.gp_primitives import ARITY


def write_gp(stage: GpFeatures, f: Function) -> None:
    if len(stage.levels) > 1:
        f.add(f"y[{stage.features}] = {stage.level};")
    channels, samples = zip(*stage.sites, strict=True)
    channel, sample = f.table("channels", channels)["s"], f.table("samples", samples)["s"]
    with f.block(f"for (size_t s = 0; s < {len(stage.sites)}; s++, y += {stage.models})"):
        taps = [
            f.inputs()[channel + c]
            if not stage.inputs.is_stream
            else f.inputs(f"x[{channel + c}]")[sample + n]
            for c, n in stage.taps
        ]
        values = _values(stage, f, taps)
        for model, (bias, shift) in enumerate(
            zip(stage.active.biases, stage.active.shifts, strict=True)
        ):
            total = as_value(bias)
            for value, weight in stage.terms(model):
                term = values[value] * abs(weight)
                total = f.let(total + term if weight > 0 else total - term)
            f.add(f"y[{model}] = {f.let(total >> shift).clipped(*span_of(stage.word))};")


def _values(stage: GpFeatures, f: Function, taps: list[Value]) -> list[Value]:
    values = [as_value(0), *taps]
    for operation, a, b in stage.nodes[: stage.active.nodes]:
        arguments = [values[n if n < len(values) else 0] for n in (a, b)[: ARITY[operation]]]
        for operator, parameters in stage.arithmetic.steps(operation, b):
            arguments = [apply(f, operator, arguments, parameters)]
        values += arguments
    return values
