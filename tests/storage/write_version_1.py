"""Write the small model files that every later release must read, with their inputs and outputs.

    python -m tests.storage.write_version_1

The files are a promise: once a release has written this format, add cases, but rewrite none.
"""

from pathlib import Path

import networkx as nx
import numpy as np
from sklearn.model_selection import KFold

import graphhaar as gh

FOLDER = Path(__file__).with_name("version_1")


def cases():
    """For each name, an unfitted model and the shape of one signal."""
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
        "pooled_no_layout": (gh.PooledHaarScattering(**few), (5,)),
        "ols": (gh.OrthogonalLeastSquares(4), (8,)),
        "svm": (gh.GaussianSVC(gamma="scale", class_weight={"a": 2.0}), (4,)),
        "classifier_plain": (gh.HaarScatteringClassifier(scattering=None, cv=KFold(2)), (4,)),
        "classifier_selected": (
            gh.HaarScatteringClassifier(None, gh.HaarScattering(**one), 6, normalize=True),
            (8,),
        ),
        "classifier_pooled": (
            gh.HaarScatteringClassifier(gh.Path(8), gh.PooledHaarScattering(**few)),
            (8,),
        ),
    }


def output(model, X):
    if isinstance(model, gh.Partition):
        return gh.scatter(X, model)
    return model.transform(X) if hasattr(model, "transform") else model.decision_function(X)


def main():
    FOLDER.mkdir(exist_ok=True)
    y, models = np.array(list("abc") * 8), {}
    for name, (model, shape) in cases().items():
        X = np.random.default_rng(0).normal(size=(len(y) + 3, *shape)).astype(np.float32)
        models[name] = model.fit(X[: len(y)], y), X[len(y) :]
    partition = gh.Partition(5, [[(0, 3), (1, 4)], [(0, 2)]], list("vwxyz"))
    models["partition"] = partition, np.array([[3, 1, 4, 1, 5]], np.float32)
    for name, (model, X) in models.items():
        gh.save(model, FOLDER / f"{name}.npz", notes={"input": X, "output": output(model, X)})


if __name__ == "__main__":
    main()
