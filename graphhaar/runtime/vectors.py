"""A vector type for kernels: one cache line of numbers, kept in registers.

LLVM maps it to whatever the processor has: one AVX-512 register, two of AVX2 or four of NEON.
Vectors of floats support ``+``, ``-``, ``*`` and ``abs``, and those of integers ``+``, ``&``, ``^``
and ``~``. A scalar on either side is broadcast.
Arrays are C-contiguous, indexed by flat element position, and not bounds-checked.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.core.typing import templates
from numba.extending import lower_builtin, models, register_model

VECTOR_BYTES = 64

intrinsic: Callable[..., Any] = extending.intrinsic  # kernels call these without the first argument


def lane_count(dtype: np.dtype) -> int:
    """How many values of ``dtype`` a vector holds."""
    return VECTOR_BYTES // dtype.itemsize


def aligned(
    allocate: Callable[..., np.ndarray], shape: tuple[int, ...], dtype: np.dtype
) -> np.ndarray:
    """``allocate(shape, dtype)``, starting on a cache line so that no vector straddles two."""
    size = math.prod(shape)
    padded = allocate(size + lane_count(dtype), dtype)
    start = -padded.ctypes.data % VECTOR_BYTES // dtype.itemsize
    return padded[start : start + size].reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = 8 * VECTOR_BYTES // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, lanes: int
) -> Any:
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [index])
    vector = ir.VectorType(context.get_value_type(array_type.dtype), lanes)
    return builder.bitcast(first, vector.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, mask)


def _broadcast(context: Any, builder: Any, value: Any, value_type: Any, vector: Vector) -> Any:
    if isinstance(value_type, Vector):
        return value
    scalar = context.cast(builder, value, value_type, vector.dtype)
    empty = ir.Constant(context.get_value_type(vector), None)
    single = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return _shuffle(builder, single, empty, [0] * vector.lanes)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(kind, [kind] * len(vectors)),
        f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}",
    )
    return builder.call(function, vectors)


def _lanewise(function: Any, n_operands: int, emit: Callable[..., Any]) -> None:
    """Make ``function`` act lane by lane in a kernel whenever an operand is a vector."""

    class Typing(templates.AbstractTemplate):
        def generic(self, operands: Any, keywords: Any) -> Any:
            vectors = [each for each in operands if isinstance(each, Vector)]
            return vectors[0](*operands) if vectors else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, strict=True)
        vector = signature.return_type
        return emit(builder, *(_broadcast(context, builder, *each, vector) for each in operands))

    templates.infer_global(function)(Typing)
    for position in range(n_operands):
        for kinds in np.ndindex((2,) * (n_operands - position - 1)):
            rest = [(Vector, types.Number)[kind] for kind in kinds]
            lower_builtin(function, *[types.Number] * position, Vector, *rest)(lower)


def multiply_add(a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, in one instruction where the processor has it."""
    return a * b + c


def larger(a: Any, b: Any) -> Any:
    """``max(a, b)``, and ``b`` if either is NaN."""
    return np.where(a > b, a, b)


def signed_root(a: Any) -> Any:
    """The square root of ``abs(a)``, with the sign of ``a``."""
    return np.copysign(np.sqrt(np.abs(a)), a)


def count_ones(bits: Any) -> Any:
    """How many bits are set."""
    return np.bitwise_count(bits)


def push_sign(bits: Any, a: Any) -> Any:
    """``bits`` shifted up by one, with the sign bit of the float ``a`` in the lowest place."""
    return 2 * bits + np.signbit(a)


def _emit_add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if isinstance(a.type.element, ir.IntType) else builder.fadd(a, b)


def _emit_push_sign(builder: Any, bits: Any, a: Any) -> Any:
    one = ir.Constant(bits.type, [1] * bits.type.count)
    return _call(builder, "fshl", bits, builder.bitcast(a, bits.type), one)


def _emit_larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _emit_signed_root(builder: Any, a: Any) -> Any:
    return _call(builder, "copysign", _call(builder, "sqrt", _call(builder, "fabs", a)), a)


_lanewise(operator.add, 2, _emit_add)
_lanewise(operator.sub, 2, ir.IRBuilder.fsub)
_lanewise(operator.mul, 2, ir.IRBuilder.fmul)
_lanewise(abs, 1, lambda builder, a: _call(builder, "fabs", a))
_lanewise(multiply_add, 3, lambda builder, *operands: _call(builder, "fmuladd", *operands))
_lanewise(larger, 2, _emit_larger)
_lanewise(signed_root, 1, _emit_signed_root)
_lanewise(operator.and_, 2, ir.IRBuilder.and_)
_lanewise(operator.xor, 2, ir.IRBuilder.xor)
_lanewise(operator.invert, 1, ir.IRBuilder.not_)
_lanewise(count_ones, 1, lambda builder, bits: _call(builder, "ctpop", bits))
_lanewise(push_sign, 2, _emit_push_sign)


