import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import scipy.linalg  # noqa: F401  (loads a BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from graphhaar.runtime import blas
from graphhaar.runtime.blas import allowed_threads, single_threaded_blas
from graphhaar.runtime.parallel import run_blocks


def limits():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def other_thread():
    """Runs a function on a thread that stays alive, with BLAS at two threads beforehand."""
    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        if limits() != {2}:
            pytest.skip("needs a BLAS whose threads can be set")
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


def test_two_callers_may_leave_in_the_order_that_they_came(other_thread):
    before, limit = other_thread(limits), single_threaded_blas()
    with limit:
        other_thread(limit.__enter__)
    assert other_thread(limits) == {1}
    other_thread(limit.__exit__)
    assert (limits(), other_thread(limits)) == ({2}, before)


def test_the_limit_holds_on_a_thread_other_than_the_one_that_set_the_users(other_thread):
    assert other_thread(run_blocks, lambda _: limits(), [0]) == [{1}]
    assert limits() == {2}


def test_a_limit_from_the_user_works_after_use_on_another_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(run_blocks, abs, [0]).result()
        with threadpool_limits(1):
            assert limits() <= {1}


def test_our_limit_does_not_hide_the_users(other_thread):
    with single_threaded_blas(), single_threaded_blas():
        assert (limits(), allowed_threads(8)) == ({1}, 2)


def test_a_limit_for_each_thread_is_set_on_each_and_unset_again(monkeypatch):
    own, both_working = threading.local(), threading.Barrier(2, timeout=10)

    def set_local(n_threads):
        before, own.n_threads = getattr(own, "n_threads", 0), n_threads
        return before

    def work(_):
        both_working.wait()
        return own.n_threads

    mkl = SimpleNamespace(
        filepath="mkl",
        user_api="blas",
        internal_api="mkl",
        dynlib=SimpleNamespace(MKL_Set_Num_Threads_Local=set_local),
        get_num_threads=lambda: getattr(own, "n_threads", 0) or 4,
        set_num_threads=None,
    )
    monkeypatch.setattr(blas, "_pools", lambda _: [blas._as_pool(mkl)])
    assert run_blocks(work, range(2), n_jobs=2) == [1, 1]
    assert own.n_threads == 0
    with single_threaded_blas():
        assert allowed_threads(8) == 4
