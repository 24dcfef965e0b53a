import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import graphhaar as gh
from graphhaar.analysis import frequency_importance, node_importance, time_importance
from tests.simulated import ball, padded, recordings, shortened, with_gaps

Classifier = gh.HaarScatteringClassifier


def plain(X, y, graph=None):
    return Classifier(graph, None, standardize=True, C=1.0).fit(X, y)


def test_on_a_mesh_a_faint_patch_stands_out(random):
    mesh, y = ball(600), np.arange(80) % 2
    is_inside = mesh[0][:, 0] > 0.9
    X = random.normal(size=(80, 600)) + 0.7 * np.outer(y, is_inside)
    importance = node_importance(plain(X[:40], y[:40], mesh), X[40:], y[40:], n_draws=4000)
    assert importance[is_inside].min() > importance[mesh[0][:, 0] < 0.5].max()


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_nodes", [10, 100])
def test_only_the_nodes_that_tell_the_classes_apart_matter(n_classes, n_nodes, random):
    X, y = random.normal(size=(600, n_nodes)), np.arange(600) % n_classes
    X[:, 3] += 3 * (y == 0)
    X[:, 7] += 3 * (y == 1)
    X[:, 5] = 1
    importance = node_importance(plain(X[:300], y[:300]), X[300:], y[300:])
    assert importance[[3, 7]].min() > 3 * np.abs(np.delete(importance, [3, 7])).max()
    assert importance[5] == 0


def test_for_an_svm_it_is_the_mean_loss_of_libsvms_least_margins(random):
    y = np.arange(30) % 3
    X = random.normal(size=(30, 2)) + y[:, None] * [2, 0.5]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    svc = SVC(decision_function_shape="ovo").fit(X, y)
    own, donor = np.nonzero(y[:, None] != y)

    def margin(samples):
        a, b, c = svc.decision_function(samples).T  # 0 against 1, 0 against 2, 1 against 2
        least = 2 * np.minimum([a, -a, -b], [b, c, -c]).clip(max=0)
        return np.choose(y[own], least).mean() - least.mean()

    swaps = [np.where(node, X[donor], X[own]) for node in np.eye(2)]
    expected = [margin(X[own]) - margin(swapped) for swapped in swaps]
    assert node_importance(plain(X, y), X, y, n_draws=40_000) == pytest.approx(expected, abs=0.02)


def test_it_finds_a_texture_that_only_scattering_sees(random):
    y = np.arange(400) % 2
    X = gh.Ring(64).sample_gaussian(400, (1, 0.45))
    X[y == 1, 20:32] *= (-1) ** np.arange(12)
    model = Classifier(gh.Path(64), gh.PooledHaarScattering(), None, False)
    importance = node_importance(model.fit(X[:200], y[:200]), X[200:], y[200:])
    assert 20 <= importance.argmax() < 32
    assert importance[20:32].mean() > 3 * np.abs(importance[np.r_[:16, 36:64]]).mean()


def test_a_data_frame_gives_a_series_and_images_give_nodes(random):
    table = pd.DataFrame(random.normal(size=(100, 6)), columns=list("abcdef"))
    model = plain(table, table.b > 0, nx.path_graph("cabfed"))
    assert node_importance(model, table[list("fedcba")], table.b > 0).idxmax() == "b"
    images = random.normal(size=(100, 2, 3, 2))
    y = images[:, 1, 1, 1] > 0
    assert node_importance(plain(images, y, gh.Grid(2, 3)), images, y).argmax() == 4


def test_bad_input_is_named(random):
    X, y = random.normal(size=(20, 3)), np.arange(20) % 2
    with pytest.raises(ValueError, match="not trained on: 2"):
        node_importance(plain(X, y), X, y + 1)
    with pytest.raises(ValueError, match="2 features"):
        node_importance(plain(X, y), X[:, :2], y)
    with pytest.raises(ValueError, match="group_size must be"):
        node_importance(plain(X, y), X, y, group_size=0)
    with pytest.raises(TypeError, match="got a SVC"):
        node_importance(SVC().fit(X, y), X, y)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_blend_with_gaps_relies_on_the_nodes_that_tell(random, n_classes):
    X, y = random.normal(size=(400, 6)), np.arange(400) % n_classes
    X[:, 3] += 3 * y
    X[:, 5] = np.nan
    X = with_gaps(X, 0.1)
    importance = node_importance(Classifier().fit(X[:200], y[:200]), X[200:], y[200:])
    assert importance[3] > 5 * abs(np.delete(importance, 3)).max()
    assert importance[5] == 0


@pytest.mark.parametrize("units", [1, [1e-6, 1e6]])
def test_for_a_regressor_it_is_the_loss_of_r_squared(random, units):
    """Swapping a column adds twice the variance that it explains to the squared error."""
    X, slopes = random.normal(size=(1000, 3)), np.array([2, 0, -1])
    y = np.multiply.outer(X @ slopes + 9, units)
    model = gh.HaarScatteringRegressor().fit(X[:100], y[:100])
    expected = 2 * slopes**2 / (X[:100] @ slopes).var()
    assert node_importance(model, X, y, n_draws=30_000) == pytest.approx(expected, 0.15, 0.01)
    with pytest.raises(ValueError, match="3 target"):
        node_importance(model, X, X)


