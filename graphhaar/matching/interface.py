"""``match`` and its result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from graphhaar.matching.certificate import Certificate, CertificateError
from graphhaar.matching.dense import solve_dense
from graphhaar.matching.greedy import greedy_dense, greedy_sparse
from graphhaar.matching.inputs import EdgeList, read_costs
from graphhaar.matching.rounding import Rounding
from graphhaar.matching.sparse import solve_sparse

# A second solve is worth its time when it makes the rounding this many times finer.
_WORTHWHILE_REFINEMENT = 16


@dataclass(frozen=True, eq=False)
class Matching:
    """Disjoint pairs of nodes.

    Attributes
    ----------
    pairs : ndarray of shape (n_pairs, 2)
        Node indices ``i < j``, sorted by ``i``.
    unmatched : ndarray of shape (n_nodes - 2 * n_pairs,)
        The other nodes, sorted.
    cost : float
        The sum of the pairs' costs.
    certificate : Certificate or None
        The proof of optimality; None for a greedy matching.
    """

    pairs: np.ndarray
    unmatched: np.ndarray
    cost: float
    certificate: Certificate | None = field(default=None, repr=False)

    def verify(self, costs: Any) -> float:
        """Check the certificate against every allowed pair of ``costs``.

        Returns the most by which rounding can leave ``cost`` above the least possible,
        or raises :class:`CertificateError`.
        """
        if self.certificate is None:
            raise CertificateError('Only method="exact" gives a certificate.')
        return self.certificate.verify(costs, self.pairs)


def match(costs: Any, method: str = "exact") -> Matching:
    """Pair up nodes: as many pairs as possible, and among such matchings the cheapest.

    Minimises ``sum(costs[i, j] for i, j in pairs)`` over the largest sets of disjoint pairs.

    Parameters
    ----------
    costs : array-like, sparse matrix or networkx graph
        A symmetric matrix allows every pair; a sparse one allows its stored entries, zeros too,
        and may hold just one triangle. A graph allows its edges, at the cost ``weight``
        (default 1), and its nodes keep their numbers if they are 0 to n - 1; otherwise node
        ``i`` is ``list(graph)[i]``. Costs may be negative, ``inf`` forbids a pair, and the
        diagonal is ignored.
    method : {"exact", "greedy"}
        Edmonds' Blossom algorithm, or the cheapest free pair first. Greedy may cost more and,
        where not every pair is allowed, find fewer pairs.

    Returns
    -------
    Matching

    Examples
    --------
    >>> costs = [[0, 1, 9, 2], [1, 0, 2, 9], [9, 2, 0, 4], [2, 9, 4, 0]]
    >>> matching = match(costs)
    >>> matching.pairs.tolist(), matching.cost
    ([[0, 3], [1, 2]], 4.0)
    >>> matching.verify(costs) < 1e-12
    True
    >>> match(costs, method="greedy").cost
    5.0
    """
    _check_method(method)
    problem = read_costs(costs)
    if isinstance(problem, EdgeList):
        return match_edges(*problem, method=method)
    matrix, cheapest, lowest, highest = problem

    def paid(mates: np.ndarray) -> np.ndarray:
        left = _lower_ends(mates)
        return matrix[left, mates[left]]

    if method == "greedy":
        mates = greedy_dense(matrix)
        return _to_matching(mates, paid(mates))
    solve = partial(solve_dense, matrix, cheapest)
    return _match_exactly(solve, paid, len(matrix), lowest, highest)


def match_edges(
    n_nodes: int, edges: np.ndarray, costs: np.ndarray, method: str = "exact"
) -> Matching:
    """:func:`match` on a list of edges, which is trusted and not checked.

    Parameters
    ----------
    n_nodes : int
    edges : ndarray of shape (n_edges, 2)
        Distinct integer rows with ``0 <= i < j < n_nodes``.
    costs : ndarray of shape (n_edges,)
        Finite costs.
    method : {"exact", "greedy"}

    Examples
    --------
    >>> path = np.array([[0, 1], [1, 2], [2, 3]])
    >>> match_edges(4, path, np.array([5.0, 0.0, 5.0])).pairs.tolist()
    [[0, 1], [2, 3]]
    """
    _check_method(method)
    edges, costs = np.asarray(edges, np.int64).reshape(-1, 2), np.asarray(costs, np.float64)

    def paid(mates: np.ndarray) -> np.ndarray:
        return costs[mates[edges[:, 0]] == edges[:, 1]]

    if method == "greedy":
        mates = greedy_sparse(n_nodes, edges, costs)
        return _to_matching(mates, paid(mates))
    solve = partial(solve_sparse, n_nodes, edges, costs)
    lowest, highest = costs.min(initial=np.inf), costs.max(initial=-np.inf)
    return _match_exactly(solve, paid, n_nodes, lowest, highest)


def _match_exactly(
    solve: Callable[[Rounding], tuple[np.ndarray, Certificate]],
    paid: Callable[[np.ndarray], np.ndarray],
    n_nodes: int,
    lowest: float,
    highest: float,
) -> Matching:
    """Solve, and solve again more finely while huge costs that go unused blur the others."""
    lowest, highest = (float(lowest), float(highest)) if lowest <= highest else (0.0, 0.0)
    rounding = Rounding.spanning(lowest, highest, n_nodes)
    while True:
        mates, certificate = solve(rounding)
        costs = paid(mates)
        # One pair at this ceiling costs more than this whole matching, so none will be chosen.
        with np.errstate(over="ignore"):
            excess = float((costs - lowest).sum())
        finer = Rounding.spanning(lowest, min(lowest + 2 * excess, highest), n_nodes)
        if excess == 0 or finer.scale < _WORTHWHILE_REFINEMENT * rounding.scale:
            return _to_matching(mates, costs, certificate)
        rounding = finer


def _to_matching(
    mates: np.ndarray, costs: np.ndarray, certificate: Certificate | None = None
) -> Matching:
    left = _lower_ends(mates)
    pairs = np.empty((len(left), 2), np.intp)
    pairs[:, 0], pairs[:, 1] = left, mates[left]
    return Matching(pairs, (mates < 0).nonzero()[0], float(costs.sum()), certificate)


def _lower_ends(mates: np.ndarray) -> np.ndarray:
    return (mates > np.arange(len(mates))).nonzero()[0]


def _check_method(method: str) -> None:
    if method not in ("exact", "greedy"):
        raise ValueError(f'method must be "exact" or "greedy", got {method!r}.')
