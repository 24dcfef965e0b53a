"""What must hold for any data, on both sides of every switch in the table of sizes."""

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import balanced_accuracy_score

import graphhaar as gh
from graphhaar.models.blend import sizes
from tests.simulated import ignores_doubts, recordings

Classifier = gh.HaarScatteringClassifier

# A tenth of the real limits, so that each doubling of the samples crosses one or more.
LIMITS = {"TRIED": 240, "EXACT": 500, "SVM": 2000, "WIDE": 256}
SIZES = 240, 480, 960, 1920, 3840
N_UNSEEN = 3000
CHANCE = 0.03  # about two standard errors of a difference, with the smaller class at 15%


def plane(random, y):
    return random.normal(size=(len(y), 8)) + 1.1 * y[:, None]


def checkers(random, y):
    """Each class fills every other square, so that only a narrow kernel sees it."""
    rows, columns = random.integers(4, size=len(y)), 2 * random.integers(2, size=len(y))
    return np.column_stack([rows, columns + (rows + y) % 2]) + random.random((len(y), 2))


def clusters(random, y):
    """So many that more samples keep helping."""
    centres = np.random.default_rng(0).normal(size=(150, 2, 6))
    return centres[random.integers(150, size=len(y)), y] + random.normal(0, 0.1, (len(y), 6))


def rhythms(random, y):
    phases = np.outer(0.5 + 0.2 * y, np.arange(24)) + random.uniform(0, 7, (len(y), 1))
    return np.sin(phases) + random.normal(0, 0.5, phases.shape)


def draw(make, n_samples, share, seed):
    random = np.random.default_rng(seed)
    y = 1 * (random.random(n_samples) < share)
    return make(random, y), y


@pytest.fixture
def small_limits(monkeypatch):
    for name, value in LIMITS.items():
        monkeypatch.setattr(sizes, name, value)


@pytest.mark.parametrize("share", [0.5, 0.15])
@pytest.mark.parametrize("make", [plane, checkers, clusters, rhythms])
def test_more_samples_never_clearly_lower_a_score_nor_does_blending(small_limits, make, share):
    (X, y), (unseen, truth) = draw(make, SIZES[-1], share, 1), draw(make, N_UNSEEN, share, 2)
    best_so_far = 0
    for n_samples in SIZES:
        model = Classifier().fit(X[:n_samples], y[:n_samples])
        predicted = model.predict(unseen)
        score = balanced_accuracy_score(truth, predicted)
        assert score > best_so_far - CHANCE, n_samples
        best_so_far = max(best_so_far, score)

        block = model.blend_.cleaning(model._read_new(unseen))
        for member in model.members_:
            alone = np.mean(member.scores(member.view(block)).argmax(axis=1) == truth)
            assert np.mean(predicted == truth) > alone - CHANCE, n_samples
    assert best_so_far > 0.85


@pytest.mark.parametrize("make", [checkers, clusters])
def test_more_samples_never_clearly_lower_a_regression(small_limits, make):
    (X, y), (unseen, truth) = draw(make, SIZES[-1], 0.5, 1), draw(make, N_UNSEEN, 0.5, 2)
    scores = [gh.HaarScatteringRegressor().fit(X[:n], y[:n]).score(unseen, truth) for n in SIZES]
    assert (np.array(scores) > np.maximum.accumulate(scores) - CHANCE).all()
    assert scores[-1] > 0.7


def switches(random, y):
    """Level stretches of whole numbers, full of exact ties."""
    return (random.random((len(y), 64)) < 0.05 + 0.12 * y[:, None]).cumsum(axis=1) % 3.0


def sensors(random, y):
    return np.stack([rhythms(random, y), switches(random, y)[:, :24], rhythms(random, 0 * y)], 1)


@pytest.mark.parametrize("make", [plane, rhythms, switches, sensors])
@pytest.mark.parametrize("n_samples", [200, 600])
@ignores_doubts
def test_a_tiny_change_of_the_input_makes_a_tiny_change(small_limits, random, make, n_samples):
    (X, y), (unseen, truth) = draw(make, n_samples, 0.5, 1), draw(make, 600, 0.5, 2)

    def nudged(X):
        return X + random.normal(0, 1e-4 * X.std(), X.shape)

    model = Classifier().fit(X, y)
    change = model.predict_proba(nudged(unseen)) - model.predict_proba(unseen)
    assert abs(change).mean() < 0.02
    retrained = Classifier().fit(nudged(X), y).score(nudged(unseen), truth)
    assert retrained == pytest.approx(model.score(unseen, truth), abs=0.05)


def locked(random, y):
    """A faint response at the same time in every trial."""
    wave = 0.12 * np.outer(2 * y - 1, np.sin(np.arange(100) * 0.9))
    return random.normal(size=(len(y), 6, 100)) + wave[:, None]


def lifted(random, y):
    return random.normal(size=(len(y), 200, 12)) + 0.07 * y[:, None, None]


@pytest.mark.parametrize(("make", "n_samples"), [(locked, 150), (lifted, 40)])
def test_recordings_are_never_behind_ridge_on_the_raw_readings(make, n_samples):
    (X, y), (unseen, truth) = draw(make, n_samples, 0.5, 1), draw(make, 400, 0.5, 2)
    ridge = RidgeClassifierCV(np.logspace(-2, 5, 8)).fit(X.reshape(len(X), -1), y)
    score = Classifier().fit(X, y).score(unseen, truth)
    assert score > max(0.85, ridge.score(unseen.reshape(400, -1), truth) - CHANCE)


@pytest.mark.parametrize("settings", [{"C": 10}, {"gamma": 0.5}, {"n_components": 8}])
def test_a_setting_of_the_learner_leaves_the_axes_and_the_views_alone(settings):
    X, y = recordings(80)
    usual, model = Classifier().fit(X, y), Classifier(**settings).fit(X, y)
    assert model.axes_.shape == usual.axes_.shape
    assert model.cv_results_["view"] == usual.cv_results_["view"]
    assert isinstance(model.svm_, gh.GaussianSVC)
    assert model.score(*recordings(100, seed=1)) > 0.9


def test_a_setting_of_the_view_leaves_the_learner_alone():
    model = Classifier(scattering=gh.HaarWords()).fit(*recordings(80))
    assert set(model.cv_results_["view"]) == {"sign words"}
    assert model.svm_ is None
    assert model.score(*recordings(100, seed=1)) > 0.9
