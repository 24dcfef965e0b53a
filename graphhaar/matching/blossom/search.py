"""The events of Edmonds' Blossom algorithm, taken in order of time with all trees growing at once.

=====================================================  ==========================================
An edge from an outer vertex runs out of slack, to
    a free, matched blossom                            the tree grows
    an outer vertex of the same tree                   the cycle shrinks into a blossom
    another tree, or a free, unmatched blossom         the matching gains a pair
The dual of an inner cycle falls to zero               the cycle expands
An outer vertex's potential reaches the penalty        it becomes the one left unmatched
=====================================================  ==========================================
"""

import numpy as np

from graphhaar.matching.blossom.agenda import next_vertex, set_alarm, wake
from graphhaar.matching.blossom.cycles import expand, shrink
from graphhaar.matching.blossom.interiors import unearth
from graphhaar.matching.blossom.state import (
    BURIED,
    FREE,
    INNER,
    NEVER,
    NONE,
    OUTER,
    Adjacency,
    State,
    kernel_entry,
    kernel_step,
    potential,
    prefetch_vertex,
    top,
)
from graphhaar.matching.blossom.trees import grow, rematch

# An outer vertex with more edges than this does not read them all again for each event.
_HIGH_DEGREE = 16
# With no more edges than this, each neighbour is likely enough to join the tree to be prefetched.
_LOW_DEGREE = 10


@kernel_entry
def advance(graph: Adjacency, state: State, budget: int) -> bool:
    """Handle events until no tree is left or, before the ending, until no pair can be gained.

    Returns False if it paused first, having read about ``budget`` edges.
    """
    status = state.status[0]
    while status.n_trees > (0 if status.is_ending else 1):
        if budget < 0:
            return False
        vertex = next_vertex(graph, state)
        budget -= 8 + _degree(graph, vertex)
        label = state.duals[vertex].label
        if label == BURIED:
            continue
        if label == INNER:
            _watch_cycle(state, vertex)
        elif label == FREE or potential(state, vertex) < status.penalty:
            _follow_edges(graph, state, vertex)
        elif status.is_ending:
            rematch(state, vertex, NONE)
            wake(state, vertex)
        else:
            break
    return True


@kernel_entry
def begin_ending(state: State) -> None:
    """No pair can be gained any more: settle who stays unmatched, at the least valid penalty.

    If a single tree is left, the penalty falls, which saves it from swallowing the whole graph.
    """
    status = state.status[0]
    status.is_ending, status.penalty = True, 0
    for head in range(len(state.duals)):
        if state.duals[head].head == head:
            previous = vertex = np.uint32(head)
            for _ in range(state.blossoms[top(state, vertex)].size):
                unearth(state, vertex, previous)  # nobody would see it reach the penalty
                status.penalty = max(status.penalty, potential(state, vertex))
                if state.duals[vertex].label == OUTER:
                    wake(state, vertex)
                previous, vertex = vertex, state.vertices[vertex].successor


@kernel_step
def _watch_cycle(state: State, vertex: np.uint32) -> None:
    """The head of an inner cycle expands it when its dual has fallen to zero."""
    number = top(state, vertex)
    cycle = state.blossoms[number]
    if cycle.size > 1 and cycle.head == vertex:
        dual = potential(state, vertex) - cycle.birth
        if dual == 0:
            expand(state, number)
        else:
            set_alarm(state, vertex, state.status[0].now + dual)


@kernel_step
def _follow_edges(graph: Adjacency, state: State, vertex: np.uint32) -> None:
    """Act on the edges of an outer or free vertex that have run out of slack."""
    vertices, label = state.vertices, state.duals[vertex].label
    edge = graph.starts[vertex]
    while state.duals[vertex].label == label:
        edge = _scan(graph, state, vertex, edge)
        if edge < 0:
            return
        neighbor = graph.neighbors[edge]
        outer, other = (vertex, neighbor) if label == OUTER else (neighbor, vertex)
        is_free = state.duals[other].label == FREE
        if is_free and vertices[state.blossoms[top(state, other)].base].mate != NONE:
            grow(graph, state, outer, other)
        elif not is_free and vertices[other].root == vertices[outer].root:
            shrink(state, outer, other)
        else:
            rematch(state, outer, other)
            rematch(state, other, outer)
            wake(state, vertex)
            return
        edge += 1


@kernel_step
def _scan(graph: Adjacency, state: State, vertex: np.uint32, first_edge: int) -> int:
    """Return an edge that has run out of slack, or -1, and set an alarm for those passed over.

    An outer vertex stops at the first such edge, to go on from there. A free one can follow only
    one, and takes the cheapest: that tree is the last to reach the penalty and let it go again.
    """
    now, own = state.status[0].now, state.duals[vertex]
    own_potential, degree = potential(state, vertex), _degree(graph, vertex)
    is_outer = own.label == OUTER
    is_busy = is_outer and degree > _HIGH_DEGREE
    least_wait = state.status[0].penalty - own_potential if is_outer else NEVER
    found = np.int64(-1)
    first, stop = np.uint64(first_edge), np.uint64(graph.starts[vertex + 1])
    if is_outer and degree <= _LOW_DEGREE:
        for edge in range(first, stop):
            prefetch_vertex(graph, state, graph.neighbors[edge])
    for edge in range(first, stop):
        neighbor = graph.neighbors[edge]
        other = state.duals[neighbor]
        rate = own.label + other.label
        slack = graph.costs[edge] - own_potential - other.intercept - other.label * now
        # Arithmetic, since a branch on the labels is mispredicted half the time.
        is_idle = (rate <= 0) | (other.head == own.head)
        wait = (slack >> (rate == 2) | -np.int64(is_idle)) & NEVER  # slack / rate, or NEVER
        if wait == 0:
            if found < 0 or graph.costs[edge] < graph.costs[found]:
                found = np.int64(edge)
            if is_outer:
                break
        elif is_busy and not is_idle and (rate == 1 or 4 * _degree(graph, neighbor) < degree):
            set_alarm(state, neighbor, now + wait)  # cheaper for the other end to watch
        else:
            least_wait = min(least_wait, wait)
    if least_wait != NEVER:
        set_alarm(state, vertex, now + least_wait)
    return int(found)


@kernel_step
def _degree(graph: Adjacency, vertex: np.uint32) -> int:
    return graph.starts[vertex + 1] - graph.starts[vertex]
