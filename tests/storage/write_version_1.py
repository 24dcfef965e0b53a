"""Write the small model files that every later release must read, with their inputs and outputs.

    python -m tests.storage.write_version_1

Run it with graphhaar 0.1.0, the release that wrote version 1.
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


def more_layouts():
    """Layouts that are scaled differently today, or that take other paths through the code."""
    random = np.random.default_rng(1)

    def pooled(points, **settings):
        graph = nx.empty_graph(len(points))
        nx.set_node_attributes(graph, dict(enumerate(points.tolist())), "pos")
        return gh.PooledHaarScattering(graph, max_order=1, **settings), (len(points),)

    angles = np.sort(random.uniform(0, 2 * np.pi, 30))
    pixels = np.indices((6, 8)).reshape(2, -1).T
    sphere = gh.Sphere(60, 4)
    return {
        "pooled_oblong_pixels": pooled(pixels * [0.1, 0.13], n_rotations=3),
        "pooled_scattered": pooled(random.random((40, 2)), invariant=True),
        "pooled_uneven_line": pooled(random.random((400, 1)), window=100),
        "pooled_uneven_ring": pooled(np.column_stack([np.cos(angles), np.sin(angles)])),
        "pooled_cap": (gh.PooledHaarScattering(sphere, 2, 1, 2, invariant=False), (60,)),
        "pooled_tree": (gh.PooledHaarScattering(nx.star_graph(7)), (8, 2)),
    }


def output(model, X):
    if isinstance(model, gh.Partition):
        return gh.scatter(X, model)
    return model.transform(X) if hasattr(model, "transform") else model.decision_function(X)


def main():
    FOLDER.mkdir(exist_ok=True)
    y, models = np.array(list("abc") * 8), {}
    for name, (model, shape) in (cases() | more_layouts()).items():
        X = np.random.default_rng(0).normal(size=(len(y) + 3, *shape)).astype(np.float32)
        models[name] = model.fit(X[: len(y)], y), X[len(y) :]
    partition = gh.Partition(5, [[(0, 3), (1, 4)], [(0, 2)]], list("vwxyz"))
    models["partition"] = partition, np.array([[3, 1, 4, 1, 5]], np.float32)
    for name, (model, X) in models.items():
        notes = {"input": X, "output": output(model, X)}
        if name in more_layouts():
            table = model.feature_table()
            notes |= {"names": list(table.index), "n_nodes": [len(each) for each in table.nodes]}
        if not (FOLDER / f"{name}.npz").exists():
            gh.save(model, FOLDER / f"{name}.npz", notes=notes)


if __name__ == "__main__":
    main()
