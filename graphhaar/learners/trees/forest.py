"""Extremely randomised trees by scikit-learn, which score their own held-out rows."""

import warnings

import numpy as np

from graphhaar.learners.trees.trees import Trees


def grow_forest(
    table: np.ndarray, targets: np.ndarray, weights: np.ndarray, n_trees: int = 100
) -> tuple[Trees, np.ndarray]:
    """The trees for a matrix of ``targets``, and each row's scores from those that left it out."""
    from sklearn.ensemble import ExtraTreesRegressor  # slow to import

    forest = ExtraTreesRegressor(
        n_trees, min_samples_leaf=2, max_features="sqrt", bootstrap=True, oob_score=True
    ).set_params(random_state=0, n_jobs=1)
    # It warns of a single column, and of a heavy row that no tree left out.
    with warnings.catch_warnings(action="ignore"):
        forest.fit(table, targets, weights / weights.mean())
    trees = [each.tree_ for each in forest.estimators_]

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes = np.array([tree.node_count for tree in trees])
    roots = sizes.cumsum() - sizes
    children = np.column_stack([joined("children_left"), joined("children_right")])
    is_leaf = children[:, :1] < 0
    copied = Trees(
        n_columns=table.shape[1],
        intercept=np.zeros(targets.shape[1]),
        roots=roots.astype(np.uint32),
        outputs=np.zeros(n_trees, np.uint32),
        children=np.where(is_leaf, 0, children + roots.repeat(sizes)[:, None]).astype(np.uint32),
        features=joined("feature").clip(0).astype(np.uint32),
        thresholds=joined("threshold"),
        missing_goes_right=joined("missing_go_to_left") == 0,
        values=np.where(is_leaf, joined("value")[:, :, 0], 0).ravel() / n_trees,
    )
    return copied, forest.oob_prediction_.reshape(targets.shape)
