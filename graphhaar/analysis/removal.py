"""Which nodes of a graph drove its prediction: what changes when each is taken out."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from sklearn.base import is_classifier

from graphhaar.checks.names import some_of
from graphhaar.checks.parameters import check_count
from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.inputs.collections.from_rdkit import atoms_that_are_nodes
from graphhaar.inputs.collections.read import is_one_graph
from graphhaar.runtime.parallel import slices

if TYPE_CHECKING:
    import pandas as pd

_MOST_GROUPS = 256  # each costs a prediction on the whole graph
_NODES_AT_ONCE = 1 << 18  # in the copies of a graph


def importance_by_removal(model: Any, X: Any, y: Any, group_size: int | None) -> Any:
    """:func:`node_importance` for a model that was fitted on graphs."""
    if is_one_graph(X):
        return importance_by_removal(model, [X], None if y is None else [y], group_size)[0]
    if group_size is not None:
        check_count("group_size", group_size, 1)
    batch = model._read_new(X)
    if y is not None and len(y) != len(batch):
        raise ValueError(f"y has {len(y)} entries, but X has {len(batch)} graphs.")
    labels = [None] * len(batch) if y is None else list(y)
    return [
        _by_node(_falls(model, batch[row : row + 1], labels[row], group_size), graph)
        for row, graph in enumerate(X)
    ]


def _falls(model: Any, graph: GraphBatch, label: Any, group_size: int | None) -> np.ndarray:
    """A row for each node, and a column for the class or for each target."""
    whole = model.blend_.scores(graph)
    answer = _class_score(model, whole, label) if is_classifier(model) else _targets(model)
    groups = _groups(graph, group_size or -(-graph.n_nodes // _MOST_GROUPS))
    sizes, falls = np.bincount(groups), [answer(whole)[:0]]
    for some in slices(len(sizes), _NODES_AT_ONCE // max(graph.n_nodes, 1) + 1):
        removed = np.arange(some.start, some.stop)
        copies = graph[np.zeros(len(removed), np.intp)].without(
            (groups == removed[:, None]).ravel()
        )
        falls.append(answer(whole) - answer(model._map(model.blend_.scores, copies)))
    return (np.vstack(falls) / sizes[:, None])[groups]


def _class_score(model: Any, whole: np.ndarray, label: Any) -> Callable[[np.ndarray], np.ndarray]:
    """Scores rather than probabilities, which hardly move once they are near 0 or 1."""
    classes = model.classes_.tolist()
    if label is not None and label not in classes:
        known = some_of(list(map(str, classes)))
        raise ValueError(f"y holds {label!r}, but the model's classes are {known}.")
    code = whole.argmax() if label is None else classes.index(label)
    return lambda scores: scores[:, [code]] - scores.mean(axis=1, keepdims=True)


def _targets(model: Any) -> Callable[[np.ndarray], np.ndarray]:
    return lambda scores: scores * model.target_scale_


def _groups(graph: GraphBatch, size: int) -> np.ndarray:
    """Number the nodes by group. A group is a run in an order that keeps neighbours close."""
    if size <= 1 or not graph.n_nodes:
        return np.arange(graph.n_nodes)
    ends = graph.sources, graph.targets
    arcs = sparse.csr_array((np.ones(len(graph.targets)), ends), shape=(graph.n_nodes,) * 2)
    return np.argsort(reverse_cuthill_mckee(arcs)) // size


def _by_node(falls: np.ndarray, graph: Any) -> "pd.Series | pd.DataFrame":
    import pandas as pd

    nodes = list(graph) if isinstance(graph, nx.Graph) else atoms_that_are_nodes(graph)
    table = pd.DataFrame(falls, pd.Index(nodes, tupleize_cols=False))
    return table if falls.shape[1] > 1 else table[0].rename("importance")
