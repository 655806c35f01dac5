"""Vectors of 64 numbers for kernels, one lane for each bit of a packed word.

LLVM does not vectorise a loop that picks bits out of a word, so these say it outright. They are
plain LLVM vectors, which it lowers to whatever the processor has: a word is a mask register on
AVX-512. The operators `+ - * / &` work lane by lane, and take a number on the right as well.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike, NDArray

LANES = 64
_MASK = ir.VectorType(ir.IntType(1), LANES)
_LINE_BYTES = 64

Lanes = Any
Function = TypeVar("Function")
# A kernel allocates nothing, so it need not count references, which costs more than its work.
kernel: Callable[[Function], Function] = cast(Any, njit)(
    cache=True, nogil=True, error_model="numpy", _nrt=False
)


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _LINE_BYTES, np.uint8)
    return raw[-raw.ctypes.data % _LINE_BYTES :][:size].view(dtype).reshape(shape)


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES)
        super().__init__(manager, lanes, vector)  # type: ignore[no-untyped-call]


def _primitive(typing: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typing))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of an array's element. Indices that the tuple leaves out are zero."""
    array_type, index_type = signature.args[:2]
    given = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    indices = [context.cast(builder, index, kind, types.intp) for index, kind in given]
    indices += [context.get_constant(types.intp, 0)] * (array_type.ndim - len(indices))
    array = context.make_array(array_type)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, array_type, array, indices)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: _LanesType) -> Any:
    """A number goes to every lane. Lanes of another type are converted, towards zero."""
    vector = context.get_value_type(wanted)
    if given == wanted:
        return value
    if not isinstance(given, _LanesType):
        number = context.cast(builder, value, given, wanted.dtype)
        first = builder.insert_element(vector(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
    if isinstance(given.dtype, types.Float):
        return builder.fptosi(value, vector)
    if isinstance(wanted.dtype, types.Float):
        return (builder.sitofp if given.dtype.signed else builder.uitofp)(value, vector)
    if given.dtype.bitwidth > wanted.dtype.bitwidth:
        return builder.trunc(value, vector)
    return (builder.sext if given.dtype.signed else builder.zext)(value, vector)


@_primitive
def lanes_of(_: Any, value: Any, dtype: Any) -> Any:
    """A number in every lane, or other lanes converted."""
    wanted = _LanesType(dtype.instance_type)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], signature.args[0], wanted)

    return wanted(value, dtype), generate


@_primitive
def load(_: Any, array: Any, index: Any) -> Any:
    """The last axis of a contiguous array, at a tuple of the other indices."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)

    return _LanesType(array.dtype)(array, index), generate


@_primitive
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = _as_lanes(context, builder, arguments[2], value, _LanesType(array.dtype))
        address = _address(context, builder, signature, arguments)
        builder.store(lanes, builder.bitcast(address, lanes.type.as_pointer()), align=1)

    return types.void(array, index, value), generate


@_primitive
def prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        reading, second_level, data = number(0), number(2), number(1)
        pointer = builder.bitcast(address, cgutils.voidptr_t)
        builder.call(function, [pointer, reading, second_level, data])

    return types.void(array, index), generate


@_primitive
def where(_: Any, mask: Any, ones: Any, zeros: Any) -> Any:
    """The lanes of `ones` at the set bits of a word, and of `zeros` elsewhere."""
    result = ones if isinstance(ones, _LanesType) else zeros

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sides = zip(arguments[1:], signature.args[1:], strict=True)
        lanes = (_as_lanes(context, builder, value, kind, result) for value, kind in sides)
        return builder.select(builder.bitcast(arguments[0], _MASK), *lanes)

    return result(types.uint64, ones, zeros), generate


@_primitive
def above(_: Any, left: Any, right: Any) -> Any:
    """The word whose bits are set where `left` is the greater."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_float = isinstance(left.dtype, types.Float)
        compare = builder.fcmp_ordered if is_float else builder.icmp_signed
        other = _as_lanes(context, builder, arguments[1], right, left)
        return builder.bitcast(compare(">", arguments[0], other), ir.IntType(LANES))

    return types.uint64(left, right), generate


@_primitive
def lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), generate


@kernel
def clipped(lanes: Lanes, low: float, high: float) -> Lanes:
    raised = where(above(lanes, low), lanes, low)
    return where(above(raised, high), high, raised)


@kernel
def absolute(lanes: Lanes) -> Lanes:
    return where(above(lanes, 0), lanes, lanes * -1)


def _define(operation: Any, for_floats: str, for_integers: str) -> None:
    @_primitive
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            name = for_floats if isinstance(left.dtype, types.Float) else for_integers
            other = _as_lanes(context, builder, arguments[1], right, left)
            return getattr(builder, name)(arguments[0], other)

        return left(left, right), generate

    @overload(operation)
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
        return (lambda left, right: apply(left, right)) if isinstance(left, _LanesType) else None


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")
_define(operator.and_, "and_", "and_")