@intrinsic
def sign_bits(typing_context: Any, vector: Any) -> Any:
    """The sign bits of a vector's lanes, as an integer whose lowest bit is the first lane's."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(ir.IntType(vector.dtype.bitwidth), vector.lanes)
        signs = builder.icmp_signed("<", builder.bitcast(values[0], integers), integers(None))
        return builder.zext(builder.bitcast(signs, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector), lower


@intrinsic
def as_floats(typing_context: Any, counts: Any) -> Any:
    """A vector of integers as floats of the same width."""
    vector = Vector(types.float32 if counts.dtype.bitwidth == 32 else types.float64)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(vector))

    return vector(counts), lower


@intrinsic
def lanes_of(typing_context: Any, array: Any) -> Any:
    """How many values of ``array`` a vector holds, as a compile-time constant."""
    lanes = Vector(array.dtype).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, lanes)


@intrinsic
def zero_vector(typing_context: Any, array: Any) -> Any:
    """A vector of zeros of the type of ``array``."""
    vector = Vector(array.dtype)
    return vector(array), lambda context, *_: ir.Constant(context.get_value_type(vector), None)


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """The vector that starts at ``array.flat[index]``."""
    vector = Vector(array.dtype)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(
            _address(context, builder, array, values[0], values[1], vector.lanes), align=1
        )

    return vector(array, types.intp), lower


@intrinsic
def store(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write ``vector`` from ``array.flat[index]`` on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], vector.lanes)
        builder.store(values[2], address, align=1)

    return types.void(array, types.intp, Vector(array.dtype)), lower


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line of ``array.flat[index]``; an index past the end is harmless."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, second_level, data_cache = int32(0), int32(2), int32(1)
        builder.call(function, [address, for_reading, second_level, data_cache])

    return types.void(array, types.intp), lower


@intrinsic
def lane_sum(typing_context: Any, vector: Any) -> Any:
    """The sum of a vector's lanes, as float64."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total = values[0]
        while half := total.type.count // 2:
            halves = (_shuffle(builder, total, total, range(at, at + half)) for at in (0, half))
            total = builder.fadd(*halves)
        scalar = builder.extract_element(total, ir.IntType(32)(0))
        return context.cast(builder, scalar, vector.dtype, types.float64)

    return types.float64(vector), lower


@intrinsic
def transpose_tile(
    typing_context: Any,
    source: Any,
    source_start: Any,
    source_stride: Any,
    target: Any,
    target_start: Any,
    target_stride: Any,
) -> Any:
    """Transpose a square whose side is half a vector; strides are distances between rows."""
    side = Vector(source.dtype).lanes // 2

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def row(kind: Any, matrix: Any, number: int) -> Any:
            array, start, stride = matrix
            index = builder.add(start, builder.mul(stride, stride.type(number)))
            return _address(context, builder, kind, array, index, side)

        rows = [builder.load(row(source, values[:3], number), align=1) for number in range(side)]
        for number, column in enumerate(_emit_transpose(builder, rows)):
            builder.store(column, row(target, values[3:], number), align=1)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), lower


def _emit_transpose(builder: Any, rows: list[Any]) -> list[Any]:
    """Transpose the four quarters, then swap two: only that last step crosses 128-bit halves."""
    side, half, quarter = len(rows), len(rows) // 2, len(rows) // 4
    low = [at + lane + row for at in (0, half) for lane in range(quarter) for row in (0, side)]
    zips = low, [lane + quarter for lane in low]

    def transpose_quarters(rows: list[Any]) -> list[Any]:
        for _ in range(half.bit_length() - 1):
            pairs = zip(rows[:quarter], rows[quarter:], strict=True)
            rows = [_shuffle(builder, *pair, lanes) for pair in pairs for lanes in zips]
        return rows

    pairs = list(zip(transpose_quarters(rows[:half]), transpose_quarters(rows[half:]), strict=True))
    swaps = [[at + lane + row for row in (0, side) for lane in range(half)] for at in (0, half)]
    return [_shuffle(builder, *pair, lanes) for lanes in swaps for pair in pairs]
