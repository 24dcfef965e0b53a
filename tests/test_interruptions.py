"""A fit that fails or is interrupted stops soon, and spoils nothing."""

import _thread
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

import graphhaar as gh
from graphhaar.runtime.parallel import run_blocks, run_tasks
from tests.simulated import recordings


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (gh.HaarScattering(depth=4), "transform"),
        (gh.OrthogonalLeastSquares(3), "transform"),
        (gh.GaussianSVC(), "decision_function"),
        (gh.HaarScatteringClassifier(), "decision_function"),
    ],
)
def test_a_failed_fit_leaves_the_estimator_as_it_was(random, estimator, method):
    X, y, use = random.random((30, 24)), np.arange(30) % 2, getattr(estimator, method)

    def fail():
        with pytest.raises(ValueError, match="too large|one class"):
            estimator.fit(X[:, :3], 0 * y)

    fail()
    with pytest.raises(NotFittedError):
        use(X)
    estimator.fit(X, y)
    expected = use(X)
    fail()
    assert_array_equal(use(X), expected)


def test_ctrl_c_ends_the_long_task_of_another_thread():
    has_started, done = threading.Event(), []

    def step(index):
        has_started.set()
        time.sleep(0.005)
        done.append(index)

    def task():
        if threading.current_thread() is threading.main_thread():
            has_started.wait()
            raise KeyboardInterrupt
        run_blocks(step, range(1000))

    with pytest.raises(KeyboardInterrupt):
        run_tasks(task, [(), ()], n_jobs=2)
    assert len(done) < 500
    assert run_blocks(abs, [-1, -2], n_jobs=2) == [1, 2]


@pytest.mark.parametrize("kind", [gh.HaarScatteringClassifier, gh.HaarScatteringRegressor])
def test_ctrl_c_in_a_fit_skips_the_rest_and_keeps_the_earlier_model(monkeypatch, kind):
    X, y = recordings(1000)
    model = kind(n_jobs=2).fit(X[:20, :4], y[:20])
    expected, counted = model.predict(X[:9, :4]), []
    count_words, first = gh.HaarWords.coefficients, threading.Lock()

    def interrupting(words, signals, *arguments):
        if first.acquire(blocking=False):
            _thread.interrupt_main()
        counted.append(len(signals))
        return count_words(words, signals, *arguments)

    monkeypatch.setattr(gh.HaarWords, "coefficients", interrupting)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert sum(counted) < len(X)
    assert_array_equal(model.predict(X[:9, :4]), expected)
