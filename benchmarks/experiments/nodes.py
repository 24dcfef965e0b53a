"""Sets with a label for each node of one graph: datasets/nodes.md.

A sample is a node's number, and a split's graph is the adjacency matrix with all the features.
"""

import numpy as np
from scipy import sparse

import graphhaar as gh
from benchmarks.experiments.collections import TEST, TRAIN
from benchmarks.experiments.node_peers import OnNodes
from benchmarks.experiments.series import path_of
from benchmarks.experiments.splits import Split

METRICS = dict.fromkeys(["cora", "citeseer", "chameleon_filtered"])
METRICS |= {"minesweeper": "auc", "tolokers": "auc"}


class NodeClassifier(OnNodes):
    def probabilities(self, adjacency, features, labels):
        model = gh.HaarNodeClassifier(adjacency, random_state=self.random_state)
        return model.fit(features, labels).predict_proba(features)


def splits(settings, name, n_splits=None):
    """The validation labels are not used."""
    with np.load(path_of("nodes", f"{name}.npz")) as file:
        y, all_roles = file["y"], file["splits"]
        graph = _adjacency(*file["edges"].T, len(y)), file["X"].astype(np.float32)
    for roles in all_roles[:n_splits]:
        train, test = (np.flatnonzero((roles == role) & (y >= 0)) for role in (TRAIN, TEST))
        yield Split(train, y[train], test, y[test], graph, metric=METRICS[name])


def simulated(settings, n_nodes):
    """Five classes, 32 noisy features and ten edges for each node; a tenth are labelled."""
    random = np.random.default_rng(settings.seed)
    y, first = np.arange(n_nodes) % 5, np.arange(n_nodes).repeat(10)
    second = random.integers(n_nodes, size=len(first))
    second = np.where(random.random(len(first)) < 0.3, second - y[second] + y[first], second)
    features = random.standard_normal((n_nodes, 32), np.float32)
    features[np.arange(n_nodes), y] += 0.5
    train, test = np.split(random.permutation(n_nodes), [n_nodes // 10])
    yield Split(train, y[train], test, y[test], (_adjacency(first, second, n_nodes), features))


def _adjacency(first, second, n_nodes):
    arcs = sparse.csr_array((np.ones(len(first), bool), (first, second)), (n_nodes, n_nodes))
    return (arcs + arcs.T).astype(np.float32)
