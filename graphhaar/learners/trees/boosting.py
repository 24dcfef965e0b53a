"""Gradient boosting by scikit-learn, with the fitted trees copied out."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from graphhaar.learners.trees.trees import Trees
from graphhaar.runtime.parallel import thread_count


def boost(
    table: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    loss: str = "squared_error",
    n_jobs: int | None = None,
    **settings: Any,
) -> Trees:
    """Fit boosted trees to one ``target``. The table is read as float32, and may hold NaN.

    ``loss`` is "squared_error", "absolute_error", "quantile" (with the setting ``quantile``) or
    "log_loss". The last takes class numbers, and scores each class by its logit; of two classes,
    only the second. ``settings`` go to scikit-learn's ``HistGradientBoostingRegressor`` or
    ``HistGradientBoostingClassifier``.

    >>> table = np.arange(100.0)[:, None]
    >>> boost(table, table[:, 0] >= 50).scores(np.array([[3], [97]])).round(2).tolist()
    [[0.0], [1.0]]
    """
    from sklearn import ensemble  # slow to import, and a loaded model needs none of it

    kind = ensemble.HistGradientBoostingRegressor
    if loss == "log_loss":
        kind = ensemble.HistGradientBoostingClassifier
    # Its own early stopping holds out random rows, which flatters anything in time.
    model = kind(**{"loss": loss, "early_stopping": False, "random_state": 0, **settings})
    table = np.asarray(table, np.float32).astype(np.float64, order="F")
    table[:, np.isnan(table).all(axis=0)] = 0  # it cannot bin a column without values
    if weights is not None and np.ptp(weights) == 0:
        weights = None
    if weights is not None:
        weights = weights / weights.mean()
        _round_to_quantiles(table, model.max_bins)
    with threadpool_limits(thread_count(n_jobs), user_api="openmp"):
        return copy_trees(model.fit(table, target, sample_weight=weights))


def copy_trees(model: Any) -> Trees:
    """The library has no public way to read its trees, so this reads two private attributes."""
    trees = [tree.nodes for one_round in model._predictors for tree in one_round]
    sizes, nodes = np.array([len(tree) for tree in trees]), np.concatenate(trees)
    roots = sizes.cumsum() - sizes
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    children[nodes["is_leaf"] == 1] = 0
    return Trees(
        n_columns=model.n_features_in_,
        intercept=model._baseline_prediction.ravel(),
        roots=roots.astype(np.uint32),
        outputs=np.arange(len(trees), dtype=np.uint32) % model.n_trees_per_iteration_,
        children=children.astype(np.uint32),
        features=nodes["feature_idx"].astype(np.uint32),
        thresholds=nodes["num_threshold"].copy(),
        missing_goes_right=nodes["missing_go_to_left"] == 0,
        values=nodes["value"].copy(),
    )


def _round_to_quantiles(table: np.ndarray, n_bins: int) -> None:
    """Leave each column one value for each bin: with weights, the library sorts it for each bin.

    Its thresholds then lie halfway between those values, just where the rounding changes.
    """
    for column in table.T:
        is_known = ~np.isnan(column)
        values = np.sort(column[is_known])
        if np.count_nonzero(values[1:] > values[:-1]) >= n_bins:
            levels = np.unique(values[np.linspace(0, len(values) - 1, n_bins).astype(int)])
            column[is_known] = levels[
                np.searchsorted((levels[:-1] + levels[1:]) / 2, column[is_known])
            ]
