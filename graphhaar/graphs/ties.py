"""Which nodes are neighbours, judged from their correlations."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from graphhaar.graphs.correlation import Correlations
from graphhaar.graphs.edges import among, mutual
from graphhaar.runtime.parallel import run_blocks, slices

_N_CANDIDATES = 24
_SIGNIFICANCE = 3.5  # standard errors


class Ties(NamedTuple):
    """Three views of who neighbours whom, all among each node's best correlated candidates.

    Attributes
    ----------
    correlations : sparse matrix
        Row ``i`` holds the significant positive correlations with the candidates of node ``i``.
    weights : sparse matrix
        Row ``i`` holds the non-negative regression of node ``i`` on its candidates. A far node
        that correlates only by way of a near one gets no weight.
    direct : sparse matrix
        The correlation of each pair that no third node is closer to on both sides. These survive
        where signals are so smooth along one axis that the regression ignores the other.
    """

    correlations: sparse.csr_array
    weights: sparse.csr_array
    direct: sparse.csr_array

    @property
    def strengths(self) -> sparse.csr_array:
        """The geometric mean of the weights that two nodes give each other."""
        return self.weights.multiply(self.weights.T).sqrt().tocsr()

    @property
    def affinities(self) -> sparse.csr_array:
        """Every hint that two nodes are neighbours, one-sided ones too."""
        return ((self.weights + self.weights.T) / 2 + 0.1 * self.direct).tocsr()

    def among(self, nodes: np.ndarray) -> "Ties":
        return Ties(*(among(view, nodes) for view in self))


def find_ties(correlations: Correlations, n_jobs: int | None) -> Ties:
    """Regress each node on the few that correlate best with it.

    Unlike inverting the whole matrix, this works with far fewer samples than nodes.
    """
    matrix = correlations.matrix
    count = min(_N_CANDIDATES, len(matrix) - 1)
    candidates = np.empty((len(matrix), count), np.int64)
    values, weights, direct = np.zeros((3, len(matrix), count))

    def examine(block: slice) -> None:
        negated = -matrix[block]
        np.fill_diagonal(negated[:, block], np.inf)
        best = candidates[block] = np.argpartition(negated, count - 1, axis=1)[:, :count]
        with_node = values[block] = -np.take_along_axis(negated, best, axis=1)
        between = matrix[best[:, :, None], best[:, None, :]]
        weights[block] = _regress(between, values[block])
        is_bypassed = np.minimum(between, with_node[:, :, None]) > with_node[:, None, :]
        direct[block] = with_node * ~is_bypassed.any(axis=1)

    run_blocks(examine, slices(len(matrix), 256), n_jobs)
    is_significant = values > least_correlation(correlations.n_samples, _SIGNIFICANCE)

    def as_matrix(entries: np.ndarray) -> sparse.csr_array:
        kept = np.nonzero(entries * is_significant)
        return sparse.csr_array((entries[kept], (kept[0], candidates[kept])), shape=matrix.shape)

    return Ties(as_matrix(values), as_matrix(weights), mutual(as_matrix(direct)))


def least_correlation(n_samples: int, n_standard_errors: float) -> float:
    """The correlation that lies this far from zero, by Fisher's transformation."""
    return float(np.tanh(n_standard_errors / np.sqrt(n_samples - 3)))


def _regress(between: np.ndarray, with_node: np.ndarray) -> list[np.ndarray]:
    """Solve a non-negative least squares problem for each node, from correlations alone."""
    count = with_node.shape[1]
    ridge = 1e-4 + 0.03 * (1 - with_node.max(axis=1))
    factors = np.linalg.cholesky(between + ridge[:, None, None] * np.eye(count))
    targets = np.linalg.solve(factors, with_node[..., None])[..., 0]
    return [
        nnls(factor.T, target, maxiter=50 * count)[0]
        for factor, target in zip(factors, targets, strict=True)
    ]
