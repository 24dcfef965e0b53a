"""Matrix products and inverses on our own threads, in tiles that depend on the shapes alone."""

from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_lapack_funcs

from graphhaar.runtime.parallel import run_blocks, slices

_TILE = 512
_WORTH_A_THREAD = 1 << 25  # multiplications
_LAPACK_SIDE = 160


def product(left: NDArray, right: NDArray, n_jobs: int | None) -> NDArray:
    """Return ``left @ right``."""
    result = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    tiles = _strips(len(left), left.size * right.shape[1])
    run_blocks(lambda rows: np.matmul(left[rows], right, out=result[rows]), tiles, n_jobs)
    return result


def inner_products(table: NDArray, n_jobs: int | None) -> NDArray:
    """Return ``table @ table.T``, of which only half is computed."""
    result = np.empty((len(table), len(table)), table.dtype)

    def fill(tile: tuple[slice, ...]) -> None:
        rows, columns = tile
        result[tile] = block = table[rows] @ table[columns].T
        result[columns, rows] = block.T

    strips = _strips(len(table), table.size * len(table) // 2)
    tiles = sorted(combinations_with_replacement(strips, 2), key=lambda tile: tile[0] == tile[1])
    run_blocks(fill, tiles, n_jobs)
    return result


def _strips(n_rows: int, n_multiplications: int) -> list[slice]:
    n_strips = 1 if n_multiplications < _WORTH_A_THREAD else 2 * -(-n_rows // (2 * _TILE))
    return slices(n_rows, -(-n_rows // n_strips))


def invert_root(matrix: NDArray, n_jobs: int | None) -> None:
    """Overwrite a positive definite A with the lower triangular R for which R.T @ R inverts it.

    Halving leaves nearly all the work to matrix products, which unlike LAPACK release the GIL.
    """
    if len(matrix) <= _LAPACK_SIDE:
        cholesky, invert = get_lapack_funcs(("potrf", "trtri"), (matrix,))
        root, failed = cholesky(matrix, lower=True)
        if failed:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        matrix[:] = invert(root, lower=True)[0]
        return
    half = len(matrix) // 2
    first, below, second = matrix[:half, :half], matrix[half:, :half], matrix[half:, half:]
    invert_root(first, n_jobs)
    coupling = _times_lower(first, below.T, n_jobs).T
    second -= inner_products(coupling, n_jobs)
    invert_root(second, n_jobs)
    half_done = _times_lower(second, coupling, n_jobs)
    below[:] = -_times_lower(first, half_done.T, n_jobs, transposed=True).T
    matrix[:half, half:] = 0


def _times_lower(
    lower: NDArray, right: NDArray, n_jobs: int | None, transposed: bool = False
) -> NDArray:
    """Return ``lower @ right`` or ``lower.T @ right``, skipping the blocks of zeros."""
    result = np.empty(right.shape, right.dtype)

    def fill(rows: slice) -> None:
        used = slice(rows.start, None) if transposed else slice(rows.stop)
        np.matmul((lower.T if transposed else lower)[rows, used], right[used], out=result[rows])

    n_strips = 1 if right.size * len(lower) < _WORTH_A_THREAD else max(4, len(lower) // _TILE)
    strips = slices(len(lower), -(-len(lower) // n_strips))
    run_blocks(fill, strips if transposed else strips[::-1], n_jobs)
    return result
