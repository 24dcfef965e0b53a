"""Random inputs that several property-based tests share."""

import numpy as np
from hypothesis import strategies as st

from graphhaar.scattering import Partition
from tests import oracle


@st.composite
def signals_and_partitions(draw):
    """Signed signals, and a partition of any size in which any set may stay single."""
    n_nodes = draw(st.integers(1, 70))
    depth = draw(st.integers(0, (n_nodes - 1).bit_length()))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    levels = oracle.random_levels(n_nodes, depth, random, complete=draw(st.booleans()))
    return random.normal(size=(draw(st.integers(1, 40)), n_nodes)), Partition(n_nodes, levels)
