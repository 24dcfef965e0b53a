"""Blocks give the same rows and sums wherever they run."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphhaar.runtime.executor import map_rows, sum_rows


def less_the_first(block):
    """Its result shows where each block began."""
    return (block - block[0]).astype(np.float32)


@pytest.fixture(params=["memory", "file", "dask"])
def stored(request, tmp_path):
    def store(X):
        if request.param == "dask":
            return pytest.importorskip("dask.array").from_array(X, chunks=(37, 2))
        np.save(tmp_path / "X.npy", X)
        return X if request.param == "memory" else np.load(tmp_path / "X.npy", mmap_mode="r")

    return store


@pytest.mark.parametrize("n_rows", [1, 4, 5, 701])
def test_rows_come_back_in_order_from_blocks_that_are_cut_alike(random, stored, n_rows):
    X = random.normal(size=(n_rows, 3))
    found = map_rows(less_the_first, stored(X), 4, n_jobs=3)
    assert found.dtype == np.float32
    assert_array_equal(found, (X - X[np.arange(n_rows) // 4 * 4]).astype(np.float32))


@pytest.mark.parametrize("n_rows", [1, 5, 701])
def test_sums_pair_the_rows_of_each_array(random, stored, n_rows):
    X, weights = random.normal(size=(n_rows, 3)), random.random(n_rows)
    one, many = (sum_rows(lambda x, w: w @ x, [stored(X), weights], 4, n) for n in (1, 3))
    assert_allclose(one, weights @ X)
    assert_array_equal(one, many)


def test_single_precision_blocks_add_up_in_double():
    X = np.array([2**24, *[1] * 99], np.float32)
    assert sum_rows(np.sum, [X], 1).item() == 2**24 + 99


def test_a_joblib_backend_changes_nothing(random):
    X = random.normal(size=(300, 3))
    expected = map_rows(less_the_first, X, 4), sum_rows(np.sum, [X], 4)
    with joblib.parallel_config(backend="loky", n_jobs=2):
        assert_array_equal(map_rows(less_the_first, X, 4, 2), expected[0])
        assert sum_rows(np.sum, [X], 4, 2) == expected[1]


def test_an_error_in_a_block_reaches_the_caller(stored):
    def fail(block):
        raise ValueError("a bad block")

    with pytest.raises(ValueError, match="a bad block"):
        map_rows(fail, stored(np.ones((99, 3))), 4, 2)
    with pytest.raises(ValueError, match="a bad block"):
        sum_rows(fail, [stored(np.ones((99, 3)))], 4, 2)
