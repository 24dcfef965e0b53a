"""Costs as integers, so that the solver's arithmetic is exact."""

import math
from typing import NamedTuple

import numpy as np

# Potentials stay within a few times n_nodes * the largest integer, which must fit in an int64.
_BITS_FOR_SUMS = 58
_MOST_BITS = 50
_LARGEST_EXPONENT = 1023


def exact_bits(n_nodes: int) -> int:
    """Integer costs whose range has no more bits than this are not rounded."""
    return min(_MOST_BITS, _BITS_FOR_SUMS - int(n_nodes).bit_length())


class Rounding(NamedTuple):
    """The map ``cost -> 2 * (floor(min(cost, ceiling) * scale) - floor(lowest * scale))``.

    ``scale`` is a power of two, so each step is exact in float64. The factor 2 keeps the
    solver's potentials whole.
    """

    lowest: float
    ceiling: float
    scale: float

    @classmethod
    def spanning(cls, lowest: float, ceiling: float, n_nodes: int) -> "Rounding":
        """The finest rounding of costs in ``[lowest, ceiling]`` that cannot overflow."""
        bits = exact_bits(n_nodes)
        spread = (ceiling - lowest) or abs(lowest)
        _, exponent = math.frexp(spread) if spread < math.inf else (0, _LARGEST_EXPONENT + 2)
        return cls(lowest, ceiling, 2.0 ** min(bits - exponent, _LARGEST_EXPONENT))

    def to_integers(self, costs: np.ndarray) -> np.ndarray:
        steps = np.minimum(costs, self.ceiling)
        steps *= self.scale
        np.floor(steps, out=steps)
        steps -= np.floor(self.lowest * self.scale)
        steps *= 2
        return steps.astype(np.int64)

    def error_of_a_pair(self) -> float:
        """The most that rounding can hide in the difference between two costs."""
        largest = max(abs(self.lowest), abs(self.ceiling))
        # From here on, an integer may have been rounded already, on its way into float64.
        return 1 / self.scale + (math.ulp(largest) if largest >= 2**53 else 0)

    def prohibitive_penalty(self, n_nodes: int) -> int:
        """A price per unmatched node so high that one more pair is worth any change of cost."""
        steps = math.floor(self.ceiling * self.scale) - math.floor(self.lowest * self.scale)
        return (n_nodes // 2 + 1) * 2 * (steps + 1)
