import multiprocessing
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import graphhaar as gh
from graphhaar.runtime.parallel import run_blocks, run_tasks, thread_count

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def coefficients(seed):
    return gh.HaarScattering(n_jobs=2).fit_transform(np.random.default_rng(seed).random((900, 40)))


def test_the_default_follows_threadpoolctl_and_joblib():
    with threadpool_limits(1):
        assert (thread_count(None), thread_count(3)) == (1, 3)
    with joblib.parallel_config(n_jobs=5):
        assert thread_count(None) == 5
    with pytest.raises(ValueError, match="n_jobs"):
        thread_count(0)


def test_workers_start_no_threads_of_their_own_and_blas_is_restored():
    before = blas_threads()
    assert run_blocks(lambda _: thread_count(4), range(4), n_jobs=2) == [1] * 4
    assert set().union(*run_blocks(blas_threads, range(4), n_jobs=2)) <= {1}
    assert blas_threads() == before


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_blocks(lambda index: 1 / (index - 50), range(100), n_jobs=2)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_classifier_gives_the_same_answers_on_the_multiprocessing_backend(random):
    X, y = random.random((60, 16)), np.arange(60) % 3
    model = gh.HaarScatteringClassifier(gh.Ring(16), gh.HaarScattering(n_transforms=2))
    expected = model.fit(X, y).decision_function(X)
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        assert_array_equal(model.fit(X, y).decision_function(X), expected)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_blocks_stay_local_and_tasks_follow_the_backend(backend):
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert set(run_blocks(lambda _: os.getpid(), range(4))) == {os.getpid()}
        assert os.getpid() not in run_tasks(os.getpid, [()] * 4)


def test_callers_on_several_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(coefficients, range(6)))
    assert_array_equal(together, [coefficients(seed) for seed in range(6)])


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_works_after_use():
    expected = coefficients(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(coefficients, [0]).get(timeout=60), expected)


@posix_only
def test_ctrl_c_leaves_the_remaining_blocks_undone():
    done = []

    def work(index):
        if index == 5:
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.005)
        done.append(index)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        run_blocks(work, range(1000), n_jobs=2)
    signal.signal(signal.SIGINT, handler)
    assert len(done) < 500


def test_progress_goes_to_standard_error_only_when_asked(random, capsys):
    gh.HaarScattering().fit(random.random((20, 8)))
    assert capsys.readouterr() == ("", "")
    gh.HaarScattering(verbose=True).fit(random.random((20, 8)))
    printed = capsys.readouterr()
    assert (printed.out, "Pairing" in printed.err) == ("", True)