def test_an_array_follows_the_training_columns_whatever_the_graphs_order(random):
    table = pd.DataFrame(random.normal(size=(100, 6)), columns=list("abcdef"))
    model = Classifier(nx.cycle_graph("cfadbe")).fit(table, table.b > 0)
    with pytest.warns(UserWarning, match="feature names"):
        assert node_importance(model, table.to_numpy(), table.b > 0).argmax() == 1


def ragged(X):
    return shortened(with_gaps(X, 0.05), 36)


@pytest.mark.parametrize("spoil", [np.copy, ragged])
@pytest.mark.parametrize("channels", [(), (2,)])
def test_a_recording_gets_a_value_for_each_sensor(spoil, channels):
    X, y = recordings(100, 8, carriers=[3])
    X = spoil(X.reshape(100, -1, *channels, 48))
    importance = node_importance(Classifier().fit(X[:60], y[:60]), X[60:], y[60:], n_draws=200)
    carrier = 1 if channels else 3
    assert importance.shape == (4 if channels else 8,)
    assert importance[carrier] > 3 * abs(np.delete(importance, carrier)).max()


@pytest.mark.parametrize("kind", [Classifier, gh.HaarScatteringRegressor])
@pytest.mark.parametrize("spoil", [np.copy, ragged])
@pytest.mark.parametrize("sensors", [(), (3,)], ids=["series", "recordings"])
def test_time_importance_finds_an_event(random, kind, spoil, sensors):
    X, y = random.normal(size=(120, *sensors, 48)), np.arange(120) % 2
    X[y == 1, ..., 12:18] += 3
    X = spoil(X)
    importance = time_importance(kind().fit(X[:80], y[:80]), X[80:], y[80:], n_draws=600)
    assert importance.shape == (max(each.shape[-1] for each in X[80:]),)
    assert importance[12:18].mean() > 4 * np.nanmean(abs(importance[np.r_[:8, 22:44]]))


def test_padding_is_left_alone_and_the_steps_of_a_path_are_its_nodes():
    X, y = recordings(40, 3)
    X = padded(shortened(X, 30)).mT
    model = Classifier(gh.Path(48)).fit(X, y)
    X[:, 40:] = np.nan
    importance = time_importance(model, X, y, n_draws=200)
    assert np.isnan(importance).tolist() == [False] * 40 + [True] * 8
    np.testing.assert_array_equal(node_importance(model, X, y, n_draws=200), importance)


def test_images_have_no_time(random):
    X, y = random.normal(size=(20, 3, 3)), np.arange(20) % 2
    with pytest.raises(ValueError, match="no time steps"):
        time_importance(plain(X, y, gh.Grid(3, 3)), X, y)


@pytest.mark.parametrize(
    ("kind", "spoil", "sensors"),
    [(Classifier, np.copy, ()), (gh.HaarScatteringRegressor, ragged, (2,))],
)
def test_frequency_importance_finds_a_rhythm_under_a_drift(random, kind, spoil, sensors):
    X, y, seconds = random.normal(size=(80, *sensors, 50)), np.arange(80) % 2, np.arange(50) / 100
    phases, slopes = random.random((2, 80, *sensors, 1))
    X[y == 1] += 2 * np.sin(2 * np.pi * (30 * seconds + phases[y == 1]))
    X = spoil(X + 10 * slopes * seconds)
    model = kind(time=True, sampling_rate=100).fit(X[:50], y[:50])
    importance = frequency_importance(model, X[50:], y[50:], n_draws=500)
    assert importance.index.tolist() == pytest.approx(range(0, 51, 2))
    assert importance.idxmax() == pytest.approx(30)
    assert importance.max() > 4 * abs(importance.loc[:22]).max()


def test_the_standard_error_is_the_spread_over_new_samples(random):
    def draw():
        y = random.permutation(60) % 2
        return random.normal(size=(60, 2)) + y[:, None] * [1, 2], y

    model = Classifier(scattering=None).fit(*draw())
    found = [node_importance(model, *draw(), n_draws=600, return_std=True) for _ in range(30)]
    values, errors = np.swapaxes(found, 0, 1)
    assert errors.mean(axis=0) == pytest.approx(values.std(axis=0), rel=0.4)


def test_draws_go_on_until_two_seeds_agree(random):
    X, y = random.normal(size=(400, 32)), np.arange(400) % 2
    X += np.outer(y, np.linspace(0.2, 0.3, 32))
    model = Classifier(scattering=None, time=False).fit(X, y)

    def agreement(**options):
        maps = [node_importance(model, X, y, random_state=seed, **options) for seed in (0, 1)]
        return np.corrcoef(maps)[0, 1]

    assert agreement(n_draws=4000) < 0.9 < agreement()
