"""The proof that a matching is optimal, and a check of it that shares no step with the search."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphhaar.matching.inputs import CostMatrix, EdgeList, read_costs
from graphhaar.matching.rounding import Rounding

_PAIRS_PER_BLOCK = 2**20
_LARGEST_DUAL = 2**60  # so that no slack can overflow


class CertificateError(ValueError):
    """The certificate does not prove that the pairs are optimal for the costs."""


@dataclass(frozen=True, eq=False)
class Certificate:
    """A solution of the dual linear programme, for the costs rounded down to integers.

    With potentials y, blossom duals z >= 0 and a penalty p >= max(y), suppose that every allowed
    pair has ``c[i, j] - y[i] - y[j] + 2 * sum(z[B] for B holding i and j) >= 0``. Then every
    matching has ``cost + p * n_unmatched >= sum(y) - sum(z[B] * (len(B) - 1))``, and one that
    meets this bound is the cheapest of its size.

    Attributes
    ----------
    rounding : Rounding
        ``rounding.to_integers(costs)`` gives c.
    potentials : ndarray of shape (n_nodes,)
    penalty : int
    order : ndarray of shape (n_nodes,)
        The nodes, arranged so that each blossom is a run.
    blossoms : ndarray of shape (n_blossoms, 2)
        A row ``(start, stop)`` stands for the odd set ``order[start:stop]``.
    blossom_duals : ndarray of shape (n_blossoms,)
    """

    rounding: Rounding
    potentials: np.ndarray
    penalty: int
    order: np.ndarray
    blossoms: np.ndarray
    blossom_duals: np.ndarray

    def shared_duals(self) -> np.ndarray:
        """Entry k sums the duals of the blossoms that hold both ``order[k]`` and ``order[k + 1]``.

        Blossoms nest, so the sum for any two nodes is the least entry between them.
        """
        changes = np.zeros(len(self.order), np.int64)
        if not len(self.blossoms):
            return changes
        np.add.at(changes, self.blossoms[:, 0], self.blossom_duals)
        np.subtract.at(changes, self.blossoms[:, 1] - 1, self.blossom_duals)
        return changes.cumsum()

    def verify(self, costs: Any, pairs: Any) -> float:
        """Prove that no matching has more pairs than ``pairs``, or as many at less cost.

        Parameters
        ----------
        costs : array-like, sparse matrix or networkx graph
            As given to :func:`match`.
        pairs : array-like of shape (n_pairs, 2)

        Returns
        -------
        float
            The most by which rounding can leave the cost above the least.

        Raises
        ------
        CertificateError
            Naming the condition that fails.
        """
        problem = read_costs(costs)
        pairs = np.asarray(pairs, np.int64).reshape(-1, 2)
        n_nodes = problem.n_nodes if isinstance(problem, EdgeList) else len(problem.costs)
        self._check_duals(n_nodes)
        _require(((pairs >= 0) & (pairs < n_nodes)).all(), "a pair names a node that is not there")
        _require(len(np.unique(pairs)) == pairs.size, "a node is in two pairs")

        paid = self._check_slacks(problem, pairs)
        _require(len(paid) == len(pairs), "a pair is not allowed")
        n_unmatched = n_nodes - pairs.size
        _require(
            n_unmatched <= 1 or self.penalty >= self.rounding.prohibitive_penalty(n_nodes),
            "the penalty is too low to rule out more pairs",
        )
        sizes = self.blossoms[:, 1] - self.blossoms[:, 0]
        bound = sum(self.potentials.tolist()) - self.blossom_duals.astype(object) @ (sizes - 1)
        _require(sum(paid) + self.penalty * n_unmatched == bound, "the cost is above the bound")
        return len(pairs) * self.rounding.error_of_a_pair()

    def _check_duals(self, n_nodes: int) -> None:
        _require(
            len(self.potentials) == n_nodes and np.array_equal(np.sort(self.order), range(n_nodes)),
            "it is for other nodes",
        )
        _require((self.potentials <= self.penalty).all(), "a potential exceeds the penalty")
        _require((self.potentials > -_LARGEST_DUAL).all(), "a potential is out of range")
        _require(self.penalty < _LARGEST_DUAL, "the penalty is out of range")
        _require((self.blossom_duals >= 0).all(), "a blossom's dual is negative")
        open_stops = [n_nodes]
        for start, stop in sorted(self.blossoms.tolist(), key=lambda run: (run[0], -run[1])):
            _require(0 <= start < stop <= n_nodes and (stop - start) % 2, "a blossom is no odd set")
            while open_stops[-1] <= start:
                open_stops.pop()
            _require(stop <= open_stops[-1], "two blossoms cross")
            open_stops.append(stop)

    def _check_slacks(self, problem: CostMatrix | EdgeList, pairs: np.ndarray) -> list[int]:
        """Check every allowed pair, and return the rounded costs of those among ``pairs``."""
        mates = np.full(len(self.order), -1)
        mates[pairs.min(axis=1)] = pairs.max(axis=1)
        places = np.argsort(self.order)
        minima = _RangeMinima(self.shared_duals())
        paid = []
        for left, right, costs in _blocks_of_pairs(problem):
            is_matched = mates[left] == right
            _require((costs >= self.rounding.lowest).all(), "a cost is below the rounded range")
            _require((costs[is_matched] <= self.rounding.ceiling).all(), "a pair's cost was cut")
            rounded = self.rounding.to_integers(costs)
            shared = minima.between(places[left], places[right])
            slacks = rounded - self.potentials[left] - self.potentials[right] + 2 * shared
            if (slacks < 0).any():
                worst = slacks.argmin()
                _require(False, f"the pair ({left[worst]}, {right[worst]}) has negative slack")
            paid += rounded[is_matched].tolist()
        return paid


class _RangeMinima:
    """The least of any run of values, from the minima of all runs of length 1, 2, 4 and so on."""

    def __init__(self, values: np.ndarray) -> None:
        rows = [values]
        while 2 ** len(rows) <= len(values):
            rows.append(np.minimum(rows[-1], np.roll(rows[-1], -(2 ** (len(rows) - 1)))))
        self._table = np.array(rows)

    def between(self, ends: np.ndarray, other_ends: np.ndarray) -> np.ndarray:
        start, stop = np.minimum(ends, other_ends), np.maximum(ends, other_ends)
        level = np.frexp(stop - start)[1] - 1
        return np.minimum(self._table[level, start], self._table[level, stop - 2**level])


def _blocks_of_pairs(problem: CostMatrix | EdgeList) -> Iterator[tuple[np.ndarray, ...]]:
    if isinstance(problem, EdgeList):
        yield *problem.edges.T, problem.costs
        return
    n_rows = 1 + _PAIRS_PER_BLOCK // (1 + len(problem.costs))
    for first in range(0, len(problem.costs), n_rows):
        block = problem.costs[first : first + n_rows]
        rows, columns = np.nonzero(np.triu(block < np.inf, first + 1))
        yield first + rows, columns, block[rows, columns]


def _require(holds: Any, failure: str) -> None:
    if not holds:
        raise CertificateError(f"The certificate fails: {failure}.")
