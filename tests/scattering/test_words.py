import tracemalloc

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphhaar as gh
from tests import oracle

CYLINDER = nx.convert_node_labels_to_integers(
    nx.cartesian_product(nx.cycle_graph(24), nx.path_graph(8)), ordering="sorted"
)


def assert_counts_match(words, lattices, closed, actual):
    expected = [oracle.word_shares(each, closed, words.words_) for each in lattices]
    # Rounding may move a value across a threshold, but hardly ever.
    assert np.mean(abs(actual**2 - expected) > 1e-5) < 1e-3


@pytest.mark.parametrize("n_steps", [1, 2, 3, 5, 8, 31, 33, 100, 1300])
def test_series_match_the_oracle(random, n_steps):
    X = random.normal(size=(19, n_steps)).cumsum(axis=1)
    words = gh.HaarWords(gh.Path(n_steps)).fit(X)
    scaled = (X - words.sensors_.offset) * words.sensors_.factor
    assert_counts_match(words, scaled[-2:, None], [False], words.transform(X)[-2:])


@pytest.mark.parametrize("shape", [(9, 13), (2, 40), (70, 30), (5, 6, 7)])
def test_lattices_match_the_oracle(random, shape):
    X = random.normal(size=(3, *shape))
    words = gh.HaarWords(gh.Grid(*shape) if len(shape) == 2 else gh.Volume(*shape)).fit(X)
    scaled = (X - words.sensors_.offset) * words.sensors_.factor
    assert_counts_match(words, scaled[:1, None], [False] * len(shape), words.transform(X)[:1])


def test_rings_match_the_oracle(random):
    X = random.normal(size=(5, 50))
    words = gh.HaarWords(gh.Ring(50)).fit(X)
    scaled = (X - words.sensors_.offset) * words.sensors_.factor
    assert_counts_match(words, scaled[:1, None], [True], words.transform(X)[:1])


@pytest.mark.parametrize("shape", [(2, 40), (11, 70), (4, 3, 20)])
def test_recordings_match_the_oracle(random, shape):
    X = random.normal(size=(5, *shape))
    words = gh.HaarWords().fit(X)
    sensors = X[0].reshape(-1, shape[-1])
    mixed = words.mix_ @ (
        (sensors - words.sensors_.offset[:, None]) * words.sensors_.factor[:, None]
    )
    assert_counts_match(words, [mixed], [False], words.transform(X)[:1])


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (1, 100), (1, 513), (1, 3000), (11, 70)])
def test_a_lone_series_gets_the_counts_that_it_gets_among_others(random, shape):
    X = random.normal(size=(6, *shape)).cumsum(axis=2)
    words = gh.HaarWords(time=True).fit(X)
    assert_array_equal(words.transform(X[:2]), words.transform(X)[:2])


def test_a_lone_signal_on_a_ring_does_too(random):
    X = random.normal(size=(6, 50))
    words = gh.HaarWords(gh.Ring(50)).fit(X)
    assert_array_equal(words.transform(X[:1]), words.transform(X)[:1])


def test_turning_a_cylinder_changes_nothing(random):
    X = random.normal(size=(4, 24, 8))
    words = gh.HaarWords(CYLINDER).fit(X.reshape(4, -1))
    turned = np.roll(X, 7, axis=1).reshape(4, -1)
    assert_allclose(words.transform(turned), words.transform(X.reshape(4, -1)), atol=1e-6)


def test_a_table_of_series_needs_no_graph_and_channels_may_go_last(random):
    X = random.normal(size=(30, 60, 2)).cumsum(axis=1)
    expected = gh.HaarWords(gh.Path(60)).fit_transform(X[:, :, 0])
    assert_array_equal(gh.HaarWords().fit_transform(X[:, :, 0]), expected)
    expected = gh.HaarWords(gh.Path(60)).fit_transform(X)
    assert_array_equal(gh.HaarWords().fit_transform(X.transpose(0, 2, 1)), expected)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-13), (0, 1e9), (0, 1e200)])
def test_offsets_and_scales_change_nothing_even_among_ties(random, offset, scale):
    X = random.integers(-1, 2, size=(20, 80)).cumsum(axis=1)
    expected = gh.HaarWords(gh.Path(80)).fit_transform(X)
    actual = gh.HaarWords(gh.Path(80)).fit_transform(offset + scale * X)
    assert np.mean(actual != expected) < 1e-3


def test_thresholds_lie_between_the_values_that_the_maps_take(random):
    X = random.integers(4, size=(30, 50))
    words = gh.HaarWords(gh.Path(50)).fit(X)
    plain = [each for each in words.words_ if not (each.group.scale or each.group.pads_zeros)]
    first = min(plain, key=lambda each: each.group.width)
    # A difference of whole numbers, averaged over the patch and the running mean.
    steps = first.thresholds[first.maps > 0] / words.sensors_.factor * first.group.width
    steps *= 2**first.group.depth
    assert len(set(steps.round())) > 4
    # Each is one of those values, or that and 0.382 of the whole steps to the next one seen.
    moves = 0.382 * np.arange(8)
    offsets = steps[:, None] - moves
    misses = abs(offsets - offsets.round())
    assert (misses.min(axis=1) < 2e-3).all()
    assert np.mean(misses[:, 0] > 0.05) > 0.75


@pytest.mark.parametrize("seed", range(3))
def test_faint_noise_on_level_stretches_changes_hardly_any_word(seed):
    random = np.random.default_rng(seed)
    X = (random.random((30, 120)) < 0.05).cumsum(axis=1) % 3
    words = gh.HaarWords(gh.Path(120)).fit(X)
    clean, noisy = words.transform(X), words.transform(X + random.normal(0, 1e-4, X.shape))
    assert np.linalg.norm(noisy - clean) < 0.2 * np.linalg.norm(clean - clean.mean(axis=0))


def test_constant_series_spell_one_value_of_each_word():
    assert set(np.unique(gh.HaarWords().fit_transform(np.full((2, 40), 7.0)))) == {0, 1}


def test_columns_name_their_sensors(random):
    X = random.normal(size=(8, 12, 20))
    words = gh.HaarWords().fit(X)
    before, table = words.transform(X), words.feature_table()
    assert table.index.is_unique
    X[:, 7] = random.normal(size=(8, 20))
    changed, reads = (words.transform(X) != before).any(axis=0), table.nodes.map(lambda n: 7 in n)
    assert not changed[~reads].any()
    assert changed[reads].mean() > 0.2


def test_memory_does_not_grow_with_the_number_of_maps(random):
    X = random.normal(size=(4, 1, 100_000)).astype(np.float32)
    gh.HaarWords().fit_transform(X[:, :, :100])  # compile outside the measurement
    tracemalloc.start()
    gh.HaarWords().fit_transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * 64 * 100_000  # what the maps of a single group would take, untiled


def test_a_graph_with_no_lattice_is_refused(random):
    with pytest.raises(ValueError, match="PooledHaarScattering on a sphere"):
        gh.HaarWords(gh.Sphere(200)).fit(random.random((4, 200)))
