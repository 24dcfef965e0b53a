"""Others' classifiers of networkx graphs, as their users would set them up.

GraKeL, PyTorch and PyTorch Geometric are imported late: only the peers' interpreter has them.
"""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

PENALTIES = np.logspace(-3, 3, 7)
WIDTH, LAYERS, EPOCHS, BATCH = 32, 4, 100, 128
LARGEST_DEGREE = 64  # larger ones share an indicator


def weisfeiler_lehman(graph):
    return WeisfeilerLehman()


def gin(graph):
    return Gin()


class WeisfeilerLehman(ClassifierMixin, BaseEstimator):
    """GraKeL's subtree kernel, and an SVM whose C is searched for on five folds.

    A node without a label gets its degree. The kernel reads no values and no edge labels.
    """

    def fit(self, X, y):
        import grakel

        self.kernel_ = grakel.WeisfeilerLehman(n_iter=4, normalize=True)
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": PENALTIES})
        self.svm_ = search.fit(self.kernel_.fit_transform(self._converted(X)), y)
        return self

    def predict(self, X):
        return self.svm_.predict(self.kernel_.transform(self._converted(X)))

    @staticmethod
    def _converted(X):
        return [
            [
                {node: list(graph[node]) for node in graph},
                {node: own.get("label", len(graph[node])) for node, own in graph.nodes.items()},
            ]
            for graph in X
        ]


class Gin(ClassifierMixin, BaseEstimator):
    """PyTorch Geometric's GIN with sum pooling, trained once, without any search of settings.

    It reads the nodes' labels, or else their degrees, and their values.
    """

    def __init__(self, random_state=0):
        self.random_state = random_state

    def fit(self, X, y):
        import torch
        from torch_geometric.loader import DataLoader
        from torch_geometric.nn import GIN, MLP

        torch.manual_seed(self.random_state)
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels, values = _node_tables(X)
        self.encoder_ = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(labels)
        self.scaler_ = StandardScaler().fit(values)
        samples = self._converted(X, codes)
        self.layers_ = GIN(samples[0].num_features, WIDTH, LAYERS, norm="batch_norm", jk="cat")
        self.head_ = MLP([WIDTH, WIDTH, len(self.classes_)], dropout=0.5)
        optimizer = torch.optim.Adam([*self.layers_.parameters(), *self.head_.parameters()], 0.01)
        schedule = torch.optim.lr_scheduler.StepLR(optimizer, EPOCHS // 4, 0.5)
        for _ in range(EPOCHS):
            for batch in DataLoader(samples, BATCH, shuffle=True, drop_last=True):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(self._scores(batch), batch.y).backward()
                optimizer.step()
            schedule.step()
        return self

    def predict(self, X):
        import torch
        from torch_geometric.loader import DataLoader

        self.layers_.eval()
        self.head_.eval()
        with torch.no_grad():
            batches = DataLoader(self._converted(X, np.zeros(len(X), int)), BATCH)
            scores = torch.cat([self._scores(batch) for batch in batches])
        return self.classes_[scores.argmax(dim=1).numpy()]

    def _scores(self, batch):
        from torch_geometric.nn import global_add_pool

        return self.head_(global_add_pool(self.layers_(batch.x, batch.edge_index), batch.batch))

    def _converted(self, X, codes):
        import torch
        from torch_geometric.data import Data

        labels, values = _node_tables(X)
        table = np.hstack([self.encoder_.transform(labels), self.scaler_.transform(values)])
        features = torch.tensor(table, dtype=torch.float32).split([len(graph) for graph in X])
        samples = []
        for graph, own, code in zip(X, features, codes.tolist(), strict=True):
            arcs = [(node, other) for node in graph for other in graph[node]]
            index = torch.tensor(arcs, dtype=torch.long).reshape(-1, 2).T
            samples.append(Data(own, index, y=torch.tensor([code])))
        return samples


def _node_tables(X):
    labels, values = [], []
    for graph in X:
        for node, own in graph.nodes.items():
            labels.append([own.get("label", min(len(graph[node]), LARGEST_DEGREE))])
            values.append(own.get("values", (0.0,)))
    return np.array(labels), np.array(values)
