import networkx as nx
import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.neighbors import NearestCentroid

import graphhaar as gh
from graphhaar.models.validation.permutations import Exchange
from graphhaar.models.validation.run import _Task
from tests.simulated import recordings, table, waves

PLAIN = gh.HaarScatteringClassifier(scattering=None, time=False)


def p_of(model, X, y, groups=None, n_permutations=39, seed=0):
    """Without the folds of ``validate``, on which the test does not depend."""
    task = _Task.read(model, X, y, groups, 2, None)
    return task.permute(n_permutations, np.random.default_rng(seed))[0]


def unrelated(design, random):
    """Signals that say nothing of the labels, in designs that mislead a plain shuffle."""
    groups, noise = np.repeat(np.arange(12), 4), random.normal(size=(48, 8))
    signals, labels = random.normal(size=(12, 8))[groups], random.permutation(12)[groups] % 2
    if design == "a label for each group":
        return signals + 0.3 * noise, labels, groups
    if design == "groups that lean to a label":
        return signals + 0.3 * noise + labels[:, None], labels ^ (np.arange(48) % 4 == 0), groups
    if design == "copies":
        return signals, labels, None
    return lfilter([1], [1, -0.95], noise, axis=0), np.arange(48) // 16 % 2, None


@pytest.mark.parametrize(
    "design", ["a label for each group", "groups that lean to a label", "copies", "drift"]
)
def test_without_an_effect_small_p_values_are_rare(design, random):
    found = np.array([p_of(PLAIN, *unrelated(design, random), seed=seed) for seed in range(20)])
    assert np.sum(found <= 0.05) <= 4
    assert 0.3 < found.mean() < 0.8


@pytest.mark.parametrize("kind", [gh.HaarScatteringClassifier, gh.HaarScatteringRegressor])
@pytest.mark.parametrize("make", [table, waves, recordings])
def test_an_effect_gets_the_least_p_value(make, kind):
    assert p_of(kind(), *make(40), np.arange(40) // 10) == 1 / 40


def test_graphs_are_tested_too():
    graphs = [nx.gnp_random_graph(12, 0.2 + i % 2 / 2, seed=i) for i in range(20)]
    assert p_of(gh.HaarScatteringClassifier(), graphs, np.arange(20) % 2) == 1 / 40


def test_any_other_model_is_refitted(random):
    X, y = table(20)
    result = gh.validate(NearestCentroid(), X, y, cv=2, n_permutations=9)
    assert result.p_value == 0.1
    assert "p = 0.1, from 9 permutations of the targets of 20 samples." in repr(result)
    assert p_of(NearestCentroid(), X, np.arange(20) // 2 % 2, n_permutations=9) > 0.1


def test_targets_move_only_as_the_design_allows(random):
    groups = random.permutation(np.repeat(np.arange(4), [3, 5, 8, 9]))
    shuffled, shifted = (Exchange(groups, False, shifts).draw(random) for shifts in (False, True))
    assert sorted(shuffled) == list(range(25)) != list(shuffled)
    assert list(groups[shuffled]) == list(groups[shifted]) == list(groups)
    places = np.searchsorted(np.flatnonzero(groups == 3), shifted[groups == 3])
    assert abs(np.diff(places)).max() == 1
    pairs = set(zip(groups, groups[Exchange(groups, True, False).draw(random)], strict=True))
    assert sorted(given for _, given in pairs) == [0, 1, 2, 3]
