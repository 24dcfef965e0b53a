import numpy as np
import pytest
from sklearn.metrics import recall_score

import graphhaar as gh
from tests.simulated import recordings, shortened
from tests.storage.write_models import folder

Classifier = gh.HaarScatteringClassifier


def rows_of(model):
    return [line.split() for line in model.summary().splitlines()]


def test_a_rare_class_that_is_never_found_shows(random):
    X, y = random.normal(size=(200, 2)), np.where(np.arange(200) < 14, "fault", "sound")
    model = Classifier().fit(X, y)
    assert "the largest class, gives 93.0%" in model.summary()
    assert rows_of(model)[-3:-1] == [["fault", "14", "0.0%"], ["sound", "186", "100.0%"]]
    assert "gives 50.0%" in Classifier(class_weight="balanced").fit(X, y).summary()


@pytest.mark.parametrize("n_samples", [300, 1300])
def test_recalls_are_those_of_new_samples(random, n_samples):
    y = random.choice(3, n_samples + 3000, p=[0.5, 0.3, 0.2])
    X = random.normal(size=(len(y), 2)) + np.array([[0, 0], [5, 0], [0, 1]])[y]
    model = Classifier(scattering=None).fit(X[:n_samples], y[:n_samples])
    expected = recall_score(y[n_samples:], model.predict(X[n_samples:]), average=None)
    assert model.training_.recalls == pytest.approx(expected, abs=0.12)
    assert model.training_.class_counts == tuple(np.bincount(y[:n_samples]))


def test_of_many_classes_only_the_hardest_are_listed(random):
    y = np.append(np.repeat(np.arange(20), 10), [20, 20])
    X = np.eye(20)[y % 20] + random.normal(0, 0.01, (len(y), 20)) * (y[:, None] < 20)
    model = Classifier(scattering=None).fit(X + random.normal(0, 1e-4, X.shape), y)
    assert "Classes have 2 to 10 samples. Never found when held out: 1." in model.summary()
    assert rows_of(model)[-6] == ["20", "2", "0.0%"]


def test_a_sampling_rate_turns_steps_into_seconds_and_hertz(random):
    X, y = random.normal(size=(12, 2, 256)), np.arange(12) % 2
    model = Classifier(sampling_rate=128).fit(X, y)
    assert "A sample lasts 2 s." in model.summary()
    views = set(model.cv_results_["view"])
    assert {"spectra, 6 to 25.5 Hz", "covariances, about 16 to 32 Hz"} <= views
    X, y = recordings(20)
    model.set_params(sampling_rate=10).fit(shortened(X, 30), y)
    assert "s at most, and usually" in model.summary()
    assert not [name for name in views | set(model.cv_results_["view"]) if "step" in name]


def test_a_released_model_has_a_summary_without_recalls():
    summary = gh.load(folder(2) / "classifier_plain.npz").summary()
    assert "accuracy" in summary
    assert "recall" not in summary
