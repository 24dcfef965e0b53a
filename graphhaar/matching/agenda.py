"""Which vertex to examine next: a queue for the present and a four-way heap for the future.

For every edge that is losing slack, one end is due or has an alarm no later than the time at
which the slack runs out. An alarm that rings too early does no harm, so a vertex needs waking
only when its potential speeds up. The queue is first in, first out: among tied costs the trees
then grow breadth first and meet while they are small.
"""

import numpy as np

from graphhaar.matching.state import NONE, State, kernel_step


@kernel_step
def wake(state: State, vertex: np.int32) -> None:
    """Have ``vertex`` examined before the clock moves."""
    if not state.vertices[vertex].is_due:
        state.vertices[vertex].is_due = True
        status = state.status[0]
        # The place is counted back from the end, so that a negative index wraps it round.
        state.due[status.first_due + status.n_due - len(state.due)] = vertex
        status.n_due += 1


@kernel_step
def set_alarm(state: State, vertex: np.int32, time: int) -> None:
    """Have ``vertex`` examined at ``time``, unless it has an earlier alarm. O(log n)."""
    alarms, vertices = state.alarms, state.vertices
    slot = int(vertices[vertex].slot)
    if slot == NONE:
        slot = state.status[0].n_alarms
        state.status[0].n_alarms += 1
    elif alarms[slot].time <= time:
        return
    while slot > 0:
        above = (slot - 1) >> 2
        if alarms[above].time <= time:
            break
        alarms[slot] = alarms[above]
        vertices[alarms[slot].vertex].slot = slot
        slot = above
    alarms[slot].time = time
    alarms[slot].vertex = vertex
    vertices[vertex].slot = slot


@kernel_step
def next_vertex(state: State) -> np.int32:
    """Take the next due vertex, moving the clock to the first alarm if there is none."""
    status = state.status[0]
    if status.n_due == 0:
        status.now = state.alarms[0].time
        while status.n_alarms > 0 and state.alarms[0].time == status.now:
            wake(state, _pop_alarm(state))
    vertex = state.due[status.first_due]
    state.vertices[vertex].is_due = False
    status.n_due -= 1
    status.first_due += 1
    if status.first_due == len(state.due):
        status.first_due = 0
    return vertex


@kernel_step
def _pop_alarm(state: State) -> np.int32:
    alarms, vertices = state.alarms, state.vertices
    first = alarms[0].vertex
    last = state.status[0].n_alarms - 1
    state.status[0].n_alarms = last
    slot = 0
    while 4 * slot + 1 < last:
        below, earliest = slot, alarms[last].time
        for other in range(4 * slot + 1, min(4 * slot + 5, last)):
            if alarms[other].time < earliest:
                below, earliest = other, alarms[other].time
        if below == slot:
            break
        alarms[slot] = alarms[below]
        vertices[alarms[slot].vertex].slot = slot
        slot = below
    alarms[slot] = alarms[last]
    vertices[alarms[slot].vertex].slot = slot
    vertices[first].slot = NONE
    return first
