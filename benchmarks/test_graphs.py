"""Building graphs, sampling signals on them and reading files, each beside its fastest peer."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from sklearn.neighbors import kneighbors_graph

from graphhaar.datasets import Signals, load_mnist, read_graph, read_signals
from graphhaar.datasets.sphere_digits import random_frames
from graphhaar.graphs import Grid, Sphere, as_arrays, graph_from_coordinates


@pytest.fixture
def measure(benchmark, who):
    def measure(group, contestants):
        benchmark.group = group
        benchmark.extra_info["who"] = who
        return benchmark.pedantic(contestants[who], rounds=3)

    return measure


@pytest.mark.parametrize("side", [28, 316])
@pytest.mark.parametrize("who", ["graphhaar", "networkx"])
def test_grid(measure, side):
    contestants = {
        "graphhaar": partial(Grid, side),
        "networkx": partial(nx.grid_2d_graph, side, side),
    }
    grid = measure(f"grid of {side} x {side}", contestants)
    assert grid.number_of_edges() == 2 * side * (side - 1)


@pytest.mark.parametrize("n_nodes", [1000, 100_000])
@pytest.mark.parametrize("who", ["graphhaar", "networkx"])
def test_conversion(measure, n_nodes):
    graph = Sphere(n_nodes)
    contestants = {
        "graphhaar": lambda: as_arrays(graph).adjacency(),
        "networkx": lambda: nx.to_scipy_sparse_array(graph),
    }
    assert measure(f"adjacency of {n_nodes} nodes", contestants).nnz == 2 * graph.number_of_edges()


@pytest.mark.parametrize("n_nodes", [1000, 100_000])
@pytest.mark.parametrize("who", ["graphhaar", "scikit-learn + networkx"])
def test_graph_from_coordinates(measure, n_nodes):
    points = np.random.default_rng(0).random((n_nodes, 2))
    contestants = {
        "graphhaar": lambda: graph_from_coordinates(points),
        "scikit-learn + networkx": lambda: nx.Graph(kneighbors_graph(points, 8, mode="distance")),
    }
    assert len(measure(f"neighbour graph of {n_nodes} points", contestants)) == n_nodes


@pytest.mark.parametrize("who", ["graphhaar", "scipy"])
def test_sample_mnist(measure):
    sphere = Sphere(4096)
    sphere.sample_mnist(1)

    def with_scipy():
        images, labels = load_mnist()
        images, points = images[labels != 9].reshape(-1, 28, 28), as_arrays(sphere).positions
        frames = random_frames(len(images), "small", np.random.default_rng(0))
        signals = np.zeros((len(images), len(points)), np.float32)
        for signal, image, frame in zip(signals, images, frames, strict=True):
            ahead, right, up = frame.T @ points.T
            seen = 0.85 * np.maximum(np.abs(right), np.abs(up)) < ahead
            places = 13.5 * (1 + 0.85 * np.array([-up[seen], right[seen]]) / ahead[seen])
            signal[seen] = ndimage.map_coordinates(image, places, np.float32, order=1)
        return signals

    contestants = {"graphhaar": lambda: sphere.sample_mnist()[0], "scipy": with_scipy}
    assert measure("digits on the sphere", contestants).shape == (4500, 4096)


@pytest.mark.parametrize(
    "shape", [(2000, 200), (1_000_000, 11), (14_000, 784), (550, 20_000)], ids=str
)
@pytest.mark.parametrize("who", ["graphhaar", "pandas"])
def test_read_signals(measure, tmp_path_factory, shape):
    """All but the first are 100 MB, which should take at most 1.3 times as long as in pandas."""
    path = tmp_path_factory.getbasetemp() / f"signals {shape}.csv"
    if not path.exists():
        rng = np.random.default_rng(0)
        table = np.column_stack([rng.integers(10, size=shape[0]), rng.normal(size=shape)])
        header = ",".join(["y", *(f"node{i}" for i in range(shape[1]))])
        np.savetxt(path, table, "%.6g", ",", header=header, comments="")
    contestants = {
        "graphhaar": lambda: read_signals(path, "y").X,
        "pandas": lambda: pd.read_csv(path),
    }
    table = measure(f"CSV of {shape[0]} x {shape[1]}", contestants)
    assert table.drop(columns="y", errors="ignore").shape == shape


@pytest.mark.parametrize("job", ["dates", "gaps", "windows"])
@pytest.mark.parametrize("who", ["graphhaar", "pandas"])
def test_read_log(measure, tmp_path_factory, job):
    """100 MB with a clock and words for labels. For windows, pandas parses the dates too."""
    path = tmp_path_factory.getbasetemp() / f"log {job == 'gaps'}.csv"
    if not path.exists():
        rng, rows = np.random.default_rng(0), np.arange(1_100_000)
        log = pd.DataFrame(rng.normal(size=(len(rows), 8)).round(4), columns=list("abcdefgh"))
        log["y"] = np.array(["sitting", "walking"])[rows // 5000 % 2]
        if job == "gaps":
            log.insert(0, "time", 1.7e9 + rows / 50)
            log["count"] = np.where(rows % 100, rng.integers(900, size=len(rows)), np.nan)
        else:
            log.insert(0, "time", pd.date_range("2030", periods=len(rows), freq="20ms"))
        log.to_csv(path, index=False)
    contestants = {
        "graphhaar": lambda: read_signals(path, "y", window="2s" if job == "windows" else None).X,
        "pandas": lambda: pd.read_csv(path, parse_dates=["time"] if job == "windows" else None),
    }
    assert len(measure(f"log with {job}", contestants)) in (1_100_000, 11_000)


@pytest.mark.parametrize("who", ["graphhaar", "pandas + networkx"])
def test_read_edges(measure, tmp_path):
    edges = as_arrays(Sphere(100_000)).edges
    pd.DataFrame(edges, columns=["source", "target"]).to_csv(
        path := tmp_path / "edges.csv", index=False
    )
    signals = Signals(np.zeros((1, 100_000)), None, None, 100_000, [])
    contestants = {
        "graphhaar": lambda: read_graph(path, signals),
        "pandas + networkx": lambda: nx.from_pandas_edgelist(pd.read_csv(path)),
    }
    assert measure("edge list of 100000 nodes", contestants).number_of_edges() == len(edges)
