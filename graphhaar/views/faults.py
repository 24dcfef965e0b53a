"""Which readings were missing, out of range or stuck. That can say as much as their values."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from graphhaar.checks.require import require, require_indices
from graphhaar.cleaning.readings import MISSING, STUCK, TOO_HIGH, TOO_LOW, Readings
from graphhaar.scattering.transforms.columns import Column
from graphhaar.views.view import SignalView

_STATE_NAMES = {MISSING: "missing", TOO_LOW: "too_low", TOO_HIGH: "too_high", STUCK: "stuck"}


@dataclass(frozen=True, eq=False)
class Faults:
    """The share of a sensor's readings that were in a state, in each window of time.

    The columns of another view may stand beside them, so that a fault can change their meaning.
    """

    name: str
    sensors: np.ndarray  # with ``states``, the pairs that occurred in training
    states: np.ndarray
    starts: np.ndarray  # of the windows
    n_channels: int
    beside: SignalView | None = None

    @property
    def n_columns(self) -> int:
        return len(self.sensors) * len(self.starts) + (self.beside.n_columns if self.beside else 0)

    def __call__(self, block: Readings) -> np.ndarray:
        shares = np.zeros((len(block), len(self.sensors), len(self.starts)), np.float32)
        if block.states is not None:
            is_in_state = block.states[:, self.sensors] == self.states[:, None]
            starts = self.starts[self.starts < is_in_state.shape[2]]
            counts = np.add.reduceat(is_in_state, starts, axis=2, dtype=np.float32)
            shares[:, :, : len(starts)] = counts / np.diff(starts, append=is_in_state.shape[2])
        # The root lifts a few faults in a long window. Doubled, a fault weighs like a reading.
        table = 2 * np.sqrt(shares).reshape(len(block), -1)
        return table if self.beside is None else np.hstack([table, self.beside(block)])

    def describe_columns(self) -> Iterator[Column]:
        pairs = zip(self.sensors.tolist(), self.states.tolist(), strict=True)
        for (sensor, state), window in product(pairs, range(len(self.starts))):
            node, channel = divmod(sensor, self.n_channels)
            name = f"{_STATE_NAMES[state]}_c{channel}_node{node}_window{window}"
            yield Column(name, window, channel, (node,), None)
        if self.beside is not None:
            yield from self.beside.describe_columns()

    def column_groups(self) -> None:
        return None

    def check(self) -> None:
        require_indices(self.states, (None,), STUCK + 1, "states", least=MISSING)
        require_indices(self.starts, (None,), np.inf, "starts")
        require(self.starts[0] == 0 and (self.starts[1:] > self.starts[:-1]).all(), "starts")

    def check_reads(self, cleaning: Any, shape: tuple[int, ...]) -> None:
        require_indices(self.sensors, self.states.shape, shape[0] * shape[1], "sensors")
        require(self.n_channels == shape[1], "n_channels")
        if self.beside is not None:
            self.beside.check_reads(cleaning, shape)


def count_states(block: Readings) -> np.ndarray:
    """For each state but the sound one and each sensor, how many readings are in it."""
    if block.states is None:
        return np.zeros((len(_STATE_NAMES), block.sensors.shape[1]))
    return np.array([(block.states == state).sum(axis=(0, 2)) for state in _STATE_NAMES])
