"""Many graphs from a path, with their labels or targets and their groups."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from graphhaar.files.arrays import is_array_file
from graphhaar.files.collections import graphml
from graphhaar.files.collections.listing import Listing
from graphhaar.files.collections.smiles import has_smiles, read_smiles
from graphhaar.files.collections.tu import holds_tu, read_tu
from graphhaar.files.columns import Column, find_column
from graphhaar.files.labels import groups_in_table, is_known, labels_in_table
from graphhaar.files.sources import FilePath, ending, file_error, warn_about
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table


@dataclass(frozen=True, eq=False)
class Graphs:
    """What a file or folder of graphs holds. It unpacks as ``graphs, labels``.

    Attributes
    ----------
    X : list of networkx graphs or of RDKit molecules
    labels, groups : ndarray of shape (n_samples,) or None
        From a table they are text, as written. Targets are floats, in a column each if several.
    names : list of str
        Of each graph: its file, its SMILES, or its number in a TU set.
    unused : list of str
        The table's other columns of numbers, which might have been meant as inputs.
    """

    X: list[Any]
    labels: np.ndarray | None
    groups: np.ndarray | None
    names: list[str]
    unused: list[str]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.labels))


def read_graphs(
    path: FilePath,
    label: Column | None = None,
    group: Column | None = None,
    *,
    targets: Sequence[Column] = (),
    smiles: Column | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Graphs:
    """Read a graph for each sample.

    A warning counts the samples that are left out: those without a label, and SMILES that RDKit
    cannot read. A bad file raises a ``ValueError`` of one line, with the place and the cause.

    Parameters
    ----------
    path : path
        A folder or zip file in the TU text format, which has its own labels; a folder of GraphML
        files, with one table in it whose rows name them; or a table with a column of SMILES.
    label, group, targets : str or int; for ``targets`` a sequence
        A column of the table, by name or by position from 0. If none is given and the table has
        one column besides the graphs, that holds the labels, or the targets if it has fractions.
    smiles : str or int, optional
        The column of SMILES, if several could be.
    header, decimal, encoding : optional
        As in :func:`read_signals`.
    """
    if label is not None and targets:
        raise ValueError("Give a label or targets, not both.")
    asked = [column for column in (label, group, *targets) if column is not None]
    if holds_tu(path):
        listing, labels = read_tu(path, decimal, encoding)
    else:
        listing, labels = (
            _list(path, asked, smiles, header, decimal, encoding, uses_table=True),
            None,
        )
    table, groups, unused = listing.table, None, []
    if table is None and asked:
        raise file_error(path, f"it has no table, so no column {asked[0]!r}.")
    if table is not None:
        taken = {listing.column, *(find_column(table, each) for each in asked)}
        others = [column for column in range(table.width) if column not in taken]
        if label is None and not targets and len(others) == 1:
            label, targets = _role_of(table, others.pop())
        if label is not None:
            labels = labels_in_table(table, find_column(table, label))
        if targets:
            labels = table.numbers([find_column(table, each) for each in targets], gaps=True)
            labels = labels[:, 0] if len(targets) == 1 else labels
        if group is not None:
            groups = groups_in_table(table, find_column(table, group))
        unused = [table.name(each) for each in others if table.frame[each].dtype.kind in "iuf"]

    is_used = np.array([graph is not None for graph in listing.graphs])
    if labels is not None and not (has_label := is_known(labels)).all():
        if not (has_label & is_used).any():
            raise file_error(path, "no sample has a label or a target.")
        warn_about(
            path, f"{np.sum(~has_label)} sample(s) have no label or target, and are left out."
        )
        is_used &= has_label
    labels, groups = (None if each is None else each[is_used] for each in (labels, groups))
    graphs, names = (list(compress(each, is_used)) for each in (listing.graphs, listing.names))
    return Graphs(graphs, labels, groups, names, unused)


def read_new_graphs(
    path: FilePath,
    smiles: Column | None,
    header: bool | None,
    decimal: str | None,
    encoding: str | None,
) -> Listing:
    """Every graph, or row of SMILES, that ``path`` holds, whether or not it has a label."""
    if holds_tu(path):
        return read_tu(path, decimal, encoding)[0]
    return _list(path, [], smiles, header, decimal, encoding, uses_table=False)


def is_file_of_graphs(
    path: FilePath, asked: Sequence[Column], decimal: str | None, encoding: str | None
) -> bool:
    """Whether ``path`` is for :func:`read_graphs`. ``asked`` are columns that have other roles."""
    if Path(path).is_dir() or ending(path) in (".graphml", ".smi") or holds_tu(path):
        return True
    if not Path(path).is_file() or is_array_file(path):
        return False
    with warnings.catch_warnings(action="ignore"):  # whoever reads the table will give them
        return has_smiles(open_table(path, decimal, encoding), asked)


def _list(
    path: FilePath,
    asked: Sequence[Column],
    smiles: Column | None,
    header: bool | None,
    decimal: str | None,
    encoding: str | None,
    uses_table: bool,
) -> Listing:
    if not Path(path).is_dir() and ending(path) != ".graphml":
        return read_smiles(open_table(path, decimal, encoding), smiles, asked, header)
    files = graphml.graphml_files(path)
    if not files:
        raise file_error(path, "it holds neither GraphML files nor a TU set (NAME_A.txt).")
    table = graphml.table_beside(path) if uses_table else None
    if table is None:
        return graphml.read_all(files)
    return graphml.read_listed(files, open_table(table, decimal, encoding), asked, header)


def _role_of(table: Table, column: int) -> tuple[int | None, list[int]]:
    """The label and the targets, if this is the table's only spare column."""
    cells = list(filter(None, table.distinct(column)[0]))
    if any(table.number(cell) % 1 > 0 for cell in cells):
        return None, [column]
    are_ids = len(cells) == table.n_rows > 2
    return None if are_ids or not cells else column, []
