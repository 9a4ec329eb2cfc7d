"""Short vectors of doubles that Numba keeps in registers.

Numba cannot prove that two array rows do not overlap, so a loop that adds rows stores its sum to
memory at every step. A `Lanes` value is one LLVM vector instead, which LLVM splits to fit the
processor. The width is part of the array's dtype (see `as_rows`), so one kernel compiles for each
width in use. So is the choice to hold each number as its logarithm, which is slow but cannot
overflow; a kernel reads the same either way.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from topospectra.kernels.compat import cgutils
from topospectra.kernels.jit import Floats

Rows = NDArray[np.void]
Vector = Any  # one row, in registers

CACHE_LINE = 64
_WORD = ir.IntType(32)

intrinsic = cast("Callable[[Callable[..., Any]], Callable[..., Any]]", extending.intrinsic)


def aligned(count: int, width: int) -> Floats:
    """Return a `count` x `width` array of zeros that starts on a cache line."""
    size = count * width * 8
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(np.float64).reshape(count, width)


def is_aligned(block: Floats) -> bool:
    return block.ctypes.data % CACHE_LINE == 0


def as_rows(block: Floats, *, logarithmic: bool = False) -> Rows:
    """View a C-ordered 2-d array, a power of two wide, as rows that kernels load whole."""
    return block.reshape(-1).view(_row_type(block.shape[1], logarithmic))


@functools.cache
def _row_type(width: int, logarithmic: bool) -> np.dtype[np.void]:
    return np.dtype([("logarithms" if logarithmic else "values", np.float64, (width,))])


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int, logarithmic: bool) -> None:
        self.width = width
        self.logarithmic = logarithmic
        super().__init__(name=f"Lanes({width}, {logarithmic})")


@extending.register_model(Lanes)
class _LanesModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.DoubleType(), lanes.width))


def _lanes_of(rows: Any) -> Lanes:
    return Lanes(rows.dtype.size // 8, "logarithms" in rows.dtype.fields)


def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = context.get_value_type(_lanes_of(signature.args[0]))
    return builder.bitcast(_item(context, builder, signature, arguments), vector.as_pointer())


def _pick(builder: Any, vector: Any, positions: Iterable[int]) -> Any:
    chosen = list(positions)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_WORD, len(chosen))(chosen))


def _repeat(builder: Any, value: Any, width: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, width)(None), value, _WORD(0))
    return _pick(builder, vector, [0] * width)


def _constant(like: Any, value: float) -> Any:
    return like.type([value] * like.type.count)


def _call(builder: Any, name: str, vector: Any) -> Any:
    kind = ir.FunctionType(vector.type, [vector.type])
    symbol = f"llvm.{name}.v{vector.type.count}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), [vector])


@intrinsic
def load(_: Any, rows: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _lanes_of(rows)(rows, types.uintp), emit


@intrinsic
def store(_: Any, rows: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(rows, types.uintp, value), emit


@intrinsic
def prefetch(_: Any, rows: Any, index: Any) -> Any:
    """Start bringing a row, or an item of a plain array, into the cache. Any index is safe."""
    size = rows.dtype.size if isinstance(rows.dtype, types.Record) else 1

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = builder.bitcast(_item(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _WORD, _WORD, _WORD])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, size, CACHE_LINE):
            builder.call(fetch, [builder.gep(start, [_WORD(offset)]), _WORD(0), _WORD(3), _WORD(1)])

    return types.void(rows, types.uintp), emit


@intrinsic
def filled(_: Any, rows: Any, value: Any) -> Any:
    """Return lanes of the kind in `rows` that all hold `value`."""
    lanes = _lanes_of(rows)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _repeat(builder, arguments[1], lanes.width)
        return _call(builder, "log", vector) if lanes.logarithmic else vector

    return lanes(rows, types.float64), emit


@intrinsic
def only(_: Any, mask: Any, value: Any) -> Any:
    """Zero each lane whose bit is clear in `mask`, even one that holds infinity or NaN."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        masks = _repeat(builder, arguments[0], value.width)
        bits = masks.type([1 << lane for lane in range(value.width)])
        kept = builder.icmp_unsigned("==", builder.and_(masks, bits), bits)
        zeros = _constant(arguments[1], -math.inf if value.logarithmic else 0.0)
        return builder.select(kept, arguments[1], zeros)

    return value(types.uint64, value), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """Add the lanes up into a plain number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _call(builder, "exp", arguments[0]) if value.logarithmic else arguments[0]
        while (half := vector.type.count // 2) > 0:
            low = _pick(builder, vector, range(half))
            vector = _add(builder, low, _pick(builder, vector, range(half, 2 * half)))
        return builder.extract_element(vector, _WORD(0))

    return types.float64(value), emit


def _add(builder: Any, left: Any, right: Any) -> Any:
    return builder.fadd(left, right, flags=("contract",))


def _multiply(builder: Any, left: Any, right: Any) -> Any:
    return builder.fmul(left, right, flags=("contract",))


def _add_logarithms(builder: Any, left: Any, right: Any) -> Any:
    left_is_larger = builder.fcmp_ordered(">", left, right)
    high = builder.select(left_is_larger, left, right)
    low = builder.select(left_is_larger, right, left)
    ratio = _call(builder, "exp", builder.fsub(low, high))
    result = builder.fadd(high, _call(builder, "log", builder.fadd(_constant(low, 1.0), ratio)))
    # Two zeros would give -inf minus -inf.
    return builder.select(builder.fcmp_ordered("==", low, _constant(low, -math.inf)), high, result)


def _define(operation: Any, on_values: Any, on_logarithms: Any) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return (on_logarithms if left.logarithmic else on_values)(builder, *arguments)

        return left(left, right), emit

    def choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Lanes) and left == right else None

    extending.overload(operation)(choose)


_define(operator.add, _add, _add_logarithms)
_define(operator.mul, _multiply, _add)
_define(operator.truediv, ir.IRBuilder.fdiv, ir.IRBuilder.fsub)
