"""Checking a user's costs, and reading them as a full matrix or as a list of edges."""

import sys
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphhaar.checks.names import nodes_in_order
from graphhaar.matching.blossom.state import kernel_entry, kernel_step
from graphhaar.runtime.kernel import kernel_input

# Mirror entries may differ by this share, as products and distances in float32 do.
_SYMMETRY_TOLERANCE = 1e-6
_TILE = 128
_MAGNITUDE = 2**63 - 1  # the bits of a float64 other than its sign


class CostMatrix(NamedTuple):
    """Symmetric float64 costs; off the diagonal, each row's least, and their finite range."""

    costs: np.ndarray
    cheapest: np.ndarray
    lowest: float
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


def _read_dense(given: Any) -> CostMatrix:
    if np.ma.isMaskedArray(given):
        given = np.ma.filled(given.astype(np.float64), np.inf)
    given = np.asarray(given)
    _check_square_and_real(given)
    costs = kernel_input(given, np.float64)
    if _is_symmetric(costs, np.empty((min(_TILE, len(costs)), _TILE + 8))):
        cheapest = np.empty(len(costs))
        highest = _find_range(costs, cheapest)
        if (lowest := cheapest.min(initial=np.inf)) > -np.inf:
            return CostMatrix(costs, cheapest, lowest, highest)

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
    if (edges := _edges_if_symmetric(matrix)) is not None:
        return edges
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
    nodes, edges, weights = graph_edges(graph, "weight")
    costs = edge_weights(nodes, edges, weights, forbidding=np.inf)
    if graph.is_directed() or graph.is_multigraph():  # keep the cheapest of parallel edges
        by_cost = np.argsort(costs)
        _, firsts = np.unique(edges[by_cost] @ [len(nodes), 1], return_index=True)
        edges, costs = edges[by_cost[firsts]], costs[by_cost[firsts]]
    return _allowed_edges(len(nodes), edges[:, 0], edges[:, 1], costs)


def graph_edges(graph: Any, weight: Any) -> tuple[list[Any], np.ndarray, list[Any]]:
    """The nodes in order, each edge but self-loops as places ``i < j``, and its weight as given."""
    nodes = nodes_in_order(graph)
    places = {node: place for place, node in enumerate(nodes)}
    ends: list[int] = []
    weights = []
    for left, right, value in graph.edges(data=weight, default=1):
        i, j = places[left], places[right]
        if i != j:
            ends += (i, j) if i < j else (j, i)
            weights.append(value)
    return nodes, np.array(ends, np.int64).reshape(-1, 2), weights


def edge_weights(
    nodes: list[Any], edges: np.ndarray, weights: list[Any], forbidding: float
) -> np.ndarray:
    """The weights as float64. Of the two infinities, only the ``forbidding`` one is allowed."""
    values = np.fromiter(map(_float_or_nan, weights), np.float64, len(weights))
    is_valid = np.isfinite(values) | (values == forbidding)
    if not is_valid.all():
        bad = is_valid.argmin()
        left, right = edges[bad]
        raise ValueError(
            f"The edge ({nodes[left]!r}, {nodes[right]!r}) has weight {weights[bad]!r}; "
            f"a weight must be a number in float64's range, or {forbidding} to forbid the pair."
        )
    return values


def _float_or_nan(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _edges_if_symmetric(matrix: sparse.csr_array) -> EdgeList | None:
    """The usual case, finite and exactly symmetric, needs no transposed copy."""
    starts, columns = (kernel_input(each, np.int64) for each in (matrix.indptr, matrix.indices))
    edges, costs = np.empty((matrix.nnz // 2, 2), np.int64), np.empty(matrix.nnz // 2)
    values = kernel_input(matrix.data, np.float64)
    n_edges = _copy_upper_triangle(starts, columns, values, starts.copy(), edges, costs)
    return None if n_edges < 0 else EdgeList(matrix.shape[0], edges[:n_edges], costs[:n_edges])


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
def _copy_upper_triangle(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    unmirrored: np.ndarray,
    edges: np.ndarray,
    costs: np.ndarray,
) -> int:
    """Return the number of edges, or -1 unless each is finite and has an equal mirror.

    Rows are sorted, so an entry's mirror is the first one still ``unmirrored`` in its row.
    """
    n_edges = 0
    for row in range(len(starts) - 1):
        for entry in range(unmirrored[row], starts[row + 1]):
            column, cost = columns[entry], values[entry]
            if column == row:
                continue
            mirror = unmirrored[column]
            if column < row or mirror == starts[column + 1] or columns[mirror] != row:
                return -1
            if values[mirror] - cost != 0:  # NaN if they are infinite
                return -1
            edges[n_edges, 0], edges[n_edges, 1], costs[n_edges] = row, column, cost
            unmirrored[column] += 1
            n_edges += 1
    return n_edges


@kernel_entry
def _is_symmetric(costs: np.ndarray, tile: np.ndarray) -> bool:
    """Whether each entry off the diagonal equals its mirror, which NaN never does.

    Tiles are copied first: a column of a matrix with 2**k columns falls in one set of the cache.
    """
    n_differences = 0
    for top in range(0, len(costs), _TILE):
        for left in range(0, top + 1, _TILE):
            height = min(_TILE, len(costs) - top)
            for i in range(min(_TILE, len(costs) - left)):
                row = costs[left + i, top:]
                for j in range(height):
                    tile[j, i] = row[j]
            for j in range(height):
                row = costs[top + j, left:]
                for i in range(_TILE if left < top else j):
                    n_differences += row[i] != tile[j, i]
    return n_differences == 0


@kernel_entry
def _find_range(costs: np.ndarray, cheapest: np.ndarray) -> float:
    """Write each row's least cost off the diagonal, and return the greatest finite one."""
    infinity, minus_infinity = _sortable(np.inf), _sortable(-np.inf)
    highest = minus_infinity
    for node in range(len(costs)):
        row, least = costs[node], infinity
        for other in range(len(row)):
            key = _sortable(row[other])
            key = infinity if other == node else key
            least = min(least, key)
            highest = max(highest, key if key < infinity else minus_infinity)
        cheapest[node] = _from_sortable(least)
    return _from_sortable(highest)


@kernel_step
def _sortable(cost: float) -> Any:
    """An integer that sorts as ``cost`` does: unlike floats, integers vectorise in a minimum."""
    bits = np.float64(cost).view(np.int64)
    return bits ^ (bits >> 63 & _MAGNITUDE)


@kernel_step
def _from_sortable(key: Any) -> Any:
    return np.int64(key ^ (key >> 63 & _MAGNITUDE)).view(np.float64)
