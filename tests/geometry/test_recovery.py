import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage, sparse
from scipy.spatial import procrustes
from sklearn import datasets

import graphhaar as gh
from graphhaar.analysis import edge_scores, position_error
from graphhaar.geometry import recover_layout
from graphhaar.geometry.from_edges.edges import strongest
from graphhaar.geometry.recovery.edge_weights import EdgeWeights
from graphhaar.geometry.recovery.recover import MOST_NODES
from graphhaar.geometry.recovery.scattered import recover_scattered
from graphhaar.graphs import as_arrays
from tests.geometry.signal_families import garments, gaussian_field, on_grid


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def digits():
    return gh.datasets.load_mnist()[0][:4000]


def learn_shuffled(signals, **options):
    """Learn from shuffled columns, and give the nodes their true numbers back."""
    order = np.random.default_rng(2).permutation(signals.shape[1])
    return nx.relabel_nodes(gh.learn_graph(signals[:, order], **options), dict(enumerate(order)))


def blurred(rng, n_samples, shape, widths):
    return ndimage.gaussian_filter(rng.standard_normal((n_samples, *shape)), (0, *widths))


def test_scrambled_digits(digits):
    learned = learn_shuffled(digits)
    assert learned.graph["layout"] == "plane"
    assert np.nanmedian(position_error(learned, gh.Grid(28, 28))) < 0.3
    placed = {node for node, position in learned.nodes(data="pos") if position}
    n_lit = (digits > 0).sum(axis=0)
    assert placed >= set(np.flatnonzero(n_lit >= 20))
    assert placed.isdisjoint(np.flatnonzero(n_lit == 0))
    assert edge_scores(learned, gh.Grid(28, 28, diagonal=True)).precision > 0.95


def test_coarse_digits(digits):
    for images, most_error in [
        (digits.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)), 0.3),
        (datasets.load_digits().images, 1.5),
    ]:
        signals, grid = on_grid(images)
        assert np.nanmedian(position_error(learn_shuffled(signals), grid)) < most_error


@pytest.mark.parametrize(
    ("n_samples", "shape", "widths"),
    [(1000, (9, 31), (1, 1)), (100, (20, 20), (1.5, 1.5)), (2000, (12, 24), (1, 2.5))],
    ids=["oblong", "fewer samples than nodes", "smoother along rows"],
)
def test_images_land_on_their_exact_lattice(rng, n_samples, shape, widths):
    signals, grid = on_grid(blurred(rng, n_samples, shape, widths))
    order = rng.permutation(len(grid))
    positions = recover_layout(signals[:, order]).positions
    true = np.indices(shape).reshape(2, -1).T[order]
    assert procrustes(true, positions)[2] < 1e-12
    assert sorted(np.ptp(positions, axis=0) + 1) == sorted(shape)  # along the axes, unit steps


def test_nearly_symmetric_images_are_not_folded(rng):
    textures = 128 + 300 * blurred(rng, 4000, (28, 28), (1.5, 1.5))
    signals, grid = on_grid(garments(textures, rng))
    assert np.nanmedian(position_error(learn_shuffled(signals), grid)) < 3.5  # a fold gives 7


def test_every_channel_counts_whatever_its_units(rng):
    signals, grid = on_grid(blurred(rng, 1000, (10, 12), (1, 1)))
    noise = 1e6 * rng.standard_normal(signals.shape)
    channels = np.concatenate([noise, 1e-6 * signals, np.ones_like(signals)], axis=2)
    assert position_error(learn_shuffled(channels), grid).max() < 1e-6


@pytest.mark.parametrize(("length", "power"), [(0.06, 2), (0.3, 2), (0.3, 1)])
def test_scattered_points_in_the_plane(rng, length, power):
    true = gh.graph_from_coordinates(rng.random((400, 2)) * [1, 0.6])
    learned = learn_shuffled(gaussian_field(true, length, 1000, rng, power, noise=0.1)[0])
    assert learned.graph["layout"] == "plane"
    assert np.median(position_error(learned, true)) < 0.02  # half the spacing
    spreads = np.cov(np.array([position for _, position in learned.nodes(data="pos")]).T)
    assert spreads[0, 0] > spreads[1, 1] > 1e6 * abs(spreads[0, 1])  # on its principal axes


def test_rotated_digits_on_the_sphere():
    sphere = gh.Sphere(1500)
    learned = learn_shuffled(sphere.sample_mnist(3000, rotation="uniform")[0])
    assert learned.graph["layout"] == "sphere"
    assert np.median(position_error(learned, sphere)) < 0.06
    assert min(edge_scores(learned, sphere)) > 0.85


def test_a_few_chance_edges_do_not_fold_a_sphere(rng):
    points = as_arrays(gh.Sphere(600)).positions
    near = strongest(sparse.csr_array(np.exp(20 * (points @ points.T - 1)) * (1 - np.eye(600))), 12)
    lonely, far = [0, 200, 400], (points[[0, 200, 400]] @ points.T).argmin(axis=1)
    listed = near + sparse.csr_array(([0.7] * 3, (lonely, far)), near.shape)
    layout = recover_scattered(EdgeWeights(*[near] * 4), listed, rng, must_be_close=False)
    assert procrustes(points, layout.positions)[2] < 0.01


def test_a_lit_cap_is_laid_flat():
    sphere = gh.Sphere(2500)
    signals = sphere.sample_mnist(3000, rotation="small")[0]
    layout = recover_layout(signals[..., None])
    assert layout.kind == "plane"
    assert layout.placed[(signals > 0).mean(axis=0) > 0.02].all()


