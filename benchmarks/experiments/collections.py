"""Sets with a graph for each sample: datasets/collections.md."""

from dataclasses import replace
from itertools import islice

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.experiments.series import path_of
from benchmarks.experiments.splits import Split
from graphhaar.datasets.downloads import find

TU = "ENZYMES IMDB-BINARY Letter-med MSRC_21 MUTAG NCI1 PROTEINS REDDIT-BINARY".split()  # noqa: SIM905
MOLECULES = {"ESOL": "rmse", "Lipophilicity": "rmse", "BACE": "auc", "BBBP": "auc", "HIV": "auc"}
TRAIN, TEST = 1, 2


def folds(settings, name, n_folds=None):
    arrays = _arrays(name)
    return islice(_splits(as_networkx(arrays), arrays), n_folds)


def molecules(settings, name, from_smiles):
    """The scaffold split, whose validation part is not used."""
    arrays = _arrays(name)
    graphs = _from_smiles(arrays["smiles"]) if from_smiles else as_networkx(arrays)
    for split in _splits(graphs, arrays):
        yield replace(split, metric=MOLECULES[name])


def best_published():
    """The best of others' accuracies on each set; no rows if the file is not there."""
    path = find("collections", "published.csv")
    if path is None:
        return pd.DataFrame()
    return pd.read_csv(path).groupby("dataset")["score"].max().to_frame("best") / 100


def _arrays(name):
    with np.load(path_of("collections", f"{name}.npz")) as file:
        return dict(file)


def _splits(graphs, arrays):
    X = np.fromiter(graphs, object, len(graphs))
    for roles in arrays["splits"]:
        yield Split.of(X, arrays["y"], roles == TRAIN, roles == TEST)


def _from_smiles(smiles):
    from rdkit import Chem

    return [Chem.MolFromSmiles(each.decode()) for each in smiles]


def as_networkx(arrays):
    """Labels become the text attribute ``label``, and the nodes' numbers the vector ``values``."""
    sizes, edges = arrays["n_nodes"], arrays["edges"]
    nodes, links = [{} for _ in range(sizes.sum())], [{} for _ in edges]
    for items, key in (nodes, "node_labels"), (links, "edge_labels"):
        for attributes, label in zip(items, arrays.get(key, ()), strict=False):
            attributes["label"] = str(label)
    for attributes, values in zip(nodes, arrays.get("node_attributes", ()), strict=False):
        attributes["values"] = tuple(values.tolist())

    graphs = [nx.Graph() for _ in sizes]
    owners = np.repeat(np.arange(len(sizes)), sizes)
    places = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]
    for owner, place, attributes in zip(owners.tolist(), places.tolist(), nodes, strict=True):
        graphs[owner].add_node(place, **attributes)
    pairs = zip(owners[edges[:, 0]].tolist(), places[edges].tolist(), links, strict=True)
    for owner, ends, attributes in pairs:
        graphs[owner].add_edge(*ends, **attributes)
    return graphs
