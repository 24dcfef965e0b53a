"""Remove the false edges that join far parts of a surface. A single one folds its layout."""

import numpy as np
from scipy import sparse

from graphhaar.geometry.from_edges.edges import ends, links, select
from graphhaar.geometry.from_edges.stress import distances

_LEAST_MIRRORED = 0.1  # of the nodes; chance gives a few such edges in any image
_MOST_TENSION = 3.5  # times the median; true edges vary by less


def on_short_cycles(graph: sparse.csr_array) -> sparse.csr_array:
    """Keep the sides of triangles and squares, which a chance edge seldom is."""
    one_step = links(graph)
    two_steps = one_step @ one_step
    # Besides going round a square, three steps can cross an edge by doubling back at either end.
    degrees = sparse.diags_array(one_step.sum(axis=1))
    doubling_back = degrees @ one_step + one_step @ degrees - one_step
    cycles = (two_steps + two_steps @ one_step).multiply(one_step) - doubling_back
    return graph.multiply(cycles > 0).tocsr()


def mirror_edges(graph: sparse.csr_array) -> sparse.csr_array:
    """Mark the edges that join the two halves of nearly symmetric images, if there are many.

    Such edges lie on plenty of short cycles. But an edge of a flat mesh is a side of at most
    two squares, whereas one of these is a side of four, and a true edge beside it of three.
    """
    flat = graph
    for _ in range(6):
        first, second = ends(flat)
        n_squares = _count_squares(flat)
        blame = n_squares - flat.data / (2 * flat.data.max(initial=0))
        worst = np.zeros(graph.shape[0])
        np.maximum.at(worst, first, blame)
        is_mirrored = (n_squares > 2) & (blame >= worst[first]) & (blame >= worst[second])
        if not is_mirrored.any():
            break
        flat = select(flat, ~is_mirrored)
    mirrored = links(graph - flat)
    sides = links(flat)
    mirrored = mirrored.multiply(sides @ mirrored @ sides >= 2)  # true ones are parallel to others
    if mirrored.nnz < _LEAST_MIRRORED * graph.shape[0]:
        return sparse.csr_array(graph.shape)
    for _ in range(3):  # those along a border are sides of too few squares to have stood out
        sides = links(graph) - mirrored
        unpaired = sparse.diags_array(1.0 * (mirrored.sum(axis=1) == 0))
        mirrored = mirrored + links(
            unpaired @ (sides @ mirrored @ sides).multiply(sides) @ unpaired
        )
    return mirrored.tocsr()


def _count_squares(graph: sparse.csr_array) -> np.ndarray:
    """Count, for each edge, the four-cycles through it that have no chord."""
    first, second = ends(graph)
    one_step = links(graph)
    closed = one_step + sparse.eye_array(graph.shape[0], format="csr")
    only_by_first = links(one_step[first] - closed[second])
    only_by_second = links(one_step[second] - closed[first])
    return (only_by_first @ one_step).multiply(only_by_second).sum(axis=1)


def without_shortcuts(graph: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """Drop the edges across which smooth functions on the graph jump."""
    for _ in range(4):
        if not graph.nnz:
            break
        tension = _tension(graph, rng)
        if tension.max() < _MOST_TENSION:
            break
        # The worst go first, since they also strain the true edges around them.
        graph = on_short_cycles(select(graph, tension < max(_MOST_TENSION, tension.max() / 2)))
    return graph


def _tension(graph: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Smooth random values by averaging over neighbours, and compare the ends of each edge."""
    n_nodes = graph.shape[0]
    average = sparse.diags_array(1 / np.maximum(graph.sum(axis=1), 1e-300)) @ graph
    values = previous = rng.standard_normal((n_nodes, 16))
    for step in range(min(40, int(np.sqrt(n_nodes)))):
        ahead = values + step / (step + 3) * (values - previous)  # momentum spreads faster
        values, previous = (ahead + average @ ahead) / 2, values
    jumps = distances(values, *ends(graph), is_round=False)
    return jumps / max(np.median(jumps), 1e-9)