@pytest.mark.parametrize(("n_nodes", "n_samples"), [(16, 500), (128, 250)])
def test_ring(n_nodes, n_samples):
    ring = gh.Ring(n_nodes)
    learned = learn_shuffled(ring.sample_gaussian(n_samples))
    assert learned.graph["layout"] == "ring"
    assert position_error(learned, ring).max() < 1e-6
    assert edge_scores(learned, ring) == (1, 1)


def test_noisy_series(rng):
    smooth = blurred(rng, 300, (120,), (4,))
    learned = learn_shuffled(smooth + 0.3 * smooth.std() * rng.standard_normal(smooth.shape))
    assert learned.graph["layout"] == "line"
    assert np.median(position_error(learned, gh.Path(120))) < 1


def test_independent_images_lie_side_by_side(rng):
    first, second = (on_grid(blurred(rng, 500, shape, (1, 1)))[0] for shape in [(9, 9), (7, 8)])
    x = recover_layout(np.concatenate([first, second], axis=1)).positions[:, 0]
    assert x[:81].max() + 4 < x[81:].min()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: X + 1e9,
        lambda X: (X * 1e-25).astype(np.float32),
        lambda X: (X * 1e25).astype(np.float32),
        lambda X: X * 1e200,
        lambda X: X * np.logspace(-6, 6, X.shape[1]) + np.arange(X.shape[1]),
        lambda X: (128 + 100 * X).astype(np.uint8),
        lambda X: np.asfortranarray(X.astype(np.float16)),
        lambda X: np.vstack([X, np.full((1, X.shape[1]), 99999)]),
        lambda X: X + 99999 * np.eye(*X.shape),
    ],
    ids=["offset", "tiny", "huge", "vast", "units", "uint8", "half", "bad row", "bad cells"],
)
def test_units_and_glitches_do_not_matter(rng, spoil):
    signals, grid = on_grid(blurred(rng, 800, (8, 11), (1, 1)))
    assert position_error(gh.learn_graph(spoil(signals[..., 0])), grid).max() < 1e-6


def test_constant_duplicate_and_noise_columns(rng):
    signals = on_grid(blurred(rng, 800, (8, 11), (1, 1)))[0][..., 0]
    extra = [3 * signals[:, [5] * 60] + 1, np.full((800, 4), 0.1), rng.standard_normal((800, 9))]
    learned = gh.learn_graph(np.hstack([signals, *extra]))
    positions = [position for _, position in learned.nodes(data="pos")]
    assert position_error(learned.subgraph(range(88)), gh.Grid(8, 11)).max() < 1e-6
    assert positions[88:148] == [positions[5]] * 60
    assert all(list(learned[copy]) == [5] for copy in range(88, 148))
    assert positions[148:] == [None] * 13


def mixtures(rng, n_factors, noise, loadings):
    mixed = rng.standard_normal((600, n_factors)) @ loadings((n_factors, 150))
    return mixed + noise * rng.standard_normal(mixed.shape)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.standard_normal((300, 500)),
        lambda rng: rng.poisson(0.02, (500, 200)),
        lambda rng: datasets.load_wine().data,
        lambda rng: datasets.load_breast_cancer().data,
        lambda rng: np.eye(6)[rng.integers(6, size=(500, 12))].reshape(500, -1),
        lambda rng: mixtures(rng, 2, 0, rng.standard_normal),
        lambda rng: mixtures(rng, 3, 0.05, rng.standard_normal),
        lambda rng: mixtures(rng, 3, 0.01, rng.random),
        lambda rng: mixtures(rng, 7, 0.3, rng.standard_normal),
        lambda rng: blurred(rng, 600, (7, 7, 7), (1, 1, 1)).reshape(600, -1),
    ],
    ids=["noise", "counts", "wine", "cancer", "one-hot", "2", "3", "3 positive", "7", "volume"],
)
def test_no_geometry_is_invented(rng, make):
    learned = gh.learn_graph(make(rng))
    assert learned.graph == {"layout": None, "fit": 0}
    assert not nx.get_node_attributes(learned, "pos")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(arrays(np.int8, st.tuples(st.integers(1, 40), st.integers(1, 20), st.integers(1, 2))))
def test_any_small_input_has_a_result(signals):
    learned = gh.learn_graph(signals)
    assert list(learned) == list(range(signals.shape[1]))
    assert (recover_layout(signals) is None) == (learned.graph["layout"] is None)


def test_threads_and_storage_change_nothing(digits, tmp_path):
    np.save(tmp_path / "digits.npy", digits[:1500, :, None])
    mapped = np.load(tmp_path / "digits.npy", mmap_mode="r")
    one = recover_layout(digits[:1500, :, None], n_jobs=1)
    np.testing.assert_array_equal(recover_layout(mapped, n_jobs=3).positions, one.positions)


@pytest.mark.parametrize("random_state", [None, np.random.RandomState(0), np.random.default_rng(0)])
def test_columns_name_the_nodes(rng, random_state):
    table = pd.DataFrame(rng.standard_normal((300, 12)).cumsum(axis=1), columns=[*"qwertyuiopas"])
    learned = gh.learn_graph(table, random_state=random_state)
    assert list(learned) == list(table)
    assert set(map(frozenset, learned.edges)) == set(map(frozenset, nx.path_graph(table).edges))


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="several are called 'a'"):
        gh.learn_graph(pd.DataFrame(np.eye(3), columns=[*"aba"]))
    with pytest.raises(ValueError, match="NaN in column 'b'"):
        gh.learn_graph(pd.DataFrame({"a": [1, 2], "b": [1, np.nan]}))


def test_too_many_nodes():
    signals = np.broadcast_to(0.0, (10**9, MOST_NODES + 1, 1))  # too large even to read
    assert recover_layout(signals) is None
    with pytest.raises(ValueError, match="at most 16,384"):
        gh.learn_graph(signals)
