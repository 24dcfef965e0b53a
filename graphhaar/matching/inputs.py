"""Checking a user's costs, and reading them as a full matrix or as a list of edges."""

import sys
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphhaar.matching.state import kernel_entry

# Mirror entries may differ by this share, as products and distances in float32 do.
_SYMMETRY_TOLERANCE = 1e-6
_TILE = 32


class CostMatrix(NamedTuple):
    """Symmetric float64 costs; off the diagonal, each row's least and the greatest finite one."""

    costs: np.ndarray
    cheapest: np.ndarray
    highest: float


class EdgeList(NamedTuple):
    """Distinct edges ``i < j`` with finite float64 costs."""

    n_nodes: int
    edges: np.ndarray
    costs: np.ndarray


def read_costs(costs: Any) -> CostMatrix | EdgeList:
    networkx = sys.modules.get("networkx")  # whoever holds a graph has imported it
    if networkx and isinstance(costs, networkx.Graph):
        return _read_graph(costs)
    if sparse.issparse(costs):
        return _read_sparse(costs)
    return _read_dense(costs)


def read_only(array: np.ndarray, dtype: type) -> np.ndarray:
    """The one kind of array that kernels are compiled for, copied only if it has to be."""
    view = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view


def _read_dense(given: Any) -> CostMatrix:
    if np.ma.isMaskedArray(given):
        given = np.ma.filled(given.astype(np.float64), np.inf)
    given = np.asarray(given)
    _check_square_and_real(given)
    costs = read_only(given, np.float64)
    cheapest, dearest = np.full(len(costs), np.inf), np.full(len(costs), -np.inf)
    if _survey(costs, cheapest, dearest):
        return CostMatrix(costs, cheapest, float(dearest.max(initial=-np.inf)))

    mirrored = costs.copy()
    for row in range(len(costs)):
        columns = np.arange(row + 1, len(costs))
        rows = np.full_like(columns, row)
        _check_mirrors(rows, columns, costs[row, row + 1 :], costs[row + 1 :, row])
        mirrored[row + 1 :, row] = costs[row, row + 1 :]
    return _read_dense(mirrored)


def _read_sparse(given: Any) -> EdgeList:
    _check_square_and_real(given)
    matrix = sparse.csr_array(given, dtype=np.float64)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    upper, lower = _above_diagonal(matrix), _above_diagonal(matrix.T.tocsr())
    rows, columns, costs = upper if len(upper[0]) else lower
    if not len(lower[0]):
        _check_values(rows, columns, costs)
    elif not len(upper[0]):
        _check_values(columns, rows, costs)
    else:
        if not (np.array_equal(rows, lower[0]) and np.array_equal(columns, lower[1])):
            _refuse_lone_entry(matrix)
        _check_mirrors(rows, columns, costs, lower[2])
    return _allowed_edges(matrix.shape[0], rows, columns, costs)


def _read_graph(graph: Any) -> EdgeList:
    places = {node: place for place, node in enumerate(graph)}
    cheapest: dict[tuple[int, int], float] = {}
    for left, right, weight in graph.edges(data="weight", default=1.0):
        i, j = places[left], places[right]
        if i == j:
            continue
        try:
            cost = float(weight)
        except (TypeError, ValueError):
            cost = np.nan
        if not cost > -np.inf:
            raise ValueError(
                f"The edge ({left!r}, {right!r}) has weight {weight!r}; "
                "a cost must be a number, or inf to forbid the pair."
            )
        pair = (i, j) if i < j else (j, i)
        cheapest[pair] = min(cost, cheapest.get(pair, cost))
    rows, columns = np.array(list(cheapest), np.int64).reshape(-1, 2).T
    return _allowed_edges(len(places), rows, columns, np.array(list(cheapest.values())))


def _above_diagonal(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = np.arange(matrix.shape[0], dtype=matrix.indices.dtype).repeat(np.diff(matrix.indptr))
    kept = np.flatnonzero(rows < matrix.indices)
    return rows.take(kept), matrix.indices.take(kept), matrix.data.take(kept)


def _allowed_edges(
    n_nodes: int, rows: np.ndarray, columns: np.ndarray, costs: np.ndarray
) -> EdgeList:
    edges = np.stack([rows, columns], axis=1, dtype=np.int64)
    is_allowed = costs < np.inf
    if not is_allowed.all():
        edges, costs = edges[is_allowed], costs[is_allowed]
    return EdgeList(n_nodes, edges, costs)


def _check_square_and_real(matrix: Any) -> None:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"costs must be a square matrix or a networkx graph, got shape {matrix.shape}."
        )
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"costs must hold real numbers, got dtype {matrix.dtype}.")


def _check_values(rows: np.ndarray, columns: np.ndarray, costs: np.ndarray) -> None:
    is_valid = costs > -np.inf
    if not is_valid.all():
        bad = is_valid.argmin()
        raise ValueError(
            f"costs[{rows[bad]}, {columns[bad]}] is {'NaN' if np.isnan(costs[bad]) else '-inf'}; "
            "a cost must be a number, or inf to forbid the pair."
        )


def _check_mirrors(
    rows: np.ndarray, columns: np.ndarray, costs: np.ndarray, mirrors: np.ndarray
) -> None:
    _check_values(rows, columns, costs)
    _check_values(columns, rows, mirrors)
    if np.array_equal(costs, mirrors):
        return
    is_close = np.isclose(costs, mirrors, rtol=_SYMMETRY_TOLERANCE, atol=0)
    if not is_close.all():
        bad = is_close.argmin()
        i, j = rows[bad], columns[bad]
        raise ValueError(
            f"costs must be symmetric, but costs[{i}, {j}] is {costs[bad]} "
            f"and costs[{j}, {i}] is {mirrors[bad]}."
        )


def _refuse_lone_entry(matrix: sparse.csr_array) -> None:
    stored = sparse.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
    rows, columns = (stored > stored.T).nonzero()
    i, j = rows[0], columns[0]
    raise ValueError(
        f"costs must be symmetric or triangular, but costs[{i}, {j}] is stored "
        f"and costs[{j}, {i}] is not."
    )


@kernel_entry
def _survey(costs: np.ndarray, cheapest: np.ndarray, dearest: np.ndarray) -> bool:
    """Find the range of the costs, and whether all are valid and equal to their mirrors."""
    n_nodes, is_valid = len(costs), True
    for first_row in range(0, n_nodes, _TILE):
        for column in range(first_row + 1, n_nodes):
            least, greatest = cheapest[column], dearest[column]
            for row in range(first_row, min(first_row + _TILE, column)):
                cost = costs[column, row]
                is_valid &= (cost == costs[row, column]) & (cost > -np.inf)
                least = min(least, cost)
                cheapest[row] = min(cheapest[row], cost)
                greatest = max(greatest, cost if cost < np.inf else -np.inf)
            cheapest[column], dearest[column] = least, greatest
    return is_valid
