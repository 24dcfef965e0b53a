"""Telling a list of graphs from other input, and reading it."""

import sys
from collections.abc import Mapping, ValuesView
from typing import Any

import networkx as nx

from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.inputs.collections.from_networkx import batch_of_graphs
from graphhaar.inputs.collections.from_rdkit import batch_of_molecules


def holds_graphs(X: Any) -> bool:
    """Whether ``X`` is a graph or a molecule, or a list, tuple, array or Series with any in it."""
    if isinstance(X, GraphBatch) or is_one_graph(X):
        return True
    entries = X.values() if isinstance(X, Mapping) else X
    holds_objects = getattr(X, "ndim", None) == 1 and getattr(X, "dtype", None) == "O"
    is_plain = isinstance(entries, list | tuple | ValuesView)
    return (is_plain or holds_objects) and any(map(is_one_graph, entries))


def as_batch(X: Any) -> GraphBatch:
    """Read a list of networkx graphs, or of RDKit molecules, and leave them unchanged.

    >>> as_batch([nx.path_graph(3), nx.empty_graph(0), nx.cycle_graph(4)])[1:]
    GraphBatch(n_graphs=2, n_nodes=4)
    """
    if isinstance(X, GraphBatch):
        return X
    if is_one_graph(X):
        raise ValueError("X is one graph. Pass a list with a graph for each sample, as [graph].")
    if isinstance(X, Mapping) or not holds_graphs(X):
        raise ValueError(
            "X must be a list of networkx graphs or of RDKit molecules, with at least one in it; "
            f"got {type(X).__name__}. Read SMILES with rdkit.Chem.MolFromSmiles."
        )
    samples = list(X)
    are_molecules = _is_molecule(next(filter(is_one_graph, samples)))
    for number, sample in enumerate(samples):
        if not is_one_graph(sample) or _is_molecule(sample) != are_molecules:
            kind = "an RDKit molecule" if are_molecules else "a networkx graph"
            found = "None" if sample is None else f"of type {type(sample).__name__}"
            message = f"Sample {number} of X is {found}, not {kind} like the others."
            if are_molecules and sample is None:
                message += " RDKit gives None for a SMILES that it cannot read."
            raise ValueError(message)
    return batch_of_molecules(samples) if are_molecules else batch_of_graphs(samples)


def is_one_graph(entry: Any) -> bool:
    """Whether ``entry`` is a networkx graph or an RDKit molecule."""
    return isinstance(entry, nx.Graph) or _is_molecule(entry)


def _is_molecule(entry: Any) -> bool:
    rdchem = sys.modules.get("rdkit.Chem.rdchem")  # whoever has a molecule has imported it
    return rdchem is not None and isinstance(entry, rdchem.Mol)
