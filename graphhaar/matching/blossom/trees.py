"""Growing an alternating tree, flipping a path in it, and taking it apart."""

import numpy as np

from graphhaar.matching.blossom.agenda import cancel_alarm, wake
from graphhaar.matching.blossom.interiors import bury_interior
from graphhaar.matching.blossom.state import (
    FREE,
    INNER,
    NONE,
    OUTER,
    Adjacency,
    State,
    join_tree,
    kernel_step,
    prefetch_edges,
    prefetch_vertex,
    top,
)
from graphhaar.runtime.vectors import prefetch


@kernel_step
def relabel(state: State, blossom: np.uint32, label: np.int32, root: np.uint32) -> None:
    """Change a top blossom's label, and so join or leave the tree of ``root``. O(rim)."""
    vertices = state.vertices
    vertex = state.blossoms[blossom].head
    old_label = state.duals[vertex].label
    while state.duals[vertex].label != label:
        links = vertices[vertex]
        if old_label == FREE:
            join_tree(state, vertex, root)
        elif label == FREE:
            vertices[links.before].after = links.after
            vertices[links.after].before = links.before
        _change_rate(state, vertex, label)
        vertex = links.rim_after


@kernel_step
def grow(graph: Adjacency, state: State, source: np.uint32, entry: np.uint32) -> None:
    """Hang the free blossom round ``entry``, and its mate, below the outer vertex ``source``."""
    inner = top(state, entry)
    blossom = state.blossoms[inner]
    blossom.source, blossom.entry = source, entry
    mate = state.vertices[blossom.base].mate
    prefetch_vertex(graph, state, mate)
    prefetch_edges(graph, mate)
    outer = top(state, mate)
    for number, label in ((inner, INNER), (outer, OUTER)):
        bury_interior(graph, state, number)
        relabel(state, number, label, state.vertices[source].root)
    if blossom.size > 1:
        wake(state, blossom.head)  # the head watches the cycle's dual, which now falls


@kernel_step
def rematch(state: State, vertex: np.uint32, mate: np.uint32) -> None:
    """Give ``vertex`` a new mate, or NONE, flip the path from it to its root, and free the tree.

    Only tops are rematched: the pairs inside a cycle are settled when it is opened.
    Other trees stay as they are. O(size of the tree).
    """
    vertices, blossoms = state.vertices, state.blossoms
    root = vertices[vertex].root
    is_in_tree = state.duals[vertex].label == OUTER
    while True:
        outer = blossoms[top(state, vertex)]
        old_mate = vertices[outer.base].mate
        outer.base, vertices[vertex].mate = vertex, mate
        if old_mate == NONE:
            break
        inner = blossoms[top(state, old_mate)]
        vertex, mate = inner.source, inner.entry
        inner.base, vertices[mate].mate = mate, vertex
    if is_in_tree:
        state.status[0].n_trees -= 1
        vertex = opposite = root
        while state.duals[vertex].label != FREE:
            opposite = vertices[opposite].before  # fetches the ring's second half meanwhile
            prefetch(state.duals, opposite)
            _change_rate(state, vertex, FREE)
            vertex = vertices[vertex].after


@kernel_step
def _change_rate(state: State, vertex: np.uint32, label: np.int32) -> None:
    dual = state.duals[vertex]
    if label == INNER:
        cancel_alarm(state, vertex)  # none of its edges loses slack now
    else:
        # A freed outer vertex could wait for its alarm, but is cheaper to examine while in cache.
        wake(state, vertex)
    dual.intercept += (dual.label - label) * state.status[0].now
    dual.label = label
