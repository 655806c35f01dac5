"""One scaling's codes from another's, by integers alone, so that a circuit can do the scaling."""

import numpy as np

from evolith.model.graph.operators import MAX_BITS
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Word
from evolith.model.scaling import Column, Scaling

_SLACK = 1e-9  # of a code: a value halfway between two goes up, whatever the floats' own errors


def rescaled(builder: Builder, inputs: list[int], given: Scaling, wanted: Scaling) -> list[int]:
    """For each channel, `wanted`'s code of the value for which `inputs` holds `given`'s code."""
    nodes = []
    for node, source, target in zip(inputs, given.columns, wanted.columns, strict=True):
        factor, bias, shift = _line(source, given.word, target, wanted.word)
        line = builder.plus(builder.apply("scale", node, factor), bias)
        line = builder.apply("shift", line, -shift)
        nodes.append(builder.apply("clip", line, wanted.word.low, wanted.word.high))
    return nodes


def _line(source: Column, given: Word, target: Column, wanted: Word) -> tuple[int, int, int]:
    """The shortest factor, with its bias and shift, for which `code * factor + bias >> shift`
    rounds every code as the scaling does."""
    slope = target.gain / source.gain
    intercept = (source.offset - target.offset) * target.gain + 0.5 + _SLACK
    codes = _beside_steps(slope, intercept, given, wanted)
    results = np.floor(codes * slope + intercept).clip(wanted.low, wanted.high).astype(np.int64)
    above, below = results > wanted.low, results < wanted.high  # the clip serves for the others
    reach = int(max(slope * 2**given.bits + abs(intercept), 2**wanted.bits))
    for shift in range(MAX_BITS - 3 - reach.bit_length()):
        for factor in (int(slope * 2**shift), int(slope * 2**shift) + 1):
            lowest = ((results << shift) - codes * factor)[above]
            highest = ((results + 1 << shift) - 1 - codes * factor)[below]
            bias = int(lowest.max() if above.any() else highest.min())
            if np.all(bias <= highest):
                return factor, bias, shift
    raise ValueError(f"channel {target.name!r} has a scaling too far from the detector's")


def _beside_steps(slope: float, intercept: float, given: Word, wanted: Word) -> Integers:
    """The codes around each step of the result. A rising line that suits these suits all."""
    steps = np.floor((np.arange(wanted.low, wanted.high + 2) - intercept) / slope)
    near = np.clip(steps[:, None] + np.arange(-1, 3), given.low, given.high)
    return np.unique(near.astype(np.int64))
