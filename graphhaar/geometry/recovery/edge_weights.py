"""Which nodes are neighbours, judged from their correlations."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from graphhaar.geometry.from_edges.edges import among, mutual
from graphhaar.geometry.recovery.correlation import Correlations, least_correlation
from graphhaar.runtime.parallel import run_blocks, slices

_N_CANDIDATES = 48  # the 7 x 7 pixels round a node
_N_CLOSEST = 24  # the 5 x 5
_SIGNIFICANCE = 3.5  # standard errors: chance passes for about one pair in 4,000
_RIDGE = 0.03  # of what the best correlation lacks of 1, so noisier nodes get more
_LEAST_RIDGE = 1e-4  # keeps the regression on near copies solvable
DIRECT_SHARE = 0.1  # scales a correlation down to a weak regression weight


class EdgeWeights(NamedTuple):
    """Four views of who neighbours whom, all among each node's best correlated candidates.

    Attributes
    ----------
    correlations : sparse matrix
        Row ``i`` holds the significant positive correlations with the candidates of node ``i``.
    weights : sparse matrix
        Row ``i`` holds the non-negative regression of node ``i`` on its candidates. A far node
        that correlates only by way of a near one gets no weight.
    partial : sparse matrix
        Positive partial correlations. Negative weights make them sharper where the nodes are
        coarse, and noisier where they are fine.
    direct : sparse matrix
        The correlation of each pair that no third node is closer to on both sides. These survive
        where signals are so smooth along one axis that the regression ignores the other.
    """

    correlations: sparse.csr_array
    weights: sparse.csr_array
    partial: sparse.csr_array
    direct: sparse.csr_array

    @property
    def strengths(self) -> sparse.csr_array:
        """The geometric mean of the weights that two nodes give each other."""
        return _both_ways(self.weights)

    @property
    def affinities(self) -> sparse.csr_array:
        """Every hint that two nodes are neighbours, one-sided ones too."""
        return ((self.weights + self.weights.T) / 2 + DIRECT_SHARE * self.direct).tocsr()

    def among(self, nodes: np.ndarray) -> "EdgeWeights":
        return EdgeWeights(*(among(view, nodes) for view in self))


def weigh_edges(correlations: Correlations, n_jobs: int | None) -> EdgeWeights:
    """Regress each node on the few that correlate best with it.

    Unlike inverting the whole matrix, this works with far fewer samples than nodes.
    """
    matrix = correlations.matrix
    count = min(_N_CANDIDATES, len(matrix) - 1)
    candidates = np.empty((len(matrix), count), np.int64)
    values, weights, partial, direct = np.zeros((4, len(matrix), count))

    def examine(block: slice) -> None:
        negated = -matrix[block]
        np.fill_diagonal(negated[:, block], np.inf)
        best = np.argpartition(negated, [min(_N_CLOSEST, count) - 1, count - 1])[:, :count]
        with_node = -np.take_along_axis(negated, best, axis=1).astype(np.float64)
        ridge = _LEAST_RIDGE + _RIDGE * (1 - with_node.max(axis=1))
        between = matrix[best[:, :, None], best[:, None, :]] + ridge[:, None, None] * np.eye(count)
        candidates[block], values[block] = best, with_node
        partial[block] = np.maximum(np.linalg.solve(between, with_node[..., None])[..., 0], 0)
        between, with_node = between[:, :_N_CLOSEST, :_N_CLOSEST], with_node[:, :_N_CLOSEST]
        weights[block, :_N_CLOSEST] = _non_negative_weights(between, with_node)
        is_bypassed = np.minimum(between, with_node[:, :, None]) > with_node[:, None, :]
        direct[block, :_N_CLOSEST] = with_node * ~is_bypassed.any(axis=1)

    run_blocks(examine, slices(len(matrix), 256), n_jobs)
    is_significant = values > least_correlation(correlations.n_samples, _SIGNIFICANCE)

    def as_matrix(entries: np.ndarray) -> sparse.csr_array:
        kept = np.nonzero(entries * is_significant)
        return sparse.csr_array((entries[kept], (kept[0], candidates[kept])), shape=matrix.shape)

    return EdgeWeights(
        as_matrix(values * (np.arange(count) < _N_CLOSEST)),
        as_matrix(weights),
        _both_ways(as_matrix(partial)),
        mutual(as_matrix(direct)),
    )


def _both_ways(weights: sparse.csr_array) -> sparse.csr_array:
    return weights.multiply(weights.T).sqrt().tocsr()


def _non_negative_weights(between: np.ndarray, with_node: np.ndarray) -> list[np.ndarray]:
    """Solve a non-negative least squares problem for each node, from correlations alone."""
    factors = np.linalg.cholesky(between)
    targets = np.linalg.solve(factors, with_node[..., None])[..., 0]
    return [
        nnls(factor.T, target, maxiter=50 * len(target))[0]
        for factor, target in zip(factors, targets, strict=True)
    ]
