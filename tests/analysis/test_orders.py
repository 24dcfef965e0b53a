import numpy as np
import pytest
from numpy.testing import assert_allclose

from graphhaar.analysis import energy_by_order, orders, variance_by_order
from graphhaar.scattering import Partition
from tests import oracle


def test_table_1(random):
    partition = Partition(256, oracle.random_levels(256, 5, random))
    variances = variance_by_order(random.standard_normal((20_000, 256)), partition)
    assert_allclose(variances, [1, 1.82, 1.39, 0.567, 0.124, 0.0117], rtol=0.03)


@pytest.mark.parametrize("offset", [0, 1e7])
def test_uneven_sets_channels_and_blocks_equal_the_oracle(offset, random, monkeypatch):
    monkeypatch.setattr(orders, "_VALUES_PER_BLOCK", 1)
    partition = Partition(45, oracle.random_levels(45, 4, random))
    X = offset + random.normal(size=(100, 45, 2))
    energies, variances = np.zeros((2, 5))
    for channel in range(2):
        rows = oracle.first_layer(X[:, :, channel])
        for pairs in partition.pairs:
            rows = oracle.next_layer(rows, pairs.tolist())
        for _, columns in rows:
            for q, values in columns.items():
                energies[q.bit_count()] += (values**2).sum() / (X**2).sum()
                variances[q.bit_count()] += values.var() / len(rows)
    assert_allclose(energy_by_order(X, partition), energies, rtol=1e-6)
    assert_allclose(variance_by_order(X, partition), variances, rtol=1e-6)


def test_constant_and_blank_signals():
    partition = Partition(3, [[(0, 1)], [(0, 1)]])
    assert_allclose(
        energy_by_order(np.full((2, 3), 255, np.uint8), partition), [1, 0, 0], atol=1e-15
    )
    assert not variance_by_order(np.ones((1, 3)), partition).any()
    with pytest.raises(ValueError, match="all zero"):
        energy_by_order(np.zeros((2, 3)), partition)
