import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeClassifierCV

import graphhaar as gh
from graphhaar.storage import load_with_notes
from tests.simulated import recordings, table, waves
from tests.storage.write_models import fitted, folder, noted_input

SAVED = [
    path
    for version in (1, 2, 3)
    for kind in ("classifier", "regressor")
    for path in sorted(folder(version).glob(f"{kind}_*.npz"))
    if "graphs" not in path.stem
    if "nodes" not in path.name  # only models of samples have a transform
]


@pytest.mark.filterwarnings("ignore:.*treated as missing")
@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_gives_a_named_column_for_each_feature(path):
    model, notes = load_with_notes(path)
    features = model.set_output(transform="pandas").transform(noted_input(notes))
    assert features.columns.is_unique
    assert [name.split("#")[0] for name in features] == list(model.feature_table().index)
    assert np.isfinite(features.to_numpy()).all()


@pytest.mark.parametrize("make", [table, waves, recordings])
def test_the_features_carry_the_classes_and_each_view_its_weight(make, tmp_path):
    X, y = make(80)
    model = gh.HaarScatteringClassifier()
    known, described = model.fit_transform(X[:40], y[:40]), model.feature_table()
    assert known.dtype == np.float32
    assert_allclose(known.mean(axis=0), 0, atol=1e-4)
    views = described.assign(variance=known.var(axis=0)).groupby("view")
    assert_allclose(views.variance.sum(), views.weight.first(), rtol=1e-2)
    unseen = model.transform(X[40:])
    score = RidgeClassifierCV().fit(known, y[:40]).score(unseen, y[40:])
    assert score >= model.score(X[40:], y[40:]) - 0.1
    gh.save(model, tmp_path / "model.npz")
    assert_array_equal(gh.load(tmp_path / "model.npz").transform(X[40:]), unseen)


def test_a_column_moves_with_the_node_that_its_row_names():
    X, y = table(40)
    model = gh.HaarScatteringRegressor(scattering=None).fit(X, X[:, 0])
    moved = (model.transform(X + 0.1 * np.eye(X.shape[1])[2]) != model.transform(X)).any(axis=0)
    assert_array_equal(moved, [nodes == (2,) for nodes in model.feature_table().nodes])


def test_sparse_counts_on_graphs_become_likenesses_to_training_graphs():
    model, graphs = fitted("regressor_graphs")
    features, described = model.transform(graphs), model.feature_table()
    assert features.shape == (2, len(described))
    assert (described.view == "near exact words").sum() == 4
    assert_allclose(model.transform(graphs[1:]), features[1:], atol=1e-5)
