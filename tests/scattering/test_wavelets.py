import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from graphhaar.scattering import (
    Partition,
    haar_basis,
    haar_transform,
    inverse_haar_transform,
    scatter,
)
from tests import oracle
from tests.strategies import signals_and_partitions


def plain_basis(partition):
    def indicator(nodes):
        return np.isin(np.arange(partition.n_nodes), nodes)

    rows = [indicator(nodes) / math.sqrt(len(nodes)) for nodes in partition.sets(partition.depth)]
    for level in reversed(range(partition.depth)):
        sets = partition.sets(level)
        for i, j in partition.pairs[level]:
            m, n = len(sets[i]), len(sets[j])
            rows.append(
                math.sqrt(m * n / (m + n)) * (indicator(sets[i]) / m - indicator(sets[j]) / n)
            )
    return np.array(rows)


@given(signals_and_partitions())
def test_the_basis_follows_the_formula_and_is_orthonormal(case):
    _, partition = case
    basis = haar_basis(partition).toarray()
    assert_allclose(basis, plain_basis(partition), atol=1e-14)
    assert_allclose(basis @ basis.T, np.eye(partition.n_nodes), atol=1e-14)


@given(signals_and_partitions(), st.sampled_from([np.float32, np.float64]))
def test_both_directions_are_products_with_the_basis(case, dtype):
    X, partition = case
    basis, atol = plain_basis(partition), 50 * np.finfo(dtype).eps
    forward = haar_transform(X.astype(dtype), partition)
    backward = inverse_haar_transform(X.astype(dtype), partition)
    assert forward.dtype == backward.dtype == dtype
    assert_allclose(forward, X @ basis.T, atol=atol)
    assert_allclose(backward, X @ basis, atol=atol)


def test_theorem_3_1(random):
    """Each order m + 1 coefficient sums absolute wavelet coefficients of an order m one."""
    n_nodes, depth = 64, 5
    levels = oracle.random_levels(n_nodes, depth, random)
    partition, X = Partition(n_nodes, levels), random.normal(size=(7, n_nodes))
    top = scatter(X, partition).reshape(7, -1, 2**depth)
    for q in range(1, 2**depth):
        # The last absolute value was taken at level `last`, and the one before it at `before`.
        scales = [level for level in range(1, depth + 1) if q >> (depth - level) & 1]
        before, last = [0, *scales][-2:]
        layer = scatter(X, Partition(n_nodes, levels[:before])).reshape(7, -1, 2**before)
        lower_order = layer[:, :, q >> (depth - before)]
        as_signal = lower_order[:, partition.labels(before)] / 2 ** (before / 2)

        wavelets = haar_transform(as_signal, partition)[:, n_nodes >> last : n_nodes >> (last - 1)]
        tops = partition.labels(depth)[[nodes[0] for nodes in partition.sets(last)]]
        sums = np.column_stack([abs(wavelets[:, tops == row]).sum(axis=1) for row in (0, 1)])
        assert_allclose(top[:, :, q], sums / 2 ** ((depth - last) / 2), atol=1e-12)


def test_channels_images_and_bytes(random):
    partition = Partition(12, oracle.random_levels(12, 3, random))
    images = random.integers(256, size=(5, 3, 4, 3), dtype=np.uint8)
    signals = images.reshape(5, 12, 3)
    coefficients = haar_transform(images, partition)
    assert_allclose(coefficients, plain_basis(partition) @ signals, atol=1e-3)
    assert_allclose(inverse_haar_transform(coefficients, partition), signals, atol=1e-3)


def test_signals_are_aligned_by_name_but_coefficients_are_not(random):
    partition = Partition(3, [[(0, 1)]], names=["2", "0", "1"])
    X = random.normal(size=(4, 3))
    coefficients = haar_transform(pd.DataFrame(X), partition)
    assert_allclose(inverse_haar_transform(pd.DataFrame(coefficients), partition), X[:, [2, 0, 1]])


def test_a_large_partition_stays_sparse(random):
    partition = Partition(50_000, oracle.random_levels(50_000, 16, random))
    basis, X = haar_basis(partition), random.normal(size=(2, 50_000))
    assert basis.nnz <= 17 * 50_000
    assert_allclose(haar_transform(X, partition), X @ basis.T, atol=1e-12)


@pytest.mark.parametrize("function", [haar_transform, inverse_haar_transform])
def test_bad_input(function):
    partition = Partition(2, [[(0, 1)]])
    with pytest.raises(ValueError, match="has 2 nodes"):
        function([[1, 2, 3]], partition)
    with pytest.raises(ValueError, match="NaN in column 1"):
        function([[1, np.nan]], partition)
    with pytest.raises(TypeError, match="Expected a Partition"):
        function([[1, 2]], [[(0, 1)]])
