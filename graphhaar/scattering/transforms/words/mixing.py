"""The signals that letters are read from: the sensors, their Haar pairs, and whitened mixes."""

import numpy as np

from graphhaar.graphs import GraphArrays
from graphhaar.scattering.pairing.learning import pair_structured
from graphhaar.scattering.pairing.partition import Partition
from graphhaar.scattering.transforms.sensors import whitening

_MOST_SENSORS = 512  # as they are; more are reached through their sums
_MOST_PAIRS = 128
_MOST_WHITENED = 16
_SHRINKAGE = 1e-3
_MOST_TO_PAIR = 2048  # without a graph; pairing is quadratic in them
_READINGS_TO_PAIR = 1000


def learn_mix(
    sample: np.ndarray, n_nodes: int, graph: GraphArrays | None, random: np.random.Generator
) -> np.ndarray:
    """A row of weights on the sensors for each signal; ``sample`` is (samples, sensors, times)."""
    if (n_sensors := sample.shape[1]) == 1:
        return np.ones((1, 1), np.float32)
    alone = random.permutation(n_sensors)[:_MOST_SENSORS, None] == np.arange(n_sensors)
    whitened = leading_components(sample, _MOST_WHITENED)
    pairs = _pair_signals(sample, n_nodes, graph, random)
    return np.vstack([alone, *pairs, whitened], dtype=np.float32)


def leading_components(sample: np.ndarray, count: int) -> np.ndarray:
    """Whitening rows, which are principal components if ``count`` is less than the sensors."""
    rows = whitening(sample - sample.mean(axis=2, keepdims=True), count, _SHRINKAGE)
    return rows[: max(1, np.count_nonzero(rows.any(axis=1)))]


def _pair_signals(
    sample: np.ndarray, n_nodes: int, graph: GraphArrays | None, random: np.random.Generator
) -> list[np.ndarray]:
    """The sum and the difference of every pair in two partitions, as weights on the sensors."""
    n_samples, n_sensors, n_times = sample.shape
    if graph is None and n_nodes > _MOST_TO_PAIR:
        return []
    halves = []
    for _ in range(2):
        rows, times = random.integers([n_samples, n_times], size=(_READINGS_TO_PAIR, 2)).T
        readings = sample[rows, :, times].reshape(len(rows), n_nodes, -1)
        depth = (n_nodes - 1).bit_length()
        partition = Partition(n_nodes, pair_structured(readings, depth, graph, "l1", "exact", 1))
        for level, pairs in enumerate(partition.pairs):
            sets = partition.sets(level)
            halves += [(sets[first], sets[second]) for first, second in pairs]
    n_channels, signals = n_sensors // n_nodes, []
    for choice in random.permutation(2 * len(halves) * n_channels)[:_MOST_PAIRS]:
        pair, is_difference, channel = np.unravel_index(choice, (len(halves), 2, n_channels))
        weights = np.zeros((n_nodes, n_channels))
        for nodes, sign in zip(halves[pair], (1, -1 if is_difference else 1), strict=True):
            weights[nodes, channel] = sign / (2 * len(nodes))
        signals.append(weights.ravel())
    return signals
