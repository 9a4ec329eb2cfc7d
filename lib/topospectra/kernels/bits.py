"""Sets of 512 bits that Numba keeps in registers, as `lanes` does for doubles."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from topospectra.kernels.compat import cgutils
from topospectra.kernels.jit import Integers
from topospectra.kernels.lanes import aligned, intrinsic

WORDS = 8
BITS = 64 * WORDS
_VECTOR = ir.VectorType(ir.IntType(64), WORDS)


def bit_rows(count: int) -> Integers:
    return aligned(count, WORDS).view(np.uint64)


class _Bits(types.Type):  # type: ignore[misc]
    pass


_BITS = _Bits("Bits")


@extending.register_model(_Bits)
class _BitsModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, bits: _Bits) -> None:
        super().__init__(manager, bits, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def get(_: Any, rows: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _BITS(rows, types.uintp), emit


@intrinsic
def put(_: Any, rows: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(rows, types.uintp, value), emit


@intrinsic
def nothing(_: Any) -> Any:
    return _BITS(), lambda *_: _VECTOR([0] * WORDS)


@intrinsic
def has_any(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR.element, [_VECTOR])
        name = f"llvm.vector.reduce.or.v{WORDS}i64"
        word = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
        return builder.icmp_unsigned("!=", word, word.type(0))

    return types.boolean(value), emit


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """Count the ones of a plain 64-bit word."""
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic
def find_lowest_bit(_: Any, word: Any) -> Any:
    """Return the index of the lowest one of a 64-bit word that is not 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.uint64(types.uint64), emit


def _define(operation: Any, build: Any) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _BITS(left, right), lambda _, builder, __, arguments: build(builder, *arguments)

    def choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if left == right == _BITS else None

    extending.overload(operation)(choose)


_define(operator.or_, ir.IRBuilder.or_)
_define(operator.sub, lambda builder, left, right: builder.and_(left, builder.not_(right)))
