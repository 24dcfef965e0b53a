import llvmlite.binding
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from graphhaar.runtime import byte_vectors
from graphhaar.runtime.vectors import load, store
from graphhaar.scattering import pair_costs
from tests import oracle


@given(
    st.tuples(st.integers(1, 300), st.integers(1, 40), st.integers(1, 2)),
    st.sampled_from(["l1", "mixed"]),
    st.sampled_from(["f4", "f8", "u1", "i4"]),
)
def test_equals_the_oracle(shape, criterion, dtype):
    X = np.random.default_rng(shape).uniform(0, 256, shape).astype(dtype)
    layers = [oracle.first_layer(channel) for channel in np.moveaxis(X, 2, 0)]
    expected = sum(
        np.array([[oracle.row_cost(a, b, criterion) for a in rows] for b in rows])
        for rows in layers
    )
    costs = pair_costs(X, criterion)
    assert costs.dtype == np.float64
    assert_allclose(costs, expected, rtol=2e-6 if dtype == "f4" else 1e-10, atol=1e-6)
    assert_array_equal(costs, costs.T)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e4, 1), (0, 1e-20), (0, 1e20)])
def test_float32_stays_accurate_over_many_samples(random, offset, scale):
    X = (offset + scale * random.normal(size=(130_000, 19))).astype(np.float32)
    costs = pair_costs(X, n_jobs=2)
    assert_allclose(costs, squareform(pdist(X.T.astype(float), "cityblock")), rtol=1e-6)
    assert_array_equal(costs, pair_costs(X, n_jobs=1))


def test_bytes_stay_exact_over_many_samples(random):
    X = 255 * random.integers(0, 2, (150_000, 5), np.uint8)
    assert_array_equal(pair_costs(X), squareform(pdist(X.T.astype(float), "cityblock")))


@pytest.mark.parametrize("criterion", ["l1", "mixed"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_missing_reading_is_named(criterion, value):
    with pytest.raises(ValueError, match="in column 1, row 0"):
        pair_costs([[1, value], [2, 3]], criterion)


def test_too_many_nodes_are_refused_with_the_way_out():
    with pytest.raises(ValueError, match="limit of 20,000. Give a graph"):
        pair_costs(np.zeros((2, 100_000)))


def test_an_unknown_criterion_is_named():
    with pytest.raises(ValueError, match="'l2'"):
        pair_costs([[1, 2]], "l2")


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_many_columns_of_bytes_are_exact(random, n_jobs):
    X = random.integers(0, 256, (1001, 403), np.uint8)
    expected = squareform(pdist(X.T.astype(float), "cityblock"))
    assert_array_equal(pair_costs(np.asfortranarray(X), n_jobs=n_jobs), expected)


@pytest.mark.parametrize("feature", ["+avx2", "+sse2", "+neon"])
def test_bytes_are_compared_alike_on_every_processor(monkeypatch, random, feature):
    if feature != "+neon" and not llvmlite.binding.get_host_cpu_features().get(feature[1:]):
        pytest.skip("this processor lacks the instruction")
    monkeypatch.setattr(byte_vectors, "target_features", lambda context: [feature])

    @numba.njit
    def compare(word, words, sums):
        store(sums, 0, byte_vectors.byte_distances(word[0], load(words, 0)))

    values, sums = random.integers(0, 256, (9, 8), np.uint8), np.empty(8, np.uint64)
    compare(values[0].view(np.uint64), values[1:].view(np.uint64), sums)
    assert_array_equal(sums, abs(values[1:] - values[0].astype(int)).sum(axis=1))
