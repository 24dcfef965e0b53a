import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphhaar as gh
from tests import oracle


def test_structured_columns_run_by_transform_channel_set_and_q(random):
    X = random.normal(size=(40, 45, 2))
    fitted = gh.HaarScattering(depth=5, max_order=2, n_transforms=3).fit(X)
    expected = [
        oracle.scatter(X[:, :, channel], partition.pairs, max_order=2)
        for partitions in fitted.partitions_
        for channel, partition in enumerate(partitions)
    ]
    assert_allclose(fitted.transform(X), np.hstack(expected), atol=1e-12)


def test_order_and_scales_say_where_differences_were_taken():
    table = gh.HaarScattering(n_transforms=1).fit(np.eye(4)).feature_table()
    assert table.scales.tolist() == [(), (2,), (1,), (1, 2)]
    assert table.order.tolist() == [0, 1, 1, 2]


@pytest.mark.parametrize("n_samples", [1, 20, 400])
def test_transforms_differ_whenever_the_samples_allow(random, n_samples):
    fitted = gh.HaarScattering(n_transforms=4).fit(random.random((n_samples, 30)))
    distinct = {partition.pairs[0].tobytes() for (partition,) in fitted.partitions_}
    assert len(distinct) == min(4, n_samples)


def test_one_transform_is_learned_from_all_samples(random):
    X = random.random((150, 20))
    (partition,) = gh.HaarScattering(n_transforms=1).fit(X).partitions_[0]
    assert_array_equal(partition.labels(3), gh.learn_partition(X).labels(3))


@pytest.mark.parametrize("criterion", ["l1", "mixed"])
@pytest.mark.parametrize("n_nodes", [2, 9, 12])
def test_free_layers_are_the_best_matchings_of_all_coefficients(random, criterion, n_nodes):
    X = random.normal(size=(25, n_nodes))
    fitted = gh.FreeHaarScattering(n_transforms=1, criterion=criterion).fit(X)
    layers = fitted.pairings_[0][0]
    for depth, pairs in enumerate(layers):
        rows = oracle.first_layer(oracle.free_scatter(X, layers[:depth]))
        cost = sum(oracle.row_cost(rows[i], rows[j], criterion) for i, j in pairs)
        best = oracle.best_pairing(rows, criterion)
        assert (len(pairs), cost) == pytest.approx(best, abs=1e-8)
    assert_allclose(fitted.transform(X), oracle.free_scatter(X, layers), atol=1e-12)


@pytest.mark.parametrize("kind", [gh.HaarScattering, gh.FreeHaarScattering])
@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"depth": 4}, "limit for 8 nodes is 3"), ({"n_transforms": 0}, "n_transforms must be")],
)
def test_bad_parameters_are_named(kind, parameters, message):
    with pytest.raises(ValueError, match=message):
        kind(**parameters).fit(np.eye(8))
