"""The few tools that we keep although a library, or another of ours, does the same job."""

from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from scipy.linalg import lapack

import graphhaar as gh
from benchmarks.test_scattering import OURS, each_of, measure
from graphhaar.learners.ridge.algebra import invert_root
from graphhaar.runtime.parallel import run_blocks, single_threaded_blas
from graphhaar.scattering.engine.run import run_circuit


@each_of("LAPACK")
@pytest.mark.parametrize("side", [1000, 4000])
def test_inverse_root(benchmark, side, who):
    """LAPACK gets one thread, since its result would otherwise depend on their number."""
    table = np.random.default_rng(0).normal(size=(side, 200)).astype(np.float32)
    matrix = table @ table.T / 200 + np.eye(side, dtype=np.float32)

    def invert():
        with single_threaded_blas():
            if who != OURS:
                return lapack.strtri(lapack.spotrf(matrix, lower=True)[0], lower=True)[0]
            root = matrix.copy()
            invert_root(root, None)
            return root

    root = measure(benchmark, who, f"inverse Cholesky factor, {side:,} rows", "all", invert)
    assert root[:50] @ matrix @ root[:50].T == pytest.approx(np.eye(50), abs=1e-3)


@each_of("joblib", "concurrent.futures")
def test_short_blocks_on_threads(benchmark, who):
    """A small fit makes about a hundred such calls."""
    blocks = list(np.ones((4, 100_000)))

    def with_futures():
        with ThreadPoolExecutor(joblib.cpu_count()) as pool:
            return list(pool.map(np.sum, blocks))

    calls = {
        OURS: lambda: run_blocks(np.sum, blocks),
        "joblib": lambda: joblib.Parallel(-1, "threading")(map(joblib.delayed(np.sum), blocks)),
        "concurrent.futures": with_futures,
    }
    assert measure(benchmark, who, "four short blocks", "all", calls[who]) == [100_000] * 4


@each_of("the kernel for many series")
def test_words_of_a_lone_series(benchmark, who):
    X = np.random.default_rng(0).normal(size=(20, 1000, 1)).cumsum(axis=1)
    words = gh.HaarWords(gh.Path(1000)).fit(X)
    calls = {
        OURS: lambda: words.coefficients(X[:1]),
        "the kernel for many series": lambda: run_circuit(
            words._circuit, X[:1], 1, None, words._mixed
        ),
    }
    row = measure(benchmark, who, "words of one series of 1,000 steps", "one", calls[who])
    assert row == pytest.approx(words.transform(X)[:1], abs=1e-6)
