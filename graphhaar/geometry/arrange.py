"""Find the layout of a graph that the user gave, from its positions or else from its edges."""

import numpy as np
from scipy import sparse

from graphhaar.geometry.from_edges.curves import layout_chain
from graphhaar.geometry.from_edges.edges import (
    among,
    components,
    ends,
    links,
    strongest,
    with_diagonals,
)
from graphhaar.geometry.from_edges.embedding import embed
from graphhaar.geometry.from_edges.products import layout_product
from graphhaar.geometry.from_edges.shortcuts import on_short_cycles
from graphhaar.geometry.layout import Layout, side_by_side
from graphhaar.geometry.positions import layout_positions, without_wild
from graphhaar.graphs.convert import GraphArrays
from graphhaar.runtime.parallel import single_threaded_blas, slices

_N_STRONGEST = 12  # two rings of neighbours in a plane
_MOST_DEGREE = 200  # a node with more edges is a hub, near everything and so nowhere
_MESH_DEGREE = 20  # past this, finding short cycles costs more than the layout
_MOST_STRAY = 0.01  # of the edges; more are part of what the graph is
_MOST_STRESS = 0.13  # planar meshes stay below it, and trees and random graphs above
_LEAST_AGREEMENT = 0.75  # lower means a layout that folds over itself
_SIDE_BY_SIDE = 1.2  # usual distances between neighbours; short of the diagonal of a square
_PAIRS_AT_ONCE = 1024


def layout_graph(graph: GraphArrays) -> Layout | None:
    """Return where the nodes of a graph lie, or None if it fits no domain.

    The nodes' own positions decide, unless most are missing. Where they fill a volume without a
    lattice, or the edges contradict them, the graph is folded, and only an exact lattice will do.

    Examples
    --------
    >>> import networkx as nx
    >>> from graphhaar.graphs import as_arrays
    >>> layout_graph(as_arrays(nx.cycle_graph(12))).kind
    'ring'
    >>> layout_graph(as_arrays(nx.star_graph(12))) is None
    True
    """
    if graph.n_nodes == 1 and graph.positions is not None:  # a series of one step
        return Layout.line(1)
    local, given, is_folded = _local_edges(graph), None, False
    if graph.positions is not None and not np.isnan(graph.positions).all():
        is_grid = graph.image_shape is not None
        positions = graph.positions if is_grid else without_wild(graph.positions)
        given = layout_positions(positions, is_grid)
        is_folded = given is None and np.nanstd(positions, axis=0).any()
    if given and _joins_far_nodes(given, local):
        given, is_folded = None, True
    if given and given.placed.all():
        return given
    must_be_exact = is_folded or (given is not None and given.placed.mean() >= 0.5)
    with single_threaded_blas():
        found = _layout_edges(local, must_be_exact)
    return max(filter(None, [given, found]), key=lambda each: each.placed.sum(), default=None)


def _joins_far_nodes(layout: Layout, adjacency: sparse.csr_array) -> bool:
    """Whether any nodes lie side by side but over four edges apart, as across a fold or a river."""
    surface, placed = layout.surface, np.flatnonzero(layout.placed)
    ranks = range(1, 2 * surface.dimension + 2)
    apart, nearest = surface.tree.query(surface.points, ranks, distance_upper_bound=_SIDE_BY_SIDE)
    own, rank = np.isfinite(apart).nonzero()
    pairs = placed[np.column_stack([own, nearest[own, rank]])]
    one_step = adjacency + sparse.eye_array(adjacency.shape[0], format="csr")
    has_edges = np.diff(adjacency.indptr) > 0  # a node without any contradicts nothing
    pairs = pairs[has_edges[pairs].all(axis=1) & (one_step[pairs[:, 0], pairs[:, 1]] == 0)]
    for some in slices(len(pairs), _PAIRS_AT_ONCE):
        near_first, near_second = (one_step[end] @ one_step for end in pairs[some].T)
        if not near_first.multiply(near_second).sum(axis=1).all():
            return True
    return False


def _local_edges(graph: GraphArrays) -> sparse.csr_array:
    """Thin a weighted graph to each node's strongest edges, and leave out hubs."""
    adjacency = graph.adjacency()
    if graph.weights.size and np.ptp(graph.weights) > 0:
        adjacency = strongest(adjacency, _N_STRONGEST)
        adjacency = adjacency + adjacency.T
    else:
        adjacency.data[:] = 1
    adjacency = links(adjacency)
    no_hubs = sparse.diags_array((adjacency.sum(axis=1) <= _MOST_DEGREE).astype(np.float64))
    return links(no_hubs @ adjacency @ no_hubs).tocsr()


def _layout_edges(adjacency: sparse.csr_array, must_be_exact: bool) -> Layout | None:
    n_linked = np.count_nonzero(np.diff(adjacency.indptr))
    rng = np.random.default_rng(0)
    layouts = [
        layout.scattered_to(nodes, adjacency.shape[0])
        for nodes in components(adjacency, max(2, n_linked / 50))
        if (layout := _layout_component(among(adjacency, nodes), must_be_exact, rng))
    ]
    joined = side_by_side(layouts)
    return joined if joined and joined.placed.sum() >= n_linked / 3 else None


def _layout_component(
    adjacency: sparse.csr_array, must_be_exact: bool, rng: np.random.Generator
) -> Layout | None:
    n_nodes, n_edges = adjacency.shape[0], adjacency.nnz // 2
    degrees = np.diff(adjacency.indptr)
    if degrees.max() <= 2:
        return layout_chain(adjacency)
    if degrees.max() <= _MESH_DEGREE:
        adjacency = _without_strays(adjacency)
    if product := layout_product(adjacency):
        return product
    if must_be_exact:
        return None
    overlaps = _overlaps(adjacency)
    lengths = with_diagonals(adjacency) if overlaps is None else 1.1 * adjacency - overlaps
    found = embed(lengths, adjacency, rng, tolerance=_MOST_STRESS)
    # A tree with few branches spreads out flat without being a surface.
    is_tree_like = found.domain.dimension > 1 and n_edges < 1.1 * n_nodes
    if found.stress > _MOST_STRESS or found.agreement < _LEAST_AGREEMENT or is_tree_like:
        return None
    return found.as_layout()


def _without_strays(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Drop the few edges that lie on no triangle or square, unless they hold the graph together."""
    mesh = on_short_cycles(adjacency)
    are_few = 0 < adjacency.nnz - mesh.nnz <= max(2, _MOST_STRAY * adjacency.nnz)
    return mesh if are_few and components(mesh, adjacency.shape[0]) else adjacency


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
