"""Partitions, their learning, and the scattering transforms along them."""

from graphhaar.scattering.coefficients import scatter
from graphhaar.scattering.costs import pair_costs
from graphhaar.scattering.free import FreeHaarScattering
from graphhaar.scattering.learning import learn_partition
from graphhaar.scattering.partition import Partition
from graphhaar.scattering.structured import HaarScattering

__all__ = [
    "FreeHaarScattering",
    "HaarScattering",
    "Partition",
    "learn_partition",
    "pair_costs",
    "scatter",
]
