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
from graphhaar.geometry.from_edges.lattice import LONGEST_EDGE, best_patch, grow, seed_sites
from graphhaar.geometry.from_edges.products import layout_product
from graphhaar.geometry.from_edges.shortcuts import on_short_cycles
from graphhaar.geometry.layout import Layout, as_points, side_by_side
from graphhaar.geometry.positions import layout_positions
from graphhaar.geometry.wild_positions import find_wild, put_back
from graphhaar.graphs.convert import GraphArrays
from graphhaar.runtime.parallel import single_threaded_blas

_N_STRONGEST = 12  # two rings of neighbours in a plane
_MOST_DEGREE = 200  # a node with more edges is a hub, near everything and so nowhere
_LATTICE_DEGREE = 9  # sides, diagonals and one stray edge
_MESH_DEGREE = 20  # past this, finding short cycles costs more than the layout
_MOST_STRAY = 0.01  # of the edges; more are part of what the graph is
_MOST_STRESS = 0.13  # planar meshes stay below it, and trees and random graphs above
_LEAST_AGREEMENT = 0.75  # lower means a layout that folds over itself
_SEED_NODES = 50  # a patch of 7 x 7 fixes the axes, and is too small to bend


def layout_graph(graph: GraphArrays) -> Layout | None:
    """Return where the nodes of a graph lie, or None if it fits no domain.

    The nodes' own positions decide, unless most are missing or they are scattered through a volume.

    Examples
    --------
    >>> import networkx as nx
    >>> from graphhaar.graphs import as_arrays
    >>> layout_graph(as_arrays(nx.cycle_graph(12))).kind
    'ring'
    >>> layout_graph(as_arrays(nx.star_graph(12))) is None
    True
    """
    given = None if graph.positions is None else _layout_given(graph, graph.positions)
    if given and given.placed.mean() >= 0.5:
        return given
    with single_threaded_blas():
        return _layout_edges(_local_edges(graph)) or given


def _layout_given(graph: GraphArrays, positions: np.ndarray) -> Layout | None:
    if graph.n_nodes == 1:  # a series of one step
        return Layout.line(1)
    is_grid = graph.image_shape is not None
    if is_grid or not len(wild := find_wild(positions)):
        return layout_positions(positions, is_grid)
    positions = positions.copy()
    positions[wild] = np.nan
    layout = layout_positions(positions)
    return layout and put_back(layout, wild, graph.adjacency())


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
    if degrees.max() <= _MESH_DEGREE:
        adjacency = _without_strays(adjacency)
    if product := layout_product(adjacency):
        return product
    overlaps = _overlaps(adjacency)
    if degrees.max() <= _LATTICE_DEGREE and (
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


def _as_lattice(edges: sparse.csr_array, rng: np.random.Generator) -> Layout | None:
    """Return exact sites if nearly every edge can be the side or the diagonal of a square."""
    patch = best_patch(edges, _SEED_NODES)
    sites = np.full(edges.shape[0], np.nan, complex)
    sites[patch] = seed_sites(among(edges, patch), rng)
    if np.isnan(sites[patch]).mean() > 0.3:
        return None
    sites = grow(sites, edges)
    first, second = ends(edges)
    is_stretched = np.abs(sites[first] - sites[second]) > LONGEST_EDGE
    is_exact = not np.isnan(sites).any() and is_stretched.mean() <= _MOST_STRAY
    return Layout(PLANE, as_points(sites), 1.0) if is_exact else None
