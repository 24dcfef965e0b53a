"""Write the small model files that every later release must read, with their inputs and outputs.

    python -m tests.storage.write_models

It adds the files that the current version's folder lacks. They are a promise: once a release has
written this format, add cases, but rewrite none.
"""

from pathlib import Path
from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

import graphhaar as gh
from graphhaar.models.blend import fitting, sizes
from graphhaar.models.forecasting import forecaster
from graphhaar.storage.archive import FORMAT_VERSION
from graphhaar.views import on_edges
from tests.graph_oracle import random_graph

_N_TRAINING = 24
_MOST_DESCRIBED = 100  # columns
_WINDOW_COUNTS = (
    "USUAL_WINDOWS",
    "_FINE_WINDOWS",
    "_ORIENTED_WINDOWS",
)  # a small graph gets all views


def folder(version=FORMAT_VERSION):
    return Path(__file__).with_name(f"version_{version}")


def cases():
    """For each name, an unfitted model and the shape of one signal, or None for graphs."""
    one = {"n_transforms": 1, "depth": 2}
    few = {"n_rotations": 2, "max_order": 1}
    named = nx.relabel_nodes(gh.Ring(8), dict(enumerate("abcdefgh")))
    partly_placed = gh.Grid(4, 4)
    partly_placed.add_node("nowhere")
    return {
        "structured": (gh.HaarScattering(named, n_transforms=2), (8, 2)),
        "free": (gh.FreeHaarScattering(**one, random_state=np.random.RandomState(1)), (7,)),
        "pooled_line": (gh.PooledHaarScattering(gh.Path(12), **few), (12,)),
        "pooled_ring": (gh.PooledHaarScattering(gh.Ring(12), invariant=True, **few), (12,)),
        "pooled_plane": (gh.PooledHaarScattering(partly_placed, decorrelate=True, **few), (17, 2)),
        "pooled_sphere": (gh.PooledHaarScattering(gh.Sphere(40, 4), **few), (40,)),
        "pooled_volume": (gh.PooledHaarScattering(gh.Volume(2, 3, 4), **few), (24,)),
        "pooled_tree": (gh.PooledHaarScattering(nx.balanced_tree(2, 3), max_order=1), (15, 2)),
        "words_ring": (gh.HaarWords(gh.Ring(8)), (8,)),
        "words_recordings": (gh.HaarWords(), (2, 8)),
        "ols_numeric": (gh.OrthogonalLeastSquares(4, numeric=True), (8,)),
        "ols": (gh.OrthogonalLeastSquares(4), (8,)),
        "svm": (gh.GaussianSVC(gamma="scale", class_weight={"a": 2.0}), (4,)),
        "classifier_plain": (gh.HaarScatteringClassifier(scattering=None, cv=KFold(2)), (4,)),
        "classifier_selected": (
            gh.HaarScatteringClassifier(None, gh.HaarScattering(**one), 6, normalize=True),
            (8,),
        ),
        "classifier_pooled": (
            gh.HaarScatteringClassifier(gh.Path(8), gh.PooledHaarScattering(**few), C=4),
            (8,),
        ),
        "classifier_table": (gh.HaarScatteringClassifier(), (4,)),
        "classifier_unequal": (gh.HaarScatteringClassifier(time=True), (8,)),
        "regressor_recordings": (gh.HaarScatteringRegressor(), (2, 8)),
        "regressor_targets": (gh.HaarScatteringRegressor(scattering=None), (4,)),
        "regressor_tree": (gh.HaarScatteringRegressor(nx.balanced_tree(2, 3)), (15, 2)),
        "classifier_nodes": (gh.HaarNodeClassifier(gh.Ring(_N_TRAINING)), (2,)),
        "regressor_nodes": (gh.HaarNodeRegressor(nx.to_numpy_array(gh.Ring(_N_TRAINING))), (2,)),
        "forecaster": (gh.HaarForecaster(gh.Ring(3), 2, period=4), (3,)),
        "words_graphs": (gh.HaarWords(), None),
        "regressor_graphs": (gh.HaarScatteringRegressor(), None),
    }


