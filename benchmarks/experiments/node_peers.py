"""Others' classifiers of nodes, as their users would set them up.

Their libraries are imported late: only the peers' interpreter has them.
"""

import warnings

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import normalize, scale

WIDTH, EPOCHS, DROPOUT = 64, 200, 0.5
FEWEST_WORDS = 100  # features


class OnNodes(ClassifierMixin, BaseEstimator):
    """Samples are the numbers of nodes. ``fit`` answers for every node, and so takes the time."""

    def __init__(self, graph, random_state=0):
        self.graph = graph
        self.random_state = random_state

    def get_params(self, deep=True):
        return {"random_state": self.random_state}  # the graph is too long to record

    def fit(self, X, y):
        labels = np.full(len(self.graph[1]), -1)
        self.classes_, labels[X] = np.unique(y, return_inverse=True)
        self.answers_ = self.probabilities(*self.graph, labels)
        return self

    def predict_proba(self, X):
        return self.answers_[X]

    def predict(self, X):
        return self.classes_[self.answers_[X].argmax(axis=1)]


class Diffusion(OnNodes):
    """scikit-network's DiffusionClassifier with its defaults. It reads no features."""

    def probabilities(self, adjacency, features, labels):
        from sknetwork.classification import DiffusionClassifier

        return DiffusionClassifier().fit(sparse.csr_matrix(adjacency), labels).predict_proba()


class Gcn(OnNodes):
    """Two layers of PyTorch Geometric's GCN, trained once, without early stopping or any search.

    The adjacency is sparse and normalised once, which is its quickest form on a processor.
    """

    def probabilities(self, adjacency, features, labels):
        import torch
        from torch_geometric.nn import GCN

        torch.manual_seed(self.random_state)
        are_words = features.shape[1] >= FEWEST_WORDS
        x = torch.tensor(normalize(features, "l1") if are_words else scale(features))
        with warnings.catch_warnings(action="ignore"):  # that sparse tensors are new
            parts = adjacency.indptr.astype(int), adjacency.indices.astype(int), adjacency.data
            edges = torch.sparse_csr_tensor(*parts, adjacency.shape)
        y, is_known = torch.tensor(labels), torch.tensor(labels >= 0)
        network = GCN(x.shape[1], WIDTH, 2, int(labels.max()) + 1, DROPOUT, cached=True)
        optimizer = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-4)
        for _ in range(EPOCHS):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(x, edges)[is_known], y[is_known]).backward()
            optimizer.step()
        with torch.no_grad():
            return network.eval()(x, edges).softmax(dim=1).numpy()
