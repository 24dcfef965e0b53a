"""Vectors of bytes for kernels, held as 64-bit words of eight bytes each."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from graphhaar.runtime.processor import target_features
from graphhaar.runtime.vectors import VECTOR_BYTES, Vector, _broadcast, _call, _shuffle, intrinsic

# LLVM finds x86's instruction by itself only in a sum over a whole vector, so we ask for it.
_X86_INSTRUCTIONS = [
    ("+avx512bw", 64, "llvm.x86.avx512.psad.bw.512"),
    ("+avx2", 32, "llvm.x86.avx2.psad.bw"),
    ("+sse2", 16, "llvm.x86.sse2.psad.bw"),
]


@intrinsic
def byte_distances(typing_context: Any, word: Any, words: Any) -> Any:
    """For each of ``words``, the sum of ``|a - b|`` between its bytes and those of ``word``."""
    vector = Vector(types.uint64)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        as_bytes = ir.VectorType(ir.IntType(8), VECTOR_BYTES)
        a = builder.bitcast(_broadcast(context, builder, values[0], word, vector), as_bytes)
        b = builder.bitcast(values[1], as_bytes)
        for feature, width, name in _X86_INSTRUCTIONS:
            if feature in target_features(context):
                return _emit_x86(builder, a, b, width, name)
        return _emit_anywhere(builder, a, b)

    return vector(word, vector), lower


def _emit_x86(builder: Any, a: Any, b: Any, width: int, name: str) -> Any:
    """Apply the instruction to each register's worth of bytes."""
    if a.type.count == width:
        kind = ir.FunctionType(ir.VectorType(ir.IntType(64), width // 8), [a.type, b.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [a, b])
    half = a.type.count // 2
    low, high = (
        _emit_x86(builder, _shuffle(builder, a, a, at), _shuffle(builder, b, b, at), width, name)
        for at in (range(half), range(half, 2 * half))
    )
    return _shuffle(builder, low, high, range(2 * low.type.count))


def _emit_anywhere(builder: Any, a: Any, b: Any) -> Any:
    """Take the differences, then widen and add neighbours three times, as ARM does natively."""
    sums = builder.sub(_call(builder, "umax", a, b), _call(builder, "umin", a, b))
    for bits in 16, 32, 64:
        wider = ir.VectorType(ir.IntType(bits), sums.type.count // 2)
        even, odd = (_shuffle(builder, sums, sums, range(at, sums.type.count, 2)) for at in (0, 1))
        sums = builder.add(builder.zext(even, wider), builder.zext(odd, wider))
    return sums
