"""Partitions, their learning, and the scattering transforms along them."""

from graphhaar.scattering.pairing.costs import pair_costs
from graphhaar.scattering.pairing.learning import learn_partition
from graphhaar.scattering.pairing.partition import Partition
from graphhaar.scattering.transforms.coefficients import scatter
from graphhaar.scattering.transforms.free import FreeHaarScattering
from graphhaar.scattering.transforms.pooled import PooledHaarScattering
from graphhaar.scattering.transforms.structured import HaarScattering
from graphhaar.scattering.transforms.words.transformer import HaarWords
from graphhaar.scattering.wavelets.haar import haar_basis, haar_transform, inverse_haar_transform
from graphhaar.scattering.wavelets.interlacing import interlaced_pairings, scatter_interlaced
from graphhaar.scattering.wavelets.inverse import reconstruct

__all__ = [
    "FreeHaarScattering",
    "HaarScattering",
    "HaarWords",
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
