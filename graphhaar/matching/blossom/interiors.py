"""Leaving the inside of a large blossom alone.

A region of tied costs, such as blank pixels, becomes one huge blossom that thousands of trees
pass through. A vertex with no edge out of its blossom can cause no event, so it is *buried* until
that blossom opens: its potential is kept relative to the head that it had then. The other
vertices of a top blossom form its *rim*, a ring in the order of the blossom's list, and only they
are relabelled and renamed.
"""

import numpy as np

from graphhaar.matching.blossom.state import (
    BURIED,
    FREE,
    NONE,
    Adjacency,
    State,
    join_tree,
    kernel_step,
)

_LEAST_SIZE = 32


@kernel_step
def bury_interior(graph: Adjacency, state: State, number: np.uint32) -> None:
    """Take the vertices with no edge to the outside off the rim of a free top blossom."""
    duals, blossom = state.duals, state.blossoms[number]
    if blossom.size < _LEAST_SIZE or state.status[0].is_ending:
        return
    vertex = state.vertices[blossom.head].rim_after
    while vertex != blossom.head:
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            other = duals[graph.neighbors[edge]]
            if other.head != blossom.head and other.label != BURIED:
                break
        else:
            duals[vertex].label = BURIED
            duals[vertex].intercept -= duals[blossom.head].intercept
            state.vertices[vertex].buried_before, blossom.last_buried = blossom.last_buried, vertex
            _leave_rim(state, vertex)
        vertex = state.vertices[vertex].rim_after


@kernel_step
def unearth_interior(state: State, number: np.uint32) -> None:
    """Undo the burials of a top blossom, last first, so that each finds its old place."""
    vertex = state.blossoms[number].last_buried
    while vertex != NONE:
        unearth(state, vertex, state.vertices[vertex].rim_before)
        vertex = state.vertices[vertex].buried_before


@kernel_step
def unearth(state: State, vertex: np.uint32, previous: np.uint32) -> None:
    """If ``vertex`` is buried, and its old head is not, put it on the rim after ``previous``."""
    dual = state.duals[vertex]
    if dual.label == BURIED:
        anchor = state.duals[dual.head]
        dual.intercept += anchor.intercept
        dual.label, dual.head = anchor.label, anchor.head
        _join_rim(state, vertex, previous)
        if dual.label != FREE:
            join_tree(state, vertex, state.vertices[dual.head].root)


@kernel_step
def move_rim(state: State, first: np.uint32, last: np.uint32, head: np.uint32) -> None:
    """Move a run of a rim to the end of the rim of ``head``, or to a new one if it is ``first``."""
    vertices, vertex = state.vertices, first
    while True:
        following = vertices[vertex].rim_after
        _leave_rim(state, vertex)
        vertices[vertex].rim_before = vertices[vertex].rim_after = vertex
        _join_rim(state, vertex, vertices[head].rim_before)
        state.duals[vertex].head = head
        if vertex == last:
            return
        vertex = following


@kernel_step
def _join_rim(state: State, vertex: np.uint32, previous: np.uint32) -> None:
    vertices, links = state.vertices, state.vertices[vertex]
    links.rim_before, links.rim_after = previous, vertices[previous].rim_after
    vertices[links.rim_after].rim_before = vertices[previous].rim_after = vertex


@kernel_step
def _leave_rim(state: State, vertex: np.uint32) -> None:
    links = state.vertices[vertex]
    state.vertices[links.rim_before].rim_after = links.rim_after
    state.vertices[links.rim_after].rim_before = links.rim_before