def fitted(name):
    """The fitted model of a case, and some signals that it has not seen."""
    (model, shape), random = cases()[name], np.random.default_rng(0)
    if shape is None:
        graphs = [random_graph(random, size) for size in range(3, 9)]
        with mock.patch.object(fitting, "weigh", _keep_every_candidate):
            return model.fit(graphs[:4], random.normal(size=4)), graphs[4:]
    X = random.normal(size=(_N_TRAINING + 3, *shape)).astype(np.float32)
    y = np.array(list("ab" if "unequal" in name else "abc") * _N_TRAINING)[:_N_TRAINING]
    if "regressor" in name or "numeric" in name:
        y = random.normal(size=(_N_TRAINING, 2) if "targets" in name else _N_TRAINING)
    if name == "forecaster":
        return _fitted_to_history(model, X)
    if "nodes" in name:
        return _fitted_to_nodes(model, X[:_N_TRAINING], y)
    if "unequal" in name:
        X[1::3, -1:] = X[2::3, -2:] = np.nan
    if name in ("classifier_table", "regressor_recordings"):
        X[-1, 0] = np.nan
    if name == "classifier_table":
        X[::5, 1] = -9999
    if name == "regressor_targets":
        y[::4, 0] = np.nan
    few_windows = mock.patch.multiple(on_edges, **dict.fromkeys(_WINDOW_COUNTS, 2))
    with mock.patch.object(fitting, "weigh", _keep_every_candidate), few_windows:
        return model.fit(X[:_N_TRAINING], y), X[_N_TRAINING:]


def _fitted_to_history(model, X):
    """With a clock, and with trees, though the history is short."""
    history = pd.DataFrame(X, pd.date_range("2024-01-01", periods=len(X), freq="h"))
    with mock.patch.object(forecaster, "FEWEST_ROWS", 0):
        return model.fit(history), X[3:]


def _fitted_to_nodes(model, X, y):
    """The regressor counts as large, so that it has trees. The classifier reads words."""
    X[0, 0] = np.nan
    if isinstance(model, gh.HaarNodeClassifier):
        y = np.unique(y, return_inverse=True)[1]
        X = pd.DataFrame(np.hstack([X, np.eye(len(X), 26, 2) + np.eye(len(X), 26)]))
        X = X.rename(columns=str).assign(kind=list("pq") * (len(X) // 2))
    tried = sizes.TRIED if isinstance(X, pd.DataFrame) else 12
    with (
        mock.patch.object(fitting, "weigh", _keep_every_candidate),
        mock.patch.object(sizes, "TRIED", tried),
        mock.patch("graphhaar.models.nodes.fitting._TELLING_NOISE", np.inf),
    ):
        return model.fit(X, dict(list(enumerate(y))[3:])), X


def _keep_every_candidate(predictions, *arguments):
    """So that a few small blends hold every kind of member."""
    return np.full((len(predictions), 1), 1 / len(predictions))


def output(model, X):
    if isinstance(model, gh.Partition):
        return gh.scatter(X, model)
    methods = "decision_function", "predict", "transform"
    return next(getattr(model, name) for name in methods if hasattr(model, name))(X)


def noted_input(notes):
    if "columns" in notes:
        return pd.DataFrame(notes["input"], columns=notes["columns"])
    return notes["input"]


def answers(model, X):
    """What a file notes beside its input."""
    notes = {"output": output(model, X)}
    if hasattr(model, "predict") and hasattr(model, "classes_"):
        notes["predicted"] = model.predict(X)
    if hasattr(model, "predict_proba"):
        notes["probabilities"] = model.predict_proba(X)
    if hasattr(model, "feature_table"):
        table = model.feature_table()
        notes |= {"names": list(table.index), "n_nodes": [len(each) for each in table.nodes]}
    return notes


def main():
    folder().mkdir(exist_ok=True)
    models = {name: fitted(name) for name in cases()}
    partition = gh.Partition(5, [[(0, 3), (1, 4)], [(0, 2)]], list("vwxyz"))
    models["partition"] = partition, np.array([[3, 1, 4, 1, 5]], np.float32)
    for name, (model, X) in models.items():
        notes = {"input": X, **answers(model, X)}
        if len(notes.get("names", ())) > _MOST_DESCRIBED:
            del notes["names"], notes["n_nodes"]
        if not (path := folder() / f"{name}.npz").exists():
            gh.save(model, path, notes=notes)


if __name__ == "__main__":
    main()
