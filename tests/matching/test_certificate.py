from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from graphhaar.matching import CertificateError, match
from tests.matching.cost_families import DENSE


@pytest.fixture(scope="module")
def costs():
    return DENSE["odd clusters"](124, np.random.default_rng(0))


@pytest.fixture(scope="module")
def matching(costs):
    return match(costs)


def test_the_bound_is_far_below_the_cost(costs, matching):
    assert 0 < matching.verify(costs) < 1e-12 * matching.cost


def test_each_exchange_of_partners_is_refused(costs, matching):
    for row in range(1, len(matching.pairs)):
        pairs = matching.pairs.copy()
        pairs[[0, row], 1] = pairs[[row, 0], 1]
        with pytest.raises(CertificateError, match="above the bound"):
            matching.certificate.verify(costs, pairs)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pairs: pairs[1:], "too low to rule out more pairs"),
        (lambda pairs: np.r_[pairs, pairs[:1]], "in two pairs"),
        (lambda pairs: pairs + 1, "not there"),
        (lambda pairs: pairs - 1, "not there"),
    ],
)
def test_wrong_pairs_are_refused(costs, matching, spoil, message):
    with pytest.raises(CertificateError, match=message):
        matching.certificate.verify(costs, spoil(matching.pairs))


@pytest.mark.parametrize(
    ("field", "spoil", "message"),
    [
        ("potentials", lambda potentials: potentials - 1, "above the bound"),
        ("potentials", lambda potentials: potentials + 1, "exceeds the penalty"),
        ("potentials", lambda potentials: potentials[::-1], "negative slack"),
        ("potentials", lambda potentials: potentials - 2**62, "out of range"),
        ("penalty", lambda penalty: 2**62, "out of range"),
        ("blossom_duals", lambda duals: -duals, "is negative"),
        ("blossom_duals", lambda duals: duals // 2, "negative slack"),
        ("blossom_duals", lambda duals: duals + 1, "above the bound"),
        ("blossoms", lambda runs: runs - [0, 1], "no odd set"),
        ("blossoms", lambda runs: np.r_[[[0, 3], [2, 5]], runs[2:]], "cross"),
        ("order", lambda order: order // 2, "other nodes"),
    ],
)
def test_wrong_duals_are_refused(costs, matching, field, spoil, message):
    spoiled = replace(matching.certificate, **{field: spoil(getattr(matching.certificate, field))})
    with pytest.raises(CertificateError, match=message):
        spoiled.verify(costs, matching.pairs)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_other_costs_are_refused(costs, matching, form):
    def verify_with(pair, cost):
        changed = costs.copy()
        changed[pair, pair[::-1]] = cost
        matching.verify(form(changed))

    far = sorted(np.unravel_index(costs.argmax(), costs.shape))
    with pytest.raises(CertificateError, match=rf"\({far[0]}, {far[1]}\) has negative slack"):
        verify_with(far, 0.01)
    with pytest.raises(CertificateError, match="below the rounded range"):
        verify_with(far, -1)
    with pytest.raises(CertificateError, match="not allowed"):
        verify_with(matching.pairs[0], np.inf)
    with pytest.raises(CertificateError, match="was cut"):
        verify_with(matching.pairs[0], 100)
    with pytest.raises(CertificateError, match="other nodes"):
        matching.verify(form(costs[1:, 1:]))


def test_a_cheaper_but_smaller_matching_is_refused():
    path = sparse.coo_array(([5, 0, 5], ([0, 1, 2], [1, 2, 3])), (4, 4))
    proof = match(path).certificate
    # These duals are optimal if a node may stay unmatched for free.
    lenient = replace(proof, potentials=np.zeros(4, np.int64), penalty=0)
    with pytest.raises(CertificateError, match="too low to rule out more pairs"):
        lenient.verify(path, [[1, 2]])


def test_greedy_has_no_certificate(costs):
    with pytest.raises(CertificateError, match="exact"):
        match(costs, method="greedy").verify(costs)
