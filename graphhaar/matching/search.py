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

from graphhaar.matching.agenda import next_vertex, set_alarm, wake
from graphhaar.matching.cycles import expand, shrink
from graphhaar.matching.state import (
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
    top,
)
from graphhaar.matching.trees import grow, rematch

_HUB_DEGREE = 64


@kernel_entry
def advance(graph: Adjacency, state: State, n_unmatched: int, budget: int) -> bool:
    """Handle events until no tree is left, or only ``n_unmatched`` vertices lack a mate.

    Returns False if it paused first, having read about ``budget`` edges.
    """
    status = state.status[0]
    while status.n_trees > 0 and status.n_unmatched > n_unmatched:
        if budget < 0:
            return False
        vertex = next_vertex(state)
        budget -= 8 + graph.starts[vertex + 1] - graph.starts[vertex]
        label = state.duals[vertex].label
        if label == INNER:
            number = top(state, vertex)
            blossom = state.blossoms[number]
            if blossom.size > 1 and blossom.head == vertex:
                dual = potential(state, vertex) - blossom.birth
                if dual == 0:
                    expand(state, number)
                else:
                    set_alarm(state, vertex, status.now + dual)
            continue

        if label == OUTER and potential(state, vertex) == status.penalty:
            rematch(state, vertex, NONE)
            wake(state, vertex)
            continue

        edge = _scan(graph, state, vertex, graph.starts[vertex])
        while edge != NONE:
            neighbor = graph.neighbors[edge]
            outer, other = (vertex, neighbor) if label == OUTER else (neighbor, vertex)
            if state.duals[other].label == FREE:
                is_unmatched = state.vertices[state.blossoms[top(state, other)].base].mate == NONE
            else:
                is_unmatched = state.vertices[other].root != state.vertices[outer].root
            if is_unmatched:
                rematch(state, outer, other)
                rematch(state, other, outer)
                status.n_unmatched -= 2
                wake(state, vertex)
            elif state.duals[other].label == FREE:
                grow(state, outer, other)
            else:
                shrink(state, outer, other)
            if is_unmatched or label == FREE:
                break
            edge = _scan(graph, state, vertex, edge + 1)
    return True


@kernel_step
def _scan(graph: Adjacency, state: State, vertex: np.int32, first_edge: int) -> int:
    """Set an alarm for the edges of an outer or free vertex, and return one that is out of slack.

    An outer vertex stops at the first such edge, to go on from there. A free one can follow only
    one, and takes the cheapest: that tree is the last to reach the penalty and let it go again.
    """
    starts, now = graph.starts, state.status[0].now
    own = state.duals[vertex]
    own_potential = potential(state, vertex)
    degree = starts[vertex + 1] - starts[vertex]
    is_outer = own.label == OUTER
    wait = state.status[0].penalty - own_potential if is_outer else NEVER
    found = int(NONE)
    for edge in range(first_edge, starts[vertex + 1]):
        neighbor = graph.neighbors[edge]
        other = state.duals[neighbor]
        rate = own.label + other.label
        if rate <= 0 or other.head == own.head:
            continue
        slack = graph.costs[edge] - own_potential - other.intercept - other.label * now
        if slack == 0:
            if found == NONE or graph.costs[edge] < graph.costs[found]:
                found = edge
            if is_outer:
                break
        elif (
            is_outer
            and degree > _HUB_DEGREE
            and degree > 4 * (starts[neighbor + 1] - starts[neighbor])
        ):
            # A hub that read all its edges again for each of them would take quadratic time.
            set_alarm(state, neighbor, now + (slack >> (rate - 1)))
        else:
            wait = min(wait, slack >> (rate - 1))
    if wait != NEVER:
        set_alarm(state, vertex, now + wait)
    return found
