"""What the processor that kernels are compiled for can do. Numba's cache is keyed on it."""

from typing import Any

from numba.core import types

from graphhaar.runtime.vectors import intrinsic


def target_features(context: Any) -> list[str]:
    """LLVM's names for the instruction sets, such as ``+avx2``, for use in an intrinsic."""
    _, _, features = context.codegen().magic_tuple()
    return features.split(",")


@intrinsic
def has_wide_registers(typing_context: Any) -> Any:
    """Whether eight running sums of vectors fit in registers, as a compile-time constant."""

    def lower(context: Any, *_: Any) -> Any:
        return context.get_constant(types.boolean, "+avx512f" in target_features(context))

    return types.boolean(), lower
