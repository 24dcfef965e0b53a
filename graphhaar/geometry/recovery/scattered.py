"""Recover nodes that lie at irregular places on a line, a ring, a plane or a sphere."""

import numpy as np
from scipy import sparse

from graphhaar.geometry.from_edges.edges import among, largest_component, mutual, strongest
from graphhaar.geometry.from_edges.embedding import embed
from graphhaar.geometry.layout import Layout
from graphhaar.geometry.recovery.correlation import DUPLICATE
from graphhaar.geometry.recovery.edge_weights import EdgeWeights

_N_NEAREST = 12  # two rings of neighbours in a plane
_CLOSE_STRESS = 0.06  # what a layout has to beat to displace a lattice
_MOST_STRESS = 0.22  # a whole sphere laid flat has about 0.25
_STRESS_BY_ROOT_NODES = 0.01  # few nodes fit some layout by chance, so they have to fit it better
_FULL_AGREEMENT = 0.9  # below this a layout is partly folded, and is allowed less stress
_LEAST_CONNECTED = 0.7  # of the nodes


def recover_scattered(
    edges: EdgeWeights, neighbours: sparse.csr_array, rng: np.random.Generator, must_be_close: bool
) -> Layout | None:
    """Lay out ``neighbours``, if correlation falls with distance about alike everywhere.

    ``must_be_close`` refuses a rough fit.
    """
    lengths = strongest(neighbours, _N_NEAREST)
    # Under a Gaussian kernel this is the distance itself.
    lengths.data = np.sqrt(-np.log(np.minimum(lengths.data, DUPLICATE)))
    # One chance edge folds a layout, and it is seldom listed by both its ends. Only where the
    # nodes are unevenly dense does it take the one-sided edges to hold them together.
    n_nodes, agreed = neighbours.shape[0], mutual(lengths)
    is_whole = len(largest_component(agreed)) == n_nodes
    lengths = agreed if is_whole else lengths.maximum(lengths.T).tocsr()
    nodes = largest_component(lengths)
    if len(nodes) < _LEAST_CONNECTED * n_nodes:
        return None
    tolerance = min(_MOST_STRESS, _STRESS_BY_ROOT_NODES * np.sqrt(len(nodes)))
    found = embed(among(lengths, nodes), among(edges.strengths, nodes), rng, tolerance=tolerance)
    tolerance *= min(1, found.agreement / _FULL_AGREEMENT) ** 2
    if found.stress >= (min(tolerance, _CLOSE_STRESS) if must_be_close else tolerance):
        return None
    return found.as_layout().scattered_to(nodes, n_nodes)
