"""Work really moves to the processes of a Dask cluster, and comes back the same."""

import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphhaar as gh
from graphhaar.learners import FeatureBlocks
from tests.simulated import lower_limits, waves

distributed = pytest.importorskip("distributed")

X, y = (part[:2100] for part in gh.datasets.load_mnist())
X = X[:, 300:500:5].astype(np.float32)

CALLS = {
    "partitions": lambda: gh.HaarScattering().fit(X).partitions_[9][0].labels(4),
    "transform": lambda: gh.PooledHaarScattering(gh.Path(40)).fit_transform(X),
    "selection": lambda: gh.OrthogonalLeastSquares(12).fit_transform_blocks(
        FeatureBlocks(*X.shape, X.__getitem__), y
    ),
    "class pairs": lambda: gh.GaussianSVC(gamma="scale").fit(X, y).dual_coef_,
    "voting": lambda: gh.GaussianSVC(gamma="scale").fit(X[:90], y[:90]).decision_function(X),
    "classifier": lambda: (
        gh.HaarScatteringClassifier(None, gh.HaarScattering(), 50, False, 4, cv=2)
        .fit(X, y)
        .decision_function(X)
    ),
}


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("name", CALLS)
def test_workers_do_the_work_and_agree(client, name):
    expected, done_before = CALLS[name](), tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        assert_array_equal(CALLS[name](), expected)
    assert tasks_done(client) > done_before


def test_a_dask_array_is_transformed_block_by_block(client):
    import dask.array

    fitted = gh.HaarScattering().fit(X)
    expected = fitted.transform(X)
    signals = dask.array.from_array(X, chunks=(500, -1))
    chunks = signals.chunks[0], expected.shape[1]
    lazy = signals.map_blocks(fitted.transform, chunks=chunks, meta=expected[:0])
    assert_array_equal(lazy.compute(), expected)


@pytest.mark.parametrize("kind", [gh.HaarScatteringClassifier, gh.HaarScatteringRegressor])
@pytest.mark.parametrize("regime", ["refitted", "sums"])
def test_a_model_fitted_on_a_dask_array_is_that_of_one_machine(client, monkeypatch, kind, regime):
    import dask.array

    lower_limits(monkeypatch, regime)
    series, labels = waves(700, 32)
    series[::7, 5] = np.nan
    lazy, done_before = dask.array.from_array(series, chunks=(250, 20)), tasks_done(client)
    local, remote = (kind().fit(each, labels) for each in (series, lazy))
    assert tasks_done(client) > done_before
    method = "predict_proba" if hasattr(local, "classes_") else "predict"
    # On the lowest versions, workers round float32 products otherwise: by 5e-6 in the end.
    assert_allclose(getattr(remote, method)(lazy), getattr(local, method)(series), atol=5e-5)


def test_the_samples_stay_on_the_workers(client, monkeypatch):
    import dask.array

    lower_limits(monkeypatch, "sums")
    monkeypatch.setattr("graphhaar.inputs.signals._MOST_SPREAD", 2048)
    lazy = dask.array.random.default_rng(0).normal(size=(100_000, 30), chunks=(12_500, 30))
    labels, received, gather = (lazy[:, 0] > 0).compute(), [], client.gather

    def measured_gather(*arguments, **options):
        results = gather(*arguments, **options)
        received.append(len(pickle.dumps(results)))
        return results

    monkeypatch.setattr(client, "gather", measured_gather)
    model = gh.HaarScatteringClassifier().fit(lazy.persist(), labels)
    # Beside the sums come subsamples of a fixed size, and a number or two for each sample.
    assert 0 < sum(received) < lazy.nbytes / 2
    assert model.score(lazy[:1000], labels[:1000]) > 0.97
