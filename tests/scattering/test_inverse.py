import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from graphhaar.scattering import (
    FreeHaarScattering,
    interlaced_pairings,
    reconstruct,
    scatter_interlaced,
)
from tests import oracle

AROUND_A_HEXAGON = [[[(0, 1), (2, 3), (4, 5)]], [[(1, 2), (3, 4), (5, 0)]]]


@st.composite
def cases(draw):
    n_nodes, seed = draw(st.integers(3, 70)), draw(st.integers(0, 2**32))
    depth = draw(st.integers(1, min(5, (n_nodes - 1).bit_length())))
    X = np.random.default_rng(seed).normal(size=(draw(st.integers(1, 20)), n_nodes))
    return X, interlaced_pairings(n_nodes, depth, seed)


def round_trip(X, pairings):
    return reconstruct(scatter_interlaced(X, pairings), pairings)


@pytest.mark.parametrize(("n_nodes", "shape"), [(10, nx.cycle_graph), (11, nx.path_graph)])
def test_siblings_form_one_cycle_or_path(n_nodes, shape):
    pairings = interlaced_pairings(n_nodes, depth=3)
    assert len(pairings) == 8
    for transform, layer in itertools.product(range(8), range(3)):
        sibling = transform ^ (4 >> layer)
        edges = [*pairings[transform][layer].tolist(), *pairings[sibling][layer].tolist()]
        assert nx.is_isomorphic(nx.Graph(edges), shape(n_nodes))


@given(cases())
def test_the_transforms_equal_the_oracle(case):
    X, pairings = case
    expected = np.hstack([oracle.free_scatter(X, layers) for layers in pairings])
    assert_allclose(scatter_interlaced(X, pairings), expected, atol=1e-13)


@given(cases(), st.sampled_from([np.float32, np.float64]), st.sampled_from([1e-20, 1, 1e20]))
def test_signed_signals_come_back_to_rounding_error(case, dtype, scale):
    X, pairings = (case[0] * scale).astype(dtype), case[1]
    recovered = round_trip(X, pairings)
    assert recovered.dtype == dtype
    assert_allclose(recovered, X, rtol=0, atol=8 * np.finfo(dtype).eps * abs(X).max())


@pytest.mark.parametrize("n_nodes", [783, 784])
def test_ties_and_offsets_in_float32(n_nodes, random):
    shape = (10, n_nodes)
    kinds = [
        random.integers(2, size=shape),
        random.integers(256, size=shape) * (random.random(shape) < 0.02),
        1e4 + random.normal(size=shape),
        np.full(shape, -3.7),
        np.zeros(shape),
    ]
    for X in np.float32(kinds):
        recovered = round_trip(X, interlaced_pairings(n_nodes, depth=5))
        assert_allclose(recovered, X, rtol=0, atol=1e-6 * abs(X).max())


@pytest.mark.parametrize(("n_nodes", "depth"), [(4, 1), (4, 2), (5, 3), (6, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_it_refuses_exactly_the_signals_that_share_their_coefficients(n_nodes, depth, seed):
    pairings = interlaced_pairings(n_nodes, depth, seed)
    X = np.array(list(itertools.product([-1.0, 0.0, 1.0], repeat=n_nodes)))
    coefficients = np.hstack([oracle.free_scatter(X, layers) for layers in pairings])
    _, groups, counts = np.unique(
        coefficients.round(9), axis=0, return_inverse=True, return_counts=True
    )
    is_unique = counts[groups.ravel()] == 1
    assert is_unique.all() == (n_nodes % 2 == 1)
    assert_allclose(reconstruct(coefficients[is_unique], pairings), X[is_unique], atol=1e-14)
    for row in coefficients[~is_unique]:
        with pytest.raises(ValueError, match="ambiguous"):
            reconstruct([row], pairings)


def test_one_small_change_settles_an_alternating_signal():
    X = np.array([[1, 2, 3, 4, 5, 6], [0.1, 0.7, 0.1, 0.7, 0.1, 0.7]])
    with pytest.raises(ValueError, match="Row 1 is ambiguous.*alternates"):
        round_trip(X, AROUND_A_HEXAGON)
    X[1, 3] += 1e-12
    assert_allclose(round_trip(X, AROUND_A_HEXAGON), X, rtol=0, atol=1e-14)


def test_pairings_that_form_a_path_leave_nothing_ambiguous():
    X = [[1, 2, 1, 2], [2, 1, 2, 1]]
    assert_allclose(round_trip(X, [[[(0, 1), (2, 3)]], [[(1, 2)]]]), X)


def test_channels(random):
    X = random.normal(size=(4, 10, 3))
    assert_allclose(round_trip(X, interlaced_pairings(10, 2)), X, atol=1e-14)


def test_noise_needs_a_tolerance(random):
    X, pairings = random.normal(size=(20, 32)), interlaced_pairings(32, 3)
    rounded = scatter_interlaced(X, pairings).round(4)
    with pytest.raises(ValueError, match="No signal has the coefficients of row 0"):
        reconstruct(rounded, pairings)
    assert_allclose(reconstruct(rounded, pairings, tolerance=1e-3), X, atol=3e-4)


def test_pairings_that_are_not_interlaced(random):
    two_squares = [[[(0, 1), (2, 3), (4, 5), (6, 7)]], [[(1, 2), (3, 0), (5, 6), (7, 4)]]]
    learned = FreeHaarScattering(2, 4).fit(random.normal(size=(40, 8))).pairings_
    for pairings, cause in [
        (two_squares, "reaches only 4 of the 8 nodes"),
        (interlaced_pairings(8, 2)[:3], "got 3 of 2"),
        ([channels[0] for channels in learned], "must share layer 0"),
        ([], "got 0 of 0"),
    ]:
        for function in (scatter_interlaced, reconstruct):
            with pytest.raises(ValueError, match=f"not interlaced.*{cause}"):
                function(np.ones((1, 8)), pairings)


def test_bad_input(random):
    pairings = interlaced_pairings(8, 2)
    coefficients = scatter_interlaced(random.normal(size=(2, 8)), pairings)
    for call, message in [
        (lambda: interlaced_pairings(2), "at least 3"),
        (lambda: interlaced_pairings(8, 0), "at least 1"),
        (lambda: interlaced_pairings(8, 4), "limit for 8 nodes is 3"),
        (lambda: interlaced_pairings(100_000, 17), "Lower the depth"),
        (lambda: scatter_interlaced(np.ones((1, 9)), pairings), "X has 9 columns"),
        (lambda: reconstruct(coefficients[:, 1:], pairings), "32 columns a channel"),
        (lambda: reconstruct(coefficients * np.nan, pairings), "NaN"),
        (lambda: reconstruct(coefficients, pairings, tolerance=-1), "positive"),
        (lambda: reconstruct(coefficients, interlaced_pairings(8, 2, 1)), "No signal"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
