"""Orthogonal least squares beside the one matrix product that gives its M Gram rows.

That product is a yardstick, not a rival: it is handed the picks that selection has to find.
"""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from benchmarks.support.correlated_features import digit_features
from graphhaar.learners import OrthogonalLeastSquares

CASES = [
    pytest.param(20_000, 10_000, 500, 10, np.float32, None, id="20,000 x 10,000, M = 500"),
    pytest.param(20_000, 10_000, 100, 2, np.float32, None, id="two classes, M = 100"),
    pytest.param(5_000, 5_000, 100, 2, np.float32, None, id="5,000 x 5,000, two classes"),
    pytest.param(5_000, 5_000, 200, 10, np.float32, None, id="5,000 x 5,000, M = 200"),
    pytest.param(5_000, 5_000, 200, 10, np.float32, 1, id="5,000 x 5,000, one thread"),
    pytest.param(5_000, 5_000, 200, 10, np.float64, None, id="5,000 x 5,000, float64"),
    pytest.param(5_000, 5_000, 200, 10, np.uint8, None, id="5,000 x 5,000, uint8"),
    pytest.param(500, 500, 50, 10, np.float64, None, id="500 x 500, M = 50"),
]


@pytest.mark.parametrize("who", ["graphhaar", "one GEMM"])
@pytest.mark.parametrize(
    ("n_samples", "n_features", "n_components", "n_classes", "dtype", "n_jobs"), CASES
)
def test_fit(
    benchmark, request, who, n_samples, n_features, n_components, n_classes, dtype, n_jobs
):
    features, labels = digit_features(20_000, 10_000)
    X, y = features[:n_samples, :n_features].astype(dtype), labels[:n_samples] % n_classes
    benchmark.group = "OrthogonalLeastSquares.fit, " + request.node.callspec.id.rsplit("-", 1)[0]
    benchmark.extra_info["who"] = who
    if who == "graphhaar":
        model = OrthogonalLeastSquares(n_components, n_jobs=n_jobs)
        benchmark.pedantic(model.fit, (X, y), rounds=3, warmup_rounds=1)
        assert model.n_components_ == n_components
    else:
        X = X.astype(np.promote_types(dtype, np.float32), copy=False)
        with threadpool_limits(n_jobs):
            rows = benchmark.pedantic(
                np.matmul, (X[:, :n_components].T.copy(), X), rounds=3, warmup_rounds=1
            )
        assert rows.shape == (n_components, n_features)
