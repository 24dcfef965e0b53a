import _thread
import threading
import time
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from graphhaar.learners import GaussianSVC
from graphhaar.learners.svm import pairs, voting
from graphhaar.learners.svm.estimator import MAX_SAMPLES
from graphhaar.learners.svm.gaussian import Placement, kernel_block


def overlapping(sizes, n_features, seed=0):
    """Shuffled classes of the given sizes whose clouds overlap, and new samples among them."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = 2 * rng.normal(size=(len(sizes), n_features)) / np.sqrt(n_features)
    X = centres[y] + rng.normal(size=(len(y), n_features))
    new = centres[np.arange(1000) % len(sizes)] + rng.normal(size=(1000, n_features))
    return X, y, new


def assert_agrees_with_libsvm(X, y, new, **settings):
    settings = {"C": 4.0, "gamma": "auto", **settings}
    ours, theirs = GaussianSVC(**settings).fit(X, y), SVC(**settings).fit(X, y)
    assert np.mean(ours.predict(new) == theirs.predict(new)) >= 0.999
    errors = np.abs(ours.decision_function(new) - theirs.decision_function(new))
    assert np.quantile(errors, 0.99) < 5e-3  # a margin near zero can flip a whole vote
    return ours, theirs


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(1, 60), min_size=2, max_size=5),
    st.integers(2, 60),
    st.sampled_from([0.1, 4.0, 100.0]),
)
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_small_problems_agree_with_libsvm(sizes, n_features, C):
    assert_agrees_with_libsvm(*overlapping(sizes, n_features), C=C, tol=1e-5)


@pytest.mark.parametrize("sizes", [(700, 900), (800, 3, 700, 40)])
@pytest.mark.parametrize("n_features", [3, 40])
def test_large_classes_agree_with_libsvm(sizes, n_features):
    assert_agrees_with_libsvm(*overlapping(sizes, n_features))


def test_a_large_penalty_agrees_with_libsvm():
    assert_agrees_with_libsvm(*overlapping((700, 700), 4), C=500.0, tol=1e-4)


def test_more_support_vectors_than_kernel_rows_fit_in_memory(monkeypatch):
    monkeypatch.setattr(pairs, "_KERNEL_VALUES", 1600 * 50)
    ours, _ = assert_agrees_with_libsvm(*overlapping((700, 900), 40))
    assert len(ours.support_) > 300


@pytest.mark.parametrize(
    "settings",
    [
        {"class_weight": "balanced"},
        {"class_weight": {0: 0.05, 2: 10}},
        {"break_ties": True},
        {"gamma": "scale"},
    ],
)
def test_options_mean_what_they_do_in_scikit_learn(settings):
    X, y, new = overlapping((300, 40, 100, 200), 6)
    assert_agrees_with_libsvm(3 * X + np.arange(6), y, 3 * new + np.arange(6), **settings)


@pytest.mark.parametrize("sizes", [(40, 50), (40, 50, 30, 20)])
def test_attributes_are_laid_out_as_in_scikit_learn(sizes):
    ours, theirs = assert_agrees_with_libsvm(*overlapping(sizes, 8), tol=1e-7)
    for name in "support_", "n_support_", "support_vectors_", "dual_coef_", "intercept_":
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4)


@pytest.mark.parametrize("sizes", [(30, 30), (30, 30, 30)])
@pytest.mark.parametrize("ignored", [0, 1])
def test_a_class_of_weight_zero_is_never_predicted(sizes, ignored):
    X, y, new = overlapping(sizes, 5)
    predicted = GaussianSVC(gamma=0.2, class_weight={ignored: 0}).fit(X, y).predict(new)
    assert set(predicted) == set(y) - {ignored}


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e4), (1e-20, 0), (1e20, 0)])
def test_offsets_and_scales_keep_the_scores(scale, offset):
    X, y, new = overlapping((700, 100), 40)
    expected = GaussianSVC(gamma=1 / 40).fit(X, y).decision_function(new)
    X, new = ((each * scale + offset).astype(np.float32) for each in (X, new))
    model = GaussianSVC(gamma=1 / 40 / scale**2).fit(X, y)
    assert_allclose(model.decision_function(new), expected, atol=0.01)


@pytest.mark.parametrize("glitch", [99999, 1e20])
def test_one_glitch_leaves_the_other_samples_alone(glitch):
    X, y, new = overlapping((200, 200), 40)
    X[0, 0] = new[0, 1] = glitch
    assert_agrees_with_libsvm(X, y, new)


def test_a_kernel_far_too_sharp_still_knows_the_training_samples():
    X, y, _ = overlapping((20, 20, 20), 40)
    assert_array_equal(GaussianSVC(gamma=1.0).fit(1e20 * X, y).predict(1e20 * X), y)


def test_constant_data_gives_the_larger_class():
    model = GaussianSVC(gamma="scale").fit(np.zeros((9, 3)), [0, 1, 1] * 3)
    assert model.predict(np.zeros((1, 3))).tolist() == [1]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float64, 1e-10)])
def test_kernel_blocks_equal_the_formula(dtype, tolerance):
    X = np.random.default_rng(0).normal(size=(300, 2))
    points = Placement(X.mean(axis=0), 0.7, np.dtype(dtype)).place([(X, np.arange(300))])
    expected = np.exp(-0.7 * cdist(X, X, "sqeuclidean"))
    assert_allclose(kernel_block(points, points), expected, rtol=0, atol=tolerance)


def test_string_labels_can_be_calibrated():
    X, y, _ = overlapping((60, 60, 60), 10)
    names = np.array(["ant", "bee", "cow"])[y]
    model = CalibratedClassifierCV(GaussianSVC(gamma="auto"), cv=3).fit(X, names)
    assert np.mean(model.classes_[model.predict_proba(X).argmax(axis=1)] == names) > 0.8


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("C", 0),
        ("C", np.nan),
        ("gamma", -1.0),
        ("gamma", "wide"),
        ("tol", 0),
        ("class_weight", {0: -1}),
        ("n_jobs", 0),
    ],
)
def test_bad_settings_are_named(name, value):
    X, y, _ = overlapping((5, 5), 2)
    with pytest.raises(ValueError, match=name):
        GaussianSVC(**{name: value}).fit(X, y)


def test_too_many_samples_are_refused_with_a_way_out():
    with pytest.raises(ValueError, match="at most 500,000 .* linear model"):
        GaussianSVC().fit(np.zeros((MAX_SAMPLES + 1, 1)), np.arange(MAX_SAMPLES + 1) % 2)


def test_predicting_a_million_samples_takes_little_memory():
    X, y, _ = overlapping((50, 50, 50), 2)
    model = GaussianSVC(n_jobs=2).fit(X, y)
    many = np.resize(X, (1_000_000, 2))
    expected = np.resize(model.predict(X), len(many))
    tracemalloc.start()
    predicted = model.predict(many)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_array_equal(predicted, expected)
    assert peak < 4 * predicted.nbytes


def test_ctrl_c_stops_every_thread():
    X, y, _ = overlapping((700, 700), 2)
    GaussianSVC().fit(X, y)  # compile first
    noise = np.random.default_rng(0).normal(size=(9000, 2))
    n_threads, started = threading.active_count(), time.monotonic()
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        GaussianSVC(C=1e7, gamma=1.0, n_jobs=2).fit(noise, np.arange(9000) % 3)
    assert time.monotonic() - started < 5
    assert threading.active_count() <= n_threads + 1  # the timer may still be finishing


def test_the_default_suits_unscaled_data():
    X, y = load_digits(return_X_y=True)
    assert GaussianSVC().fit(X[:900], y[:900]).score(X[900:], y[900:]) > 0.95


@pytest.mark.filterwarnings("ignore:overflow")
def test_values_too_large_to_square_are_named():
    X, y, _ = overlapping((5, 5), 2)
    with pytest.raises(ValueError, match="too large to square"):
        GaussianSVC().fit(1e200 * X, y)


def test_n_jobs_set_after_fitting_is_obeyed(monkeypatch):
    X, y, new = overlapping((50, 50), 4)
    model, threads = GaussianSVC(n_jobs=2).fit(X, y), set()

    def recording(left, right):
        threads.add(threading.get_ident())
        return kernel_block(left, right)

    monkeypatch.setattr(voting, "kernel_block", recording)
    model.set_params(n_jobs=1).predict(np.tile(new, (20, 1)))
    assert threads == {threading.get_ident()}


def test_two_classes_have_opposite_margins():
    X, y, new = overlapping((40, 50), 4)
    model = GaussianSVC().fit(X, y)
    assert_array_equal(model.class_margins(new), np.outer(model.decision_function(new), [-1, 1]))


@pytest.mark.parametrize("break_ties", [False, True])
def test_class_margins_are_libsvms_least_and_lead_to_the_prediction(break_ties):
    X, y, new = overlapping((30,) * 6, 4)
    model = GaussianSVC(tol=1e-7, break_ties=break_ties).fit(X, y)
    theirs = SVC(C=4, tol=1e-7, decision_function_shape="ovo").fit(X, y).decision_function(new)
    against = np.full((len(new), 6, 6), np.inf)
    firsts, seconds = np.triu_indices(6, 1)
    against[:, firsts, seconds], against[:, seconds, firsts] = theirs, -theirs
    least, margins = against.min(axis=2), model.class_margins(new)
    agrees = least.argmax(axis=1) == model.predict(new)
    assert not agrees.all()
    assert_allclose(margins[agrees], least[agrees], atol=1e-4)
    assert_allclose(np.sort(margins), np.sort(least), atol=1e-4)
    assert_array_equal(margins.argmax(axis=1), model.predict(new))


def test_equal_least_margins_go_to_the_winner_of_the_vote():
    wins = np.zeros((1, 4, 4))
    wins[0, [1, 1, 2, 2, 3, 0], [0, 2, 0, 3, 1, 3]] = 1
    least = voting.least_margins(wins - wins.mT, voting.first_most_voted)
    assert least.argmax() == 1
    assert_allclose(least, -1)


@pytest.mark.parametrize("C", [4.0, 1e4])  # the larger takes enough steps to pause
@pytest.mark.parametrize("n_features", [2, 40])
def test_many_tiny_classes_are_solved_as_any_others(monkeypatch, C, n_features):
    X, y, new = overlapping([1, 60, *range(2, 50, 4)], n_features)
    settings = {"C": C, "tol": 1e-6, "class_weight": {3: 0, 5: 0.5}}
    together = GaussianSVC(**settings).fit(X, y)
    monkeypatch.setattr(pairs, "_TINY_CLASS", 0)
    apart = GaussianSVC(**settings).fit(X, y)
    assert_allclose(together.intercept_, apart.intercept_, atol=1e-3)
    assert_allclose(together.class_margins(new), apart.class_margins(new), atol=1e-3)


def test_a_hundred_classes_agree_with_libsvm():
    X, y, new = overlapping([12] * 100, 6)
    assert_agrees_with_libsvm(X, y, new[:200], tol=1e-6)


@pytest.mark.parametrize(("n_samples", "n_classes"), [(120, 6), (300, 2), (1500, 2)])
def test_each_round_of_weights_is_libsvms_fit_with_those_weights(random, n_samples, n_classes):
    y = np.arange(n_samples) % n_classes
    X, weights = random.normal(size=(n_samples, 3)) + y[:, None], random.uniform(0.2, 3, n_samples)
    rounds = np.array([weights * (random.random(n_samples) < 0.9), weights])
    models = GaussianSVC(2.0, 0.5, tol=1e-5).fit_in_rounds(X, y, rounds)
    for model, own in zip(models, rounds, strict=True):
        expected = SVC(C=2.0, gamma=0.5, tol=1e-5).fit(X[own > 0], y[own > 0], own[own > 0])
        assert np.mean(abs(model.decision_function(X) - expected.decision_function(X))) < 1e-3
