from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import (
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from threadpoolctl import threadpool_info, threadpool_limits

from graphhaar.learners.trees.boosting import boost
from graphhaar.learners.trees.forest import grow_forest

FEW = {"max_iter": 5, "max_leaf_nodes": 8}


def task(seed, n_rows=1500):
    """Whether the second column is missing matters, and only new rows lack the third."""
    random = np.random.default_rng(seed)
    table = random.normal(size=(n_rows, 4)).astype(np.float32)
    table[random.random(n_rows) < 0.2, 1] = np.nan
    target = table[:, 0] * table[:, 2] + 2 * np.isnan(table[:, 1]) + random.normal(size=n_rows)
    table[: 50 * seed, 2] = np.nan
    return table, target


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "loss", [{}, {"loss": "absolute_error"}, {"loss": "quantile", "quantile": 0.9}]
)
def test_numbers_equal_the_librarys(loss, weighted):
    (table, target), (new, _) = task(0), task(1)
    weights = np.resize([0.5, 1.5, 0, 2], len(table)) if weighted else None
    table = table.round(1) if weighted else table  # so that both bin it alike
    with threadpool_limits(1):
        model = HistGradientBoostingRegressor(**FEW, **loss).fit(table, target, weights)
        expected = model.predict(new)
    trees = boost(table, target, weights, n_jobs=1, **FEW, **loss)
    trees.check()
    np.testing.assert_allclose(trees.scores(new)[:, 0], expected, atol=1e-12)


@pytest.mark.parametrize("cuts", [[0], [-1, 1]])
def test_logits_equal_the_librarys(cuts):
    (table, target), (new, _) = task(0), task(1)
    labels = np.digitize(target, cuts)
    with threadpool_limits(1):
        expected = HistGradientBoostingClassifier(**FEW).fit(table, labels).decision_function(new)
    scores = boost(table, labels, loss="log_loss", n_jobs=1, **FEW).scores(new)
    np.testing.assert_allclose(scores, expected.reshape(len(new), -1), atol=1e-12)


def test_a_forest_equals_the_librarys():
    (table, target), (new, _) = task(0, 200), task(1)
    targets, weights = np.column_stack([target, table[:, 0]]), np.ones(200)
    settings = {"min_samples_leaf": 2, "max_features": "sqrt", "bootstrap": True, "oob_score": True}
    forest = ExtraTreesRegressor(30, random_state=0, **settings).fit(table, targets, weights)
    trees, held_out = grow_forest(table, targets, weights, 30)
    trees.check()
    np.testing.assert_allclose(trees.scores(new), forest.predict(new), atol=1e-12)
    np.testing.assert_allclose(held_out, forest.oob_prediction_)


def test_weights_decide_between_rows_that_disagree():
    column = np.linspace(-1, 1, 1000)
    table = np.column_stack([np.tile(column, 2), np.full(2000, np.nan)])
    target, weights = np.concatenate([column, -column]), np.repeat([3e-9, 1e-9], 1000)
    trees = boost(table, target, weights, n_jobs=1, max_iter=10, learning_rate=0.5)
    np.testing.assert_allclose(trees.scores(table[:1000])[:, 0], column / 2, atol=0.03)


def test_n_jobs_sets_the_librarys_threads_and_changes_nothing(monkeypatch):
    seen, fit = [], HistGradientBoostingRegressor.fit

    def watched(*arguments, **keywords):
        seen.append({p["num_threads"] for p in threadpool_info() if p["user_api"] == "openmp"})
        return fit(*arguments, **keywords)

    monkeypatch.setattr(HistGradientBoostingRegressor, "fit", watched)
    table, target = task(0)
    one, two = (boost(table, target, n_jobs=n, **FEW).scores(table, n) for n in (1, 2))
    np.testing.assert_array_equal(one, two)
    assert seen == [{1}, {2}]


def test_a_constant_target_gives_trees_of_one_leaf():
    table, _ = task(0, 50)
    assert (boost(table, np.full(50, 3.0), n_jobs=1, **FEW).scores(table) == 3).all()


def test_indices_that_lead_nowhere_are_refused():
    trees = boost(*task(0), n_jobs=1, **FEW)
    for name, value in [("roots", 999), ("outputs", 1), ("features", 4), ("children", 999)]:
        with pytest.raises(ValueError, match=name):
            replace(trees, **{name: np.full_like(getattr(trees, name), value)}).check()
    with pytest.raises(ValueError, match="children"):  # a loop
        replace(trees, children=np.ones_like(trees.children)).check()
    with pytest.raises(ValueError, match="4 columns"):
        trees.scores(np.zeros((2, 3)))
