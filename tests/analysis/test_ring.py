import math

import numpy as np
import pytest
from scipy.linalg import circulant

from graphhaar.analysis import correlation_gap, ring_recovery, ring_sample_bound


def test_recovery_rises_with_samples_and_falls_with_nodes():
    table = ring_recovery([64, 8], [4000, 2, 40], n_trials=40)
    assert (table.index.tolist(), table.columns.tolist()) == ([8, 64], [2, 40, 4000])
    assert table.loc[64, 2] == 0
    assert table.loc[8, 40] > table.loc[64, 40] + 0.3
    assert (table[4000] == 1).all()


@pytest.mark.parametrize("criterion", ["l1", "mixed"])
def test_white_noise_is_recovered_by_chance_alone(criterion):
    """Two of the three pairings of four nodes join neighbours."""
    table = ring_recovery(4, 1, (1,), n_trials=400, criterion=criterion)
    assert table.loc[4, 1] == pytest.approx(2 / 3, abs=0.08)


def test_threads_do_not_change_the_estimate():
    one, two = (ring_recovery([9, 16], [20, 30], n_trials=10, n_jobs=n) for n in (1, 2))
    assert one.equals(two)


def test_the_gap():
    assert correlation_gap((2, 1.5, 0.2, 0.72)) == pytest.approx((0.8 - 0.5) ** 2)
    assert correlation_gap((1, 0.75)) == correlation_gap((1, 0.75, -0.1)) == 0.25
    assert correlation_gap((1, 0.1, 0.4)) == 0


@pytest.mark.parametrize("n_nodes", [9, 10])
def test_the_bound_follows_its_formula(n_nodes):
    covariance = circulant([1, 0.4, -0.2] + [0] * (n_nodes - 5) + [-0.2, 0.4])
    constant = math.pi**3 * np.linalg.norm(covariance, 2) / (2 * (1 - math.sqrt(0.6)) ** 2)
    expected = constant * n_nodes * math.log(n_nodes**3 / 0.05)
    assert ring_sample_bound(n_nodes, (1, 0.4, -0.2), failure=0.05) == pytest.approx(expected)
    assert ring_sample_bound(n_nodes, (1, 0.1, 0.4)) == math.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ring_recovery([], 5), "n_nodes must be"),
        (lambda: ring_recovery(8, [2.5]), "n_samples must be"),
        (lambda: ring_recovery(8, 5, n_trials=0), "n_trials must be"),
        (lambda: ring_recovery(8, 5, (1, 0.9)), "No process"),
        (lambda: correlation_gap((0.44, 1)), "largest"),
        (lambda: correlation_gap((1, np.nan)), "one number a lag"),
        (lambda: ring_sample_bound(8, failure=1), "probability"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
