"""Partitions, their learning, and the scattering transforms along them."""

from graphhaar.scattering.coefficients import scatter
from graphhaar.scattering.costs import pair_costs
from graphhaar.scattering.free import FreeHaarScattering
from graphhaar.scattering.interlacing import interlaced_pairings, scatter_interlaced
from graphhaar.scattering.inverse import reconstruct
from graphhaar.scattering.learning import learn_partition
from graphhaar.scattering.partition import Partition
from graphhaar.scattering.pooled import PooledHaarScattering
from graphhaar.scattering.structured import HaarScattering
from graphhaar.scattering.wavelets import haar_basis, haar_transform, inverse_haar_transform

__all__ = [
    "FreeHaarScattering",
    "HaarScattering",
    "Partition",
    "PooledHaarScattering",
    "haar_basis",
    "haar_transform",
    "interlaced_pairings",
    "inverse_haar_transform",
    "learn_partition",
    "pair_costs",
    "reconstruct",
    "scatter",
    "scatter_interlaced",
]
