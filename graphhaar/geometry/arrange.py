"""Find the layout of a graph that the user gave, from its positions or else from its edges."""

import numpy as np
from scipy import sparse

from graphhaar.geometry.domains import PLANE
from graphhaar.geometry.from_edges.curves import evenly_spaced, layout_chain
from graphhaar.geometry.from_edges.edges import (
    among,
    components,
    ends,
    links,
    strongest,
    with_diagonals,
)
from graphhaar.geometry.from_edges.embedding import embed
from graphhaar.geometry.from_edges.lattice import best_patch, grow, seed_sites
from graphhaar.geometry.layout import Layout, as_points, side_by_side
from graphhaar.geometry.positions import layout_positions
from graphhaar.graphs.convert import GraphArrays
from graphhaar.runtime.parallel import single_threaded_blas

_N_STRONGEST = 12
_MOST_DEGREE = 200
_MOST_STRESS = 0.13
_LEAST_AGREEMENT = 0.75


def layout_graph(graph: GraphArrays) -> Layout | None:
    """Return the line, ring, plane or sphere that the graph lies on, or None if it has none.

    The nodes' own positions decide, unless most are missing or they fill a volume.

    Examples
    --------
    >>> import networkx as nx
    >>> from graphhaar.graphs import as_arrays
    >>> layout_graph(as_arrays(nx.cycle_graph(12))).kind
    'ring'
    >>> layout_graph(as_arrays(nx.star_graph(12))) is None
    True
    """
    given = None
    if graph.positions is not None:
        given = layout_positions(graph.positions, is_grid=graph.image_shape is not None)
    if given and given.placed.mean() >= 0.5:
        return given
    with single_threaded_blas():
        return _layout_edges(_local_edges(graph)) or given


def _local_edges(graph: GraphArrays) -> sparse.csr_array:
    """Thin a weighted graph to each node's closest ties, and leave out hubs, which lie nowhere."""
    adjacency = graph.adjacency()
    if graph.weights.size and np.ptp(graph.weights) > 0:
        adjacency = strongest(adjacency, _N_STRONGEST)
        adjacency = adjacency + adjacency.T
    else:
        adjacency.data[:] = 1
    adjacency = links(adjacency)
    no_hubs = sparse.diags_array((adjacency.sum(axis=1) <= _MOST_DEGREE).astype(np.float64))
    return links(no_hubs @ adjacency @ no_hubs).tocsr()


def _layout_edges(adjacency: sparse.csr_array) -> Layout | None:
    n_linked = np.count_nonzero(np.diff(adjacency.indptr))
    rng = np.random.default_rng(0)
    layouts = [
        layout.scattered_to(nodes, adjacency.shape[0])
        for nodes in components(adjacency, max(2, n_linked / 50))
        if (layout := _layout_component(among(adjacency, nodes), rng))
    ]
    joined = side_by_side(layouts)
    return joined if joined and joined.placed.sum() >= n_linked / 3 else None


def _layout_component(adjacency: sparse.csr_array, rng: np.random.Generator) -> Layout | None:
    n_nodes, n_edges = adjacency.shape[0], adjacency.nnz // 2
    degrees = np.diff(adjacency.indptr)
    if degrees.max() <= 2:
        return layout_chain(adjacency)
    overlaps = _overlaps(adjacency)
    if degrees.max() <= 8 and (
        lattice := _as_lattice(adjacency if overlaps is None else overlaps, rng)
    ):
        return lattice
    lengths = with_diagonals(adjacency) if overlaps is None else 1.1 * adjacency - overlaps
    found = embed(lengths, adjacency, rng, tolerance=_MOST_STRESS)
    # A tree with few branches spreads out flat without being a surface.
    is_tree_like = found.domain.dimension > 1 and n_edges < 1.1 * n_nodes
    if found.stress > _MOST_STRESS or found.agreement < _LEAST_AGREEMENT or is_tree_like:
        return None
    layout = found.as_layout()
    return evenly_spaced(layout) if found.domain.dimension == 1 else layout


def _overlaps(adjacency: sparse.csr_array) -> sparse.csr_array | None:
    """Return how alike the neighbourhoods at the ends of each edge are, which falls with length.

    The answer is None where triangles are too few to tell.
    """
    closed = adjacency + sparse.eye_array(adjacency.shape[0], format="csr")
    shared = (closed @ closed).multiply(adjacency).tocsr()
    if np.median(shared.data) <= 2:  # only the two ends themselves
        return None
    sizes = closed.sum(axis=1)
    first, second = ends(shared)
    shared.data /= np.sqrt(sizes[first] * sizes[second])
    return shared


def _as_lattice(ties: sparse.csr_array, rng: np.random.Generator) -> Layout | None:
    """Return exact sites if every edge can be the side or the diagonal of a square."""
    patch = best_patch(ties, 50)
    sites = np.full(ties.shape[0], np.nan, complex)
    sites[patch] = seed_sites(among(ties, patch), rng)
    if np.isnan(sites[patch]).mean() > 0.3:
        return None
    sites = grow(sites, ties)
    first, second = ends(ties)
    is_exact = np.all(np.abs(sites[first] - sites[second]) < 1.5)
    return Layout(PLANE, as_points(sites), 1.0) if is_exact else None
