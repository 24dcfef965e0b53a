"""Remove the false edges that join far parts of a surface. A single one folds its layout."""

import numpy as np
from scipy import sparse

from graphhaar.graphs.edges import ends, links, select
from graphhaar.graphs.stress import distances

_MOST_TENSION = 3.5  # times the median


def on_short_cycles(graph: sparse.csr_array) -> sparse.csr_array:
    """Keep the sides of triangles and squares, which a chance edge seldom is."""
    one_step = links(graph)
    two_steps = one_step @ one_step
    # Besides going round a square, three steps can cross an edge by doubling back at either end.
    degrees = sparse.diags_array(one_step.sum(axis=1))
    doubling_back = degrees @ one_step + one_step @ degrees - one_step
    cycles = (two_steps + two_steps @ one_step).multiply(one_step) - doubling_back
    return graph.multiply(cycles > 0).tocsr()


def without_rungs(graph: sparse.csr_array) -> sparse.csr_array:
    """Drop edges until none is a side of more than two squares, as on a flat mesh.

    In nearly symmetric images each pixel is tied to its mirror image. Those rungs lie on plenty
    of short cycles, but each is a side of four squares, and a true edge beside it of three.
    """
    for _ in range(6):
        first, second = ends(graph)
        n_squares = _count_squares(graph)
        blame = n_squares - graph.data / (2 * graph.data.max(initial=0))
        worst = np.zeros(graph.shape[0])
        np.maximum.at(worst, first, blame)
        is_rung = (n_squares > 2) & (blame >= worst[first]) & (blame >= worst[second])
        if not is_rung.any():
            break
        graph = select(graph, ~is_rung)
    return graph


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
