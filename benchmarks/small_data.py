"""The default classifier beside plain ones on sensor networks, series and tables.

    python -m benchmarks.small_data [traffic] [weather] [gunpoint] [wine] [cancer] [iris] [noise]

The first three read the publishers' files from GRAPHHAAR_DATA; see datasets/sensors.md.
"""

import argparse
import time
from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.io import loadmat
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import graphhaar as gh
from graphhaar.datasets.downloads import find


class Task(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    splits: list
    graph: object = None


def path_of(dataset, name):
    if (path := find(dataset, name)) is None:
        raise SystemExit(f"Put {name} in $GRAPHHAAR_DATA/{dataset}; see datasets/sensors.md.")
    return path


def quarter_of_day(X, steps_a_day, n_splits, graph):
    """Tell the quarter of the day from one reading of all sensors, on days held out."""
    day, step = np.divmod(np.arange(len(X)), steps_a_day)
    held_out = [np.isin(day, days) for days in np.array_split(np.unique(day), n_splits)]
    splits = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held_out]
    return Task(X, 4 * step // steps_a_day, splits, graph)


def traffic():
    speeds = pd.read_csv(path_of("los_loop", "los_speed.csv")).to_numpy()
    adjacency = np.loadtxt(path_of("los_loop", "los_adj.csv"), delimiter=",")
    return quarter_of_day(speeds, 288, 7, adjacency)


def weather():
    networks = loadmat(path_of("molene", "gsp_molene_data.mat"), simplify_cells=True)
    network = next(each for each in networks["gsp_molene_graphs"] if each["N"] == 37)
    temperatures = network["data"][list(network["data_name"]).index("temperature")].T
    graph = gh.graph_from_coordinates(network["coordinates"][:, :2])
    return quarter_of_day(temperatures, 24, 10, graph)


def gunpoint():
    """The archive's own split, and nine more of the same sizes."""
    parts = [np.loadtxt(path_of("gunpoint", f"GunPoint_{part}.txt")) for part in ("TRAIN", "TEST")]
    y, X = np.vstack(parts)[:, 0].astype(int), np.vstack(parts)[:, 1:]
    others = StratifiedShuffleSplit(9, train_size=50, random_state=0).split(X, y)
    return Task(X, y, [(np.arange(50), np.arange(50, 200)), *others], gh.Path(150))


def table(load):
    X, y = load(return_X_y=True)
    return Task(X, y, list(StratifiedShuffleSplit(20, test_size=0.3, random_state=0).split(X, y)))


def noisy_mixed_units(return_X_y):
    X, y = datasets.make_classification(600, 60, n_informative=8, flip_y=0.1, random_state=0)
    return X * np.logspace(-3, 3, 60), y


TASKS = {
    "traffic": traffic,
    "weather": weather,
    "gunpoint": gunpoint,
    "wine": partial(table, datasets.load_wine),
    "cancer": partial(table, datasets.load_breast_cancer),
    "iris": partial(table, datasets.load_iris),
    "noise": partial(table, noisy_mixed_units),
}


def models(task):
    grid = {"C": [1, 4, 16, 64], "gamma": np.array([0.25, 1, 4]) / task.X.shape[1]}
    yield "StandardScaler + SVC()", make_pipeline(StandardScaler(), SVC())
    yield "tuned SVM", make_pipeline(StandardScaler(), GridSearchCV(gh.GaussianSVC(), grid))
    yield "1 nearest neighbour", KNeighborsClassifier(1)
    yield "graphhaar, no graph", gh.HaarScatteringClassifier()
    if task.graph is not None:
        yield "graphhaar, graph given", gh.HaarScatteringClassifier(task.graph)


def report(name, task):
    print(f"\n{name}: {task.X.shape[0]} x {task.X.shape[1]}, {len(task.splits)} splits")
    for label, model in models(task):
        errors, chosen, start = [], Counter(), time.perf_counter()
        for train, test in task.splits:
            model.fit(task.X[train], task.y[train])
            errors.append(100 * (1 - model.score(task.X[test], task.y[test])))
            if isinstance(model, gh.HaarScatteringClassifier):
                chosen[type(model.scattering_).__name__ if model.scattering_ else "plain"] += 1
        seconds = (time.perf_counter() - start) / len(errors)
        print(f"  {label:<24}{np.mean(errors):5.1f}% {seconds:6.2f} s ", dict(chosen) or "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="*", help=f"any of {', '.join(TASKS)}; by default all")
    for name in parser.parse_args().tasks or TASKS:
        if name not in TASKS:
            parser.error(f"unknown task {name!r}")
        report(name, TASKS[name]())


if __name__ == "__main__":
    main()
