"""Steps a graph with state through a run. It is compiled once, for every design."""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.model.graph import functions
from evolith.model.graph.graph import Graph
from evolith.model.graph.operators import Function
from evolith.model.port import Integers

# A node's code is its place here; the common ones come first.
_NAMES = (
    *("shift", "add", "sub", "leak", "clip", "xor", "and", "or", "not", "greater", "mux", "min"),
    *("max", "select", "scale", "mul", "square", "average", "half", "quarter", "sat_add"),
    *("sat_sub", "sat_abs", "abs_diff", "sat_double", "sat_mul", "compare", "sqrt", "log2", "exp2"),
)
(
    SHIFT, ADD, SUB, LEAK, CLIP, XOR, AND, OR, NOT, GREATER, MUX, MIN,
    MAX, SELECT, SCALE, MUL, SQUARE, AVERAGE, HALF, QUARTER, SAT_ADD,
    SAT_SUB, SAT_ABS, ABS_DIFF, SAT_DOUBLE, SAT_MUL, COMPARE, SQRT, LOG2, EXP2,
) = range(len(_NAMES))  # fmt: skip

_compiled: Callable[[Function], Function] = njit
_shift, _leak = _compiled(functions.shift), _compiled(functions.leak)
_sat_add, _sat_sub = _compiled(functions.sat_add), _compiled(functions.sat_sub)
_sat_abs, _abs_diff = _compiled(functions.sat_abs), _compiled(functions.abs_diff)
_sat_double, _sat_mul = _compiled(functions.sat_double), _compiled(functions.sat_mul)
_compare, _sqrt = _compiled(functions.compare), _compiled(functions.sqrt)
_log2, _exp2 = _compiled(functions.log2), _compiled(functions.exp2)


def iterate(step: Graph, x: Integers, states: Integers, at: Integers) -> Integers:
    """The states after each of the ascending samples `at`. `StateMachine` says what `step` is."""
    # Inputs, nodes and parameters all have a slot, so that every operand is read alike.
    values = [0] * len(step.inputs.words)
    slots, program = list[int](), list[list[int]]()
    for name, arguments, parameters in step.nodes:
        if name == "input":
            slots.append(parameters[0])
            continue
        first = len(values)
        values += parameters
        if name != "constant":
            operands = [*(slots[a] for a in arguments), *range(first, len(values)), 0, 0, 0]
            program.append([_NAMES.index(name), len(values), *operands[:4]])
            values.append(0)
        slots.append(len(values) - 1)
    return _iterate(
        np.array(program, np.uint32).reshape(-1, 6),
        np.array(values, np.int64),
        np.array([slots[output] for output in step.outputs], np.uint32),
        np.require(x, np.int64, ["C", "W"]),
        states,
        at,
    )


@njit(cache=True, nogil=True)
def _iterate(
    program: NDArray[np.uint32],
    values: Integers,
    outputs: NDArray[np.uint32],
    x: Integers,
    states: Integers,
    at: Integers,
) -> Integers:
    channels, count = x.shape[1], len(states)
    found, done = np.empty((len(at), count), np.int64), 0
    for sample in range(at[-1] + 1 if len(at) else 0):
        for channel in range(channels):
            values[channel] = x[sample, channel]
        for state in range(count):
            values[channels + state] = states[state]
        for n in range(len(program)):
            a, b = values[program[n, 2]], values[program[n, 3]]
            c, d = values[program[n, 4]], values[program[n, 5]]
            values[program[n, 1]] = _apply(program[n, 0], a, b, c, d)
        for state in range(count):
            if values[outputs[count + state]] > 0:
                states[state] = values[outputs[state]]
        if sample == at[done]:
            for state in range(count):
                found[done, state] = states[state]
            done += 1
    return found


@njit(inline="always")
def _apply(code: int, a: int, b: int, c: int, d: int) -> functions.Number:
    """The operands are the operator's arguments and then its parameters."""
    if code == SHIFT:
        return _shift(a, b)
    if code == ADD:
        return a + b
    if code == SUB:
        return a - b
    if code == LEAK:
        return _leak(a, b, c)
    if code == CLIP:
        return min(max(a, b), c)
    if code == XOR:
        return a ^ b
    if code == AND:
        return a & b
    if code == OR:
        return a | b
    if code == NOT:
        return ~a
    if code == GREATER:
        return 1 if a > b else 0
    if code == MUX:
        return b if a > 0 else c
    if code == MIN:
        return min(a, b)
    if code == MAX:
        return max(a, b)
    if code == SELECT:
        return b if a < 0 else 0
    if code == SCALE:
        return a * b
    if code == MUL:
        return a * b
    if code == SQUARE:
        return a * a
    if code == AVERAGE:
        return a + b >> 1
    if code == HALF:
        return a >> 1
    if code == QUARTER:
        return a >> 2
    if code == SAT_ADD:
        return _sat_add(a, b, c)
    if code == SAT_SUB:
        return _sat_sub(a, b, c)
    if code == SAT_ABS:
        return _sat_abs(a, b)
    if code == ABS_DIFF:
        return _abs_diff(a, b, c)
    if code == SAT_DOUBLE:
        return _sat_double(a, b)
    if code == SAT_MUL:
        return _sat_mul(a, b, c)
    if code == COMPARE:
        return _compare(a, b, c)
    if code == SQRT:
        return _sqrt(a)
    if code == LOG2:
        return _log2(a, b, c)
    return _exp2(a, b, c, d)
