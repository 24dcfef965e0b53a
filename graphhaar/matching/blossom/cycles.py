"""Closing an odd cycle into one blossom, and opening it again.

A cycle takes the head of its largest child, so only the vertices of the smaller children are
renamed: closing, or opening, a whole nest of cycles takes O(n log n), however deep it is.
"""

import numpy as np

from graphhaar.matching.blossom.agenda import wake
from graphhaar.matching.blossom.interiors import move_rim, unearth_interior
from graphhaar.matching.blossom.state import (
    FREE,
    INNER,
    NONE,
    OUTER,
    State,
    kernel_step,
    potential,
    top,
)
from graphhaar.matching.blossom.trees import relabel


@kernel_step
def shrink(state: State, left: np.uint32, right: np.uint32) -> None:
    """Make one outer blossom of the cycle that the edge (left, right) closes in a tree."""
    blossoms, vertices, status = state.blossoms, state.vertices, state.status[0]
    ancestor = _common_ancestor(state, left, right)

    # The cycle runs down from the ancestor to left, across the edge, and up from right.
    _link(state, left, right)
    for side in range(2):
        child = top(state, right if side else left)
        while child != ancestor:
            own, above = _tree_edge(state, child)
            _link(state, own if side else above, above if side else own)
            child = top(state, above)

    largest, child = ancestor, blossoms[ancestor].sibling
    while child != ancestor:
        if blossoms[child].size > blossoms[largest].size:
            largest = child
        child = blossoms[child].sibling

    number = state.spare[status.n_cycles]
    status.n_cycles += 1
    cycle = blossoms[number]
    cycle.head, cycle.base = blossoms[largest].head, blossoms[ancestor].base
    cycle.parent, cycle.child, cycle.last_buried = NONE, largest, NONE
    cycle.birth = potential(state, cycle.head)
    vertices[cycle.head].top = number
    child = largest
    while cycle.size == 0 or child != largest:
        part = blossoms[child]
        if state.duals[part.head].label == INNER:
            relabel(state, child, OUTER, NONE)
        if child != largest:
            vertices[cycle.tail].successor = part.head
            move_rim(state, part.head, vertices[part.head].rim_before, cycle.head)
        part.parent, cycle.tail = number, part.tail
        cycle.size += part.size
        child = part.sibling


@kernel_step
def expand(state: State, number: np.uint32) -> None:
    """Open an inner cycle whose dual has fallen to zero.

    Of the two ways round from its entry to its base, the one of even length stays in the tree.
    """
    blossoms, cycle = state.blossoms, state.blossoms[number]
    open_cycle(state, number)
    first, entered = top(state, cycle.base), top(state, cycle.entry)
    entry_place, child = 0, first
    while child != entered:
        entry_place, child = entry_place + 1, blossoms[child].sibling

    place, child = 0, first
    while place == 0 or child != first:
        # Counted from the base, an odd entry leads on to the base and an even one back to it.
        part = blossoms[child]
        is_on_path = (
            (place == 0 or place >= entry_place) if entry_place % 2 else place <= entry_place
        )
        if not is_on_path:
            relabel(state, child, FREE, NONE)
        elif place == 0 or place % 2 == entry_place % 2:
            wake(state, part.head)  # it stays inner, and its own dual now falls
            if entry_place % 2 == 0:
                part.source, part.entry = part.arrival, part.exit
        else:
            relabel(state, child, OUTER, NONE)
            if entry_place % 2:
                blossoms[part.sibling].source = part.exit
                blossoms[part.sibling].entry = part.arrival
        place, child = place + 1, part.sibling
    blossoms[entered].source, blossoms[entered].entry = cycle.source, cycle.entry


@kernel_step
def open_cycle(state: State, number: np.uint32) -> None:
    """Make tops of a top cycle's children, and pair off all but the one that holds its base."""
    blossoms, vertices, cycle = state.blossoms, state.vertices, state.blossoms[number]
    unearth_interior(state, number)
    child = cycle.child
    while cycle.size > 0:
        part = blossoms[child]
        if child != cycle.child:
            last = vertices[blossoms[part.sibling].head].rim_before
            move_rim(state, part.head, last, part.head)
        part.parent, vertices[part.head].top = NONE, child
        cycle.size -= part.size
        child = part.sibling
    state.status[0].n_cycles -= 1
    state.spare[state.status[0].n_cycles] = number

    first = top(state, cycle.base)
    blossoms[first].base = cycle.base
    child = blossoms[first].sibling
    while child != first:
        part = blossoms[child]
        partner = blossoms[part.sibling]
        part.base, partner.base = part.exit, part.arrival
        vertices[part.exit].mate, vertices[part.arrival].mate = part.arrival, part.exit
        child = partner.sibling


@kernel_step
def _common_ancestor(state: State, left: np.uint32, right: np.uint32) -> np.uint32:
    """Climb from both vertices in turn, so that the time is linear in the cycle's length."""
    status = state.status[0]
    status.n_visits += 1
    while True:
        if left != NONE:
            blossom = top(state, left)
            if state.blossoms[blossom].visit == status.n_visits:
                return blossom
            state.blossoms[blossom].visit = status.n_visits
            _, left = _tree_edge(state, blossom)
        left, right = right, left


@kernel_step
def _tree_edge(state: State, number: np.uint32) -> tuple[np.uint32, np.uint32]:
    """The edge towards the root: its end in this top, and its end above, NONE for a root."""
    blossom = state.blossoms[number]
    if state.duals[blossom.head].label == INNER:
        return blossom.entry, blossom.source
    return blossom.base, state.vertices[blossom.base].mate


@kernel_step
def _link(state: State, exit: np.uint32, arrival: np.uint32) -> None:
    blossom = state.blossoms[top(state, exit)]
    blossom.sibling, blossom.exit, blossom.arrival = top(state, arrival), exit, arrival
