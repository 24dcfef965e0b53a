"""The state of the Blossom search, in flat arrays of records.

A *vertex* is a node of the graph. A *blossom* is a single vertex, numbered like it, or an odd
cycle of smaller blossoms, numbered from ``n_vertices`` up. A *top* blossom lies in no other.

Every unmatched top blossom is the root of a tree whose paths alternate between unmatched and
matched edges. Tops at even depth are OUTER, those at odd depth INNER, and the rest FREE. As the
clock advances, the potential of each vertex moves at the rate that its label stands for.
Between events these invariants hold:

1. An edge between two tops has ``slack = cost - potential(u) - potential(v) >= 0``.
2. Matched edges and tree edges have no slack, and an edge of a cycle had none when it closed.
3. A cycle's dual, which is what its vertices have gained since it closed, is not negative.
4. In the ending, when the penalty for staying unmatched is final, no potential exceeds it,
   and the base of an unmatched top that is not a root has reached it.

Once no tree is left they are the optimality conditions of ``certificate.py``.
Costs are even and roots start even, so all vertices in trees share the clock's parity,
the slack between two of them is even, and every event falls on a whole time.
"""

from typing import NamedTuple

import numpy as np

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.vectors import prefetch

# Kernels here allocate nothing, and only other kernels call a step.
kernel_entry = kernel(allocates=False)
kernel_step = kernel(allocates=False, no_cpython_wrapper=True, forceinline=True)

# Indices are unsigned, which spares a test for wrapping round at each use. Constants have the
# type of the fields, or Numba would compile a kernel again for each one that it is passed.
NONE = np.uint32(2**32 - 1)
OUTER, FREE, INNER = np.int32(1), np.int32(0), np.int32(-1)
BURIED = np.int32(-2)  # see interiors.py
NEVER = 2**63 - 1

DIGIT_BITS, BASE, N_DIGITS = 6, 64, 11  # of the times in the radix heap

# All that a scan reads about a neighbour, in 16 bytes.
DUAL = np.dtype(
    [
        ("intercept", "i8"),  # potential = intercept + label * now
        ("label", "i4"),
        ("head", "u4"),  # the first vertex of the top blossom round this one
    ],
    align=True,
)
VERTEX = np.dtype(
    [
        ("mate", "u4"),  # up to date only for the base of a top blossom
        ("top", "u4"),  # up to date only for a head
        ("successor", "u4"),  # the next vertex of the same blossom
        ("root", "u4"),  # names the tree
        ("before", "u4"),  # the vertices of a tree form a ring
        ("after", "u4"),
        ("rim_before", "u4"),  # so do the vertices of a top blossom, but for buried ones
        ("rim_after", "u4"),
        ("buried_before", "u4"),
        ("is_due", "u4"),
    ],
    align=True,
)
BLOSSOM = np.dtype(
    [
        ("birth", "i8"),  # the head's potential when the cycle closed
        ("visit", "i8"),  # the last search for a common ancestor that passed here
        ("head", "u4"),  # first, last and number of its vertices; no vertices while unused
        ("tail", "u4"),
        ("size", "u4"),
        ("base", "u4"),  # the vertex that is matched outside, or not at all
        ("entry", "u4"),  # when INNER, the tree edge runs from source, outside, to entry
        ("source", "u4"),
        ("last_buried", "u4"),
        ("parent", "u4"),
        ("child", "u4"),  # the largest one, which lends its head
        ("sibling", "u4"),  # the next on the parent's cycle, by the edge from exit to arrival
        ("exit", "u4"),
        ("arrival", "u4"),
    ],
    align=True,
)
ALARM = np.dtype([("time", "i8"), ("before", "u4"), ("after", "u4")], align=True)
STATUS = np.dtype(
    [
        ("now", "i8"),
        ("penalty", "i8"),
        ("is_ending", "i8"),  # whether the penalty is final, so that a vertex may pay it
        ("n_trees", "i8"),
        ("first_due", "i8"),
        ("n_due", "i8"),
        ("n_visits", "i8"),
        ("n_cycles", "i8"),
    ]
)


class Adjacency(NamedTuple):
    """Each edge from both ends, in compressed rows, with even integer costs."""

    starts: np.ndarray
    neighbors: np.ndarray
    costs: np.ndarray


class State(NamedTuple):
    """Everything that the search changes, so that it can pause between any two events."""

    duals: np.ndarray
    vertices: np.ndarray
    blossoms: np.ndarray
    spare: np.ndarray  # from n_cycles on, the blossom numbers not in use
    due: np.ndarray  # a circular queue of the vertices to examine before the clock moves
    alarms: np.ndarray  # one a vertex, then one a bucket; a bucket and its alarms form a ring
    filled: np.ndarray  # for each digit, a bit for each bucket that may hold an alarm
    status: np.ndarray  # one record


def allocate_state(n_vertices: int) -> State:
    n_blossoms = n_vertices + n_vertices // 2
    return State(
        duals=np.zeros(n_vertices, DUAL),
        vertices=np.zeros(n_vertices, VERTEX),
        blossoms=np.zeros(n_blossoms, BLOSSOM),
        spare=np.arange(n_vertices, n_blossoms, dtype=np.uint32),
        due=np.empty(n_vertices, np.uint32),
        alarms=np.empty(n_vertices + N_DIGITS * BASE, ALARM),
        filled=np.zeros(N_DIGITS, np.int64),
        status=np.zeros(1, STATUS),
    )


@kernel_step
def potential(state: State, vertex: np.uint32) -> int:
    dual = state.duals[vertex]
    return dual.intercept + dual.label * state.status[0].now


@kernel_step
def top(state: State, vertex: np.uint32) -> np.uint32:
    return state.vertices[state.duals[vertex].head].top


@kernel_step
def prefetch_vertex(graph: Adjacency, state: State, vertex: np.uint32) -> None:
    """Events come from all over a large graph, so memory is asked for well before its use."""
    prefetch(state.duals, vertex)
    prefetch(state.vertices, vertex)
    prefetch(state.blossoms, vertex)
    prefetch(state.alarms, vertex)
    prefetch(graph.starts, vertex)


@kernel_step
def prefetch_edges(graph: Adjacency, vertex: np.uint32) -> None:
    prefetch(graph.neighbors, graph.starts[vertex])
    prefetch(graph.costs, graph.starts[vertex])
    prefetch(graph.costs, graph.starts[vertex + 1] - 1)


@kernel_step
def join_tree(state: State, vertex: np.uint32, root: np.uint32) -> None:
    vertices, links = state.vertices, state.vertices[vertex]
    links.root, links.before, links.after = root, root, vertices[root].after
    vertices[links.after].before = vertices[root].after = vertex
