"""Gates and flip-flops on vectors of 512 lanes.

Rows of a few words are too short for LLVM's own vectoriser, so these say it outright. They are
plain LLVM vectors, which it lowers to whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from evolith.model.netlist.faults import DATA, ENABLE, RESET, RESET_LEVEL, STATE
from evolith.model.netlist.gates import Nets, Op
from evolith.sim.gates import ALL, Words

VECTOR = 8  # words; every row of values here is contiguous, and a whole number of vectors
_VECTOR = ir.VectorType(ir.IntType(64), VECTOR)
# Any gate is `a & b & first ^ (a ^ b) & second ^ third`, which needs no branch.
_TERMS = ALL * np.array(
    [(op & ~1 != Op.XOR, op & ~1 in (Op.OR, Op.XOR), op & 1) for op in Op], np.uint64
)

Function = TypeVar("Function")
# What allocates nothing need not count references, which would cost more than its work.
kernel: Callable[[Function], Function] = cast(Any, njit)(cache=True, _nrt=False)
_primitive: Callable[[Callable[..., Any]], Callable[..., Any]] = cast(Any, intrinsic)


class _VectorType(types.Type):
    pass


_vector = _VectorType("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, _VECTOR)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, *kinds = signature.args
    array = context.make_array(kind)(context, builder, arguments[0])
    place = [context.cast(builder, arguments[1 + n], kinds[n], types.intp) for n in (0, 1)]
    address = cgutils.get_item_pointer(context, builder, kind, array, place)
    return builder.bitcast(address, _VECTOR.as_pointer())


@_primitive
def _get(_: Any, values: Any, row: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _vector(values, row, word), generate


@_primitive
def _put(_: Any, values: Any, row: Any, word: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=8)

    return types.void(values, row, word, vector), generate


@_primitive
def _repeated(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), VECTOR)(None))

    return _vector(types.uint64), generate


def _define(operation: Any, instruction: str) -> None:
    @_primitive
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments)

        return _vector(left, right), generate

    @overload(operation)
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
        return (lambda left, right: apply(left, right)) if left == _vector else None


_define(operator.and_, "and_")
_define(operator.xor, "xor")


@kernel
def evaluate(gates: Nets, values: Words) -> None:
    """As `settle`."""
    for gate in range(len(gates)):
        op, out, a, b = np.uint32(gates[gate, 0]), gates[gate, 1], gates[gate, 2], gates[gate, 3]
        both, either = _repeated(_TERMS[op, 0]), _repeated(_TERMS[op, 1])
        invert, word = _repeated(_TERMS[op, 2]), 0
        while word < values.shape[1]:
            x, y = _get(values, a, word), _get(values, b, word)
            _put(values, out, word, x & y & both ^ (x ^ y) & either ^ invert)
            word += VECTOR


@kernel
def load_flops(flops: Nets, values: Words, states: Words, rows: Nets) -> None:
    """Each flip-flop's next state goes to its row of `states`."""
    for flop in range(len(flops)):
        data, enable, reset = flops[flop, DATA], flops[flop, ENABLE], flops[flop, RESET]
        level, state, word = _get(values, flops[flop, RESET_LEVEL], 0), flops[flop, STATE], 0
        while word < values.shape[1]:
            kept = _get(values, state, word)
            loaded = kept ^ (kept ^ _get(values, data, word)) & _get(values, enable, word)
            _put(states, rows[flop], word, loaded ^ (loaded ^ level) & _get(values, reset, word))
            word += VECTOR


@kernel
def copy_row(source: Words, row: int, target: Words, to: int) -> None:
    for word in range(0, source.shape[1], VECTOR):
        _put(target, to, word, _get(source, row, word))


@kernel
def fill_row(values: Words, row: int, level: np.uint64) -> None:
    for word in range(0, values.shape[1], VECTOR):
        _put(values, row, word, _repeated(level))


@_primitive
def lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), generate
