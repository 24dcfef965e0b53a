"""Missing readings, filled from their neighbours in time and then from neighbouring sensors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require, require_floats, require_indices
from graphhaar.graphs import GraphArrays
from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import slices

_NEIGHBOURS = 7
_MOST_TO_CORRELATE = 4096  # sensors; past it, only the graph names neighbours
_TWIN = 0.7  # the share of readings that twins have in common
_READINGS = 256  # of each sensor, to correlate


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each sensor's mean and deviation, and the few others that say most about it.

    Those are its neighbours on the graph, or else the sensors that correlate best with it.
    """

    means: np.ndarray
    deviations: np.ndarray
    others: np.ndarray  # (sensors, few)
    correlations: np.ndarray  # with each of those
    is_twin: np.ndarray  # whether each of those mostly has the very same reading

    @classmethod
    def learn(cls, sensors: np.ndarray, graph: GraphArrays | None) -> Self:
        """``sensors`` is (samples, sensors, times), with the channels of a node side by side."""
        n_samples, n_sensors, n_times = sensors.shape
        picks = np.unique(
            np.linspace(0, n_samples * n_times - 1, _READINGS * min(n_times, 8)).astype(int)
        )
        readings = sensors[picks // n_times, :, picks % n_times].astype(np.float64)
        is_seen, raw = ~np.isnan(readings), readings
        counts = np.maximum(1, is_seen.sum(axis=0))
        # A sensor that is seldom seen may be missing from every pick.
        origin = np.nan_to_num(np.fmax.reduce(sensors, axis=(0, 2))).astype(np.float64)
        readings = np.where(is_seen, readings - origin, 0)
        means = readings.sum(axis=0) / counts
        readings -= means * is_seen
        peaks = abs(readings).max(axis=0)
        readings /= np.where(peaks > 0, peaks, 1)
        spreads = np.sqrt((readings**2).sum(axis=0) / counts)
        scores = (readings / np.where(spreads > 0, spreads, 1)).T.astype(np.float32, order="C")
        others = _choose_others(scores, graph)
        pairs = np.sqrt(counts[:, None] * counts[others])
        products = np.column_stack([np.vecdot(scores, scores[each]) for each in others.T])
        correlations = np.where(others == np.arange(n_sensors)[:, None], 0, products / pairs)
        n_equal = np.column_stack([np.sum(raw == raw[:, each], axis=0) for each in others.T])
        is_twin = (n_equal > _TWIN * pairs) & (correlations != 0)
        return cls(origin + means, peaks * spreads, others, correlations.clip(-1, 1), is_twin)

    def fill(self, sensors: np.ndarray, lengths: np.ndarray) -> None:
        """Fill in every NaN of ``sensors`` up to each sample's length."""
        _fill(
            sensors,
            lengths,
            self.means,
            self.deviations,
            self.others,
            self.correlations,
            self.is_twin,
        )

    def check(self) -> None:
        require_floats(self.means, (None,), "means")
        n_sensors = len(self.means)
        require_floats(self.deviations, (n_sensors,), "deviations")
        require_indices(self.others, (n_sensors, None), n_sensors, "others")
        require_floats(self.correlations, self.others.shape, "correlations")
        require(abs(self.correlations).max() <= 1, "correlations")
        require(self.is_twin.shape == self.others.shape and self.is_twin.dtype == bool, "is_twin")


def _choose_others(scores: np.ndarray, graph: GraphArrays | None) -> np.ndarray:
    n_sensors = len(scores)
    n_most = min(_NEIGHBOURS, max(1, n_sensors - 1))
    others = np.repeat(np.arange(n_sensors)[:, None], n_most, axis=1)
    if graph is not None:
        n_channels = n_sensors // graph.n_nodes
        first, second = np.concatenate([graph.edges, graph.edges[:, ::-1]]).T
        order = np.lexsort((-np.tile(graph.weights, 2), first))
        ranks = np.arange(len(order)) - np.searchsorted(first[order], first[order])
        kept, ranks = order[ranks < n_most], ranks[ranks < n_most]
        for channel in range(n_channels):
            others[first[kept] * n_channels + channel, ranks] = second[kept] * n_channels + channel
    alone = np.flatnonzero(others[:, 0] == np.arange(n_sensors))
    for block in slices(len(alone) if n_sensors <= _MOST_TO_CORRELATE else 0, 256):
        own, rows = alone[block], np.arange(len(alone[block]))
        likeness = abs(scores[own] @ scores.T)
        likeness[rows, own] = -1
        for rank in range(n_most):
            others[own, rank] = likeness.argmax(axis=1)
            likeness[rows, others[own, rank]] = -1
    return others


@kernel
def _fill(
    sensors: np.ndarray,
    lengths: np.ndarray,
    means: np.ndarray,
    deviations: np.ndarray,
    others: np.ndarray,
    correlations: np.ndarray,
    is_twin: np.ndarray,
) -> None:
    is_alive = np.empty(sensors.shape[1], np.bool_)
    for sample in range(len(sensors)):
        recording, length = sensors[sample], lengths[sample]
        for sensor in range(len(recording)):
            is_alive[sensor] = _interpolate(recording[sensor], length)
        for sensor in range(len(recording)):
            for step in range(0 if is_alive[sensor] else length):
                total, weight = 0.0, 1e-12
                for rank in range(others.shape[1]):
                    other, rho = others[sensor, rank], correlations[sensor, rank]
                    if is_alive[other] and deviations[other] > 0:
                        score = rho * (recording[other, step] - means[other])
                        if length > 1:
                            # What no neighbour explains is made up of its own past, reversed: a
                            # sensor that merely copied others would look like none in training.
                            unseen = recording[other, length - 1 - step] - means[other]
                            score += np.sqrt(1 - rho * rho) * unseen
                        total += rho**4 * score / deviations[other]
                        weight += rho**4
                recording[sensor, step] = means[sensor] + deviations[sensor] * total / weight
                # A weighted mean of equal readings would be a value that never occurs.
                for rank in range(others.shape[1] - 1, -1, -1):
                    if is_twin[sensor, rank] and is_alive[others[sensor, rank]]:
                        recording[sensor, step] = recording[others[sensor, rank], step]


@kernel(allocates=False)
def _interpolate(series: np.ndarray, length: int) -> bool:
    """Bridge gaps by straight lines, and hold the ends. Return whether there was any reading.

    A series that mostly stays level, as a switch or a set point does, holds its value instead.
    """
    n_level = n_moving = 0
    for step in range(1, length):
        change = abs(series[step] - series[step - 1])
        n_level, n_moving = n_level + (change == 0), n_moving + (change > 0)
    last = -1
    for step in range(length):
        if not np.isnan(series[step]):
            start = series[step if last < 0 else last]
            rise = 0 if n_level > n_moving else series[step] - start
            for gap in range(last + 1, step):
                series[gap] = start + rise * (gap - last) / (step - last)
            last = step
    for gap in range(last + 1, length if last >= 0 else 0):
        series[gap] = series[last]
    return last >= 0
