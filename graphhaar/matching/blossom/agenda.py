"""Which vertex to examine next: a queue for the present and a radix heap for the future.

For every edge that is losing slack, one end is due or has an alarm no later than the time at
which the slack runs out. An alarm that rings too early does no harm, so a vertex needs waking
only when its potential speeds up. The queue is first in, first out: among tied costs the trees
then grow breadth first and meet while they are small.

Times are read as digits in base 64. An alarm is filed under the highest digit in which it
differs from the clock, and under its value there, so the buckets are in order of time. Setting
or cancelling one takes O(1), and it moves to a lower digit at most ``N_DIGITS`` times.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from graphhaar.matching.blossom.state import (
    BASE,
    DIGIT_BITS,
    NEVER,
    Adjacency,
    State,
    kernel_step,
    prefetch_edges,
    prefetch_vertex,
)

leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros

_LOOKAHEAD = 2  # places in the queue
_IMMINENT = 48  # the alarms of a bucket this small all ring soon enough to be worth prefetching


@kernel_step
def wake(state: State, vertex: np.uint32) -> None:
    """Have ``vertex`` examined before the clock moves."""
    if not state.vertices[vertex].is_due:
        state.vertices[vertex].is_due = True
        status = state.status[0]
        # The place is counted back from the end, so that a negative index wraps it round.
        state.due[status.first_due + status.n_due - len(state.due)] = vertex
        status.n_due += 1


@kernel_step
def set_alarm(state: State, vertex: np.uint32, time: int) -> None:
    """Have ``vertex`` examined at a later ``time``, unless it has an earlier alarm."""
    if time < state.alarms[vertex].time:
        cancel_alarm(state, vertex)
        alarms = state.alarms
        digit = np.uint8(63 - leading_zeros(time ^ state.status[0].now)) // DIGIT_BITS
        value = (time >> (digit * DIGIT_BITS)) & (BASE - 1)
        state.filled[digit] |= 1 << value
        bucket = np.uint32(len(state.vertices) + digit * BASE + value)
        alarm = alarms[vertex]
        alarm.time, alarm.before, alarm.after = time, bucket, alarms[bucket].after
        alarms[alarm.after].before = alarms[bucket].after = vertex


@kernel_step
def next_vertex(graph: Adjacency, state: State) -> np.uint32:
    """Take the next due vertex, moving the clock to the first alarm if there is none."""
    status = state.status[0]
    while status.n_due == 0:
        _open_first_bucket(graph, state)
    vertex = state.due[status.first_due]
    state.vertices[vertex].is_due = False
    cancel_alarm(state, vertex)
    status.n_due -= 1
    status.first_due += 1
    if status.first_due == len(state.due):
        status.first_due = 0
    if status.n_due > _LOOKAHEAD:
        soon = state.due[status.first_due + _LOOKAHEAD - len(state.due)]
        prefetch_vertex(graph, state, soon)
        prefetch_edges(graph, soon)
    return vertex


@kernel_step
def _open_first_bucket(graph: Adjacency, state: State) -> None:
    """Move the clock to the bucket's first alarm, ring those of that time, and refile the rest."""
    alarms, digit = state.alarms, 0
    while state.filled[digit] == 0:
        digit += 1
    bucket = np.uint32(len(state.vertices) + digit * BASE + trailing_zeros(state.filled[digit]))
    state.filled[digit] &= state.filled[digit] - 1

    # Walking the ring from both ends lets two cache misses overlap.
    first, size, vertex, opposite = NEVER, 0, alarms[bucket].after, alarms[bucket].before
    while vertex != bucket:
        if size < _IMMINENT:
            prefetch_vertex(graph, state, vertex)
        first, size = min(first, alarms[vertex].time, alarms[opposite].time), size + 1
        vertex, opposite = alarms[vertex].after, alarms[opposite].before
    while alarms[bucket].after != bucket:
        state.status[0].now = first
        vertex = alarms[bucket].after
        time = alarms[vertex].time
        if size < _IMMINENT:
            prefetch_edges(graph, vertex)
        cancel_alarm(state, vertex)
        if time == first:
            wake(state, vertex)
        else:
            set_alarm(state, vertex, time)


@kernel_step
def cancel_alarm(state: State, vertex: np.uint32) -> None:
    alarm = state.alarms[vertex]
    if alarm.time != NEVER:
        state.alarms[alarm.before].after = alarm.after
        state.alarms[alarm.after].before = alarm.before
        alarm.time = NEVER
