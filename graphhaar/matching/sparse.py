"""The exact solver on a list of edges: a greedy start, the search, and reading off the result."""

import numpy as np

from graphhaar.matching.blossom.agenda import wake
from graphhaar.matching.blossom.cycles import open_cycle
from graphhaar.matching.blossom.search import advance, begin_ending
from graphhaar.matching.blossom.state import (
    NEVER,
    NONE,
    OUTER,
    Adjacency,
    State,
    allocate_state,
    kernel_entry,
    potential,
    top,
)
from graphhaar.matching.certificate import Certificate
from graphhaar.matching.rounding import Rounding
from graphhaar.runtime.kernel import kernel_input
from graphhaar.runtime.parallel import stop_if_abandoned

_EDGES_BETWEEN_PAUSES = 2_000_000  # Python notices Ctrl-C in the pauses


def solve_sparse(
    n_nodes: int,
    edges: np.ndarray,
    costs: np.ndarray,
    rounding: Rounding,
    penalty: int | None = None,
) -> tuple[np.ndarray, Certificate]:
    """Return each node's mate, or -1, in a matching that is optimal for the rounded costs.

    An unmatched node pays ``penalty``, in rounded units; by default, more than any saving.
    """
    graph = Adjacency(
        starts=np.zeros(n_nodes + 1, np.int64),
        neighbors=np.empty(edges.size, np.uint32),
        costs=np.empty(edges.size, np.int64),
    )
    _fill_adjacency(kernel_input(edges, np.int64), rounding.to_integers(costs), graph)
    state = allocate_state(n_nodes)
    status = state.status[0]
    status["penalty"] = rounding.prohibitive_penalty(n_nodes) if penalty is None else penalty
    status["is_ending"] = penalty is not None
    _start(graph, state)

    if penalty is None:
        _search(graph, state)
        begin_ending(state)
    _search(graph, state)

    order, places = np.empty((2, n_nodes), np.int64)
    cycles = np.empty((status["n_cycles"], 3), np.int64)
    _finish(state, order, places, cycles)
    cycles = cycles[cycles[:, 2] > 0]
    certificate = Certificate(
        rounding=rounding,
        potentials=state.duals["intercept"].copy(),
        penalty=int(status["penalty"]),
        order=order,
        blossoms=cycles[:, :2],
        blossom_duals=cycles[:, 2],
    )
    return state.vertices["mate"].view(np.int32).astype(np.intp), certificate


def _search(graph: Adjacency, state: State) -> None:
    while not advance(graph, state, _EDGES_BETWEEN_PAUSES):
        stop_if_abandoned()


@kernel_entry
def _fill_adjacency(edges: np.ndarray, costs: np.ndarray, graph: Adjacency) -> None:
    starts = graph.starts
    for edge in range(len(edges)):
        starts[edges[edge, 0]] += 1
        starts[edges[edge, 1]] += 1
    for vertex in range(1, len(starts)):
        starts[vertex] += starts[vertex - 1]
    for edge in range(len(edges) - 1, -1, -1):
        for end in range(2):
            vertex = edges[edge, end]
            starts[vertex] -= 1
            graph.neighbors[starts[vertex]] = edges[edge, 1 - end]
            graph.costs[starts[vertex]] = costs[edge]


@kernel_entry
def _start(graph: Adjacency, state: State) -> None:
    """Raise each potential as far as it goes, match along edges without slack, and plant trees."""
    duals, vertices, status = state.duals, state.vertices, state.status[0]
    for index in range(len(state.alarms)):
        alarm = state.alarms[index]
        alarm.time, alarm.before, alarm.after = NEVER, index, index
    for vertex in range(len(vertices)):
        links, blossom = vertices[vertex], state.blossoms[vertex]
        duals[vertex].head = links.top = links.root = links.before = links.after = vertex
        links.rim_before = links.rim_after = vertex
        blossom.head = blossom.tail = blossom.base = vertex
        links.mate = NONE
        blossom.size = 1
        cheapest = NEVER
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            cheapest = min(cheapest, graph.costs[edge])
        duals[vertex].intercept = 0 if cheapest == NEVER else cheapest >> 1

    for vertex in range(len(vertices)):
        if vertices[vertex].mate != NONE:
            continue
        highest, mate = status.penalty, NONE
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            neighbor = graph.neighbors[edge]
            room = graph.costs[edge] - duals[neighbor].intercept
            if room < highest:
                highest, mate = room, NONE
            if room == highest and mate == NONE and vertices[neighbor].mate == NONE:
                mate = neighbor
        if graph.starts[vertex] < graph.starts[vertex + 1]:
            duals[vertex].intercept = highest
        if mate != NONE:
            vertices[vertex].mate, vertices[mate].mate = mate, vertex

    for vertex in range(len(vertices)):
        if vertices[vertex].mate == NONE:
            duals[vertex].intercept &= ~1
            duals[vertex].label = OUTER
            status.n_trees += 1
            wake(state, np.uint32(vertex))


@kernel_entry
def _finish(state: State, order: np.ndarray, places: np.ndarray, cycles: np.ndarray) -> None:
    """Write each cycle as (start, stop, dual) over ``order``, then open it to fix the mates."""
    blossoms, n_vertices = state.blossoms, len(state.vertices)
    place = 0
    for head in range(n_vertices):
        if state.duals[head].head == head:
            vertex = np.uint32(head)
            for _ in range(blossoms[top(state, vertex)].size):
                order[place], places[vertex] = vertex, place
                place, vertex = place + 1, state.vertices[vertex].successor

    row = 0
    for number in range(n_vertices, len(blossoms)):
        cycle = blossoms[number]
        if cycle.size > 0:
            dual = potential(state, cycle.head) - cycle.birth
            if cycle.parent != NONE:  # the gain since the parent closed belongs to the parent
                parent = blossoms[cycle.parent]
                dual -= potential(state, parent.head) - parent.birth
            cycles[row, 0] = places[cycle.head]
            cycles[row, 1] = places[cycle.head] + cycle.size
            cycles[row, 2] = dual
            row += 1

    for index in range(n_vertices):
        vertex = np.uint32(index)
        while top(state, vertex) != vertex:
            open_cycle(state, top(state, vertex))
